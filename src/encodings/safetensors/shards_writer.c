/* Writing a model's directory as transformers does: one file, or numbered shards and their index.
 */
#include "encodings/safetensors/safetensors.h"
#include "io/destination.h"
#include "io/output.h"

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

bool shards_write_file(sercat_context *context, struct safetensors_contents contents,
                       const char *file, sercat_output *directory)
{
    return destination_begin_file(directory, file) &&
           safetensors_write_contents(context, contents, directory) &&
           destination_end_file(directory);
}

void shards_add_to_index(struct buffer *entries, name_id array, const char *file)
{
    struct name_buffer scratch;

    buffer_append_string(entries, entries->nbytes > 0 ? ",\n    " : "\n    ");
    buffer_append_quoted(entries, name_text(array, &scratch));
    buffer_append_string(entries, ": ");
    buffer_append_quoted(entries, text_of(file));
}

bool shards_write_index(const struct buffer *entries, uint64_t nbytes, const char *file,
                        sercat_output *directory)
{
    if (!destination_begin_file(directory, file))
        return false;
    output_printf(
        directory,
        "{\n  \"metadata\": {\n    \"total_size\": %" PRIu64 "\n  },\n  \"weight_map\": {", nbytes);
    if (entries->nbytes > 0)
        sercat_write(directory, entries->bytes, entries->nbytes);
    output_string(directory, "\n  }\n}\n");
    return destination_end_file(directory);
}

static bool write_numbered(sercat_context *context, struct safetensors_contents rest,
                           const char *stem, size_t nshards, sercat_output *directory)
{
    struct buffer entries = {0};
    uint64_t nbytes = 0;
    bool ok = true;

    for (size_t number = 1; ok && number <= nshards; number++) {
        struct safetensors_contents shard = take_shard(context, &rest);
        const char *file =
            context_printf(context, "%s-%05zu-of-%05zu.safetensors", stem, number, nshards);

        for (size_t i = 0; i < shard.narrays; i++) {
            nbytes += array_nbytes(shard.arrays[i].array);
            shards_add_to_index(&entries, shard.arrays[i].name, file);
        }
        ok = shards_write_file(context, shard, file, directory);
    }
    ok = ok &&
         shards_write_index(&entries, nbytes,
                            context_printf(context, "%s.safetensors.index.json", stem), directory);
    buffer_free(&entries);
    return ok;
}

bool safetensors_write_shards(sercat_context *context, const sercat_node *tree,
                              sercat_output *directory)
{
    const struct shards_layout *layout = context->shards;
    const char *stem = layout ? layout->stem : SAFETENSORS_STEM;
    struct safetensors_contents contents;
    size_t nshards = 0;

    if (context->settings.keeps_shards && layout && layout->nfiles > 0 &&
        node_kind(tree) == SERCAT_RECORD)
        return shards_write_as_before(context, layout, tree, directory);
    if (!safetensors_collect(context, tree, &contents))
        return false;
    for (struct safetensors_contents rest = contents; rest.narrays > 0; nshards++)
        take_shard(context, &rest);
    if (nshards > MAX_NSHARDS)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "there would be more than %d shards; give a larger --shard-size",
                             MAX_NSHARDS);
    return nshards > 1
               ? write_numbered(context, contents, stem, nshards, directory)
               : shards_write_file(context, contents,
                                   context_printf(context, "%s.safetensors", stem), directory);
}
