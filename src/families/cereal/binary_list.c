/*
 * Leaving a long list in its bytes. One pass checks them and cuts them into pieces, which the
 * reader turns into nodes when they are wanted.
 */
#include "families/cereal/binary.h"

#include "declaration/cereal.h"
#include "families/cereal/cereal.h"
#include "io/input.h"
#include "tree/pieces.h"

#include <stdlib.h>

/* A type with more parts than this, or one that contains itself, is not deferred. */
#define MAX_NPARTS 4096
#define MAX_TYPE_DEPTH 32
/* Items that cannot be skimmed are checked by reading so many at a time. */
#define BATCH_NITEMS 16

/* All that reading a piece depends on, besides its bytes. */
struct piece_state {
    const struct declaration *declaration;
    const struct type *item;
    bool is_big_endian;
    bool was_skimmed;
    struct class_version versions[];
};

/* ---- The type ---- */

struct type_survey {
    size_t nparts;
    bool can_skim;
    bool is_plain;
    bool is_own_view; /* if it can be skimmed */
    bool has_bitset;
};

/* Whether the view, diff and the writers take the member for nothing but data. */
static bool is_ordinary_name(name_id name)
{
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);

    return !cereal_is_bookkeeping(NAME_NONE, name) && !text_starts_with(text, "$") &&
           text_is_utf8(text);
}

static bool survey_type(struct type_survey *survey, const struct type *type, unsigned depth)
{
    if (++survey->nparts > MAX_NPARTS || depth > MAX_TYPE_DEPTH || type->has_pointers ||
        type->has_views)
        return false;
    survey->is_plain &= type->scalar != SERCAT_TYPE_LONGDOUBLE;
    survey->has_bitset |= type->kind == TYPE_BITSET;
    survey->can_skim &= skim_knows(type);
    survey->is_own_view &= !type->is_versioned && type->kind != TYPE_ARRAY;
    for (size_t i = 0; i < type->nmembers; i++) {
        survey->is_own_view &= type->members[i].name != NAME_NONE && !type->members[i].has_namesake;
        if (!is_ordinary_name(type->members[i].name) ||
            !survey_type(survey, type->members[i].type, depth + 1))
            return false;
    }
    return !type->item || survey_type(survey, type->item, depth + 1);
}

/* Text may spell a bitset in another form than the one that a binary is read as. */
static bool suits_text(const struct declaration *declaration, const struct type *item)
{
    struct type_survey survey = {0};

    return declaration->size_type == SERCAT_TYPE_UINT64 && item->kind != TYPE_SCALAR &&
           item->min_nbytes > 0 && survey_type(&survey, item, 0) && !survey.has_bitset;
}

/* ---- Cutting ---- */

struct cutting {
    struct stream stream;
    struct history *history;
    const struct type *item;
    sercat_context *states; /* owns those of the cuts, and is dropped if the list is not deferred */
    struct type_survey survey;
    struct list_source source;
    struct list_cut *cuts;
    size_t capacity;
};

static bool has_plain_text(const sercat_node *node)
{
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (!has_plain_text(part))
            return false;
    }
    return node_kind(node) != SERCAT_STRING || skim_is_plain_text(node_text(node));
}

/* Passes over one item or a few of the nleft. Returns how many, or 0 at a fault. */
static uint64_t pass_items(struct cutting *cutting, uint64_t nleft)
{
    struct stream *stream = &cutting->stream;
    bool *is_plain = &cutting->survey.is_plain;

    if (cutting->survey.can_skim) {
        struct skimmer skimmer = {stream->end, stream->is_big_endian, cutting->history, *is_plain};
        stream->next = skim_value(&skimmer, cutting->item, stream->next);
        *is_plain = skimmer.is_plain;
        return stream->next ? 1 : 0;
    }
    uint64_t nitems = nleft < BATCH_NITEMS ? nleft : BATCH_NITEMS;
    struct stream batch = *stream;
    struct history history = *cutting->history;
    batch.context = history.context = context_new_scratch(stream->context);
    const sercat_node *items = binary_read_items(&batch, &history, cutting->item, nitems);
    *is_plain = *is_plain && items && has_plain_text(items);
    stream->next = batch.next;
    context_free(batch.context);
    return items ? nitems : 0;
}

static size_t versions_nbytes(const struct declaration *declaration)
{
    return declaration->ncustom_types * sizeof(struct class_version);
}

static void add_cut(struct cutting *cutting, uint64_t first)
{
    const struct history *history = cutting->history;
    size_t ncuts = cutting->source.npieces++;
    const struct piece_state *state = ncuts > 0 ? cutting->cuts[ncuts - 1].state : NULL;
    size_t nbytes = versions_nbytes(history->declaration);

    if (!state || memcmp(state->versions, history->versions, nbytes) != 0) {
        struct piece_state *changed = sercat_allocate(cutting->states, sizeof *changed + nbytes);
        changed->declaration = history->declaration;
        changed->item = cutting->item;
        changed->is_big_endian = cutting->stream.is_big_endian;
        changed->was_skimmed = cutting->survey.can_skim;
        memcpy(changed->versions, history->versions, nbytes);
        state = changed;
    }
    cutting->cuts =
        memory_reserve(cutting->cuts, &cutting->capacity, ncuts + 1, sizeof *cutting->cuts);
    cutting->cuts[ncuts] =
        (struct list_cut){first, (size_t)(cutting->stream.next - cutting->source.bytes), state};
}

/*
 * Pieces end at round indices. So those of two lists fall into step again after items of unequal
 * size, and diff can pass over the equal ones.
 */
static bool is_piece_full(const struct cutting *cutting, uint64_t index)
{
    const struct list_cut *last = &cutting->cuts[cutting->source.npieces - 1];
    size_t nbytes = (size_t)(cutting->stream.next - cutting->source.bytes) - last->offset;

    return nbytes >= thresholds.list_piece_nbytes && (index & -index) > (index - last->first) / 2;
}

static bool cut_list(struct cutting *cutting, uint64_t nitems)
{
    const char *unreleased = cutting->stream.next;

    add_cut(cutting, 0);
    for (uint64_t index = 0; index < nitems;) {
        uint64_t npassed = pass_items(cutting, nitems - index);
        if (npassed == 0)
            return false;
        index += npassed;
        if (index == nitems || is_piece_full(cutting, index)) {
            add_cut(cutting, index);
            input_leave_behind(cutting->source.input, &unreleased, cutting->stream.next);
        }
    }
    /* The last cut begins no piece. */
    cutting->source.npieces--;
    return (size_t)(cutting->stream.next - cutting->source.bytes) >= LIST_MIN_NBYTES;
}

/* Another program may have written to the file since it was checked. */
static bool is_still_sound(struct history *history, const struct piece_state *state,
                           struct text bytes, uint64_t nitems)
{
    struct skimmer skimmer = {bytes.bytes + bytes.nbytes, .history = history};
    const char *next = bytes.bytes;

    memcpy(history->versions, state->versions, versions_nbytes(state->declaration));
    for (uint64_t i = 0; next && i < nitems; i++)
        next = skim_value(&skimmer, state->item, next);
    return next == skimmer.end;
}

static sercat_node *read_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *piece_state)
{
    const struct piece_state *state = piece_state;
    struct stream stream = {scratch, bytes.bytes, bytes.bytes + bytes.nbytes,
                            .is_big_endian = state->is_big_endian,
                            .size_type = state->declaration->size_type};
    struct history history = history_start(scratch, state->declaration);
    bool is_quick = state->was_skimmed && !state->is_big_endian &&
                    is_still_sound(&history, state, bytes, nitems);

    memcpy(history.versions, state->versions, versions_nbytes(state->declaration));
    if (is_quick)
        return skim_load_items(&history, state->item, nitems, bytes.bytes);
    return binary_read_items(&stream, &history, state->item, nitems);
}

bool binary_defer_list(struct stream *stream, struct history *history, const sercat_input *input,
                       const struct type *item, uint64_t nitems, sercat_node *list)
{
    if (nitems < thresholds.list_min_nitems || nitems > NODE_MAX_LENGTH ||
        (size_t)(stream->end - stream->next) < LIST_MIN_NBYTES)
        return false;
    size_t nbytes = versions_nbytes(history->declaration);
    bool has_long_sizes = stream->size_type == SERCAT_TYPE_UINT64;
    struct cutting cutting = {
        *stream,
        history,
        item,
        .survey = {.can_skim = has_long_sizes, .is_plain = true, .is_own_view = true},
        .source = {read_piece, input, stream->next,
                   .state_nbytes = sizeof(struct piece_state) + nbytes, .is_typed = true},
    };

    if (item->min_nbytes == 0 || !survey_type(&cutting.survey, item, 0))
        return false;
    cutting.states = context_new_scratch(stream->context);
    if (!cut_list(&cutting, nitems)) {
        memcpy(history->versions, ((const struct piece_state *)cutting.cuts->state)->versions,
               nbytes);
        free(cutting.cuts);
        context_free(cutting.states);
        return false;
    }
    context_adopt(stream->context, cutting.states);
    arena_adopt(&stream->context->arena, cutting.cuts, cutting.capacity * sizeof *cutting.cuts);
    cutting.source.cuts = cutting.cuts;
    cutting.source.is_own_view = cutting.survey.can_skim && cutting.survey.is_own_view;
    cutting.source.is_plain = cutting.survey.is_plain;
    /* The padding of a long double is written as zeros. */
    cutting.source.is_binary_form =
        has_long_sizes && !stream->is_big_endian && cutting.survey.is_plain;
    *list = list_defer(stream->context, &cutting.source);
    stream->next = cutting.stream.next;
    return true;
}

static bool read_own_bytes(struct history *history, const struct type *item, uint64_t nitems,
                           struct text bytes, sercat_node *list)
{
    sercat_context *context = history->context;
    const sercat_input *input = sercat_input_from_memory(context, bytes.bytes, bytes.nbytes);
    struct stream stream = {context, bytes.bytes, bytes.bytes + bytes.nbytes,
                            .size_type = SERCAT_TYPE_UINT64};
    bool ok = stream_has_items(&stream, nitems, item, NULL, NULL);

    if (ok && stream_has_vector(&stream, nitems, item)) {
        ok = stream_vector(&stream, nitems, item, list);
    } else if (ok && !binary_defer_list(&stream, history, input, item, nitems, list)) {
        const sercat_node *items = binary_read_items(&stream, history, item, nitems);
        ok = items != NULL;
        *list = ok ? *items : node_null();
    }
    return ok && stream.next == stream.end;
}

const struct binary_form cereal_binary_form = {suits_text, binary_write, read_own_bytes};
