/* Executing statements, apart from loops. */
#include "walk.h"

#define NOT_UNDERSTOOD "is not understood"

static void execute_all(struct walk *walk, struct cursors statements)
{
    for (size_t i = 0; i < statements.count; i++)
        execute(walk, statements.items[i]);
}

static void execute_block(struct walk *walk, CXCursor block)
{
    const struct variable *older = walk->frame->names.variables;

    execute_all(walk, cursor_children(walk->context, block));
    variable_end_scope(walk, older);
}

/* ---- Jumps ---- */

void execute_jump(struct walk *walk, struct jump *target, CXCursor source)
{
    target->is_used = true;
    if (target->ends_loop) {
        walk_add(walk, (struct entry){.kind = ENTRY_WHILE,
                                      .source = source,
                                      .term = term_integer(walk->context, 0)});
    } else {
        target->path = path_join(walk->context, target->path, walk->path);
        target->ntimes++;
        walk->frame->njumps++;
    }
    walk->path.is_live = false;
}

static void execute_return(struct walk *walk, CXCursor statement)
{
    struct frame *frame = walk->frame;
    CXCursor result = cursors_last(cursor_operands(walk->context, statement));

    if (type_is_reference(clang_getCursorResultType(frame->function)))
        walk_write(walk, frame->result,
                   place_address(walk->context, walk_place(walk, evaluate(walk, result))));
    else if (!clang_Cursor_isNull(result))
        object_initialise(walk, frame->result, result);
    if (!walk->path.is_live)
        return;
    variable_end_scope(walk, NULL);
    execute_jump(walk, frame->leaves_loop ? frame->leaves_loop : &frame->returns, statement);
}

static bool depends_on_file_alone(struct walk *walk, const struct guard *guard)
{
    const struct term *condition = guard_term(walk->context, guard, 0);

    return !term_has_kind(condition, TERM_UNKNOWN) && !term_has_kind(condition, TERM_INITIAL);
}

/* The program refuses such a file, so the declaration may refuse it too. */
void execute_throw(struct walk *walk, CXCursor expression)
{
    const struct guard *guard = walk->path.guard;

    walk->nthrows++;
    if (walk->ntries == 0 && !guard)
        walk_refuse(walk, expression, "is reached for every file");
    else if (walk->ntries == 0 && !walk->loop && depends_on_file_alone(walk, guard))
        walk_add(walk, (struct entry){.kind = ENTRY_REQUIRE,
                                      .source = expression,
                                      .term = term_not(walk->context, guard->condition)})
            ->guard = guard->outer;
    walk->path.is_live = false;
}

void execute_breakable(struct walk *walk, CXCursor statement)
{
    struct frame *frame = walk->frame;
    const struct frame outside = *frame;
    const struct guard *guard = walk->path.guard;
    struct jump end = {0};

    frame->breaks = frame->continues = &end;
    execute(walk, statement);
    frame->breaks = outside.breaks;
    frame->continues = outside.continues;
    frame->njumps -= end.ntimes;
    walk->path = path_join(walk->context, end.path, walk->path);
    if (frame->njumps == outside.njumps)
        walk->path.guard = guard;
}

/* ---- if ---- */

static bool is_bool(CXCursor cursor)
{
    return clang_isExpression(cursor.kind) && type_of(cursor).kind == CXType_Bool;
}

static void execute_if(struct walk *walk, CXCursor statement)
{
    sercat_context *context = walk->context;
    struct cursors parts = cursor_children(context, statement);
    /* libclang puts the variable of the condition first, even before an initial statement. */
    size_t at = parts.items[0].kind == CXCursor_VarDecl;
    bool has_initial = !is_bool(parts.items[at]) || parts.count - at == 4;

    if (!has_initial && parts.count - at == 3 && is_bool(parts.items[at + 1])) {
        int nsemicolons = token_count_semicolons(context, statement, parts.items[at + 1]);
        if (nsemicolons < 0)
            walk_refuse(walk, statement, NOT_UNDERSTOOD);
        has_initial = nsemicolons > 0;
    }
    if (has_initial)
        execute(walk, parts.items[at++]);
    if (parts.items[0].kind == CXCursor_VarDecl)
        variable_declare(walk, parts.items[0]);

    CXCursor condition = cursors_at(parts, at);
    struct fork fork = fork_begin(walk, evaluate_value(walk, condition), condition);
    execute(walk, cursors_at(parts, at + 1));
    fork_turn(walk, &fork);
    execute(walk, cursors_at(parts, at + 2));
    fork_end(walk, &fork);
}

/* ---- switch ---- */

static bool is_label(CXCursor statement)
{
    return statement.kind == CXCursor_CaseStmt || statement.kind == CXCursor_DefaultStmt;
}

/* A case may have a range of values, as GNU C++ allows. */
static const struct term *case_matches(struct walk *walk, CXCursor label, const struct term *value)
{
    sercat_context *context = walk->context;
    struct cursors parts = cursor_children(context, label);
    const struct term *first = evaluate_value(walk, parts.items[0]);

    if (parts.count == 2)
        return term_binary(context, value, "==", first);
    return term_binary(context, term_binary(context, value, ">=", first), "&&",
                       term_binary(context, value, "<=", evaluate_value(walk, parts.items[1])));
}

struct cases {
    struct path start;
    CXCursor subject;
    const struct term *value;
    const struct term **matches; /* for each case in order */
    size_t count;
    const struct term *matches_none;
    bool has_default;
};

static void find_cases(struct walk *walk, struct cursors statements, struct cases *cases)
{
    sercat_context *context = walk->context;

    cases->matches_none = term_integer(context, 1);
    for (size_t i = 0; i < statements.count; i++) {
        for (CXCursor label = statements.items[i]; is_label(label);
             label = cursors_last(cursor_children(context, label))) {
            if (label.kind == CXCursor_DefaultStmt) {
                cases->has_default = true;
                continue;
            }
            const struct term *matches = case_matches(walk, label, cases->value);
            cases->matches = array_grow(context, cases->matches, cases->count, sizeof(void *));
            cases->matches[cases->count++] = matches;
            cases->matches_none =
                term_binary(context, cases->matches_none, "&&", term_not(context, matches));
        }
    }
}

static void execute_cases(struct walk *walk, struct cursors statements, const struct cases *cases)
{
    sercat_context *context = walk->context;
    size_t ncases = 0;

    walk->path.is_live = false;
    for (size_t i = 0; i < statements.count; i++) {
        CXCursor statement = statements.items[i];

        for (; is_label(statement); statement = cursors_last(cursor_children(context, statement))) {
            const struct term *matches =
                statement.kind == CXCursor_CaseStmt && ncases < cases->count
                    ? cases->matches[ncases++]
                    : cases->matches_none;
            walk->path = path_join(context, walk->path,
                                   path_where(context, cases->start, matches, cases->subject));
        }
        execute(walk, statement);
    }
}

static void execute_switch(struct walk *walk, CXCursor statement)
{
    sercat_context *context = walk->context;
    struct frame *frame = walk->frame;
    struct cursors parts = cursor_children(context, statement);
    struct cases cases = {.subject = cursors_at(parts, parts.count - 2)};
    struct cursors statements = cursor_children(context, cursors_last(parts));
    struct jump *outer = frame->breaks;
    struct jump breaks = {0};
    unsigned njumps = frame->njumps;

    /* libclang does not show the initial statement of a switch. */
    if (token_count_semicolons(context, statement, cases.subject) > 0 ||
        cursors_last(parts).kind != CXCursor_CompoundStmt)
        walk_refuse(walk, statement, NOT_UNDERSTOOD);
    variable_declare(walk, parts.items[0]);
    cases.value = evaluate_value(walk, cases.subject);
    cases.start = walk->path;
    find_cases(walk, statements, &cases);

    frame->breaks = &breaks;
    execute_cases(walk, statements, &cases);
    frame->breaks = outer;
    walk->path = path_join(context, breaks.path, walk->path);
    if (!cases.has_default)
        walk->path = path_join(context, walk->path,
                               path_where(context, cases.start, cases.matches_none, cases.subject));
    frame->njumps -= breaks.ntimes;
    if (frame->njumps == njumps)
        walk->path.guard = cases.start.guard;
}

/* Whether a label stands inside another statement of its switch, where it would be missed. */
static bool has_buried_label(sercat_context *context, CXCursor statement, bool may_be_label)
{
    struct cursors children = cursor_children(context, statement);

    if (is_label(statement) && !may_be_label)
        return true;
    for (size_t i = 0; statement.kind != CXCursor_SwitchStmt && i < children.count; i++) {
        if (clang_isStatement(children.items[i].kind) &&
            has_buried_label(context, children.items[i], is_label(statement)))
            return true;
    }
    return false;
}

static void check_labels(struct walk *walk, CXCursor statement)
{
    sercat_context *context = walk->context;
    struct cursors statements =
        cursor_children(context, cursors_last(cursor_children(context, statement)));

    for (size_t i = 0; i < statements.count; i++) {
        if (has_buried_label(context, statements.items[i], true))
            walk_refuse(walk, statement, NOT_UNDERSTOOD);
    }
}

/* ---- try ---- */

static void execute_try(struct walk *walk, CXCursor statement)
{
    sercat_context *context = walk->context;
    struct cursors parts = cursor_children(context, statement);
    struct path start = walk->path;
    size_t nentries = walk->entries->count;
    size_t first_write = walk->writes.count;
    unsigned nthrows = walk->nthrows;

    walk->ntries++;
    execute(walk, parts.items[0]);

    struct path end = walk->path;
    size_t end_write = walk->writes.count;
    bool reads = entries_read(*walk->entries, nentries);
    bool recovers = false;
    /* A file that makes the archive fail is a fault to sercat, so it never reaches a handler. */
    bool only_archive_fails = reads && walk->nthrows == nthrows;
    for (size_t i = 1; !only_archive_fails && i < parts.count; i++) {
        unsigned njumps = walk->frame->njumps;

        walk->path = start;
        for (size_t j = first_write; j < end_write; j++)
            walk_forget(walk, walk->writes.items[j]);

        struct fork fork = fork_begin(walk, NULL, statement);
        execute(walk, cursors_last(cursor_children(context, parts.items[i])));
        recovers = recovers || walk->path.is_live || walk->frame->njumps != njumps;
        if (walk->path.is_live) {
            const struct guard *guard = end.is_live ? end.guard : start.guard;
            end = path_join(context, walk->path,
                            path_where(context, end, term_not(context, fork.condition), statement));
            end.guard = walk->frame->njumps == njumps && guard == start.guard ? guard : end.guard;
        }
    }
    walk->ntries--;
    if (reads && recovers) {
        walk->entries->count = nentries;
        walk->path = start;
        walk_refuse(walk, statement,
                    "goes on after a throw among its loads, which a declaration cannot");
    }
    walk->path = end;
}

static void execute_declarations(struct walk *walk, CXCursor statement)
{
    struct cursors declarations = cursor_children(walk->context, statement);

    for (size_t i = 0; i < declarations.count; i++)
        variable_declare(walk, declarations.items[i]);
}

static void execute_live(struct walk *walk, CXCursor statement)
{
    switch (statement.kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_UnexposedStmt: /* one with an attribute */
    case CXCursor_LabelStmt:
    case CXCursor_NullStmt:
        execute_block(walk, statement);
        break;
    case CXCursor_DeclStmt:
        execute_declarations(walk, statement);
        break;
    case CXCursor_IfStmt:
        execute_if(walk, statement);
        break;
    case CXCursor_SwitchStmt:
        check_labels(walk, statement);
        execute_switch(walk, statement);
        break;
    case CXCursor_ForStmt:
    case CXCursor_CXXForRangeStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        execute_loop(walk, statement);
        break;
    case CXCursor_BreakStmt:
        execute_jump(walk, walk->frame->breaks, statement);
        break;
    case CXCursor_ContinueStmt:
        execute_jump(walk, walk->frame->continues, statement);
        break;
    case CXCursor_ReturnStmt:
        execute_return(walk, statement);
        break;
    case CXCursor_CXXTryStmt:
        execute_try(walk, statement);
        break;
    default:
        if (clang_isExpression(statement.kind))
            evaluate(walk, statement);
        else
            walk_refuse(walk, statement, NOT_UNDERSTOOD);
    }
}

void execute(struct walk *walk, CXCursor statement)
{
    const CXCursor *outer = walk->statement;

    if (!walk->path.is_live || clang_Cursor_isNull(statement))
        return;
    walk->statement = keep_copy(walk->context, &statement, sizeof statement);
    execute_live(walk, statement);
    walk->statement = outer;
}
