/* Writing a model's directory again with the files that it had: their names, formats and arrays. */
#include "base/hash_table.h"
#include "encodings/safetensors/safetensors.h"
#include "io/destination.h"
#include "tree/collection.h"

struct rewriting {
    sercat_context *context;
    const sercat_node *metadata; /* or NULL */
    struct buffer index;
    uint64_t nbytes;     /* of all arrays */
    bool has_new_member; /* which the old index lacks */
    sercat_output *directory;
};

static bool write_state_dict(struct rewriting *rewriting, const sercat_node *members,
                             const char *file)
{
    for (struct cursor cursor = cursor_start(members); cursor_next(&cursor);) {
        const sercat_array *array = node_type(cursor.item) != SERCAT_TYPE_NONE
                                        ? sercat_as_array(rewriting->context, cursor.item)
                                        : NULL;
        rewriting->nbytes += array ? array_nbytes(array) : 0;
        shards_add_to_index(&rewriting->index, cursor.label, file);
    }
    return destination_begin_file(rewriting->directory, file) &&
           sercat_write_as(rewriting->context, "torch", file, members, rewriting->directory) &&
           destination_end_file(rewriting->directory);
}

static bool write_file(struct rewriting *rewriting, struct collection *members, const char *file)
{
    sercat_context *context = rewriting->context;
    bool is_state_dict = shards_is_state_dict(file);
    struct path path = path_member(NULL, name_of(SAFETENSORS_METADATA));
    struct safetensors_contents contents;

    if (rewriting->metadata && !is_state_dict)
        collection_add(members, path.name, *rewriting->metadata);
    else if (rewriting->metadata &&
             !path_report(context, SERCAT_LOSS, NULL, &path,
                          "%s cannot hold metadata, unless --shard-size makes safetensors of it",
                          file))
        return false;
    sercat_node record = collection_record(members);
    if (is_state_dict)
        return write_state_dict(rewriting, &record, file);
    if (!safetensors_collect(context, &record, &contents))
        return false;
    for (size_t i = 0; i < contents.narrays; i++) {
        rewriting->nbytes += array_nbytes(contents.arrays[i].array);
        shards_add_to_index(&rewriting->index, contents.arrays[i].name, file);
    }
    return shards_write_file(context, contents, file, rewriting->directory);
}

/* Gives the members of each file. New ones go into the last. */
static struct collection *divide(struct rewriting *rewriting, const struct shards_layout *layout,
                                 const sercat_node *tree)
{
    struct collection *files = sercat_allocate(rewriting->context, layout->nfiles * sizeof *files);
    struct hash_table numbers = {0}; /* from a member to its file, counted from 1 */

    for (size_t i = 0; i < layout->nfiles; i++) {
        files[i].context = rewriting->context;
        for (struct cursor cursor = cursor_start(&layout->files[i]); cursor_next(&cursor);)
            hash_table_put(&numbers, cursor.label, i + 1);
    }
    for (struct cursor cursor = cursor_start(tree); cursor_next(&cursor);) {
        size_t number = hash_table_get(&numbers, cursor.label);
        if (name_is(cursor.label, SAFETENSORS_METADATA)) {
            rewriting->metadata = node_keep(rewriting->context, cursor.item);
            continue;
        }
        rewriting->has_new_member |= number == 0;
        collection_add(&files[(number > 0 ? number : layout->nfiles) - 1], cursor.label,
                       *cursor.item);
    }
    hash_table_free(&numbers);
    return files;
}

/* The old index may say more than a new one would, so it stays for as long as it is true. */
static bool write_index(const struct rewriting *rewriting, const struct shards_layout *layout,
                        const sercat_node *tree)
{
    const sercat_node *size = node_member(node_member(layout->index, "metadata"), "total_size");
    const sercat_node *map = node_member(layout->index, "weight_map");
    bool is_true =
        !rewriting->has_new_member &&
        node_count(map) + (rewriting->metadata != NULL) <= node_count(tree) &&
        (!size || (node_kind(size) == SERCAT_INTEGER && node_magnitude(size) == rewriting->nbytes));

    return is_true ? sercat_write_file(rewriting->directory, layout->index_name,
                                       layout->index_text.bytes, layout->index_text.nbytes)
                   : shards_write_index(&rewriting->index, rewriting->nbytes, layout->index_name,
                                        rewriting->directory);
}

bool shards_write_as_before(sercat_context *context, const struct shards_layout *layout,
                            const sercat_node *tree, sercat_output *directory)
{
    struct rewriting rewriting = {context, .directory = directory};
    struct collection *files = divide(&rewriting, layout, tree);
    bool ok = true;

    for (size_t i = 0; ok && i < layout->nfiles; i++)
        ok = write_file(&rewriting, &files[i],
                        context_printf(context, "%s", NAME_STRING(node_name(&layout->files[i]))));
    ok = ok && (!layout->index || write_index(&rewriting, layout, tree));
    buffer_free(&rewriting.index);
    return ok;
}
