/*
 * Leaving a long list in its bytes. One pass checks them and cuts them into pieces, which the
 * reader turns into nodes when they are wanted.
 */
#include "families/cereal/binary.h"

#include "families/cereal/cereal.h"
#include "io/input.h"

#include <stdlib.h>
#include <sys/param.h>

/* A type with more parts than this is not deferred. */
#define MAX_NPARTS 4096
/* One with more than this is not split into columns, since info sums up so wide a record. */
#define MAX_NCOLUMNS 1000
/*
 * The items of a list that holds pointers, such as trees, have no long lists of their own to defer.
 * So fewer of them are enough; info shows each item of a list that is shorter still.
 */
#define MIN_NTREES 9
/* So many items share the memory that checking them takes. */
#define BATCH_NITEMS 16

/* ---- The type ---- */

struct type_survey {
    size_t nparts;
    bool is_big_endian;
    bool can_check; /* by skimming */
    bool can_load;
    bool is_plain;
    bool is_own_view; /* this and the next count only if can_load is true */
    bool can_split;
    bool has_bitset;
    bool is_recursive;
};

/* A type, and those that it is a part of. */
struct nesting {
    const struct type *type;
    const struct nesting *outer;
};

/* Whether the view, diff and the writers take the member for nothing but data. */
static bool is_ordinary_name(name_id name)
{
    struct text text = NAME_TEXT(name);

    return !cereal_is_bookkeeping(NAME_NONE, name) && !text_starts_with(text, "$") &&
           text_is_utf8(text);
}

/* Whether reading a value needs nothing from outside but class versions, and gives no tensor. */
static bool stands_alone(const struct type *type)
{
    for (size_t i = 0; i < type->nviews; i++) {
        if (type->views[i].kind == VIEW_SPARSE)
            return false;
    }
    if (type_is_pointer(type))
        return type->kind == TYPE_UNIQUE_POINTER && !type->item->is_polymorphic;
    return type->ngiven == 0 && !type->binary_only;
}

static bool survey_type(struct type_survey *survey, const struct type *type,
                        const struct nesting *outer)
{
    const struct nesting nesting = {type, outer};

    while (type->is_custom && outer && outer->type != type)
        outer = outer->outer;
    if (type->is_custom && outer) {
        survey->is_recursive = true;
        return true;
    }
    if (++survey->nparts > MAX_NPARTS || !stands_alone(type))
        return false;
    survey->is_plain &= type->scalar != SERCAT_TYPE_LONGDOUBLE;
    survey->has_bitset |= type->kind == TYPE_BITSET;
    survey->can_split &= !type->is_versioned && !type->has_views &&
                         (type->packed || (type->kind != TYPE_ARRAY && type->kind != TYPE_BYTES));
    survey->can_check &= skim_can_check(type, survey->is_big_endian);
    survey->can_load &= survey->can_check && skim_can_load(type);
    survey->is_own_view &= !type->is_versioned && type->kind != TYPE_ARRAY && !type->has_views;
    for (size_t i = 0; i < type->nmembers; i++) {
        const struct declared_member *member = &type->members[i];
        survey->is_own_view &= member->name != NAME_NONE && !member->has_namesake;
        if (!is_ordinary_name(member->name) ||
            (member->is_labelled && !is_ordinary_name(member->label)) ||
            !survey_type(survey, member->type, &nesting))
            return false;
    }
    return !type->item || survey_type(survey, type->item, &nesting);
}

/* Text may spell a bitset in another form than the one that a binary is read as. */
static bool suits_text(const struct declaration *declaration, const struct type *item)
{
    struct type_survey survey = {0};

    return declaration->size_type == SERCAT_TYPE_UINT64 && item->kind != TYPE_SCALAR &&
           item->min_nbytes > 0 && !item->has_pointers && !item->has_views &&
           survey_type(&survey, item, NULL) && !survey.has_bitset && !survey.is_recursive;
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

/* Checks the next item by making its nodes, in the history's context. */
static bool read_item(struct cutting *cutting, struct history *history)
{
    const struct declaration *declaration = history->declaration;
    const struct class_version *before = history_copy_versions(history);
    struct stream stream = cutting->stream;

    stream.context = history->context;
    sercat_node *items = binary_read_items(&stream, history, NULL, cutting->item, 1);
    cutting->stream.next = stream.next;
    cutting->survey.is_plain = cutting->survey.is_plain && items && has_plain_text(items);
    return items &&
           (!cutting->item->has_views ||
            apply_views_to_items(stream.context, declaration, before, cutting->item, items));
}

static bool skim_item(struct cutting *cutting, struct history *history)
{
    struct stream *stream = &cutting->stream;
    struct skimmer skimmer = {stream->end, stream->is_big_endian, history,
                              .is_plain = cutting->survey.is_plain};
    const char *end = skim_value(&skimmer, cutting->item, stream->next);

    cutting->survey.is_plain = skimmer.is_plain;
    stream->next = end ? end : stream->next;
    return end != NULL;
}

/* Passes over one item or a few of the nleft. Returns how many, or 0 at a fault. */
static uint64_t pass_items(struct cutting *cutting, uint64_t nleft)
{
    const char *start = cutting->stream.next;
    uint64_t nitems = 0;
    bool ok = true;

    /* Simple items take no memory, and get no report. */
    if (cutting->survey.can_load && !cutting->item->has_views)
        return skim_item(cutting, cutting->history) ? 1 : 0;
    struct history history = history_aside(cutting->history);
    history.context = context_new_scratch(cutting->stream.context);
    for (; ok && nitems < MIN(nleft, BATCH_NITEMS) &&
           (size_t)(cutting->stream.next - start) < thresholds.list_piece_nbytes;
         nitems++)
        ok = (cutting->survey.can_check ? skim_item : read_item)(cutting, &history);
    context_free(history.context);
    return ok ? nitems : 0;
}

static void add_cut(struct cutting *cutting, uint64_t first)
{
    const struct history *history = cutting->history;
    size_t ncuts = cutting->source.npieces++;
    const struct piece_state *state = ncuts > 0 ? cutting->cuts[ncuts - 1].state : NULL;
    size_t nbytes = history_versions_nbytes(history->declaration);

    if (!state || memcmp(state->versions, history->versions, nbytes) != 0) {
        struct piece_state *changed = sercat_allocate(cutting->states, sizeof *changed + nbytes);
        changed->declaration = history->declaration;
        changed->item = cutting->item;
        changed->is_big_endian = cutting->stream.is_big_endian;
        changed->read = cutting->source.read;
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

static sercat_node *read_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *piece_state)
{
    const struct piece_state *state = piece_state;
    struct stream stream = {scratch, bytes.bytes, bytes.bytes + bytes.nbytes,
                            .is_big_endian = state->is_big_endian,
                            .size_type = state->declaration->size_type};
    struct history history = history_start(scratch, state->declaration, state->versions);

    return binary_read_items(&stream, &history, NULL, state->item, nitems);
}

/* It checks the bytes again, since another program may have written to the file. */
static sercat_node *load_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *piece_state)
{
    const struct piece_state *state = piece_state;
    struct history history = history_start(scratch, state->declaration, state->versions);
    struct skimmer skimmer = {bytes.bytes + bytes.nbytes, .history = &history};
    const char *next = bytes.bytes;

    for (uint64_t i = 0; next && i < nitems; i++)
        next = skim_value(&skimmer, state->item, next);
    if (next != skimmer.end)
        return read_piece(scratch, bytes, nitems, state);
    history = history_start(scratch, state->declaration, state->versions);
    return skim_load_items(&history, state->item, nitems, bytes.bytes);
}

static bool may_be_long(const struct stream *stream, const struct type *item, uint64_t nitems)
{
    return (nitems >= thresholds.list_min_nitems || (item->has_pointers && nitems >= MIN_NTREES)) &&
           nitems <= NODE_MAX_LENGTH && item->min_nbytes > 0 &&
           (size_t)(stream->end - stream->next) >= LIST_MIN_NBYTES;
}

/* Says what the survey and the cutting have found out. */
static void describe_source(struct cutting *cutting)
{
    const struct type_survey *survey = &cutting->survey;
    struct list_source *source = &cutting->source;

    source->is_own_view = survey->can_load && survey->is_own_view;
    source->is_plain = survey->is_plain && !cutting->item->has_pointers;
    /* The padding of a long double is written as zeros. */
    source->is_binary_form = cutting->stream.size_type == SERCAT_TYPE_UINT64 &&
                             !survey->is_big_endian && survey->is_plain;
    if (survey->can_load && survey->can_split && !survey->is_big_endian && !survey->is_recursive &&
        survey->nparts <= MAX_NCOLUMNS)
        source->split = binary_split;
}

bool binary_defer_list(struct stream *stream, struct history *history, const sercat_input *input,
                       const struct type *item, uint64_t nitems, const char **tried_end,
                       sercat_node *list)
{
    if (!may_be_long(stream, item, nitems))
        return false;
    size_t nbytes = history_versions_nbytes(history->declaration);
    struct cutting cutting = {
        *stream,
        history,
        item,
        .survey = {.is_big_endian = stream->is_big_endian,
                   .can_check = stream->size_type == SERCAT_TYPE_UINT64,
                   .can_load = true,
                   .is_plain = true,
                   .is_own_view = true,
                   .can_split = true},
        .source = {read_piece, input, stream->next,
                   .state_nbytes = sizeof(struct piece_state) + nbytes, .is_typed = true},
    };

    if (!survey_type(&cutting.survey, item, NULL))
        return false;
    if (cutting.survey.can_load && !stream->is_big_endian)
        cutting.source.read = load_piece;
    cutting.states = context_new_scratch(stream->context);
    if (!cut_list(&cutting, nitems)) {
        memcpy(history->versions, ((const struct piece_state *)cutting.cuts->state)->versions,
               nbytes);
        *tried_end = cutting.stream.next;
        free(cutting.cuts);
        context_free(cutting.states);
        return false;
    }
    context_adopt(stream->context, cutting.states);
    arena_adopt(&stream->context->arena, cutting.cuts, cutting.capacity * sizeof *cutting.cuts);
    cutting.source.cuts = cutting.cuts;
    describe_source(&cutting);
    *list = list_defer(stream->context, &cutting.source);
    stream->next = cutting.stream.next;
    return true;
}

static sercat_node *read_own_bytes(struct history *history, const struct type *item,
                                   uint64_t nitems, struct text bytes)
{
    sercat_context *context = history->context;
    const sercat_input *input = sercat_input_from_memory(context, bytes.bytes, bytes.nbytes);
    struct stream stream = {context, bytes.bytes, bytes.bytes + bytes.nbytes,
                            .size_type = SERCAT_TYPE_UINT64};
    sercat_node *list = binary_read_items(&stream, history, input, item, nitems);

    return stream.next == stream.end ? list : NULL;
}

const struct binary_form cereal_binary_form = {suits_text, binary_write, read_own_bytes};
