/* Loops that are followed turn by turn, as if their bodies were written out. */
#include "loop.h"

#define MAX_UNROLLED_TURNS 16

bool loop_unroll_list(struct walk *walk, CXCursor statement)
{
    sercat_context *context = walk->context;
    struct cursors parts = cursor_children(context, statement);
    CXCursor list = cursors_at(parts, 1);

    while (list.kind == CXCursor_UnexposedExpr)
        list = cursors_last(cursor_operands(context, list));
    if (statement.kind != CXCursor_CXXForRangeStmt || list.kind != CXCursor_InitListExpr ||
        token_count_semicolons(context, statement, parts.items[1]) != 0 ||
        cursor_find(context, statement, CXCursor_BreakStmt).count > 0)
        return false;

    struct cursors items = cursor_operands(context, list);
    struct places copies = {sercat_allocate(context, (items.count + 1) * sizeof(void *)), 0};
    for (; copies.count < items.count; copies.count++) {
        CXCursor variable = parts.items[0];
        copies.items[copies.count] =
            place_local(context, cursor_name(context, variable), type_of(variable));
        object_initialise(walk, copies.items[copies.count], items.items[copies.count]);
    }
    for (size_t i = 0; i < copies.count; i++) {
        walk_bind(walk, parts.items[0], copies.items[i]);
        execute_breakable(walk, cursors_last(parts));
    }
    return true;
}

bool loop_unroll(struct walk *walk, const struct loop *loop)
{
    const struct walk before = *walk;
    struct loop turn = *loop;
    struct entry *scratch = entries_add(walk->context, &(struct entries){0}, *loop->entry);
    struct entries found = {0};

    turn.entry = scratch;
    walk->path = loop->start;
    for (int i = 0; i <= MAX_UNROLLED_TURNS && !loop->tests_last; i++) {
        const struct path start = walk->path;

        turn.turn = term_integer(walk->context, i);
        scratch->body = (struct entries){0};
        loop_follow_turn(walk, &turn);
        if (turn.holds->kind != TERM_INTEGER || turn.breaks.is_used || turn.returns.is_used)
            break;
        if (term_is(turn.holds, 0) && !turn.test_has_effects) {
            walk->path = start;
            for (size_t j = 0; j < found.count; j++)
                entries_adopt(walk->context, walk->entries, found.items[j], loop->entry->loop);
            return true;
        }
        for (size_t j = 0; j < scratch->body.count; j++)
            entries_adopt(walk->context, &found, scratch->body.items[j], loop->entry->loop);
        if (!walk->path.is_live)
            break;
    }
    *walk = before;
    return false;
}
