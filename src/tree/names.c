#include "tree/names.h"

#include "tree/collection.h"
#include "tree/pieces.h"

/* ---- Joining ---- */

struct text names_word(name_id label, uint64_t index, struct name_buffer *scratch)
{
    if (label != NAME_NONE)
        return name_text(label, scratch);
    char *end = number_format_unsigned(scratch->bytes, index);
    *end = '\0';
    return (struct text){scratch->bytes, (size_t)(end - scratch->bytes)};
}

name_id names_label(name_id label, uint64_t index)
{
    struct name_buffer scratch;

    return label != NAME_NONE ? label : name_intern(names_word(label, index, &scratch));
}

bool names_can_split(const sercat_node *node)
{
    bool has_records = array_header(node) && array_header(node)->element->nfields > 0;

    return has_records || (node_is_container(node) && !node_has(node, NODE_TENSOR | NODE_DATASET));
}

static bool begins_with_container(const sercat_node *list)
{
    struct piece piece = {0};
    struct cursor cursor;
    bool is_container = node_is_container(piece_item(&piece, list, 0, &cursor));

    piece_free(&piece);
    return is_container;
}

bool names_is_branch(const sercat_node *node)
{
    struct cursor first = cursor_start(node);
    struct pack_plan plan;

    if (!names_can_split(node) || node_count(node) == 0)
        return false;
    if (node_kind(node) == SERCAT_RECORD)
        return node_count(node) > 1 || (cursor_next(&first) && NAME_STRING(first.label)[0] != '$');
    return pack_plan(node, &plan) ? plan.element->nfields > 0 : begins_with_container(node);
}

void names_append_word(struct buffer *name, size_t nbytes, char separator,
                       const struct cursor *cursor)
{
    struct name_buffer scratch;
    struct text word = names_word(cursor->label, cursor->index, &scratch);

    name->nbytes = nbytes;
    buffer_append(name, &separator, 1);
    buffer_append(name, word.bytes, word.nbytes);
}

struct text names_joined_text(const struct buffer *name)
{
    return (struct text){name->bytes + 1, name->nbytes - 1};
}

struct name_walk {
    struct buffer name;
    char separator;
    names_visitor *visit;
    void *state;
};

static bool walk_children(struct name_walk *walk, const sercat_node *node, const struct path *path)
{
    size_t nbytes = walk->name.nbytes;

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        names_append_word(&walk->name, nbytes, walk->separator, &cursor);
        enum names_verdict verdict =
            walk->visit(cursor.item, names_joined_text(&walk->name), &step, walk->state);
        if (verdict == NAMES_STOP ||
            (verdict == NAMES_ENTER && !walk_children(walk, cursor.item, &step)))
            return false;
    }
    return true;
}

bool names_walk(const sercat_node *root, char separator, names_visitor *visit, void *state)
{
    struct name_walk walk = {.separator = separator, .visit = visit, .state = state};
    bool is_complete = walk_children(&walk, root, NULL);

    buffer_free(&walk.name);
    return is_complete;
}

/* ---- Splitting ---- */

struct text names_first_word(struct text name, const char *separators)
{
    size_t nbytes = 0;

    while (nbytes < name.nbytes && !(name.bytes[nbytes] && strchr(separators, name.bytes[nbytes])))
        nbytes++;
    return (struct text){name.bytes, nbytes};
}

bool names_next_prefix(struct text name, struct text *prefix)
{
    size_t start = prefix->bytes ? prefix->nbytes + 1 : 0;

    prefix->bytes = name.bytes;
    prefix->nbytes = start + names_first_word(text_skip(name, start), NAMES_SEPARATORS).nbytes;
    return prefix->nbytes < name.nbytes;
}

bool names_begin_with(struct text name, struct text prefix)
{
    for (size_t i = 0; i < prefix.nbytes; i++) {
        if (i == name.nbytes ||
            (name.bytes[i] != prefix.bytes[i] &&
             !(names_is_separator(name.bytes[i]) && names_is_separator(prefix.bytes[i]))))
            return false;
    }
    return true;
}

bool names_read_index(struct text word, uint64_t *index)
{
    struct number number = number_parse(word);

    *index = number.magnitude;
    return number.kind == NUMBER_INTEGER && !number.negative;
}

bool names_index_after(struct text name, struct text prefix, uint64_t *index)
{
    return names_read_index(names_first_word(text_skip(name, prefix.nbytes + 1), NAMES_SEPARATORS),
                            index);
}

name_id names_key(struct text name)
{
    struct buffer key = {0};

    for (bool is_last = false; !is_last;) {
        struct text word = names_first_word(name, NAMES_SEPARATORS);
        is_last = word.nbytes == name.nbytes;
        name = text_skip(name, word.nbytes + !is_last);
        if (text_starts_with(word, "value") && name_is_numbered(name_intern(word)))
            word = text_skip(word, strlen("value"));
        buffer_append(&key, ".", 1);
        buffer_append(&key, word.bytes, word.nbytes);
    }
    name_id id = name_intern(names_joined_text(&key));
    buffer_free(&key);
    return id;
}

char names_separator_in(const sercat_node *record)
{
    for (sercat_node *part = NULL;
         node_kind(record) == SERCAT_RECORD && node_next_part(record, &part);) {
        struct text name = NAME_TEXT(node_name(part));
        size_t nbytes = names_first_word(name, NAMES_SEPARATORS).nbytes;
        if (nbytes < name.nbytes)
            return name.bytes[nbytes];
    }
    return '\0';
}

sercat_node names_below(sercat_context *context, const sercat_node *record, struct text word)
{
    struct collection members = {.context = context};

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct text name = NAME_TEXT(cursor.label);
        if (name.nbytes > word.nbytes + 1 && names_is_separator(name.bytes[word.nbytes]) &&
            memcmp(name.bytes, word.bytes, word.nbytes) == 0)
            collection_add(&members, name_intern(text_skip(name, word.nbytes + 1)), *cursor.item);
    }
    return collection_like(&members, record, SERCAT_RECORD);
}
