#include "encodings/keras/keras.h"

#include "sercat/plugin.h"

#include <string.h>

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

static const sercat_node *read_part(sercat_context *context, const sercat_input *input,
                                    const char *file, const char *encoding)
{
    const sercat_input *part = sercat_input_open(context, input, file);

    return part ? sercat_read_as(context, encoding, file, part) : NULL;
}

static void add_part(sercat_builder *builder, const char *name, enum sercat_role role,
                     const sercat_node *part)
{
    sercat_set_name(builder, name, strlen(name));
    sercat_set_role(builder, role);
    sercat_add_node(builder, part);
}

static sercat_node *read_keras(sercat_context *context, const sercat_input *input)
{
    bool has_npz = sercat_input_has(input, NPZ_FILE);
    const sercat_node *config = read_part(context, input, CONFIG_FILE, "json");
    const sercat_node *metadata = config ? read_part(context, input, METADATA_FILE, "json") : NULL;
    const sercat_node *weights =
        metadata
            ? read_part(context, input, has_npz ? NPZ_FILE : HDF5_FILE, has_npz ? "npz" : "hdf5")
            : NULL;
    sercat_builder *builder = sercat_builder_new(context);

    if (!weights)
        return NULL;
    sercat_set_role(builder, SERCAT_GROUP);
    sercat_begin_record(builder);
    add_part(builder, "config", SERCAT_ATTRIBUTE, config);
    add_part(builder, "metadata", SERCAT_ATTRIBUTE, metadata);
    add_part(builder, "weights", SERCAT_GROUP, weights);
    return sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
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
