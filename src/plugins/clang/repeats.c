/* The simplest form of a loop that reads the archive: a count, a repeat or a container. */
#include "walk.h"

/* ---- Counts ---- */

/* By how much a term grows with each turn. False if it does not grow evenly. */
static bool find_slope(const struct term *term, const struct term *turn, wide *slope)
{
    wide other;

    *slope = term == turn;
    if (term == turn || !term_has(term, turn))
        return true;
    if (term->kind == TERM_WRAP)
        return find_slope(term->a, turn, slope);
    if (term->kind != TERM_BINARY || !find_slope(term->a, turn, slope) ||
        !find_slope(term->b, turn, &other))
        return false;
    if (text_among(term->text, "+ -"))
        *slope += term->text[0] == '+' ? other : -other;
    else if (text_is(term->text, "*") && term->b->kind == TERM_INTEGER)
        *slope *= term->b->low;
    else
        return false;
    return true;
}

static bool can_be_negative(struct walk *walk, const struct term *count)
{
    sercat_context *context = walk->context;
    const struct term *is_negative = term_binary(context, count, "<", term_integer(context, 0));

    for (const struct guard *size = walk->sizes; size; size = size->outer) {
        if (term_equal(size->condition, term_as_count(context, count)))
            return false;
    }
    return !term_is(guard_simplify(context, walk->path.guard, is_negative), 0);
}

const struct term *repeat_count(struct walk *walk, const struct term *condition,
                                const struct term *turn)
{
    sercat_context *context = walk->context;
    const struct term *zero = term_integer(context, 0);
    wide left_slope;
    wide right_slope;

    if (!term_is_operation(condition, "< <= > >= !=") ||
        !find_slope(condition->a, turn, &left_slope) ||
        !find_slope(condition->b, turn, &right_slope) || left_slope == right_slope ||
        term_has_member_of(condition, turn->entry))
        return NULL;

    /* The lower side gains on the higher one. */
    bool is_left_lower = left_slope > right_slope;
    wide gain = is_left_lower ? left_slope - right_slope : right_slope - left_slope;
    if (condition->text[0] == (is_left_lower ? '>' : '<'))
        return NULL;

    const struct term *lower =
        term_substitute(context, is_left_lower ? condition->a : condition->b, turn, zero);
    const struct term *higher =
        term_substitute(context, is_left_lower ? condition->b : condition->a, turn, zero);
    const struct term *gap = term_binary(context, higher, "-", lower);
    if (text_is(condition->text, "!="))
        return gain == 1 && !can_be_negative(walk, gap) ? gap : NULL;

    wide extra = gain - 1 + text_among(condition->text, "<= >=");
    const struct term *count =
        term_binary(context, term_binary(context, gap, "+", term_integer(context, extra)), "/",
                    term_integer(context, gain));
    if (!can_be_negative(walk, count) || !can_be_negative(walk, gap))
        return count;

    struct term positive =
        *term_choice(context, term_binary(context, count, ">", zero), count, zero);
    positive.low = MAX(positive.low, 0);
    return term_new(context, positive);
}

/* ---- Containers ---- */

static const struct shape *container_of(sercat_context *context, const struct shape *item)
{
    if (!item)
        return shape_new(context, (struct shape){.kind = SHAPE_STRING, .text = "string"});
    if (item->kind == SHAPE_MAP_ITEM)
        return shape_compose(context, (struct shape){.kind = SHAPE_COLLECTION, .text = "map"},
                             item->parts, item->nparts);
    return shape_compose(
        context, (struct shape){.kind = SHAPE_LIST, .text = "vector", .item = item}, &item, 1);
}

/* Whether a condition only says that the count is not 0, as after if (n == 0) return. */
static bool says_not_zero(const struct term *condition, const struct term *count)
{
    return condition->kind == TERM_BINARY && term_equal(condition->a, count) &&
           term_is(condition->b, 0) &&
           (text_is(condition->text, "!=") || (text_is(condition->text, ">") && count->low >= 0));
}

struct entry *repeat_add(struct walk *walk, struct entry entry)
{
    struct entries *entries = walk->entries;
    size_t nbefore = entries->count;

    /* A check of the size cannot stay between the tag and its items. */
    while (nbefore > 0 && entries->items[nbefore - 1]->kind == ENTRY_REQUIRE)
        nbefore--;

    struct entry *tag = nbefore > 0 ? entries->items[nbefore - 1] : NULL;

    entry.count = term_as_count(walk->context, entry.count);
    entry.loop = walk->loop;
    entry.guard = walk->path.guard;
    if (guard_length(entry.guard) > guard_length(walk->loop ? walk->loop->guard : NULL) &&
        !entry.arguments && says_not_zero(entry.guard->condition, entry.count))
        entry.guard = entry.guard->outer;
    if (!tag || !tag->is_size_tag || tag->guard != entry.guard || entry.arguments ||
        entry.count->kind != TERM_MEMBER || entry.count->entry != tag ||
        clang_Type_getSizeOf(tag->shape->type) != walk->analysis->size_nbytes)
        return entries_add(walk->context, entries, entry);

    entries->count = nbefore - 1;
    entry.shape = container_of(walk->context, entry.shape);
    entry.count = NULL;
    entry.name = NULL;
    entry.has_size_tag = true;

    struct entry *container = entries_add(walk->context, entries, entry);
    tag->sized = container;
    return container;
}

/* ---- Repeats ---- */

static bool varies(const struct term *term, const struct term *turn)
{
    return term && (term_has(term, turn) || term_has_member_of(term, turn->entry));
}

static bool is_repeatable(const struct entry *loop, const struct term *turn)
{
    const struct entry *item = loop->body.count == 1 ? loop->body.items[0] : NULL;

    if (!loop->count || !item || item->kind != ENTRY_MEMBER || item->is_size_tag ||
        item->guard != loop->guard || varies(item->count, turn))
        return false;
    for (size_t i = 0; item->arguments && i < item->shape->definition->nparameters; i++) {
        if (varies(item->arguments[i], turn))
            return false;
    }
    return true;
}

static bool is_element_at(const struct place *place, const struct term *index)
{
    return place && place->kind == PLACE_ELEMENT && term_equal(place->key, index);
}

/* Makes the place of an item that of the whole repeat, and notes in which order it is filled. */
static void find_fill(sercat_context *context, struct entry *repeat, const struct entry *loop,
                      const struct term *turn)
{
    const struct place *item = repeat->place;
    enum fill inner = repeat->fill;

    repeat->fill = FILL_OTHER;
    repeat->place = loop->place ? loop->place : item;
    if (is_element_at(item, turn)) {
        repeat->place = item->parent;
        if (!repeat->count)
            repeat->fill = FILL_IN_ORDER;
        else if (inner == FILL_IN_ORDER || inner == FILL_DOWN_A_COLUMN)
            repeat->fill = inner == FILL_IN_ORDER ? FILL_BY_ROWS : FILL_BY_COLUMNS;
    } else if (item && item->kind == PLACE_ELEMENT && !repeat->count &&
               is_element_at(item->parent, turn)) {
        repeat->place = place_element(context, item->parent->parent, item->key, (CXType){0});
        repeat->fill = FILL_DOWN_A_COLUMN;
    }
}

void repeat_remember_items(struct walk *walk, const struct entry *repeat, const struct shape *item)
{
    sercat_context *context = walk->context;
    const struct place *size = place_property(context, repeat->place, "size");
    const struct term *nitems = store_read(context, walk->path.store, size);
    const struct shape *shape =
        shape_new(context, (struct shape){.kind = SHAPE_ARRAY, .item = item});

    /* A matrix would lose its dimensions. */
    if (matrix_is(context, repeat->place->type))
        return;
    /* These are no writes of the program's, so a loop around them need not allow for them. */
    const struct term *items = term_member(context, repeat, shape);
    walk->path.store =
        store_write(context, walk->path.store, repeat->place, items, walk->statement);
    walk->path.store = store_write(context, walk->path.store, size, nitems, walk->statement);
}

void repeat_add_loop(struct walk *walk, struct entry *loop, const struct term *turn,
                     bool keeps_items)
{
    sercat_context *context = walk->context;

    if (loop->count)
        loop->count = term_as_count(context, loop->count);
    if (!is_repeatable(loop, turn)) {
        entries_adopt(context, walk->entries, loop, loop->loop);
        return;
    }

    const struct entry *item = loop->body.items[0];
    struct entry repeat = *item;
    find_fill(context, &repeat, loop, turn);
    repeat.source =
        term_has_kind(loop->count, TERM_UNKNOWN) || !item->count ? loop->source : item->source;
    repeat.count = item->count ? term_binary(context, loop->count, "*", item->count) : loop->count;
    repeat.inner_count = item->count;
    repeat.home = NULL;

    const struct entry *added = repeat_add(walk, repeat);
    if (keeps_items && added->fill == FILL_IN_ORDER && item->shape)
        repeat_remember_items(walk, added, item->shape);
}
