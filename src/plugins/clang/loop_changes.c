/* Trying a loop's body to find what it writes, and which of those places are counters. */
#include "loop.h"

#define MAX_TRIALS 12
#define MAX_STEPS 2000000

static bool is_fixed(const struct place *place)
{
    for (; place; place = place->parent) {
        if (place->kind == PLACE_ELEMENT || (place->key && place->key->kind != TERM_INITIAL))
            return false;
    }
    return true;
}

/* The number in a counter: its value, or the index of the item that it points to. Or NULL. */
static const struct term *position_in(const struct term *value)
{
    if (value->kind == TERM_POINTER && value->place->kind == PLACE_ELEMENT)
        return value->place->key;
    return value->is_integer ? value : NULL;
}

static const struct term *with_position(sercat_context *context, const struct change *change,
                                        const struct term *position)
{
    const struct place *item = change->before->kind == TERM_POINTER ? change->before->place : NULL;
    CXType type = change->place->type;

    if (item)
        return place_address(context, place_element(context, item->parent, position, item->type));
    if (type_is_signed(type) && clang_Type_getSizeOf(type) >= 4)
        return position;
    return type_is_integer(type)
               ? term_wrap(context, position, term_nbits(term_unknown(context, type)),
                           type_is_signed(type), clang_Type_getSizeOf(type) < 4)
               : position;
}

static void note_change(struct walk *walk, struct loop *loop, const struct place *place)
{
    struct change change = {.place = place};

    if (place && !store_knows(loop->start.store, place))
        return;
    for (size_t i = 0; i < loop->nchanges; i++) {
        if (place_equal(loop->changes[i].place, place))
            return;
    }
    if (place && is_fixed(place) && place->type.kind != CXType_Bool) {
        change.before = guard_simplify(walk->context, loop->start.guard,
                                       store_read(walk->context, loop->start.store, place));
        change.before = position_in(change.before) ? change.before : NULL;
    }
    loop->changes = array_grow(walk->context, loop->changes, loop->nchanges, sizeof change);
    loop->changes[loop->nchanges++] = change;
}

bool loop_refine_changes(struct walk *walk, struct loop *loop)
{
    size_t ncounters = 0;
    bool writes_own_item = false;

    for (size_t i = 0; i < loop->writes.count; i++)
        writes_own_item =
            writes_own_item || place_rekey(walk->context, loop->writes.items[i], loop->turn, NULL);
    if (!writes_own_item)
        return false;
    for (size_t i = 0; i < loop->nchanges; i++) {
        if (loop->changes[i].is_counter)
            loop->changes[ncounters++] = loop->changes[i];
    }
    loop->nchanges = ncounters;
    for (size_t i = 0; i < loop->writes.count; i++)
        note_change(walk, loop, loop->writes.items[i]);
    return true;
}

void loop_forget_changes(struct walk *walk, struct loop *loop, enum term_kind turns)
{
    const struct term *index =
        term_new(walk->context, (struct term){.kind = turns, .entry = loop->entry});

    walk->path = loop->start;
    for (size_t i = 0; i < loop->nchanges; i++) {
        const struct place *place = loop->changes[i].place;
        const struct place *items = place_rekey(walk->context, place, loop->turn, index);

        walk_forget(walk, items ? items : place);
    }
}

void loop_set_counters(struct walk *walk, const struct loop *loop, const struct term *nturns)
{
    sercat_context *context = walk->context;

    for (size_t i = 0; i < loop->nchanges; i++) {
        const struct change *change = &loop->changes[i];
        if (!change->is_counter)
            continue;

        const struct term *distance =
            term_binary(context, nturns, "*",
                        term_integer(context, change->step < 0 ? -change->step : change->step));
        const struct term *position = term_binary(context, position_in(change->before),
                                                  change->step < 0 ? "-" : "+", distance);
        walk_write(walk, change->place, with_position(context, change, position));
    }
}

/* Whether a turn has left the token in the place, plus a constant. */
static bool find_step(struct walk *walk, struct change *change)
{
    const struct term *after = store_read(walk->context, walk->path.store, change->place);
    const struct term *position = position_in(after);

    if (!walk->path.is_live || !position ||
        (after->kind == TERM_POINTER) != (change->before->kind == TERM_POINTER) ||
        (after->kind == TERM_POINTER &&
         !place_equal(after->place->parent, change->before->place->parent)))
        return false;
    for (change->step = 0; position != change->token; position = position->a) {
        if (term_is_operation(position, "+ -") && position->b->kind == TERM_INTEGER)
            change->step += position->text[0] == '+' ? position->b->low : -position->b->low;
        else if (position->kind != TERM_WRAP || term_nbits(position) < term_nbits(change->token))
            return false;
    }
    return true;
}

/* Returns how many writes the turn made, or SIZE_MAX if it assumed something that proved wrong. */
static size_t try_turn(struct walk *walk, struct loop *loop)
{
    size_t ntried = loop->nchanges;
    bool is_sound = true;

    loop_forget_changes(walk, loop, TERM_UNKNOWN);
    for (size_t i = 0; i < ntried; i++) {
        struct change *change = &loop->changes[i];
        if (!change->before)
            continue;
        change->token = change->before->kind == TERM_POINTER
                            ? term_any_count(walk->context)
                            : store_unknown(walk->context, change->place, NULL);
        walk_write(walk, change->place, with_position(walk->context, change, change->token));
    }

    loop->entry->body = (struct entries){0};
    loop_follow_turn(walk, loop);
    for (size_t i = 0; i < ntried; i++) {
        struct change *change = &loop->changes[i];
        change->is_counter = change->before && find_step(walk, change);
        if (change->before && !change->is_counter) {
            is_sound = is_sound && change->before->kind != TERM_POINTER;
            change->before = NULL;
        }
    }
    for (size_t i = 0; i < loop->writes.count; i++)
        note_change(walk, loop, loop->writes.items[i]);
    return is_sound ? loop->writes.count : SIZE_MAX;
}

/* Each trial knows less, and so can only write more. If two write as often, all are found. */
bool loop_find_changes(struct walk *walk, struct loop *loop, bool *starts_true)
{
    size_t first_write = walk->writes.count;
    size_t previous = try_turn(walk, loop);

    *starts_true = term_is(loop->holds, 1) && !loop->test_has_effects;
    for (int trial = 1; trial < MAX_TRIALS && walk->nsteps < MAX_STEPS; trial++) {
        walk->writes.count = first_write;

        size_t nwrites = try_turn(walk, loop);
        if (nwrites == previous && nwrites != SIZE_MAX) {
            walk->writes.count = first_write;
            return true;
        }
        previous = nwrites;
    }
    return false;
}
