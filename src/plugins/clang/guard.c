/* The conditions under which statements run, and how paths part and meet. */
#include "values.h"

#include <sys/param.h>

size_t guard_length(const struct guard *guard)
{
    return guard ? guard->length : 0;
}

const struct guard *guard_cut(const struct guard *guard, size_t length)
{
    while (guard_length(guard) > length)
        guard = guard->outer;
    return guard;
}

const struct term *guard_term(sercat_context *context, const struct guard *guard, size_t nskipped)
{
    if (guard_length(guard) <= nskipped)
        return term_integer(context, 1);
    return term_binary(context, guard_term(context, guard->outer, nskipped), "&&",
                       guard->condition);
}

/* ---- What a guard implies ---- */

struct facts {
    sercat_context *context;
    const struct guard *guard;
};

static bool is_comparison_with_constant(const struct term *term)
{
    return term_is_operation(term, "== != < <= > >=") && term->b->kind == TERM_INTEGER;
}

/* Narrows the range of a term by what a condition says of it. */
static void narrow(struct term *range, const struct term *subject, const struct term *condition)
{
    if (!is_comparison_with_constant(condition) || !term_equal(condition->a, subject))
        return;

    wide bound = condition->b->low;
    if (text_among(condition->text, "== <= <"))
        range->high = MIN(range->high, bound - text_is(condition->text, "<"));
    if (text_among(condition->text, "== >= >"))
        range->low = MAX(range->low, bound + text_is(condition->text, ">"));
    if (text_is(condition->text, "!=") && range->low == bound)
        range->low++;
}

static const struct term *decide(const struct term *term, const void *state)
{
    const struct facts *facts = state;
    sercat_context *context = facts->context;

    if (!term->is_integer || term->low != 0 || term->high != 1)
        return NULL;

    const struct term *opposite = term_not(context, term);
    for (const struct guard *guard = facts->guard; guard; guard = guard->outer) {
        if (term_equal(guard->condition, term) || term_equal(guard->condition, opposite))
            return term_integer(context, term_equal(guard->condition, term));
    }
    if (!is_comparison_with_constant(term))
        return NULL;

    struct term range = {.is_integer = true, .low = term->a->low, .high = term->a->high};
    for (const struct guard *guard = facts->guard; guard; guard = guard->outer)
        narrow(&range, term->a, guard->condition);

    const struct term *result = term_binary(context, term_new(context, range), term->text, term->b);
    return result->kind == TERM_INTEGER ? result : NULL;
}

const struct term *guard_simplify(sercat_context *context, const struct guard *guard,
                                  const struct term *term)
{
    return guard ? term_rewrite(context, term, decide, &(struct facts){context, guard}) : term;
}

/* ---- Paths ---- */

static const struct guard *extend(sercat_context *context, const struct guard *outer,
                                  const struct term *condition, CXCursor source)
{
    struct guard guard = {outer, guard_length(outer) + 1, condition, source};

    if (term_is(condition, 1))
        return outer;
    return keep_copy(context, &guard, sizeof guard);
}

struct path path_where(sercat_context *context, struct path path, const struct term *condition,
                       CXCursor source)
{
    condition = guard_simplify(context, path.guard, term_truth(context, condition));
    path.is_live = path.is_live && !term_is(condition, 0);
    path.guard = extend(context, path.guard, condition, source);
    return path;
}

struct path path_join(sercat_context *context, struct path path, struct path other)
{
    if (!path.is_live || !other.is_live)
        return path.is_live ? path : other;

    size_t length = MIN(guard_length(path.guard), guard_length(other.guard));
    while (guard_cut(path.guard, length) != guard_cut(other.guard, length))
        length--;

    const struct term *first = guard_term(context, path.guard, length);
    const struct term *either =
        term_binary(context, first, "||", guard_term(context, other.guard, length));
    return (struct path){
        .is_live = true,
        .guard = extend(context, guard_cut(path.guard, length), either,
                        path.guard ? path.guard->source : clang_getNullCursor()),
        .store = store_join(context, first, path.store, other.store),
    };
}
