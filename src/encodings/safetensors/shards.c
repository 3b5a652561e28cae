/*
 * A directory of safetensors files as one archive. An index, NAME.safetensors.index.json, has a
 * "weight_map" from each array to its file. Without one, every *.safetensors is a shard.
 */
#include "base/hash_table.h"
#include "encodings/safetensors/safetensors.h"
#include "io/input.h"
#include "tree/collection.h"

#include <stdlib.h>

#define SHARD_SUFFIX ".safetensors"
#define INDEX_SUFFIX ".safetensors.index.json"

struct shards {
    sercat_context *context;
    const sercat_input *directory;
    sercat_builder *builder;
    struct hash_table files_read;
    struct hash_table file_of_array;
    struct hash_table metadata_seen; /* pairs of a name and an interned value */
    struct collection metadata;
};

/* Hidden files do not count: macOS leaves a ._NAME beside each file on some disks. */
static bool has_suffix(const char *name, const char *suffix)
{
    size_t nbytes = strlen(name);

    return name[0] != '.' && nbytes > strlen(suffix) &&
           strcmp(name + nbytes - strlen(suffix), suffix) == 0;
}

/* Shards repeat their metadata. Different values for one name become a list in the view. */
static void merge_metadata(struct shards *shards, const sercat_node *metadata)
{
    for (struct cursor cursor = cursor_start(metadata); cursor_next(&cursor);) {
        uint64_t pair = (uint64_t)cursor.label << 32 | name_intern(node_text(cursor.item));
        if (hash_table_put(&shards->metadata_seen, pair, 1) == 0)
            collection_add(&shards->metadata, cursor.label, *cursor.item);
    }
}

static bool note_arrays(struct shards *shards, const sercat_node *header, name_id file)
{
    for (struct cursor cursor = cursor_start(header); cursor_next(&cursor);) {
        struct path path = path_item(NULL, &cursor);
        name_id other = NAME_NONE;

        if (name_is(cursor.label, SAFETENSORS_METADATA))
            merge_metadata(shards, cursor.item);
        else
            other = (name_id)hash_table_put(&shards->file_of_array, cursor.label, file);
        if (other != NAME_NONE)
            return path_report(shards->context, SERCAT_INVALID, NULL, &path,
                               "both %s and %s have this array; name one of the files",
                               NAME_STRING(other), NAME_STRING(file));
    }
    return true;
}

/* Does nothing for a shard that has been read. */
static bool read_shard(struct shards *shards, name_id file)
{
    sercat_context *context = shards->context;
    size_t nproblems = context->nproblems;

    if (hash_table_put(&shards->files_read, file, 1) != 0)
        return true;

    const sercat_input *input = sercat_input_open(context, shards->directory, NAME_STRING(file));
    if (!input)
        return false;
    const sercat_node *header = safetensors_add_arrays(shards->builder, input);
    context_name_part(context, nproblems, NAME_STRING(file));
    return header && note_arrays(shards, header, file);
}

static bool read_indexed(struct shards *shards, const char *name)
{
    sercat_context *context = shards->context;
    const sercat_input *input = sercat_input_open(context, shards->directory, name);
    const sercat_node *index = input ? sercat_read_as(context, "json", name, input) : NULL;
    const sercat_node *map = node_member(index, "weight_map");

    if (!map || node_kind(map) != SERCAT_RECORD)
        return index &&
               sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s has no weight_map", name);
    for (struct cursor cursor = cursor_start(map); cursor_next(&cursor);) {
        struct path path = path_item(NULL, &cursor);
        bool is_string = node_kind(cursor.item) == SERCAT_STRING;
        name_id file = is_string ? name_intern(node_text(cursor.item)) : NAME_NONE;

        if (is_string && !read_shard(shards, file))
            return false;
        if (!is_string || hash_table_get(&shards->file_of_array, cursor.label) != file)
            return path_report(context, SERCAT_INVALID, NULL, &path,
                               "%s puts this array in %s, which does not have it", name,
                               node_description(context, cursor.item));
    }
    return true;
}

/* A name such as model-00002-of-00003.safetensors says how many shards there must be. */
static bool read_all(struct shards *shards, const char *const *names)
{
    size_t nexpected = 0;

    for (; *names; names++) {
        const char *of = strstr(*names, "-of-");

        if (!has_suffix(*names, SHARD_SUFFIX))
            continue;
        if (of)
            nexpected = strtoul(of + strlen("-of-"), NULL, 10);
        if (!read_shard(shards, name_of(*names)))
            return false;
    }
    if (shards->files_read.nitems < nexpected)
        return sercat_report(shards->context, SERCAT_INVALID, NULL, NULL,
                             "the directory has only %zu of its %zu shards",
                             shards->files_read.nitems, nexpected);
    return shards->files_read.nitems > 0 ||
           sercat_report(shards->context, SERCAT_INVALID, NULL, NULL, "there is no *" SHARD_SUFFIX);
}

static bool read_shards(struct shards *shards)
{
    const char *const *names = sercat_input_list(shards->context, shards->directory);
    const char *index = NULL;

    for (const char *const *name = names; name && *name; name++) {
        if (has_suffix(*name, INDEX_SUFFIX) && index)
            return sercat_report(shards->context, SERCAT_UNSUPPORTED, NULL, NULL,
                                 "there are two indexes of shards, %s and %s", index, *name);
        if (has_suffix(*name, INDEX_SUFFIX))
            index = *name;
    }
    return names && (index ? read_indexed(shards, index) : read_all(shards, names));
}

static sercat_node *read_directory(sercat_context *context, const sercat_input *input)
{
    sercat_builder *builder = sercat_builder_new(context);
    struct shards shards = {context, input, builder, .metadata.context = context};

    sercat_set_role(builder, SERCAT_GROUP);
    sercat_begin_record(builder);

    bool ok = read_shards(&shards);
    if (shards.metadata.nnodes > 0) {
        sercat_node metadata = collection_record(&shards.metadata);
        builder_set_name(builder, name_of(SAFETENSORS_METADATA));
        sercat_add_node(builder, &metadata);
    }
    hash_table_free(&shards.files_read);
    hash_table_free(&shards.file_of_array);
    hash_table_free(&shards.metadata_seen);
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

/* A bid has no context, so it lists the directory in one of its own. */
static int bid(const sercat_input *input)
{
    if (input->content.bytes)
        return SERCAT_BID_NO;

    sercat_context *context = context_new(&(struct settings){.max_size = UINT64_MAX}, NULL);
    bool has_shard = false;
    for (const char *const *name = sercat_input_list(context, input); name && *name; name++)
        has_shard |= has_suffix(*name, SHARD_SUFFIX) || has_suffix(*name, INDEX_SUFFIX);
    context_free(context);
    return has_shard ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

const void *safetensors_shards_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a directory of safetensors files",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_DIRECTORY | SERCAT_KEEPS_STORAGE,
        .bid = bid,
        .read = read_directory,
        .separator = '.',
    };

    return &encoding;
}
