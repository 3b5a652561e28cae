/* The .keras files of Keras 3: a ZIP archive, or a directory, of a model's parts. */
#include "encodings/encodings.h"
#include "tree/builder.h"

#define CONFIG_FILE "config.json"
#define METADATA_FILE "metadata.json"
#define HDF5_FILE "model.weights.h5"
#define NPZ_FILE "model.weights.npz"

static int bid(const sercat_input *input)
{
    return sercat_input_has(input, CONFIG_FILE) && sercat_input_has(input, METADATA_FILE) &&
                   (sercat_input_has(input, HDF5_FILE) || sercat_input_has(input, NPZ_FILE))
               ? SERCAT_BID_CERTAIN
               : SERCAT_BID_NO;
}

static bool add_part(sercat_builder *builder, const sercat_input *input, const char *file,
                     const char *encoding, const char *name, enum sercat_role role)
{
    sercat_context *context = builder_context(builder);
    const sercat_input *part = sercat_input_open(context, input, file);
    const sercat_node *tree = part ? sercat_read_as(context, encoding, file, part) : NULL;

    builder_set_name(builder, name_of(name));
    sercat_set_role(builder, role);
    if (tree)
        sercat_add_node(builder, tree);
    return tree != NULL;
}

static sercat_node *read_keras(sercat_context *context, const sercat_input *input)
{
    bool has_npz = sercat_input_has(input, NPZ_FILE);
    sercat_builder *builder = sercat_builder_new(context);

    sercat_set_role(builder, SERCAT_GROUP);
    bool ok = sercat_begin_record(builder) &&
              add_part(builder, input, CONFIG_FILE, "json", "config", SERCAT_ATTRIBUTE) &&
              add_part(builder, input, METADATA_FILE, "json", "metadata", SERCAT_ATTRIBUTE) &&
              add_part(builder, input, has_npz ? NPZ_FILE : HDF5_FILE, has_npz ? "npz" : "hdf5",
                       "weights", SERCAT_GROUP);
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

const void *keras_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a Keras 3 model, which is only read",
        .extensions = ".keras",
        .model = SERCAT_MODEL_GROUPS,
        .flags = SERCAT_DIRECTORY,
        .bid = bid,
        .read = read_keras,
        .leftovers = SERCAT_LEFTOVERS_NAMED,
    };

    return &encoding;
}
