/* Writing a model's directory as transformers does: one file, or numbered shards and their index.
 */
#include "encodings/safetensors/safetensors.h"
#include "io/destination.h"

#include <inttypes.h>

#define DEFAULT_SHARD_NBYTES (UINT64_C(5) << 30)
/* The names have five digits. */
#define MAX_NSHARDS 99999

/* Takes the arrays of the next shard from the front. One that is too large gets a shard of its own.
 */
static struct safetensors_contents take_shard(const sercat_context *context,
                                              struct safetensors_contents *rest)
{
    uint64_t limit =
        context->settings.shard_size ? context->settings.shard_size : DEFAULT_SHARD_NBYTES;
    struct safetensors_contents shard = {rest->arrays, 0, rest->metadata};

    for (uint64_t nbytes = 0; shard.narrays < rest->narrays; shard.narrays++) {
        nbytes += array_nbytes(rest->arrays[shard.narrays].array);
        if (nbytes > limit && shard.narrays > 0)
            break;
    }
    rest->arrays += shard.narrays;
    rest->narrays -= shard.narrays;
    return shard;
}

static bool write_shard(sercat_context *context, struct safetensors_contents shard,
                        const char *name, sercat_output *directory)
{
    return destination_begin_file(directory, name) &&
           safetensors_write_contents(context, shard, directory) && destination_end_file(directory);
}

static void add_to_index(struct buffer *index, struct safetensors_contents shard, const char *file)
{
    struct name_buffer scratch;

    for (size_t i = 0; i < shard.narrays; i++) {
        buffer_append_string(index, index->bytes[index->nbytes - 1] == '{' ? "\n    " : ",\n    ");
        buffer_append_quoted(index, name_text(shard.arrays[i].name, &scratch));
        buffer_printf(index, ": \"%s\"", file);
    }
}

static bool write_numbered(sercat_context *context, struct safetensors_contents rest,
                           size_t nshards, sercat_output *directory)
{
    struct buffer index = {0};
    uint64_t nbytes = 0;
    bool ok = true;

    for (size_t i = 0; i < rest.narrays; i++)
        nbytes += array_nbytes(rest.arrays[i].array);
    buffer_printf(
        &index, "{\n  \"metadata\": {\n    \"total_size\": %" PRIu64 "\n  },\n  \"weight_map\": {",
        nbytes);
    for (size_t number = 1; ok && number <= nshards; number++) {
        struct safetensors_contents shard = take_shard(context, &rest);
        const char *name =
            context_printf(context, "model-%05zu-of-%05zu.safetensors", number, nshards);

        add_to_index(&index, shard, name);
        ok = write_shard(context, shard, name, directory);
    }
    buffer_append_string(&index, "\n  }\n}\n");
    ok = ok && sercat_write_file(directory, SAFETENSORS_INDEX_FILE, index.bytes, index.nbytes);
    buffer_free(&index);
    return ok;
}

bool safetensors_write_shards(sercat_context *context, const sercat_node *tree,
                              sercat_output *directory)
{
    struct safetensors_contents contents;
    size_t nshards = 0;

    if (!safetensors_collect(context, tree, &contents))
        return false;
    for (struct safetensors_contents rest = contents; rest.narrays > 0; nshards++)
        take_shard(context, &rest);
    if (nshards > MAX_NSHARDS)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "there would be more than %d shards; give a larger --shard-size",
                             MAX_NSHARDS);
    return nshards > 1 ? write_numbered(context, contents, nshards, directory)
                       : write_shard(context, contents, SAFETENSORS_WHOLE_FILE, directory);
}
