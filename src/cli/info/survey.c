/* Gathering what a view holds into a tree of places, in one pass. */
#include "cli/info/info.h"
#include "tree/blocks.h"
#include "tree/columns.h"

/* These keep an outline short: what lies beyond them is summed up. */
#define MAX_LISTED_ITEMS 8
#define MAX_LISTED_LISTS 2 /* inside each other */
#define MAX_LISTED_MEMBERS 1000
#define MAX_LISTED_DEPTH 32

struct surveyor {
    sercat_context *context;
    const struct archive *archive;
    unsigned depth;
    unsigned nlisted_lists;
    bool is_in_piece; /* of a deferred list */
    bool has_kept_value;
    struct place **last_made;
    /* In the pass for histograms, which makes the same places in the same order: the next one. */
    struct place *earlier;
};

/* Elements that lie stride bytes apart. */
struct strip {
    const sercat_element *element;
    const char *data;
    uint64_t nitems;
    size_t stride;
    bool is_typed;
};

static void survey_node(struct surveyor *survey, struct place *place, const sercat_node *node);

/* ---- Places ---- */

static struct place *make_place(struct surveyor *survey)
{
    struct place *place = sercat_allocate(survey->context, sizeof *place);
    struct place *earlier = survey->earlier;

    *survey->last_made = place;
    survey->last_made = &place->next_made;
    if (earlier) {
        place->merged_into = earlier->merged_into ? earlier->merged_into : earlier;
        survey->earlier = earlier->next_made;
    }
    return place;
}

static struct place *rest_of(struct surveyor *survey, struct place *place)
{
    if (place->step == PLACE_BELOW)
        return place;
    if (!place->rest) {
        place->rest = make_place(survey);
        place->rest->step = survey->depth > MAX_LISTED_DEPTH ? PLACE_BELOW : PLACE_EVERY;
        place->rest->is_shared = true;
    }
    return place->rest;
}

static struct place *add_child(struct surveyor *survey, struct place *place, enum place_step step)
{
    struct place *child = make_place(survey);
    child->step = step;
    child->is_shared = place->is_shared;
    *(place->last_child ? &place->last_child->next : &place->children) = child;
    place->last_child = child;
    place->nchildren++;
    return child;
}

/* Records of one kind have their members in one order, so the one after previous is tried first. */
static struct place *member_of(struct surveyor *survey, struct place *place, name_id name,
                               const struct place *previous)
{
    if (previous && previous->next && previous->next->name == name)
        return previous->next;
    for (struct place *child = place->children; child && place->is_shared; child = child->next) {
        if (child->name == name)
            return child;
    }
    if ((place->is_shared && place->nchildren == MAX_LISTED_MEMBERS) ||
        survey->depth > MAX_LISTED_DEPTH)
        return rest_of(survey, place);
    struct place *child = add_child(survey, place, PLACE_MEMBER);
    child->name = name;
    return child;
}

static void note_values(struct place *place, enum sercat_kind kind, uint64_t nvalues)
{
    place->kinds |= 1U << kind;
    place->nvalues += nvalues;
}

static void note_typed_values(struct place *place, enum sercat_type type, uint64_t nvalues)
{
    place->types |= UINT64_C(1) << type;
    place->nvalues += nvalues;
}

static void note_lists(struct place *place, uint64_t nlists, struct extent lengths)
{
    if (place->nlists == 0 || lengths.min < place->lengths.min)
        place->lengths.min = lengths.min;
    if (lengths.max > place->lengths.max)
        place->lengths.max = lengths.max;
    place->nlists += nlists;
    note_values(place, SERCAT_LIST, nlists);
}

/* ---- Packed arrays ---- */

static void survey_strip(struct surveyor *survey, struct place *place, struct strip strip);

static void survey_fields(struct surveyor *survey, struct place *place, struct strip strip)
{
    const sercat_element *element = strip.element;
    const char *data = strip.data;
    struct place *child = NULL;
    name_id unnamed = NAME_VALUE0;

    if (element->type == SERCAT_TYPE_TUPLE)
        note_lists(place, strip.nitems, (struct extent){element->nfields, element->nfields});
    else
        note_values(place, SERCAT_RECORD, strip.nitems);
    survey->depth++;
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];
        if (element->type == SERCAT_TYPE_TUPLE)
            child = rest_of(survey, place);
        else
            child = member_of(survey, place, field->name ? name_of(field->name) : unnamed++, child);
        strip.element = field->element;
        strip.data = data + field->offset;
        survey_strip(survey, child, strip);
    }
    survey->depth--;
}

static void add_values(const struct surveyor *survey, struct place *place, enum sercat_type type,
                       struct strip strip)
{
    if (!place->merged_into)
        statistics_add_many(type == SERCAT_TYPE_BOOL ? &place->booleans : &place->numbers,
                            survey->context->settings.threads, type, strip.data, strip.nitems,
                            strip.stride);
    else if (place->merged_into->histogram && type != SERCAT_TYPE_BOOL)
        histogram_add_values(place->merged_into, type, strip.data, strip.nitems, strip.stride);
}

static void survey_numbers(const struct surveyor *survey, struct place *place, struct strip strip)
{
    enum sercat_type type = strip.element->type;
    const sercat_traits *block = &element_traits[strip.element->block];

    if (strip.is_typed)
        note_typed_values(place, element_stored_type(strip.element), strip.nitems);
    else if (type == SERCAT_TYPE_BOOL)
        note_values(place, SERCAT_BOOLEAN, strip.nitems);
    else
        note_values(place, element_is_float(type) ? SERCAT_FLOAT : SERCAT_INTEGER, strip.nitems);
    if (block->decode)
        place->nbytes += strip.nitems * block->element.nbytes / block->block_nvalues;
    else
        place->nbytes +=
            strip.nitems *
            (strip.is_typed || type == SERCAT_TYPE_BOOL ? strip.element->nbytes : sizeof(double));
    if (element_is_complex(type)) {
        type = element_complex_part(type);
        add_values(survey, place, type, strip);
        strip.data += strip.nitems > 0 ? strip.element->nbytes / 2 : 0;
    }
    add_values(survey, place, type, strip);
}

static void survey_strip(struct surveyor *survey, struct place *place, struct strip strip)
{
    enum sercat_type type = strip.element->type;

    if (type == SERCAT_TYPE_RECORD || type == SERCAT_TYPE_TUPLE)
        survey_fields(survey, place, strip);
    else if (type == SERCAT_TYPE_BYTES)
        note_values(place, SERCAT_BYTES, strip.nitems);
    else
        survey_numbers(survey, place, strip);
}

static void survey_items(struct surveyor *survey, struct place *place, const sercat_array *array,
                         bool is_typed)
{
    struct strip strip = {array->element, array->data, array_nitems(array), array->element->nbytes,
                          is_typed};
    struct blocks blocks;

    /* Without bytes there is no block, and the arrays in a piece are many and short. */
    if (array_nbytes(array) == 0 || (survey->is_in_piece && array->data && array->rank == 1 &&
                                     array->strides[0] == strip.stride)) {
        survey_strip(survey, place, strip);
        return;
    }
    blocks_start_unordered(&blocks, NULL, array_in_stored_order(survey->context, array));
    if (element_is_scalar(array->element->type) && !place->merged_into)
        blocks_enlarge(&blocks);
    while (blocks_next(&blocks)) {
        strip.data = blocks.block.items;
        strip.nitems = blocks.block.nitems;
        survey_strip(survey, place, strip);
    }
    blocks_end(&blocks);
}

static void survey_array(struct surveyor *survey, struct place *place, const sercat_node *node)
{
    const sercat_array *array = array_header(node);
    unsigned depth = survey->depth;
    uint64_t nlists = 1;
    bool is_typed = node_type(node) != SERCAT_TYPE_NONE;

    for (size_t axis = 0; axis < array->rank; axis++) {
        note_lists(place, nlists, (struct extent){array->shape[axis], array->shape[axis]});
        nlists *= array->shape[axis];
        survey->depth++;
        place = rest_of(survey, place);
    }
    survey_items(survey, place, array, is_typed);
    survey->depth = depth;
}

/* ---- Nodes ---- */

static bool lists_its_items(const struct surveyor *survey, const struct place *place,
                            const sercat_node *list)
{
    if (place->is_shared || survey->depth > MAX_LISTED_DEPTH || !node_has_nodes(list) ||
        node_length(list) == 0 || list_is_typed(list))
        return false;
    if (archive_label(survey->archive, node_part(list, 0), &(sercat_label){0}))
        return true;
    if (node_count(list) > MAX_LISTED_ITEMS || survey->nlisted_lists == MAX_LISTED_LISTS)
        return false;
    for (uint32_t i = 0; i < node_length(list); i++) {
        if (node_kind(node_part(list, i)) == SERCAT_RECORD)
            return true;
    }
    return false;
}

struct survey_target {
    struct surveyor *survey;
    struct place *place;
};

static void survey_piece(struct piece *piece, void *state)
{
    const struct survey_target *target = state;

    target->survey->has_kept_value = false;
    for (sercat_node *item = NULL; node_next_part(&piece->items, &item);)
        survey_node(target->survey, target->place, item);
    if (target->survey->has_kept_value)
        piece_keep(piece, target->survey->context);
}

/* It comes to the same as survey_node() for each of the values. */
static void survey_column(struct surveyor *survey, struct place *place, const struct column *column)
{
    struct place *member = NULL;

    if (column->element) {
        survey_strip(survey, place,
                     (struct strip){column->element, column->data ? column->data : "",
                                    column->nvalues, column->element->nbytes, true});
        return;
    }
    if (column->kind == SERCAT_LIST)
        note_lists(place, column->nvalues, (struct extent){column->min_length, column->max_length});
    else
        note_values(place, column->kind, column->nvalues);
    if (column->kind == SERCAT_STRING && !place->first)
        place->first = node_keep(survey->context, &column->first);
    survey->depth++;
    for (const struct column *part = column->parts; part < column->parts + column->nparts; part++) {
        /* An empty array still has the type of its items. */
        if (part->nvalues == 0 && !(column->kind == SERCAT_LIST && part->element))
            continue;
        member = column->kind == SERCAT_LIST ? rest_of(survey, place)
                                             : member_of(survey, place, part->name, member);
        survey_column(survey, member, part);
    }
    survey->depth--;
}

static void survey_columns(const struct column *items, void *state)
{
    const struct survey_target *target = state;

    survey_column(target->survey, target->place, items);
}

static void survey_list(struct surveyor *survey, struct place *place, const sercat_node *list)
{
    bool is_listed = lists_its_items(survey, place, list);

    note_lists(place, 1, (struct extent){node_count(list), node_count(list)});
    if (list_is_typed(list)) {
        struct survey_target target = {survey, rest_of(survey, place)};
        survey->is_in_piece = true;
        if (!list_source_of(list)->is_own_view || !columns_visit(list, survey_columns, &target))
            list_visit(list, survey_piece, &target);
        survey->is_in_piece = false;
        return;
    }
    survey->nlisted_lists += is_listed;
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (selector_is_gap(cursor.item))
            continue;
        struct place *item =
            is_listed ? add_child(survey, place, PLACE_INDEX) : rest_of(survey, place);
        item->index = cursor.index;
        survey_node(survey, item, cursor.item);
    }
    survey->nlisted_lists -= is_listed;
}

/* A tensor's descriptor and the wiring of a graph's node would crowd out their values. */
static bool is_worth_listing(const struct place *place, const struct cursor *member)
{
    if (place->tensor)
        return !name_is(member->label, SERCAT_TENSOR_DESCRIPTOR);
    return !place->label.member || name_is(member->label, place->label.member);
}

/* The members of a model are listed however many they are. */
static bool holds_arrays(const sercat_node *record)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (array_header(cursor.item) && node_type(cursor.item) != SERCAT_TYPE_NONE)
            return true;
    }
    return false;
}

static void survey_record(struct surveyor *survey, struct place *place, const sercat_node *record)
{
    bool is_dictionary = node_count(record) > MAX_LISTED_MEMBERS && !holds_arrays(record);
    struct place *member = NULL;
    sercat_label label;

    note_values(place, SERCAT_RECORD, 1);
    if (!place->is_shared && find_is_tensor(record))
        place->tensor = node_keep(survey->context, record);
    if (!place->is_shared && archive_label(survey->archive, record, &label))
        place->label = label;
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (!is_worth_listing(place, &cursor))
            continue;
        member =
            is_dictionary ? rest_of(survey, place) : member_of(survey, place, cursor.label, member);
        survey_node(survey, member, cursor.item);
    }
}

static void survey_scalar(struct place *place, const sercat_node *node)
{
    bool is_number = node_is_number(node);

    if (node_type(node) != SERCAT_TYPE_NONE && (is_number || node_kind(node) == SERCAT_BOOLEAN))
        note_typed_values(place, node_type(node), 1);
    else
        note_values(place, node_kind(node), 1);
    if (node_kind(node) == SERCAT_BOOLEAN) {
        statistics_add_number(&place->booleans, node);
        place->nbytes++;
    } else if (is_number && !place->merged_into) {
        enum sercat_type type =
            node_type(node) != SERCAT_TYPE_NONE ? node_type(node) : SERCAT_TYPE_FLOAT64;
        statistics_add_number(&place->numbers, node);
        place->nbytes += element_traits[type].element.nbytes;
    } else if (is_number && place->merged_into->histogram) {
        histogram_add_number(place->merged_into, node_as_long_double(node));
    }
}

static void survey_node(struct surveyor *survey, struct place *place, const sercat_node *node)
{
    const sercat_array *array = array_header(node);
    bool is_complex = array && array->rank == 0 && element_is_complex(array->element->type);

    if (!place->first && (is_complex || !node_is_container(node))) {
        place->first = node_keep(survey->context, node);
        survey->has_kept_value = true;
    }
    if (is_complex || (array && array->rank > 0 && node_kind(node) == SERCAT_LIST)) {
        survey_array(survey, place, node);
        return;
    }
    survey->depth++;
    if (node_kind(node) == SERCAT_RECORD)
        survey_record(survey, place, node);
    else if (node_kind(node) == SERCAT_LIST)
        survey_list(survey, place, node);
    else
        survey_scalar(place, node);
    survey->depth--;
}

static struct place *survey_from(const struct archive *archive, const sercat_node *view,
                                 struct place *earlier)
{
    struct place *root = NULL;
    struct surveyor survey = {archive->context, archive, .last_made = &root, .earlier = earlier};

    survey_node(&survey, make_place(&survey), view);
    return root;
}

struct place *survey_view(const struct archive *archive, const sercat_node *view)
{
    return survey_from(archive, view, NULL);
}

void survey_histograms(const struct archive *archive, struct place *root)
{
    for (struct place *place = root; place; place = place->next_made) {
        if (place->numbers.nfinite > 0 && !place->merged_into)
            place->histogram =
                sercat_allocate(archive->context, HISTOGRAM_NBINS * sizeof(uint64_t));
    }
    survey_from(archive, archive->view, root);
}
