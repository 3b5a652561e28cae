#include "cli/info/info.h"
#include "tensor/entries.h"

struct outline {
    sercat_context *context;
    struct outline_row **end;
};

/* The text of a path that is one step longer. That of the root is empty. */
static const char *path_to(sercat_context *context, const char *parent, const struct place *place)
{
    struct buffer text = {0};

    if (place->step == PLACE_EVERY || place->step == PLACE_BELOW)
        return context_printf(context, "%s%s", *parent ? parent : ".",
                              place->step == PLACE_EVERY ? "[]" : " | ..");
    buffer_append_string(&text, parent);
    path_format_step(&(struct path){.name = place->name, .index = place->index}, &text);
    return context_take(context, &text);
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

/* Gives the row the shape of the lists at a place, and returns the path of what they hold. */
static const char *fold_lists(sercat_context *context, struct outline_row *row, struct place *place,
                              const char *path)
{
    for (const struct place *level = place; level && holds_only(level, SERCAT_LIST);
         level = items_of(level))
        row->rank++;
    row->shape = sercat_allocate(context, row->rank * sizeof *row->shape);
    for (size_t axis = 0; axis < row->rank; axis++) {
        row->shape[axis] = place->lengths;
        if (items_of(place)) {
            place = items_of(place);
            path = path_to(context, path, place);
        }
    }
    row->values = place;
    return path;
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
    struct text type;

    node_get_string(label->name, &row->node_name);
    if (node_get_string(label->type, &type))
        row->type = terminal_printable(context, type);
}

/* Returns the place that the row ends at, and moves the path there. */
static struct place *add_row(struct outline *outline, struct place *place, const char **path)
{
    sercat_context *context = outline->context;
    struct outline_row *row = sercat_allocate(context, sizeof *row);

    row->path = **path ? *path : ".";
    *path = fold_lists(context, row, place, *path);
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

static void add_rows(struct outline *outline, struct place *place, const char *path)
{
    /* The paths of its members tell enough about an ordinary record. */
    if (!holds_only(place, SERCAT_RECORD) || !place->children || place->tensor || place->label.name)
        place = add_row(outline, place, &path);
    for (struct place *child = place->children; child; child = child->next)
        add_rows(outline, child, path_to(outline->context, path, child));
    if (place->rest)
        add_rows(outline, place->rest, path_to(outline->context, path, place->rest));
}

struct outline_row *outline_make(const struct archive *archive, struct place *root)
{
    struct outline_row *rows = NULL;
    struct outline outline = {.context = archive->context, .end = &rows};

    add_rows(&outline, root, archive->path ? path_string(archive->context, archive->path) : "");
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

struct survey_total survey_total(const struct place *place)
{
    struct survey_total total = {0};

    add_total(place, false, &total);
    return total;
}
