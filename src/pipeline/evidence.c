/* Whether a binary fits a layout of the catalogue by more than chance. */
#include "pipeline/load.h"
#include "tree/pieces.h"

#include <math.h>
#include <stdlib.h>

/* So many numbers other than zero are enough to tell floats from integers. */
#define MAX_SURVEYED_NITEMS 4096

bool evidence_has_counted_data(const sercat_node *node, const char *fault)
{
    name_id previous = NAME_NONE;

    if (node_kind(node) == SERCAT_STRING)
        return node_text(node).nbytes > 1 && (!fault || node_source(node) < fault);
    if (node_has(node, NODE_RUN))
        return node_width(node) > 1;
    if (node_is_deferred(node) ||
        (!fault && node_kind(node) == SERCAT_LIST && node_count(node) > 1))
        return true;
    for (sercat_node *part = NULL; node_next_part(node, &part); previous = node_name(part)) {
        if ((previous != NAME_NONE && node_name(part) == previous) ||
            evidence_has_counted_data(part, fault))
            return true;
    }
    return false;
}

/* What the bits of a matrix's integers would be as floats of the same width. */
struct float_survey {
    size_t nitems; /* other than zero */
    size_t nordinary;
    bool has_integer; /* a subnormal or an unusual NaN, which is what a small integer looks like */
};

static void survey_integer(struct float_survey *survey, const sercat_node *integer)
{
    size_t width = sercat_element_of(node_type(integer))->nbytes;
    bool is_single = width == sizeof(float);
    uint64_t bits = node_integer_bits(integer);
    sercat_node as_float =
        element_load(is_single ? SERCAT_TYPE_FLOAT32 : SERCAT_TYPE_FLOAT64, &bits);
    double size = fabs(node_real(&as_float));

    if (bits == 0 || width < sizeof(float))
        return;
    survey->nitems++;
    if (isnan(size) ? (uint16_t)bits != 0 : size > 0 && size < (is_single ? 0x1p-126 : 0x1p-1022))
        survey->has_integer = true;
    else if (size == 0 || !isfinite(size) || abs(ilogb(size)) <= (is_single ? 60 : 200))
        survey->nordinary++;
}

/*
 * The items of a matrix are a run, or else members that share a name. Only the first such count,
 * since a sparse matrix goes on with its indices.
 */
static void survey_items(struct float_survey *survey, const sercat_node *node)
{
    name_id previous = NAME_NONE;

    for (sercat_node *part = NULL; !node_is_deferred(node) && node_next_part(node, &part);
         previous = node_name(part)) {
        if (survey->nitems > 0 && node_name(part) != previous)
            return;
        if (!element_is_integer(node_type(part))) {
            survey_items(survey, part);
        } else if (node_has(part, NODE_RUN)) {
            for (struct cursor cursor = cursor_start(part);
                 survey->nitems < MAX_SURVEYED_NITEMS && cursor_next(&cursor);)
                survey_integer(survey, cursor.item);
        } else if (node_is_number(part) && node_name(part) != NAME_NONE) {
            bool is_last = part + 1 == node_parts(node) + node_length(node);
            if (node_name(part) == previous || (!is_last && node_name(part + 1) == node_name(part)))
                survey_integer(survey, part);
        }
    }
}

static bool takes_floats_for_integers(const struct attempt *attempt)
{
    struct float_survey survey = {0};

    survey_items(&survey, attempt->archive.stored);
    return !survey.has_integer && 2 * survey.nordinary > survey.nitems;
}

static void rule_out(struct auction *auction, struct attempt *attempt)
{
    attempt->fits = false;
    auction->nfits--;
}

void evidence_weigh(struct auction *auction)
{
    for (size_t i = 0; i < auction->nattempts; i++) {
        struct attempt *attempt = &auction->attempts[i];
        const struct archive *trial = &attempt->archive;

        if (!attempt->fits)
            continue;
        if (auction->nfits > 1 && takes_floats_for_integers(attempt)) {
            rule_out(auction, attempt);
        } else if (!trial->reading.library && !trial->reading.entry->library->signature &&
                   !evidence_has_counted_data(trial->stored, NULL)) {
            attempt->may_fit_by_chance = true;
            rule_out(auction, attempt);
        }
    }
}
