/*
 * A model's directory, as Hugging Face saves it, as one archive. Its shards are safetensors files
 * or, in older models, files of torch.save. An index has a "weight_map" from each array to its
 * shard. Without one, every file with a shard's name is read.
 */
#include "base/hash_table.h"
#include "encodings/safetensors/safetensors.h"
#include "io/input.h"
#include "tree/collection.h"

#include <fnmatch.h>
#include <stdlib.h>

#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"

/* In order of preference, since a directory may hold the same weights in both ways. */
static const struct shard_kind {
    const char *shard_pattern;
    const char *index_pattern;
    bool is_pickle;
} kinds[] = {
    {"*.safetensors", "*.safetensors.index.json", false},
    {"*pytorch_model*.bin", "*pytorch_model*.bin.index.json", true},
};

struct shards {
    sercat_context *context;
    const sercat_input *directory;
    sercat_builder *builder;
    const struct shard_kind *kind;
    struct hash_table files_read;
    struct hash_table file_of_array;
    struct hash_table metadata_seen; /* pairs of a name and an interned value */
    struct collection metadata;
};

/* Hidden files do not count: macOS leaves a ._NAME beside each file on some disks. */
static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_PERIOD) == 0;
}

/* NULL if no name is that of a shard or an index. */
static const struct shard_kind *kind_among(const char *const *names)
{
    for (const struct shard_kind *kind = kinds; names && kind < kinds + COUNT_OF(kinds); kind++) {
        for (const char *const *name = names; *name; name++) {
            if (matches(*name, kind->shard_pattern) || matches(*name, kind->index_pattern))
                return kind;
        }
    }
    return NULL;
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

/* These two add a shard's arrays, and return a record that has their names, or NULL. */
static const sercat_node *add_safetensors(struct shards *shards, const sercat_input *input,
                                          const char *file)
{
    size_t nproblems = shards->context->nproblems;
    const sercat_node *header = safetensors_add_arrays(shards->builder, input);

    context_name_part(shards->context, nproblems, file);
    return header;
}

static const sercat_node *add_state_dict(struct shards *shards, const sercat_input *input,
                                         const char *file)
{
    const sercat_node *dict = sercat_read_as(shards->context, "pickle", file, input);

    if (dict && (node_kind(dict) != SERCAT_RECORD || node_member(dict, SAFETENSORS_METADATA))) {
        sercat_report(shards->context, SERCAT_INVALID, NULL, NULL, "%s holds no state dict", file);
        return NULL;
    }
    for (struct cursor cursor = cursor_start(dict); cursor_next(&cursor);) {
        bool is_array = node_type(cursor.item) != SERCAT_TYPE_NONE;

        builder_set_name(shards->builder, cursor.label);
        sercat_set_role(shards->builder, is_array ? SERCAT_DATASET : SERCAT_ATTRIBUTE);
        sercat_add_node(shards->builder, cursor.item);
    }
    return dict;
}

/* Does nothing for a shard that has been read. */
static bool read_shard(struct shards *shards, name_id file)
{
    if (hash_table_put(&shards->files_read, file, 1) != 0)
        return true;

    const char *name = context_printf(shards->context, "%s", NAME_STRING(file));
    const sercat_input *input = sercat_input_open(shards->context, shards->directory, name);
    if (!input)
        return false;
    const sercat_node *names = shards->kind->is_pickle ? add_state_dict(shards, input, name)
                                                       : add_safetensors(shards, input, name);
    return names && note_arrays(shards, names, file);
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
    size_t nnumbered = 0;

    for (; *names; names++) {
        if (!matches(*names, shards->kind->shard_pattern))
            continue;
        if (matches(*names, "*-" FIVE_DIGITS "-of-" FIVE_DIGITS "*.*")) {
            nexpected = strtoul(strrchr(*names, '-') + 1, NULL, 10);
            nnumbered++;
        }
        if (!read_shard(shards, name_of(*names)))
            return false;
    }
    return nnumbered >= nexpected ||
           sercat_report(shards->context, SERCAT_INVALID, NULL, NULL,
                         "the directory has only %zu of its %zu shards", nnumbered, nexpected);
}

static bool read_shards(struct shards *shards)
{
    const char *const *names = sercat_input_list(shards->context, shards->directory);
    const char *index = NULL;

    if (!(shards->kind = kind_among(names)))
        return names && sercat_report(shards->context, SERCAT_INVALID, NULL, NULL,
                                      "there is no *.safetensors, nor a pytorch_model*.bin");
    for (const char *const *name = names; *name; name++) {
        if (!matches(*name, shards->kind->index_pattern))
            continue;
        if (index)
            return sercat_report(shards->context, SERCAT_UNSUPPORTED, NULL, NULL,
                                 "there are two indexes of shards, %s and %s", index, *name);
        index = *name;
    }
    return index ? read_indexed(shards, index) : read_all(shards, names);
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
    bool has_shard = kind_among(sercat_input_list(context, input)) != NULL;
    context_free(context);
    return has_shard ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

const void *safetensors_shards_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a model's directory of safetensors or PyTorch files",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_DIRECTORY | SERCAT_KEEPS_STORAGE | SERCAT_BY_NAME,
        .bid = bid,
        .read = read_directory,
        .separator = '.',
    };

    return &encoding;
}
