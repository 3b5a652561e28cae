/*
 * A model's directory, as Hugging Face saves it. Its weights are safetensors files or, in older
 * models, files of torch.save. An index has a "weight_map" from each array to its shard. All other
 * files, stale weights too, are left to the pipeline.
 */
#include "base/hash_table.h"
#include "encodings/encodings.h"
#include "encodings/foreign.h"
#include "encodings/safetensors/safetensors.h"
#include "io/folder.h"
#include "tree/collection.h"

#include <fnmatch.h>
#include <stdlib.h>

#define CONFIG_FILE "config.json"
/* A member of that file, which may name the weights. */
#define CONFIG_WEIGHTS "transformers_weights"
/* How much a bid may unpack. */
#define MAX_BID_NBYTES (64 << 20)

/* What the weights may be called, in order of preference. The first four are transformers' own. */
static const struct weights {
    const char *pattern;
    bool may_be_several;
} choices[] = {
    {"model.safetensors", false},
    {"model.safetensors.index.json", false},
    {"pytorch_model.bin", false},
    {"pytorch_model.bin.index.json", false},
    {"adapter_model.safetensors", false},
    {"diffusion_pytorch_model.safetensors", false},
    {"*.safetensors.index.json", false},
    {"adapter_model.bin", false},
    {"*pytorch_model.bin", false},
    {"*pytorch_model*.bin.index.json", false},
    {"*" SAFETENSORS_NUMBERS "*.safetensors", true},
    {"*pytorch_model*" SAFETENSORS_NUMBERS "*.bin", true},
    {"model.*.safetensors", false},
};

/* What is read in a directory that has none of those. */
static const struct weights last_choice = {"*.safetensors", true};

struct shards {
    sercat_context *context;
    const sercat_input *directory;
    sercat_builder *builder;
    struct hash_table files_read;
    struct hash_table file_of_array;
    struct hash_table metadata_seen; /* pairs of a name and an interned value */
    struct collection metadata;
    struct collection files; /* for the layout */
    struct shards_layout layout;
};

/* Hidden files do not count: macOS leaves a ._NAME beside each file on some disks. */
static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_PERIOD) == 0;
}

bool shards_is_state_dict(const char *file)
{
    return matches(file, "*.bin");
}

static bool has_weights_called(const sercat_input *directory, const char *stem)
{
    static const char *const endings[] = {"safetensors", "safetensors.index.json", "bin",
                                          "bin.index.json"};
    struct buffer name = {0};
    bool is_found = false;

    for (size_t i = 0; !is_found && i < COUNT_OF(endings); i++) {
        buffer_clear(&name);
        buffer_printf(&name, "%s.%s", stem, endings[i]);
        is_found = sercat_input_has(directory, buffer_string(&name));
    }
    buffer_free(&name);
    return is_found;
}

/* PEFT and diffusers load only weights that have their own names. */
static const char *stem_of(const sercat_input *directory)
{
    static const char *const others[] = {"adapter_model", "diffusion_pytorch_model"};

    if (has_weights_called(directory, SAFETENSORS_STEM) ||
        has_weights_called(directory, "pytorch_model"))
        return SAFETENSORS_STEM;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (has_weights_called(directory, others[i]))
            return others[i];
    }
    return SAFETENSORS_STEM;
}

/* The file that the configuration names, or NULL. A configuration that is damaged names none. */
static const char *find_configured(sercat_context *context, const sercat_input *directory)
{
    size_t nproblems = context->nproblems;
    const sercat_input *file = sercat_input_has(directory, CONFIG_FILE)
                                   ? folder_open_archive(context, directory, CONFIG_FILE)
                                   : NULL;
    struct text name;
    bool is_named =
        file && file->content.bytes &&
        memmem(file->content.bytes, file->content.nbytes, CONFIG_WEIGHTS, strlen(CONFIG_WEIGHTS)) &&
        node_get_string(
            node_member(sercat_read_as(context, "json", CONFIG_FILE, file), CONFIG_WEIGHTS), &name);

    context_forget(context, nproblems);
    return is_named ? arena_copy(&context->arena, name.bytes, name.nbytes) : NULL;
}

/* NULL if the directory has no such weights. */
static const struct weights *choose_among(const char *const *names)
{
    for (const struct weights *choice = choices; choice < choices + COUNT_OF(choices); choice++) {
        size_t count = 0;

        for (const char *const *name = names; *name; name++)
            count += matches(*name, choice->pattern);
        if (count == 1 || (count > 1 && choice->may_be_several))
            return choice;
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

    if (!dict)
        return NULL;
    if (node_kind(dict) != SERCAT_RECORD || node_member(dict, SAFETENSORS_METADATA)) {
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

    sercat_context *context = shards->context;
    const char *name = context_printf(context, "%s", NAME_STRING(file));
    const sercat_input *input = sercat_input_open(context, shards->directory, name);
    if (!input)
        return false;
    size_t nproblems = context->nproblems;
    const sercat_node *names = shards_is_state_dict(name) ? add_state_dict(shards, input, name)
                                                          : add_safetensors(shards, input, name);
    if (names) {
        collection_add(&shards->files, file, *names);
        return note_arrays(shards, names, file);
    }

    /* Most often it is the pointer that Git LFS leaves in the place of a file. */
    const char *message = input->content.bytes ? foreign_describe(input->content) : NULL;
    if (message) {
        context_forget(context, nproblems);
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s: %s", name, message);
    }
    return false;
}

static bool read_indexed(struct shards *shards, const char *name)
{
    sercat_context *context = shards->context;
    const sercat_input *input = sercat_input_open(context, shards->directory, name);

    if (!input)
        return false;
    const sercat_node *index = sercat_read_as(context, "json", name, input);
    const sercat_node *map = node_member(index, "weight_map");

    if (!map || node_kind(map) != SERCAT_RECORD)
        return index &&
               sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s has no weight_map", name);
    shards->layout =
        (struct shards_layout){.index = index, .index_name = name, .index_text = input->content};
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

static bool read_file(struct shards *shards, const char *name)
{
    return matches(name, "*.json") ? read_indexed(shards, name) : read_shard(shards, name_of(name));
}

/* A name such as model-00002-of-00003.safetensors says how many shards there must be. */
static bool read_matches(struct shards *shards, const char *const *names, const char *pattern)
{
    size_t nexpected = 0;
    size_t nnumbered = 0;

    for (; *names; names++) {
        if (!matches(*names, pattern))
            continue;
        if (matches(*names, "*" SAFETENSORS_NUMBERS "*.*")) {
            nexpected = strtoul(strrchr(*names, '-') + 1, NULL, 10);
            nnumbered++;
        }
        if (!read_file(shards, *names))
            return false;
    }
    return nnumbered >= nexpected ||
           sercat_report(shards->context, SERCAT_INVALID, NULL, NULL,
                         "the directory has only %zu of its %zu shards", nnumbered, nexpected);
}

static bool read_shards(struct shards *shards)
{
    sercat_context *context = shards->context;
    const char *const *names = sercat_input_list(context, shards->directory);

    if (!names)
        return false;
    /* These belong to the tools that fetched the model, and Git's has the weights a second time. */
    sercat_input_account(context, shards->directory, ".git");
    sercat_input_account(context, shards->directory, ".cache/huggingface");

    const char *configured = find_configured(context, shards->directory);
    if (configured)
        return read_file(shards, configured);
    const struct weights *weights = choose_among(names);
    return read_matches(shards, names, (weights ? weights : &last_choice)->pattern) &&
           (shards->files_read.nitems > 0 || weights ||
            sercat_report(context, SERCAT_INVALID, NULL, NULL,
                          "there is no *.safetensors, nor a pytorch_model.bin"));
}

static sercat_node *read_directory(sercat_context *context, const sercat_input *input)
{
    sercat_builder *builder = sercat_builder_new(context);
    struct shards shards = {context, input, builder, .metadata.context = context,
                            .files.context = context};

    sercat_set_role(builder, SERCAT_GROUP);
    sercat_begin_record(builder);

    bool ok = read_shards(&shards);
    if (shards.metadata.nnodes > 0) {
        sercat_node metadata = collection_record(&shards.metadata);
        builder_set_name(builder, name_of(SAFETENSORS_METADATA));
        sercat_add_node(builder, &metadata);
    }
    shards.layout.stem = stem_of(input);
    shards.layout.files = shards.files.nodes;
    shards.layout.nfiles = shards.files.nnodes;
    context->shards = context_copy(context, &shards.layout, sizeof shards.layout);
    hash_table_free(&shards.files_read);
    hash_table_free(&shards.file_of_array);
    hash_table_free(&shards.metadata_seen);
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

/*
 * Files with other names are one model only in the directory that the user named, and only if they
 * fit together. Snapshots of one model do not, since they have the same arrays.
 */
static bool has_loose_shards(sercat_context *context, const sercat_input *input)
{
    return input_is_outermost(input) && read_directory(context, input);
}

/* A bid has no context, so it looks at the directory in one of its own. */
static int bid(const sercat_input *input)
{
    if (!input_is_folder(input))
        return SERCAT_BID_NO;

    const struct settings settings = {.max_size = input->zip ? MAX_BID_NBYTES : UINT64_MAX};
    sercat_context *context = context_new(&settings, NULL);
    const char *const *names = sercat_input_list(context, input);
    bool has_weights = names && (choose_among(names) || find_configured(context, input) ||
                                 has_loose_shards(context, input));
    context_free(context);
    return has_weights ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

static bool is_written_as(const char *path, const char *stem)
{
    if (!text_starts_with(text_of(path), stem))
        return false;
    path += strlen(stem);
    return matches(path, ".safetensors") || matches(path, ".safetensors.index.json") ||
           matches(path, SAFETENSORS_NUMBERS ".safetensors");
}

/* The files that the writer makes. Stale ones must go, or they might be loaded. */
static bool owns(const sercat_input *directory, const char *path)
{
    return is_written_as(path, SAFETENSORS_STEM) || is_written_as(path, stem_of(directory));
}

const void *safetensors_shards_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a model's directory of safetensors or PyTorch files",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_DIRECTORY | SERCAT_KEEPS_STORAGE | SERCAT_BY_NAME | SERCAT_ARRAYS_ONLY,
        .bid = bid,
        .read = read_directory,
        .write = safetensors_write_shards,
        .separator = '.',
        .owns = owns,
        .leftovers = SERCAT_LEFTOVERS_APART,
    };

    return &encoding;
}
