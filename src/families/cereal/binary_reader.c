/* Reading a binary by a declaration. */
#include "families/cereal/binary.h"

#include "io/input.h"
#include "tree/builder.h"

#define MAX_COPIED_NBYTES 64
/* Items of a list between two looks at how far the reading has come. */
#define RELEASE_INTERVAL 1024

/* Each function adds its value to the builder, under the name that was set. */
struct binary_reader {
    sercat_context *context;
    const sercat_input *input; /* NULL while reading a piece of a deferred list */
    const char *unreleased;
    const char *tried_end; /* no list that begins before this can be deferred */
    struct stream stream;
    struct history history;
    sercat_builder *builder;
    const struct cereal_names *names;
};

static bool read_value(struct binary_reader *reader, const struct type *type,
                       const struct path *path);

static bool begin(struct binary_reader *reader, enum sercat_kind kind, const char *source)
{
    sercat_node model = node_empty(kind, source);

    return builder_begin(reader->builder, &model);
}

static bool begin_record(struct binary_reader *reader)
{
    return begin(reader, SERCAT_RECORD, reader->stream.next);
}

static bool read_scalar(struct binary_reader *reader, enum sercat_type type,
                        const struct path *path, sercat_node *node)
{
    return stream_scalar(&reader->stream, type, path, node) && builder_add(reader->builder, node);
}

static bool read_declared_scalar(struct binary_reader *reader, const struct type *type,
                                 const struct path *path, sercat_node *node)
{
    return read_scalar(reader, type->scalar, path, node) &&
           (!type->has_guessed_sign || declaration_check_sign(reader->context, type, node, path));
}

/* A member that says what follows it. */
static bool read_tag(struct binary_reader *reader, name_id name, enum sercat_type type,
                     const struct path *path, sercat_node *tag)
{
    builder_set_name(reader->builder, name);
    return read_scalar(reader, type, path, tag);
}

/* ---- Many values of one type ---- */

static bool read_each(struct binary_reader *reader, const struct type *item, uint64_t nitems,
                      const struct path *path)
{
    for (struct path step = path_index(path, 0); step.index < nitems; step.index++) {
        if (!read_value(reader, item, &step))
            return false;
        if (reader->input && step.index % RELEASE_INTERVAL == RELEASE_INTERVAL - 1)
            input_leave_behind(reader->input, &reader->unreleased, reader->stream.next);
    }
    return true;
}

/* The list of the next nitems, whose count was found at source. */
static bool read_items(struct binary_reader *reader, const struct type *item, uint64_t nitems,
                       const char *source, const struct path *path)
{
    struct stream *stream = &reader->stream;
    sercat_node list;

    if (!stream_has_items(stream, nitems, item, source, path))
        return false;
    /* The view of enums is no array, so a long list of them is better deferred. */
    bool is_vector = stream_has_vector(stream, nitems, item);
    bool is_deferred = (!is_vector || item->labels) && reader->input &&
                       stream->next >= reader->tried_end &&
                       binary_defer_list(stream, &reader->history, reader->input, item, nitems,
                                         &reader->tried_end, &list);
    if (!is_deferred && !is_vector)
        return begin(reader, SERCAT_LIST, source) && read_each(reader, item, nitems, path) &&
               sercat_end(reader->builder);
    if (!is_deferred && !stream_vector(stream, nitems, item, &list))
        return false;
    node_set_source(&list, source);
    return builder_add(reader->builder, &list);
}

static bool read_list(struct binary_reader *reader, const struct type *item,
                      const struct path *path)
{
    sercat_node count;

    return stream_scalar(&reader->stream, reader->stream.size_type, path, &count) &&
           read_items(reader, item, node_magnitude(&count), node_source(&count), path);
}

static bool has_run(const struct binary_reader *reader, const struct type *item, uint64_t nitems)
{
    return nitems >= RUN_MIN_LENGTH && item->kind == TYPE_SCALAR &&
           stream_has_vector(&reader->stream, nitems, item);
}

static bool read_run(struct binary_reader *reader, const struct type *item, uint64_t nitems)
{
    sercat_node run;

    if (!stream_vector(&reader->stream, nitems, item, &run))
        return false;
    node_mark(&run, NODE_RUN);
    return builder_add(reader->builder, &run);
}

static bool read_array(struct binary_reader *reader, const struct type *array,
                       const struct path *path)
{
    const struct type *item = array->item;

    return stream_has_items(&reader->stream, array->count, item, reader->stream.next, path) &&
           begin_record(reader) &&
           (has_run(reader, item, array->count) ? read_run(reader, item, array->count)
                                                : read_each(reader, item, array->count, path)) &&
           sercat_end(reader->builder);
}

/* ---- Records ---- */

/* Reads a value that an expression uses, and gives it as well. */
static bool read_needed(struct binary_reader *reader, const struct type *type,
                        const struct path *path, sercat_node *value)
{
    if (type->kind == TYPE_SCALAR)
        return read_declared_scalar(reader, type, path, value);
    if (!read_value(reader, type, path))
        return false;
    *value = *builder_last(reader->builder);
    return true;
}

static bool read_needed_repeat(struct binary_reader *reader, struct member_iterator *iterator)
{
    uint64_t nitems = iterator->count;
    sercat_node *items = sercat_allocate_array(
        reader->context, nitems <= NODE_MAX_LENGTH ? nitems : UINT64_MAX, sizeof *items);

    if (!items)
        return false;
    for (uint64_t i = 0; i < nitems; i++) {
        builder_set_name(reader->builder, iterator->member->name);
        if (!read_needed(reader, iterator->type, iterator_path(iterator, i), &items[i]))
            return false;
    }
    sercat_node list = node_container(SERCAT_LIST, items, nitems);
    iterator_note(iterator, &list);
    return true;
}

static bool read_repeat(struct binary_reader *reader, struct member_iterator *iterator)
{
    name_id name = iterator->member->name;

    if (!iterator_count(iterator) ||
        !stream_has_items(&reader->stream, iterator->count, iterator->type, reader->stream.next,
                          iterator_whole_path(iterator)))
        return false;
    if (iterator->member->is_needed)
        return read_needed_repeat(reader, iterator);
    /* The members of a run with a numbered name would count up from it. */
    if (!name_is_numbered(name) && has_run(reader, iterator->type, iterator->count)) {
        builder_set_name(reader->builder, name);
        return read_run(reader, iterator->type, iterator->count);
    }
    for (uint64_t i = 0; i < iterator->count; i++) {
        builder_set_name(reader->builder, name);
        if (!read_value(reader, iterator->type, iterator_path(iterator, i)))
            return false;
    }
    return true;
}

static bool read_members(struct binary_reader *reader, struct member_iterator *iterator);

static bool read_loop(struct binary_reader *reader, struct member_iterator *iterator)
{
    for (struct turn turn = {0}; iterator_next_turn(iterator, &turn);) {
        if (!read_members(reader, iterator))
            return false;
    }
    return true;
}

static bool read_member(struct binary_reader *reader, struct member_iterator *iterator)
{
    const struct declared_member *member = iterator->member;

    if (member->type->kind == TYPE_LOOP)
        return read_loop(reader, iterator);
    if (member->type->kind == TYPE_REPEAT)
        return read_repeat(reader, iterator);
    builder_set_name(reader->builder, member->name);
    if (member->is_needed)
        return read_needed(reader, iterator->type, iterator_path(iterator, 0),
                           &iterator->slots[member->slot]);
    return read_value(reader, iterator->type, iterator_path(iterator, 0));
}

/* Those of a class, or of one turn of a loop. */
static bool read_members(struct binary_reader *reader, struct member_iterator *iterator)
{
    while (iterator_next(iterator)) {
        if (!read_member(reader, iterator))
            return false;
    }
    return !iterator->has_failed;
}

static bool read_record(struct binary_reader *reader, const struct type *record,
                        const struct path *path, bool is_derived)
{
    const char *start = reader->stream.next;
    struct member_iterator iterator;
    sercat_node version;

    if (!begin_record(reader))
        return false;
    if (history_expects_version(&reader->history, record) &&
        !(read_tag(reader, reader->names->class_version, SERCAT_TYPE_UINT32, path, &version) &&
          history_check_version(&reader->history, record, &version, path)))
        return false;
    iterator_start(&iterator, &reader->history, record, start, path, is_derived);
    return read_members(reader, &iterator) && sercat_end(reader->builder);
}

/* ---- Optionals and variants ---- */

static bool read_data(struct binary_reader *reader, const struct type *type,
                      const struct path *path)
{
    struct path step = path_member(path, reader->names->data);

    builder_set_name(reader->builder, reader->names->data);
    return read_value(reader, type, &step);
}

static bool read_optional(struct binary_reader *reader, const struct type *type,
                          const struct path *path)
{
    struct path step = path_member(path, name_of("nullopt"));
    sercat_node is_empty;

    return begin_record(reader) &&
           read_tag(reader, step.name, SERCAT_TYPE_BOOL, &step, &is_empty) &&
           (node_is_true(&is_empty) || read_data(reader, type->item, path)) &&
           sercat_end(reader->builder);
}

static bool read_variant(struct binary_reader *reader, const struct type *type,
                         const struct path *path)
{
    struct path step = path_member(path, variant_index_name(type));
    sercat_node index;

    if (!begin_record(reader) || !read_tag(reader, step.name, SERCAT_TYPE_INT32, &step, &index))
        return false;
    const struct type *chosen = history_find_alternative(&reader->history, type, &index, &step);
    return chosen && read_data(reader, chosen, path) && sercat_end(reader->builder);
}

/* ---- Pointers ---- */

static bool read_wrapper(struct binary_reader *reader, const struct type *pointer,
                         const struct type *target, bool is_derived, const struct path *path)
{
    bool is_unique = pointer->kind == TYPE_UNIQUE_POINTER;
    sercat_node id;
    bool has_data;

    builder_set_name(reader->builder, reader->names->ptr_wrapper);
    if (!begin_record(reader) ||
        !read_tag(reader, is_unique ? reader->names->valid : reader->names->id,
                  is_unique ? SERCAT_TYPE_UINT8 : SERCAT_TYPE_UINT32, path, &id) ||
        !history_check_pointer(&reader->history, pointer, &id, path, &has_data))
        return false;
    if (has_data) {
        builder_set_name(reader->builder, reader->names->data);
        if (!(is_derived ? read_record(reader, target, path, true)
                         : read_value(reader, target, path)))
            return false;
    }
    return sercat_end(reader->builder);
}

static bool read_polymorphic(struct binary_reader *reader, const struct type *pointer,
                             const struct path *path)
{
    sercat_node id;
    sercat_node name;

    if (!read_tag(reader, reader->names->polymorphic_id, SERCAT_TYPE_UINT32, path, &id))
        return false;
    if (node_magnitude(&id) == 0)
        return true;
    bool is_new = (node_magnitude(&id) & CEREAL_NEW_ID) != 0;
    if (is_new) {
        builder_set_name(reader->builder, reader->names->polymorphic_name);
        if (!stream_string(&reader->stream, path, &name) || !builder_add(reader->builder, &name))
            return false;
    }
    const struct type *target =
        history_find_class(&reader->history, pointer->item, &id, is_new ? &name : NULL, path);
    return target && read_wrapper(reader, pointer, target,
                                  node_magnitude(&id) != CEREAL_DECLARED_CLASS_ID, path);
}

static bool read_pointer(struct binary_reader *reader, const struct type *pointer,
                         const struct path *path)
{
    if (!begin_record(reader))
        return false;
    if (!pointer->item->is_polymorphic)
        return read_wrapper(reader, pointer, pointer->item, false, path) &&
               sercat_end(reader->builder);
    if (pointer->kind != TYPE_WEAK_POINTER)
        return read_polymorphic(reader, pointer, path) && sercat_end(reader->builder);
    builder_set_name(reader->builder, reader->names->locked_ptr);
    if (!begin_record(reader) || !read_polymorphic(reader, pointer, path))
        return false;
    sercat_end(reader->builder);
    return sercat_end(reader->builder);
}

/* ---- Any value ---- */

/* A short string is copied, since borrowing it would keep its whole page in memory. */
static bool read_string(struct binary_reader *reader, const struct path *path)
{
    sercat_node string;

    if (!stream_string(&reader->stream, path, &string))
        return false;
    if (reader->input && node_length(&string) <= MAX_COPIED_NBYTES)
        return builder_add_string(reader->builder, node_text(&string), node_source(&string));
    return builder_add(reader->builder, &string);
}

static bool read_bytes(struct binary_reader *reader, const struct type *type,
                       const struct path *path)
{
    const char *bytes = stream_take(&reader->stream, type->count, type->name, path);

    if (!bytes)
        return false;
    sercat_node node = node_bytes((struct text){bytes, type->count});
    node_set_source(&node, bytes);
    return builder_add(reader->builder, &node);
}

static bool read_bitset(struct binary_reader *reader, const struct type *type,
                        const struct path *path)
{
    sercat_node node;

    return stream_bitset(&reader->stream, type, path, &node) && builder_add(reader->builder, &node);
}

static bool read_value(struct binary_reader *reader, const struct type *type,
                       const struct path *path)
{
    sercat_node scalar;

    switch (type->kind) {
    case TYPE_SCALAR:
        return read_declared_scalar(reader, type, path, &scalar);
    case TYPE_STRING:
        return read_string(reader, path);
    case TYPE_BYTES:
        return read_bytes(reader, type, path);
    case TYPE_BITSET:
        return read_bitset(reader, type, path);
    case TYPE_LIST:
        return read_list(reader, type->item, path);
    case TYPE_ARRAY:
        return read_array(reader, type, path);
    case TYPE_RECORD:
        return read_record(reader, type, path, false);
    case TYPE_OPTIONAL:
        return read_optional(reader, type, path);
    case TYPE_VARIANT:
        return read_variant(reader, type, path);
    default:
        return read_pointer(reader, type, path);
    }
}

static struct binary_reader start_reader(const struct stream *stream, const struct history *history,
                                         const sercat_input *input)
{
    return (struct binary_reader){
        .context = stream->context,
        .input = input,
        .unreleased = stream->next,
        .tried_end = stream->next,
        .stream = *stream,
        .history = *history,
        .builder = sercat_builder_new(stream->context),
        .names = cereal_names(),
    };
}

sercat_node *binary_read_items(struct stream *stream, const struct history *history,
                               const sercat_input *input, const struct type *item, uint64_t nitems)
{
    struct binary_reader reader = start_reader(stream, history, input);

    if (!read_items(&reader, item, nitems, stream->next, NULL))
        return NULL;
    *stream = reader.stream;
    return sercat_builder_finish(reader.builder);
}

static bool read_byte_order(struct stream *stream, const struct declaration *declaration)
{
    const char *mark = stream_take(stream, 1, "the byte order", NULL);

    if (!mark)
        return false;
    stream->is_big_endian = *mark == PORTABLE_BIG_ENDIAN;
    if (stream->is_big_endian && declaration->is_little_endian)
        return sercat_report(
            stream->context, SERCAT_INVALID, mark, NULL,
            "the archive is big-endian, but the declaration says \"little_endian\"");
    return stream->is_big_endian || *mark == PORTABLE_LITTLE_ENDIAN ||
           sercat_report(stream->context, SERCAT_INVALID, mark, NULL,
                         "a portable binary begins with the byte 0 or 1, not %u", (uint8_t)*mark);
}

static bool check_end(const struct stream *stream, sercat_reading *reading)
{
    size_t nbytes = (size_t)(stream->end - stream->next);

    reading->nbytes_left = reading->many ? nbytes : 0;
    return nbytes == reading->nbytes_left ||
           sercat_report(
               stream->context, SERCAT_INVALID, stream->next, NULL,
               "%zu byte%s left over after the last declared member; for appended archives, give --many",
               nbytes, nbytes == 1 ? "" : "s");
}

sercat_node *binary_read(sercat_context *context, const sercat_input *input,
                         struct decoding *decoding, bool is_portable)
{
    struct text content = input->content;
    const struct stream stream = {context, content.bytes, content.bytes + content.nbytes,
                                  .size_type = decoding->declaration->size_type};
    const struct history history = history_start(context, decoding->declaration, NULL);
    struct binary_reader reader = start_reader(&stream, &history, input);

    if (!declaration_has_root(context, decoding->declaration))
        return NULL;
    if ((!is_portable || read_byte_order(&reader.stream, decoding->declaration)) &&
        read_value(&reader, decoding->declaration->root, NULL) &&
        check_end(&reader.stream, &decoding->reading))
        return sercat_builder_finish(reader.builder);
    decoding->reading.partial = builder_salvage(reader.builder);
    return NULL;
}
