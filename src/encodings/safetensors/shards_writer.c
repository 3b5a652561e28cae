/* Writing a model's directory: with the files that it had, or else as transformers divides it. */
#include "base/hash_table.h"
#include "encodings/safetensors/safetensors.h"
#include "io/destination.h"
#include "tree/collection.h"

#include <inttypes.h>

#define DEFAULT_SHARD_NBYTES (UINT64_C(5) << 30)
/* The names have five digits. */
#define MAX_NSHARDS 99999

struct writer {
    sercat_context *context;
    sercat_output *directory;
    struct buffer index; /* the entries of its weight_map */
    uint64_t nbytes;     /* of all arrays */

    /* For writing the files that it had. */
    const sercat_node *metadata; /* or NULL */
    bool has_new_member;         /* which the old index lacks */
};

/* array is NULL for any other value. */
static void add_to_index(struct writer *writer, name_id name, const sercat_array *array,
                         const char *file)
{
    buffer_append_string(&writer->index, writer->index.nbytes > 0 ? ",\n    " : "\n    ");
    buffer_append_quoted(&writer->index, NAME_TEXT(name));
    buffer_append_string(&writer->index, ": ");
    buffer_append_quoted(&writer->index, text_of(file));
    writer->nbytes += array ? array_nbytes(array) : 0;
}

static bool write_index(const struct writer *writer, const char *file)
{
    if (!destination_begin_file(writer->directory, file))
        return false;
    output_printf(writer->directory,
                  "{\n  \"metadata\": {\n    \"total_size\": %" PRIu64
                  "\n  },\n  \"weight_map\": {%s\n  }\n}\n",
                  writer->nbytes, buffer_string(&writer->index));
    return destination_end_file(writer->directory);
}

static bool write_shard(struct writer *writer, struct safetensors_contents contents,
                        const char *file)
{
    for (size_t i = 0; i < contents.narrays; i++)
        add_to_index(writer, contents.arrays[i].name, contents.arrays[i].array, file);
    return destination_begin_file(writer->directory, file) &&
           safetensors_write_contents(writer->context, contents, writer->directory) &&
           destination_end_file(writer->directory);
}

/* ---- The files that it had: their names, formats and arrays ---- */

static bool write_state_dict(struct writer *writer, sercat_node members, const char *file)
{
    sercat_context *context = writer->context;
    struct path path = path_member(NULL, name_of(SAFETENSORS_METADATA));

    if (writer->metadata &&
        !path_report(context, SERCAT_LOSS, NULL, &path,
                     "%s cannot hold metadata, unless --shard-size makes safetensors of it", file))
        return false;
    for (struct cursor cursor = cursor_start(&members); cursor_next(&cursor);) {
        bool is_array = node_type(cursor.item) != SERCAT_TYPE_NONE;
        add_to_index(writer, cursor.label, is_array ? sercat_as_array(context, cursor.item) : NULL,
                     file);
    }
    return destination_begin_file(writer->directory, file) &&
           sercat_write_as(context, "torch", file, &members, writer->directory) &&
           destination_end_file(writer->directory);
}

static bool write_members(struct writer *writer, struct collection *members, const char *file)
{
    struct safetensors_contents contents;

    if (shards_is_state_dict(file))
        return write_state_dict(writer, collection_record(members), file);
    if (writer->metadata)
        collection_add(members, name_of(SAFETENSORS_METADATA), *writer->metadata);
    sercat_node record = collection_record(members);
    return safetensors_collect(writer->context, &record, &contents) &&
           write_shard(writer, contents, file);
}

/* Gives the members of each file. New ones go into the last. */
static struct collection *divide(struct writer *writer, const struct shards_layout *layout,
                                 const sercat_node *tree)
{
    struct collection *files = sercat_allocate(writer->context, layout->nfiles * sizeof *files);
    struct hash_table numbers = {0}; /* from a member to its file, counted from 1 */

    for (size_t i = 0; i < layout->nfiles; i++) {
        files[i].context = writer->context;
        for (struct cursor cursor = cursor_start(&layout->files[i]); cursor_next(&cursor);)
            hash_table_put(&numbers, cursor.label, i + 1);
    }
    for (struct cursor cursor = cursor_start(tree); cursor_next(&cursor);) {
        size_t number = hash_table_get(&numbers, cursor.label);
        if (name_is(cursor.label, SAFETENSORS_METADATA)) {
            writer->metadata = node_keep(writer->context, cursor.item);
            continue;
        }
        writer->has_new_member |= number == 0;
        collection_add(&files[(number > 0 ? number : layout->nfiles) - 1], cursor.label,
                       *cursor.item);
    }
    hash_table_free(&numbers);
    return files;
}

/* The old index may say more than a new one would, so it stays for as long as it is true. */
static bool keep_or_write_index(const struct writer *writer, const struct shards_layout *layout,
                                const sercat_node *tree)
{
    const sercat_node *size = node_member(node_member(layout->index, "metadata"), "total_size");
    const sercat_node *map = node_member(layout->index, "weight_map");
    bool is_true =
        !writer->has_new_member &&
        node_count(map) + (writer->metadata != NULL) <= node_count(tree) &&
        (!size || (node_kind(size) == SERCAT_INTEGER && node_magnitude(size) == writer->nbytes));

    return is_true ? sercat_write_file(writer->directory, layout->index_name,
                                       layout->index_text.bytes, layout->index_text.nbytes)
                   : write_index(writer, layout->index_name);
}

static bool write_as_before(struct writer *writer, const struct shards_layout *layout,
                            const sercat_node *tree)
{
    struct collection *files = divide(writer, layout, tree);

    for (size_t i = 0; i < layout->nfiles; i++) {
        if (!write_members(writer, &files[i], NAME_STRING(node_name(&layout->files[i]))))
            return false;
    }
    return !layout->index || keep_or_write_index(writer, layout, tree);
}

/* ---- One file, or numbered shards and their index ---- */

/* Takes the arrays of the next shard from the front. One that is too large is a shard alone. */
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

static bool write_anew(struct writer *writer, const char *stem, const sercat_node *tree)
{
    sercat_context *context = writer->context;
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
    if (nshards <= 1)
        return write_shard(writer, contents, context_printf(context, "%s.safetensors", stem));
    for (size_t number = 1; number <= nshards; number++) {
        if (!write_shard(
                writer, take_shard(context, &contents),
                context_printf(context, "%s-%05zu-of-%05zu.safetensors", stem, number, nshards)))
            return false;
    }
    return write_index(writer, context_printf(context, "%s.safetensors.index.json", stem));
}

bool safetensors_write_shards(sercat_context *context, const sercat_node *tree,
                              sercat_output *directory)
{
    const struct shards_layout *layout = context->shards;
    struct writer writer = {context, .directory = directory};
    bool keeps_files = context->settings.keeps_shards && layout && layout->nfiles > 0 &&
                       node_kind(tree) == SERCAT_RECORD;
    bool ok = keeps_files ? write_as_before(&writer, layout, tree)
                          : write_anew(&writer, layout ? layout->stem : SAFETENSORS_STEM, tree);

    buffer_free(&writer.index);
    return ok;
}
