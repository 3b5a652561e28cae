/*
 * Restoring blurred values. A value is looked for in the sample by what is left of it after
 * blurring, and by its place: first the exact one, and then any with the same names on the way.
 */
#include "pipeline/like.h"

#include "pipeline/load.h"
#include "tree/batch.h"
#include "tree/columns.h"
#include "tree/equal.h"
#include "tree/members.h"
#include "tree/pieces.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#define REPLACEMENT_CHARACTER 0xFFFD

/* Hashes of a path. The exact one includes the lengths of lists, and the loose one no index. */
struct place {
    uint64_t exact;
    uint64_t loose;
};

/* What the sample has under one key. */
struct original {
    sercat_node value;
    bool is_ambiguous;
};

struct restoring {
    sercat_context *context;
    bool minds_nan; /* the document may have one */
    bool sample_has_fragile;
    bool sample_has_long_double;
    bool sample_has_whole_float;
    bool has_unrounded; /* the document has a long integer that has not been through a double */
    struct hash_table wanted; /* the loose keys of the document's blurred values */
    struct pointer_table originals;
};

typedef void value_visitor(struct restoring *restoring, const sercat_node *value,
                           struct place place);

/* ---- Values ---- */

static bool is_nan(const sercat_node *value)
{
    return node_kind(value) == SERCAT_STRING
               ? text_equals(node_text(value), "NaN")
               : node_kind(value) == SERCAT_FLOAT && isnan(node_as_double(value));
}

static bool is_long_number(const sercat_node *value)
{
    return node_is_number(value) && fabs(node_as_double(value)) >= NUMBER_MAX_SAFE_INTEGER;
}

static bool has_replacement(const sercat_node *value)
{
    struct text text = node_kind(value) == SERCAT_STRING ? node_text(value) : text_of("");

    return memmem(text.bytes, text.nbytes, "\xEF\xBF\xBD", 3) || !text_is_utf8(text);
}

/* jq writes 1.0 as 1, and without a stored type nothing else makes it a float again. */
static bool is_whole_float(const sercat_node *value)
{
    return node_kind(value) == SERCAT_FLOAT && node_type(value) == SERCAT_TYPE_NONE &&
           !node_has(value, NODE_WIDE) && trunc(node_as_double(value)) == node_as_double(value);
}

/* Whether a value of the sample could be blurred, or be mistaken for one that was. */
static bool is_fragile(const struct restoring *restoring, const sercat_node *value)
{
    if (node_kind(value) == SERCAT_INTEGER)
        return is_long_number(value);
    if (node_kind(value) != SERCAT_FLOAT)
        return has_replacement(value);
    return node_has(value, NODE_WIDE) || node_type(value) == SERCAT_TYPE_LONGDOUBLE ||
           is_whole_float(value) || (restoring->minds_nan && is_nan(value));
}

/* Whether a number is a double, or has the few digits that a double is printed with. */
static bool is_printed_double(const sercat_node *number)
{
    char digits[NUMBER_MAX_NBYTES];
    double nearest = node_as_double(number);
    struct text text = {digits, 0};

    if (node_has(number, NODE_WIDE))
        text = node_spelling(number);
    else if (nearest == node_as_long_double(number))
        return true;
    else
        text.nbytes = (size_t)(number_format_unsigned(digits, node_magnitude(number)) - digits);
    text = text_skip(text, text_starts_with(text, "-"));
    while (text.nbytes > 0 && text.bytes[text.nbytes - 1] == '0')
        text.nbytes--;
    return text.nbytes <= DBL_DECIMAL_DIG && number_has_digits(nearest, text);
}

static bool may_be_blurred(const struct restoring *restoring, const sercat_node *value)
{
    if (is_nan(value) || !node_is_number(value))
        return is_nan(value) || has_replacement(value);
    return (restoring->sample_has_long_double || is_long_number(value) ||
            (restoring->sample_has_whole_float && node_kind(value) == SERCAT_INTEGER)) &&
           is_printed_double(value);
}

/* Adds to a hash what is left of a value after blurring. */
static uint64_t mix_blurred(uint64_t hash, const sercat_node *value)
{
    if (is_nan(value) || node_is_number(value)) {
        double nearest = is_nan(value) ? NAN : node_as_double(value);
        uint64_t bits;
        memcpy(&bits, &nearest, sizeof bits);
        return hash_mix(hash, bits);
    }
    for (struct text rest = node_text(value); rest.nbytes > 0;) {
        uint32_t character;
        size_t nbytes = utf8_decode(rest, &character);
        hash = hash_mix(hash, nbytes > 0 ? character : REPLACEMENT_CHARACTER);
        rest = text_skip(rest, nbytes > 0 ? nbytes : 1);
    }
    return hash;
}

/* ---- Walking ---- */

static const struct place root_place = {1, 2};

static struct place place_of_child(struct place parent, name_id label, uint64_t index,
                                   uint64_t nitems)
{
    if (label != NAME_NONE)
        return (struct place){hash_mix(parent.exact, label), hash_mix(parent.loose, label)};
    return (struct place){hash_mix(hash_mix(parent.exact, nitems), index), parent.loose};
}

static bool may_hold_fragile(const struct restoring *restoring, const sercat_element *element)
{
    for (size_t i = 0; i < element->nfields; i++) {
        if (may_hold_fragile(restoring, element->fields[i].element))
            return true;
    }
    if (element_is_integer(element->type))
        return element->nbytes == sizeof(uint64_t);
    return element->nfields == 0 && (element->type == SERCAT_TYPE_LONGDOUBLE ||
                                     restoring->minds_nan || restoring->sample_has_fragile);
}

/* Whether a container has only numbers of a kind that need no visit, which is quick to see. */
static bool may_pass_over(const struct restoring *restoring, const sercat_node *container)
{
    const sercat_array *array = array_header(container);

    if (!array || (node_type(container) == SERCAT_TYPE_NONE &&
                   (element_is_float(array->element->type) || restoring->sample_has_whole_float)))
        return false;
    return !may_hold_fragile(restoring, array->element);
}

static void visit_values(struct restoring *restoring, const sercat_node *node, struct place place,
                         value_visitor *visit);

/* items are those of a container of nitems, from first on. */
static void visit_children(struct restoring *restoring, const sercat_node *items, uint64_t first,
                           uint64_t nitems, struct place place, value_visitor *visit)
{
    for (struct cursor cursor = cursor_start(items); cursor_next(&cursor);)
        visit_values(restoring, cursor.item,
                     place_of_child(place, cursor.label, first + cursor.index, nitems), visit);
}

static void visit_values(struct restoring *restoring, const sercat_node *node, struct place place,
                         value_visitor *visit)
{
    if (!node_is_container(node)) {
        visit(restoring, node, place);
    } else if (list_source_of(node)) {
        struct piece piece = {0};
        while (piece_next(&piece, node))
            visit_children(restoring, &piece.items, piece.first, node_count(node), place, visit);
        piece_free(&piece);
    } else if (!may_pass_over(restoring, node)) {
        visit_children(restoring, node, 0, node_count(node), place, visit);
    }
}

/* ---- The passes ---- */

/* True means no more than "perhaps". */
static bool may_have_nan(const sercat_node *node)
{
    if (list_source_of(node) || is_nan(node))
        return true;
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (may_have_nan(part))
            return true;
    }
    return false;
}

/* Whether values that lie stride bytes apart are all finite numbers that doubles hold. */
static bool are_ordinary(const sercat_element *element, const char *data, uint64_t nitems,
                         size_t stride)
{
    struct batch batch;
    bool ok = element->nfields > 0 || element_is_scalar(element->type);

    for (size_t i = 0; ok && i < element->nfields; i++)
        ok = are_ordinary(element->fields[i].element, data + element->fields[i].offset, nitems,
                          stride);
    for (uint64_t first = 0; ok && element->nfields == 0 && first < nitems; first += BATCH_NITEMS)
        ok = batch_load(&batch, element->type, data + first * stride,
                        MIN(nitems - first, BATCH_NITEMS), stride) &&
             batch_count_nonfinite(SERCAT_TYPE_FLOAT64, batch.values, batch.nitems) == 0;
    return ok;
}

static void survey_column(const struct column *column, void *state)
{
    bool *is_ordinary = state;

    if (column->element && column->nvalues > 0)
        *is_ordinary &=
            are_ordinary(column->element, column->data, column->nvalues, column->element->nbytes);
    for (size_t i = 0; i < column->nparts; i++)
        survey_column(&column->parts[i], state);
}

/* Whether the columns of a deferred list show that it has nothing fragile, which is quick. */
static bool has_ordinary_columns(const sercat_node *list)
{
    bool is_ordinary = true;

    return list_is_plain(list) && columns_visit(list, survey_column, &is_ordinary) && is_ordinary;
}

/* Goes by parts, and so need not look into most runs and arrays. */
static void survey_sample(struct restoring *restoring, const sercat_node *node)
{
    struct piece piece = {0};

    if (!node_is_container(node)) {
        restoring->sample_has_long_double |= node_type(node) == SERCAT_TYPE_LONGDOUBLE;
        restoring->sample_has_whole_float |= is_whole_float(node);
        restoring->sample_has_fragile |= is_fragile(restoring, node);
    } else if (list_source_of(node)) {
        for (bool is_done = has_ordinary_columns(node); !is_done && piece_next(&piece, node);)
            survey_sample(restoring, &piece.items);
        piece_free(&piece);
    } else if (node_has_nodes(node)) {
        for (sercat_node *part = NULL; node_next_part(node, &part);)
            survey_sample(restoring, part);
    } else if (!may_pass_over(restoring, node)) {
        for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
            survey_sample(restoring, cursor.item);
    }
}

static void note_wanted(struct restoring *restoring, const sercat_node *value, struct place place)
{
    if (may_be_blurred(restoring, value))
        hash_table_put(&restoring->wanted, mix_blurred(place.loose, value), 1);
    else if (is_long_number(value))
        restoring->has_unrounded = true;
}

static void add_original(struct restoring *restoring, uint64_t key, const sercat_node *value)
{
    void **slot = pointer_table_slot(&restoring->originals, key);
    struct original *original = *slot;

    if (original) {
        original->is_ambiguous |= !equal_values(&original->value, value);
        return;
    }
    *slot = original = sercat_allocate(restoring->context, sizeof *original);
    original->value = *value;
    /* A piece of a deferred list takes its strings with it. */
    if (node_kind(value) == SERCAT_STRING) {
        struct text text = node_text(value);
        text.bytes = arena_copy(&restoring->context->arena, text.bytes, text.nbytes);
        original->value = node_string(text);
    }
}

static void note_original(struct restoring *restoring, const sercat_node *value, struct place place)
{
    if (!is_fragile(restoring, value) ||
        !hash_table_get(&restoring->wanted, mix_blurred(place.loose, value)))
        return;
    add_original(restoring, mix_blurred(place.exact, value), value);
    if (!is_nan(value) && !is_whole_float(value) &&
        !(restoring->has_unrounded && node_is_number(value)))
        add_original(restoring, mix_blurred(place.loose, value), value);
}

static const struct original *find_original(struct restoring *restoring, const sercat_node *value,
                                            struct place place)
{
    if (node_is_container(value) || !may_be_blurred(restoring, value))
        return NULL;
    const struct original *exact =
        pointer_table_get(&restoring->originals, mix_blurred(place.exact, value));
    return exact ? exact
                 : pointer_table_get(&restoring->originals, mix_blurred(place.loose, value));
}

static bool restore(struct restoring *restoring, sercat_node *node, struct place place,
                    const struct path *path)
{
    const struct original *original = find_original(restoring, node, place);
    uint64_t nitems = node_count(node);

    if (original && original->is_ambiguous)
        return path_report(restoring->context, SERCAT_LOSS, node_source(node), path,
                           "%s may be rounded or replaced from any of several values of the --like "
                           "sample; cat --quote-big protects integers from jq",
                           node_description(restoring->context, node));
    if (original)
        node_replace(node, original->value);
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct place inner = place_of_child(place, cursor.label, cursor.index, nitems);
        struct path step = path_item(path, &cursor);

        if (!node_is_container(cursor.item) && !find_original(restoring, cursor.item, inner))
            continue;
        /* The cursor is on the node itself, so it must start again once that is unpacked. */
        if (node_has(node, NODE_PACKED | NODE_HAS_RUNS))
            return members_unpack(restoring->context, node) &&
                   restore(restoring, node, place, path);
        if (!restore(restoring, node_part(node, cursor.index), inner, &step))
            return false;
    }
    return true;
}

/* The document may be an edit of the sample's view, or of its stored tree. */
static bool index_sample(struct restoring *restoring, const struct archive *sample)
{
    const sercat_node *view = like_view(restoring->context, sample);

    if (!view)
        return false;
    visit_values(restoring, view, root_place, note_original);
    visit_values(restoring, sample->stored, root_place, note_original);
    return true;
}

bool like_restore_values(struct archive *archive, const struct archive *sample)
{
    struct restoring restoring = {archive->context, .minds_nan = may_have_nan(archive->stored)};

    survey_sample(&restoring, sample->stored);
    if (!restoring.sample_has_fragile)
        return true;
    if (archive->outcome.has_deferred && !load_read_whole(archive, archive->context->nproblems))
        return false;
    visit_values(&restoring, archive->stored, root_place, note_wanted);
    bool ok =
        restoring.wanted.nitems == 0 || (index_sample(&restoring, sample) &&
                                         restore(&restoring, archive->stored, root_place, NULL));
    hash_table_free(&restoring.wanted);
    pointer_table_free(&restoring.originals);
    return ok;
}
