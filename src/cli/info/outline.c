#include "cli/info/info.h"
#include "tensor/entries.h"

#include <string.h>

struct outline {
    sercat_context *context;
    struct buffer path; /* without the dot that may be needed in front */
    struct outline_row **end;
};

static void append_step(struct buffer *text, const struct path *step)
{
    struct buffer whole = {0};

    path_format(step, &whole);
    buffer_append_string(text, whole.bytes + (whole.bytes[1] == '[' || whole.nbytes == 1));
    buffer_free(&whole);
}

static void append_place(struct buffer *text, const struct place *place)
{
    if (place->step == PLACE_EVERY)
        buffer_append_string(text, "[]");
    else if (place->step == PLACE_BELOW)
        buffer_append_string(text, " | ..");
    else
        append_step(text, &(struct path){.name = place->name, .index = place->index});
}

static void append_alternative(struct buffer *text, const char *name)
{
    buffer_printf(text, "%s%s", text->nbytes > 0 ? "|" : "", name);
}

static const char *type_of(sercat_context *context, const struct place *place)
{
    static const char *const kind_names[] = {
        [SERCAT_NULL] = "null",   [SERCAT_BOOLEAN] = "bool",  [SERCAT_INTEGER] = "integer",
        [SERCAT_FLOAT] = "float", [SERCAT_STRING] = "string", [SERCAT_BYTES] = "bytes",
        [SERCAT_LIST] = "list",   [SERCAT_RECORD] = "record",
    };
    struct buffer text = {0};
    uint32_t kinds = place->kinds;

    /* Text may spell a whole float as an integer. */
    if (kinds & 1U << SERCAT_FLOAT)
        kinds &= ~(1U << SERCAT_INTEGER);
    for (unsigned type = 0; type < ELEMENT_NTYPES; type++) {
        if (element_traits[type].type_class && place->types >> type & 1)
            append_alternative(&text, element_type_name(type));
    }
    for (unsigned kind = SERCAT_NULL; kind <= SERCAT_RECORD; kind++) {
        if (kinds & 1U << kind)
            append_alternative(&text, kind_names[kind]);
    }
    return context_take(context, &text);
}

static bool holds_only(const struct place *place, enum sercat_kind kind)
{
    return place->types == 0 && place->kinds == 1U << kind;
}

/* The place of the items of a place that holds only lists, or NULL. */
static struct place *items_of(const struct place *place)
{
    bool has_items = place->rest && place->rest->step == PLACE_EVERY;
    return has_items && holds_only(place, SERCAT_LIST) ? place->rest : NULL;
}

/* Gives the row the shape of the lists at a place, and moves the path to what they hold. */
static void fold_lists(struct outline *outline, struct outline_row *row, struct place *place)
{
    for (const struct place *level = place; level && holds_only(level, SERCAT_LIST);
         level = items_of(level))
        row->rank++;
    row->shape = sercat_allocate(outline->context, row->rank * sizeof *row->shape);
    for (size_t axis = 0; axis < row->rank; axis++) {
        row->shape[axis] = (struct extent){place->min_length, place->max_length};
        if (items_of(place)) {
            place = items_of(place);
            append_place(&outline->path, place);
        }
    }
    row->values = place;
}

/* The stored entries, and those that a symmetry implies. */
static uint64_t count_entries(sercat_context *context, const struct tensor *tensor)
{
    struct entries stored = entries_as_stored(tensor);
    uint64_t count = stored.nentries;

    if (tensor->descriptor.symmetry == SYMMETRY_NONE || !entries_are_bounded(context, tensor))
        return count;
    for (struct entry entry = entry_start(&stored, 0); entry_next(&entry);)
        count += entry.coordinates[0] != entry.coordinates[1];
    return count;
}

/* A sparse matrix of another convention has not been checked yet. If unsound, it stays a record. */
static void describe_tensor(sercat_context *context, struct outline_row *row)
{
    size_t nproblems = context->nproblems;

    row->tensor = find_tensor(context, row->values->tensor, NULL);
    context_forget(context, nproblems);
    if (!row->tensor)
        return;
    const struct descriptor *descriptor = &row->tensor->descriptor;
    long double npositions = 1;

    row->type = "tensor";
    row->rank = descriptor->rank;
    row->shape = sercat_allocate(context, row->rank * sizeof *row->shape);
    for (size_t axis = 0; axis < row->rank; axis++) {
        row->shape[axis] = (struct extent){descriptor->shape[axis], descriptor->shape[axis]};
        npositions *= descriptor->shape[axis];
    }
    if (npositions > 0)
        row->density = (double)(count_entries(context, row->tensor) / npositions);
}

static void describe_label(sercat_context *context, struct outline_row *row)
{
    const sercat_label *label = &row->values->label;
    struct buffer printable = {0};
    struct text type;

    node_get_string(label->name, &row->node_name);
    if (!node_get_string(label->type, &type))
        return;
    buffer_append_printable(&printable, type);
    row->type = context_take(context, &printable);
}

/* Returns the place that the row ends at. */
static struct place *add_row(struct outline *outline, struct place *place)
{
    sercat_context *context = outline->context;
    struct outline_row *row = sercat_allocate(context, sizeof *row);
    const char *path = buffer_string(&outline->path);

    row->path = context_printf(context, "%s%s", path[0] == '.' ? "" : ".", path);
    fold_lists(outline, row, place);
    row->type = type_of(context, row->values);
    if (!place->is_shared)
        row->value = place->first;
    if (place->tensor)
        describe_tensor(context, row);
    if (place->label.name)
        describe_label(context, row);
    *outline->end = row;
    outline->end = &row->next;
    return row->values;
}

static void add_rows(struct outline *outline, struct place *place);

static void add_child_rows(struct outline *outline, struct place *child)
{
    size_t nbytes = outline->path.nbytes;

    append_place(&outline->path, child);
    add_rows(outline, child);
    outline->path.nbytes = nbytes;
    outline->path.bytes[nbytes] = '\0';
}

static void add_rows(struct outline *outline, struct place *place)
{
    /* The paths of its members tell enough about an ordinary record. */
    if (!holds_only(place, SERCAT_RECORD) || !place->children || place->tensor || place->label.name)
        place = add_row(outline, place);
    for (struct place *child = place->children; child; child = child->next)
        add_child_rows(outline, child);
    if (place->rest)
        add_child_rows(outline, place->rest);
}

struct outline_row *outline_make(const struct archive *archive, struct place *root)
{
    struct outline_row *rows = NULL;
    struct outline outline = {.context = archive->context, .end = &rows};

    append_step(&outline.path, archive->path);
    add_rows(&outline, root);
    buffer_free(&outline.path);
    return context_first_error(archive->context) ? NULL : rows;
}

static void add_total(const struct place *place, bool is_index, struct survey_total *total)
{
    total->nbytes += place->nbytes;
    if (!is_index)
        statistics_merge(&total->numbers, &place->numbers);
    for (const struct place *child = place->children; child; child = child->next) {
        bool holds_indexes = is_index || (place->tensor && name_is(child->name, "arrays"));
        add_total(child, holds_indexes && !name_is(child->name, "values"), total);
    }
    if (place->rest)
        add_total(place->rest, is_index, total);
}

void survey_add_total(const struct place *place, struct survey_total *total)
{
    add_total(place, false, total);
}
