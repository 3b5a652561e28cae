/* The statements that loop, and the entries that they give. */
#include "loop.h"

/* ---- The parts of the statement ---- */

/* libclang leaves out the parts of a for that are empty, so the semicolons tell which are there. */
static bool find_for_parts(struct walk *walk, CXCursor statement, struct cursors parts,
                           struct loop *loop)
{
    CXCursor head[3] = {clang_getNullCursor(), clang_getNullCursor(), clang_getNullCursor()};

    for (size_t i = 0; i + 1 < parts.count; i++) {
        int slot = parts.count == 4
                       ? (int)i
                       : token_count_semicolons(walk->context, statement, parts.items[i]);
        if (slot < 0 || slot > 2 || !clang_Cursor_isNull(head[slot]) ||
            parts.items[i].kind == CXCursor_VarDecl)
            return false;
        head[slot] = parts.items[i];
    }
    execute(walk, head[0]);
    loop->condition = head[1];
    loop->increment = head[2];
    return true;
}

static bool find_range_parts(struct walk *walk, CXCursor statement, struct cursors parts,
                             struct loop *loop)
{
    /* libclang does not show an initial statement here. */
    if (parts.count != 3 || token_count_semicolons(walk->context, statement, parts.items[1]) > 0)
        return false;
    loop->variable = parts.items[0];
    loop->condition = parts.items[1];
    loop->range = evaluate(walk, parts.items[1]);
    loop->range.place = walk_place(walk, loop->range);
    loop->range.value = NULL;
    loop->range_size = library_size(walk, loop->range);
    if (!loop->range_size) {
        walk_give_away(walk, loop->range, statement);
        loop->range.place = place_target(walk->context, NULL, loop->range.type);
        loop->range_size = term_any_count(walk->context);
    }
    return true;
}

static bool find_parts(struct walk *walk, CXCursor statement, struct loop *loop)
{
    struct cursors parts = cursor_children(walk->context, statement);

    loop->variable = loop->increment = clang_getNullCursor();
    loop->body = cursors_last(parts);
    if (statement.kind == CXCursor_ForStmt)
        return find_for_parts(walk, statement, parts, loop);
    if (statement.kind == CXCursor_CXXForRangeStmt)
        return find_range_parts(walk, statement, parts, loop);
    loop->tests_last = statement.kind == CXCursor_DoStmt;
    loop->condition = cursors_at(parts, loop->tests_last ? 1 : parts.count - 2);
    loop->body = loop->tests_last ? parts.items[0] : loop->body;
    loop->variable = parts.count == 3 ? parts.items[0] : loop->variable;
    return true;
}

/* ---- One turn ---- */

static void bind_item(struct walk *walk, const struct loop *loop)
{
    sercat_context *context = walk->context;
    CXType type = type_of(loop->variable);
    const struct place *item = place_element(context, loop->range.place, loop->turn, type);

    if (loop->variable.kind != CXCursor_VarDecl) {
        place_address(context, item);
    } else if (type_is_reference(clang_getCursorType(loop->variable))) {
        walk_bind(walk, loop->variable, item);
    } else {
        const struct place *copy = place_local(context, cursor_name(context, loop->variable), type);
        /* The item of a vector<bool> is a proxy, and an item of another type is converted. */
        if (type.kind == CXType_Record && !type_is_own_class(context, type))
            walk_forget(walk, type_is_std(context, type, "_Bit_reference") ? item : copy);
        walk_write(walk, copy, walk_value(walk, (struct operand){type, item, NULL}));
        walk_bind(walk, loop->variable, copy);
    }
}

static void test(struct walk *walk, struct loop *loop)
{
    sercat_context *context = walk->context;
    size_t nwrites = walk->writes.count;

    if (!walk->path.is_live)
        return;
    if (loop->range.place) {
        loop->holds = term_binary(context, loop->turn, "<", loop->range_size);
    } else if (clang_Cursor_isNull(loop->condition)) {
        loop->holds = term_integer(context, 1);
    } else {
        variable_declare(walk, loop->variable);
        loop->holds = term_truth(context, evaluate_value(walk, loop->condition));
    }
    loop->test_has_effects = walk_has_written(walk, nwrites, loop->start.store);
    if (!term_is(loop->holds, 1))
        loop->test = walk_add(
            walk,
            (struct entry){.kind = ENTRY_WHILE, .source = loop->condition, .term = loop->holds});
    walk->path.is_live = walk->path.is_live && !term_is(loop->holds, 0);
}

void loop_follow_turn(struct walk *walk, struct loop *loop)
{
    struct frame *frame = walk->frame;
    const struct frame outside = *frame;
    struct entries *outer_entries = walk->entries;
    struct jump continues = {0};
    size_t first_write = walk->writes.count;

    loop->test = NULL;
    loop->holds = term_integer(walk->context, 1);
    loop->breaks = loop->returns = (struct jump){.ends_loop = true};
    frame->breaks = &loop->breaks;
    frame->continues = &continues;
    frame->leaves_loop = &loop->returns;
    walk->entries = &loop->entry->body;
    walk->loop = loop->entry;

    if (!loop->tests_last)
        test(walk, loop);
    if (loop->range.place)
        bind_item(walk, loop);
    execute(walk, loop->body);
    walk->path = path_join(walk->context, continues.path, walk->path);
    walk->path.guard = loop->start.guard;
    execute(walk, loop->increment);
    if (loop->tests_last)
        test(walk, loop);

    loop->writes = (struct places){0};
    for (size_t i = first_write; i < walk->writes.count; i++)
        places_add(walk->context, &loop->writes, walk->writes.items[i]);
    *frame = outside;
    walk->entries = outer_entries;
    walk->loop = loop->entry->loop;
}

/* ---- The entries ---- */

static struct entry *last_of(struct entries entries)
{
    return entries.count > 0 ? entries.items[entries.count - 1] : NULL;
}

static bool holds_value_of(struct walk *walk, const struct store *store, const struct entry *entry)
{
    const struct term *value = store_read(walk->context, store, entry->place);

    return value->kind == TERM_MEMBER && value->entry == entry;
}

/*
 * In for (ar(more); more; ar(more)), the same member is read before the loop and at the end of each
 * turn. That is the same as reading it at the start of each turn. Returns the first of the two.
 */
static struct entry *find_leader(struct walk *walk, const struct loop *loop)
{
    struct entry *first = last_of(*walk->entries);
    const struct entry *again = last_of(loop->entry->body);

    if (loop->tests_last || !first || !again || first->kind != ENTRY_MEMBER ||
        again->kind != ENTRY_MEMBER || first->count || again->count ||
        first->guard != loop->start.guard || again->guard != first->guard || first->arguments ||
        !text_is(first->shape->text, again->shape->text) || !text_is(first->name, again->name) ||
        !place_equal(first->place, again->place) || !walk->path.is_live ||
        !term_has_kind(loop->holds, TERM_UNKNOWN))
        return NULL;
    return holds_value_of(walk, loop->start.store, first) &&
                   holds_value_of(walk, walk->path.store, again)
               ? first
               : NULL;
}

static void follow_for_entries(struct walk *walk, struct loop *loop, const struct entry *leader)
{
    /* A write that is logged with the index of a turn would mean nothing outside the loop. */
    size_t nwrites = walk->writes.count;

    loop_forget_changes(walk, loop, TERM_EARLIER_TURNS);
    loop_set_counters(walk, loop, loop->turn);
    loop->entry->body = (struct entries){0};
    if (leader) {
        struct entry *head = entries_add(walk->context, &loop->entry->body, *leader);
        head->loop = loop->entry;
        walk_write(walk, head->place, term_member(walk->context, head, head->shape));
    }
    loop_follow_turn(walk, loop);
    walk->writes.count = nwrites;
}

static void find_entries(struct walk *walk, struct loop *loop, bool starts_true)
{
    struct entries *body = &loop->entry->body;
    struct entry *leader = find_leader(walk, loop);

    follow_for_entries(walk, loop, leader);
    if (loop_refine_changes(walk, loop) && entries_read(*body, 0))
        follow_for_entries(walk, loop, leader);
    if (leader) {
        walk->entries->count--;
        body->count--;
        return;
    }
    if (!loop->tests_last && loop->test && body->items[0] == loop->test)
        loop->entry->count = repeat_count(walk, loop->holds, loop->turn);
    if (loop->entry->count) {
        loop->entry->source = loop->condition;
        *body = entries_after(*body, 1);
    } else if (starts_true && !loop->tests_last && term_has_kind(loop->holds, TERM_UNKNOWN)) {
        /* The first test cannot fail, and each later one sees what the turn before has read. */
        loop->tests_last = true;
        follow_for_entries(walk, loop, NULL);
    }
}

/* The container that the loop fills, which gives it a name. */
static const struct place *find_container(const struct loop *loop)
{
    for (size_t i = 0; i < loop->nchanges; i++) {
        const struct place *container = NULL;

        for (const struct place *place = loop->changes[i].place; place; place = place->parent) {
            if (place->kind == PLACE_ELEMENT || place->kind == PLACE_PROPERTY)
                container = place->parent;
            else if (place == loop->changes[i].place && place->kind == PLACE_FIELD &&
                     place->type.kind == CXType_Record)
                container = place;
        }
        if (place_name(container))
            return container;
    }
    return NULL;
}

/* Whether the latest turn has changed no item but the one that it loaded, and that only so. */
static bool writes_only_item(const struct loop *loop)
{
    const struct entry *item = last_of(loop->entry->body);
    size_t nwrites = 0;

    if (!item || item->kind != ENTRY_MEMBER || !item->place || !item->place->parent)
        return false;
    for (size_t i = 0; i < loop->writes.count; i++) {
        const struct place *place = loop->writes.items[i];
        nwrites += !place || place_overlap(place, item->place->parent) != OVERLAP_NONE;
    }
    return nwrites == 1;
}

/* Whether one of the loop's returns is taken is not known. */
static void return_perhaps(struct walk *walk, CXCursor statement)
{
    struct fork fork = fork_begin(walk, NULL, statement);

    walk_forget(walk, walk->frame->result);
    execute_jump(walk, walk->frame->leaves_loop ? walk->frame->leaves_loop : &walk->frame->returns,
                 statement);
    fork_turn(walk, &fork);
    fork_end(walk, &fork);
}

/* As macros write do { ... } while (0), which is no loop. */
static bool is_single_turn(struct walk *walk, const struct loop *loop)
{
    const struct term *holds =
        loop->tests_last ? evaluate_if_constant(walk, loop->condition).value : NULL;

    return holds && term_is(holds, 0);
}

/* Lets later code know what a loop over a whole container has given each of its items. */
static void remember_all_items(struct walk *walk, const struct loop *loop, const struct store *end)
{
    sercat_context *context = walk->context;
    const struct term *all = term_new(context, (struct term){.kind = TERM_ALL_ITEMS});

    for (size_t i = 0; i < loop->writes.count; i++) {
        const struct place *place = loop->writes.items[i];
        const struct place *item = place;

        while (item && !(item->kind == PLACE_ELEMENT && term_equal(item->key, loop->turn)))
            item = item->parent;
        if (!item || (place->kind != PLACE_FIELD && place->kind != PLACE_PROPERTY))
            continue;

        const struct term *value = store_read(context, end, place);
        const struct term *size =
            library_size(walk, (struct operand){item->parent->type, item->parent, NULL});
        if (size &&
            term_equal(term_as_count(context, size), term_as_count(context, loop->entry->count)) &&
            value->is_integer && !term_has(value, loop->turn) &&
            !term_has_kind(value, TERM_UNKNOWN) && !term_has_member_of(value, loop->entry))
            walk->path.store =
                store_write(context, walk->path.store, place_rekey(context, place, loop->turn, all),
                            value, walk->statement);
    }
}

static void leave(struct walk *walk, struct loop *loop)
{
    const struct path end = walk->path;

    loop_forget_changes(walk, loop, TERM_UNKNOWN);
    if (loop->entry->count && !loop->breaks.is_used && !loop->returns.is_used &&
        !loop->test_has_effects) {
        loop_set_counters(walk, loop, loop->entry->count);
        if (end.is_live)
            remember_all_items(walk, loop, end.store);
    }
    loop->entry->place = find_container(loop);
    if (entries_read(loop->entry->body, 0))
        repeat_add_loop(walk, loop->entry, loop->turn, writes_only_item(loop));
}

void execute_loop(struct walk *walk, CXCursor statement)
{
    sercat_context *context = walk->context;
    struct loop loop = {.entry = sercat_allocate(context, sizeof *loop.entry)};
    const char *binary_only = walk->definition->binary_only;
    bool starts_true;

    if (loop_unroll_list(walk, statement))
        return;
    if (!find_parts(walk, statement, &loop)) {
        walk_refuse(walk, statement, "is not understood");
        return;
    }
    if (is_single_turn(walk, &loop)) {
        execute_breakable(walk, loop.body);
        return;
    }
    loop.start = walk->path;
    *loop.entry = (struct entry){
        .kind = ENTRY_LOOP, .guard = walk->path.guard, .loop = walk->loop, .source = statement};
    loop.turn = term_new(context, (struct term){.kind = TERM_TURN,
                                                .entry = loop.entry,
                                                .is_integer = true,
                                                .high = MAX_COUNT});
    if (!loop_find_changes(walk, &loop, &starts_true)) {
        walk->path = loop.start;
        walk_refuse(walk, statement, "is too intricate to follow");
        return;
    }

    bool reads = entries_read(loop.entry->body, 0);
    /* It only calculates, as a product of dimensions does, or its members' names may differ. */
    if ((starts_true || loop.range.place) &&
        (!reads || walk->definition->binary_only != binary_only)) {
        walk->definition->binary_only = binary_only;
        if (loop_unroll(walk, &loop))
            return;
    }
    find_entries(walk, &loop, starts_true);
    leave(walk, &loop);
    if (loop.returns.is_used)
        return_perhaps(walk, statement);
}
