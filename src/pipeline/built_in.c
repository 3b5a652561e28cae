/* What sercat can do without a plugin, declared just as a plugin would declare it. */
#include "encodings/encodings.h"
#include "encodings/safetensors/safetensors.h"
#include "families/binsparse/binsparse.h"
#include "families/cereal/cereal.h"
#include "families/scipy/scipy.h"
#include "families/shogun/shogun.h"
#include "families/spn/spn.h"
#include "infer/infer.h"
#include "pipeline/archive.h"
#include "tree/members.h"

const char archive_default_extension[] = ".spn";
const char archive_default_encoding[] = "json";
const char archive_sharded_encoding[] = "shards";
const char archive_declaration_encoding[] = "json";

const struct binary_form *const archive_binary_form = &cereal_binary_form;

const char *archive_default_schema(enum sercat_model model)
{
    return registry_is_archive_model(model) ? "cereal" : "plain";
}

static const char *const framing_names[] = {
    [FRAMING_PLAIN] = "binary",
    [FRAMING_PORTABLE] = "portable",
};

unsigned archive_framings(const char *from)
{
    if (!from)
        return FRAMING_PLAIN | FRAMING_PORTABLE;
    if (strcmp(from, framing_names[FRAMING_PLAIN]) == 0)
        return FRAMING_PLAIN;
    return strcmp(from, framing_names[FRAMING_PORTABLE]) == 0 ? FRAMING_PORTABLE : 0;
}

const char *archive_framing_name(unsigned framings)
{
    return framing_names[framings & FRAMING_PLAIN ? FRAMING_PLAIN : FRAMING_PORTABLE];
}

const sercat_node *archive_drop_marker(const struct archive *archive, const sercat_node *view)
{
    struct selector wanted = archive_wanted(archive);

    for (size_t i = 0; i < wanted.nsteps; i++) {
        if (name_is(wanted.steps[i].name, SAFETENSORS_METADATA))
            return view;
    }
    return safetensors_drop_marker(archive->context, view);
}

const sercat_node *archive_fit_marker(sercat_context *context, const sercat_node *view,
                                      const sercat_encoding *target)
{
    bool fits = !target->separator || target == safetensors_encoding() ||
                target == safetensors_shards_encoding();

    return fits ? view : safetensors_drop_marker(context, view);
}

/* The view is strict JSON, so even here members that share a name become one list. */
static const sercat_node *raise_plain(sercat_context *context, const sercat_node *stored)
{
    sercat_node *view = node_keep(context, stored);

    return members_merge_throughout(context, view) ? view : NULL;
}

static const void *plain_schema(void)
{
    static const sercat_schema schema = {
        .description = "any tree, shown as it is stored",
        .raise = raise_plain,
        .flags = SERCAT_RAISES_IN_PLACE,
    };

    return &schema;
}

SERCAT_BEGIN_MANIFEST("sercat's own encodings and schemas")
SERCAT_EXPORT("json", SERCAT_ENCODING, json_encoding)
SERCAT_EXPORT("xml", SERCAT_ENCODING, xml_encoding)
SERCAT_EXPORT("boost-xml", SERCAT_ENCODING, xml_boost_encoding)
SERCAT_EXPORT("binary", SERCAT_ENCODING, binary_encoding)
SERCAT_EXPORT("portable", SERCAT_ENCODING, binary_portable_encoding)
SERCAT_EXPORT("spn", SERCAT_ENCODING, spn_encoding)
SERCAT_EXPORT("shogun-ascii", SERCAT_ENCODING, shogun_ascii_encoding)
SERCAT_EXPORT("mtx", SERCAT_ENCODING, mtx_encoding)
SERCAT_EXPORT("npy", SERCAT_ENCODING, npy_encoding)
SERCAT_EXPORT("pickle", SERCAT_ENCODING, pickle_encoding)
SERCAT_EXPORT("torch", SERCAT_ENCODING, pickle_torch_encoding)
SERCAT_EXPORT("dcp", SERCAT_ENCODING, distributed_encoding)
SERCAT_EXPORT("safetensors", SERCAT_ENCODING, safetensors_encoding)
SERCAT_EXPORT("shards", SERCAT_ENCODING, safetensors_shards_encoding)
SERCAT_EXPORT("gguf", SERCAT_ENCODING, gguf_encoding)
SERCAT_EXPORT("npz", SERCAT_ENCODING, npz_encoding)
SERCAT_EXPORT("keras", SERCAT_ENCODING, keras_encoding)
SERCAT_EXPORT("directory", SERCAT_ENCODING, directory_encoding)
SERCAT_EXPORT("scipy", SERCAT_ENCODING, scipy_encoding)
SERCAT_EXPORT("plain", SERCAT_ENCODING, json_plain_encoding)
SERCAT_EXPORT("cereal", SERCAT_SCHEMA, cereal_schema)
SERCAT_EXPORT("shogun", SERCAT_SCHEMA, shogun_schema)
SERCAT_EXPORT("shogun-early", SERCAT_SCHEMA, shogun_early_schema)
SERCAT_EXPORT("shogun-ascii", SERCAT_SCHEMA, shogun_ascii_schema)
SERCAT_EXPORT("binsparse", SERCAT_SCHEMA, binsparse_schema)
SERCAT_EXPORT("spn", SERCAT_SCHEMA, spn_schema)
SERCAT_EXPORT("scipy", SERCAT_SCHEMA, scipy_schema)
SERCAT_EXPORT("plain", SERCAT_SCHEMA, plain_schema)
SERCAT_END_MANIFEST

bool archive_is_big_endian(const struct archive *archive)
{
    struct text content = archive->input->content;

    return archive_framings(archive->encoding->name) == FRAMING_PORTABLE && content.nbytes > 0 &&
           content.bytes[0] == 0;
}
