/* Lists of members. Their conditions and loops become a program of instructions. */
#include "declaration/parser.h"

/* How deeply if, switch and loop may nest. */
#define MAX_CHOICE_DEPTH 100

/* An if, a switch or a loop that is being parsed. */
struct choice {
    const struct choice *outer;
    size_t depth;
    size_t first;        /* the position of its first member */
    size_t branch_first; /* of the first in the current branch, which excludes the earlier ones */
};

struct list_parser {
    struct parser *parser;
    struct type *record;
    const struct scope *scope; /* of the whole list */
    name_id next_unnamed;
    const struct choice *choice; /* the innermost, or NULL */
    size_t *namesakes; /* for each member, the last earlier one that can be saved beside it, + 1 */
    struct hash_table neighbours; /* from a loop and a label to the last such member, + 1 */
    size_t loop;                  /* as in a member */
    bool has_while;               /* the innermost loop has a "while" */
    bool needs_program;           /* a member uses an expression, or is a base */
};

/* Returns its position, since the program moves as it grows. */
static size_t emit(struct list_parser *list, struct instruction instruction)
{
    struct type *record = list->record;

    record->program =
        parser_grow(list->parser, record->program, record->ninstructions, sizeof instruction);
    record->program[record->ninstructions] = instruction;
    return record->ninstructions++;
}

static size_t add_slot(struct type *record)
{
    record->nslots += record->nslots == VERSION_SLOT;
    return record->nslots++;
}

/* ---- Members ---- */

static bool is_excluded(const struct choice *choice, size_t position)
{
    for (; choice; choice = choice->outer) {
        if (position >= choice->first && position < choice->branch_first)
            return true;
    }
    return false;
}

static void find_namesake(struct list_parser *list, struct declared_member *member)
{
    struct type *record = list->record;
    size_t found = hash_table_put(list->scope->by_label, member->label, record->nmembers + 1);

    if (found)
        member->slot = record->members[found - 1].slot;
    found = hash_table_put(&list->neighbours, (uint64_t)member->loop << 32 | member->label,
                           record->nmembers + 1);
    while (found && is_excluded(list->choice, found - 1))
        found = list->namesakes[found - 1];
    list->namesakes[record->nmembers] = found;
    if (found && (member->is_labelled || record->members[found - 1].is_labelled))
        parser_fault(list->parser, member->source, list->scope->path,
                     "the label %s is also that of another member", NAME_STRING(member->label));
    if (found) {
        record->members[found - 1].has_namesake = true;
        member->has_namesake = true;
        member->occurrence = record->members[found - 1].occurrence + 1;
    }
    member->key = member->label;
    if (found || name_is_numbered(member->label))
        member->key = name_of(context_printf(list->parser->context, "%s (%zu)",
                                             NAME_STRING(member->label), member->occurrence + 1));
}

/* Binsparse's members become fields, whose names are distinct C strings. */
static void check_field(const struct scope *scope, const struct declared_member *member)
{
    struct text name = NAME_TEXT(member->label);

    if (member->has_namesake)
        SCOPE_FAULT(scope, "the member name %s is repeated; names must be distinct", name.bytes);
    else if (name.nbytes == 0 || strlen(name.bytes) != name.nbytes)
        SCOPE_FAULT(scope, "a member name cannot be empty or hold NUL");
}

static void add_member(struct list_parser *list, struct declared_member member)
{
    struct parser *parser = list->parser;
    struct type *record = list->record;
    size_t position = record->nmembers;
    name_id stored_name = member.name != NAME_NONE ? member.name : list->next_unnamed++;

    if (!member.type) {
        /* Any type will do, so that later faults are found too. */
        member.type = sercat_allocate(parser->context, sizeof *member.type);
        *member.type = (struct type){TYPE_SCALAR, "int32", .scalar = SERCAT_TYPE_INT32};
    }
    if (member.name == NAME_NONE && parser->declaration->is_binsparse)
        stored_name = name_of(context_printf(parser->context, "v%zu", position + 1));
    if (list->loop > 0 && member.name == NAME_NONE && member.label == NAME_NONE)
        parser_fault(parser, member.source, list->scope->path,
                     "a member of a loop needs a name or a label");
    member.loop = list->loop;
    member.is_labelled = member.label != NAME_NONE;
    member.label = member.is_labelled ? member.label : stored_name;
    member.is_conditional = list->choice != NULL;
    record->has_repeats |= member.type->kind == TYPE_REPEAT;
    record->has_views |= member.is_labelled || member.npassed > 0;
    list->needs_program |= member.npassed > 0 || member.is_base ||
                           (member.type->kind == TYPE_BYTES && member.type->length);
    record->is_positional &= member.label == NAME_VALUE0 + position;
    record->members = parser_grow(parser, record->members, position, sizeof member);
    list->namesakes = parser_grow(parser, list->namesakes, position, sizeof *list->namesakes);
    record->members[position] = member;
    find_namesake(list, &record->members[position]);
    record->nmembers++;
    emit(list, (struct instruction){INSTRUCTION_MEMBER, .target = position});
}

/* ---- Choices ---- */

static void parse_list(struct list_parser *list, struct scope scope, const sercat_node *node);

/* The instruction that tests the expression which an entry has under a key. */
static size_t emit_test(struct list_parser *list, enum instruction_kind kind,
                        const struct scope *scope, const sercat_node *entry, const char *key)
{
    const sercat_node *cases = kind == INSTRUCTION_SWITCH ? node_member(entry, "cases") : NULL;

    return emit(
        list, (struct instruction){kind, .expression = expression_parse(
                                             scope, node_member(entry, key), USE_INTEGER, cases)});
}

static struct choice begin_choice(const struct list_parser *list)
{
    return (struct choice){list->choice, list->choice ? list->choice->depth + 1 : 1,
                           .first = list->record->nmembers};
}

static void parse_branch(struct list_parser *list, struct choice *choice, struct scope scope,
                         name_id key, const sercat_node *node)
{
    struct path step = path_member(scope.path, key);

    scope.path = &step;
    choice->branch_first = list->record->nmembers;
    list->choice = choice;
    if (node && choice->depth > MAX_CHOICE_DEPTH)
        parser_fault(list->parser, node_source(node), &step,
                     "if, switch and loop are nested more than %d deep", MAX_CHOICE_DEPTH);
    else if (node)
        parse_list(list, scope, node);
    list->choice = choice->outer;
}

static void parse_if(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    struct type *record = list->record;
    struct choice choice = begin_choice(list);

    if (!node_member(node, "then") && !node_member(node, "else"))
        SCOPE_FAULT(&scope, "an \"if\" needs \"then\"");
    size_t test = emit_test(list, INSTRUCTION_IF, &scope, node, "if");
    parse_branch(list, &choice, scope, name_of("then"), node_member(node, "then"));
    size_t jump = emit(list, (struct instruction){.kind = INSTRUCTION_JUMP});
    record->program[test].target = record->ninstructions;
    parse_branch(list, &choice, scope, name_of("else"), node_member(node, "else"));
    record->program[jump].target = record->ninstructions;
}

/* Each case but the first follows the jump that ends the one before it. */
static void parse_switch(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    struct parser *parser = list->parser;
    struct type *record = list->record;
    struct choice choice = begin_choice(list);
    const sercat_node *given = node_member(node, "cases");
    const sercat_node *otherwise = node_member(node, "default");
    struct path cases_path = path_member(scope.path, name_of("cases"));
    struct scope cases_scope = scope;
    struct hash_table seen = {0};

    if (!given || node_kind(given) != SERCAT_RECORD) {
        SCOPE_FAULT(&scope, "a \"switch\" needs \"cases\": {\"value\": [member, ...], ...}");
        return;
    }
    cases_scope.path = &cases_path;
    size_t test = emit_test(list, INSTRUCTION_SWITCH, &scope, node, "switch");
    size_t ncases = node_count(given) + (otherwise != NULL);
    struct switch_case *cases = sercat_allocate(parser->context, ncases * sizeof *cases);
    for (struct cursor cursor = cursor_start(given); cursor_next(&cursor);) {
        if (hash_table_put(&seen, cursor.label, true))
            parser_fault(parser, node_source(cursor.item), &cases_path,
                         "the case \"%s\" is given twice", NAME_STRING(cursor.label));
        if (cursor.index > 0)
            emit(list, (struct instruction){.kind = INSTRUCTION_JUMP});
        cases[cursor.index] = (struct switch_case){
            cursor.label, expression_case_number(cursor.label), record->ninstructions};
        parse_branch(list, &choice, cases_scope, cursor.label, cursor.item);
    }
    if (otherwise) {
        if (ncases > 1)
            emit(list, (struct instruction){.kind = INSTRUCTION_JUMP});
        cases[ncases - 1].target = record->ninstructions;
        parse_branch(list, &choice, scope, name_of("default"), otherwise);
    }
    for (size_t i = 1; i < ncases; i++)
        record->program[cases[i].target - 1].target = record->ninstructions;
    record->program[test].cases = cases;
    record->program[test].ncases = ncases;
    hash_table_free(&seen);
}

/* ---- Loops ---- */

/* The loop itself is a member, which has a label and no stored value. */
static struct declared_member parse_loop_head(const struct scope *scope, const sercat_node *node)
{
    struct type *type = sercat_allocate(scope->parser->context, sizeof *type);
    const sercat_node *count = node_member(node, "count");

    if (!node_member(node, "label"))
        SCOPE_FAULT(scope, "a \"loop\" needs a \"label\", under which the view lists its turns");
    *type =
        (struct type){TYPE_LOOP, "a loop",
                      .length = count ? expression_parse(scope, count, USE_INTEGER, NULL) : NULL};
    return (struct declared_member){
        .label = member_parse_name(scope, node, "label"),
        .type = type,
        .source = node_source(node),
        .index_slot = node_member(node, "index") ? add_slot(scope->record) : 0,
        .default_value = node_member(node, "default"),
    };
}

/* The program is: the loop as a member, a jump past the rest, one turn, and the end of the turn. */
static void parse_loop(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    struct type *record = list->record;
    size_t outer_loop = list->loop;
    bool outer_has_while = list->has_while;
    struct declared_member head = parse_loop_head(&scope, node);
    struct loop_index index = {scope.index, member_parse_name(&scope, node, "index"),
                               head.index_slot};

    add_member(list, head);
    size_t jump = emit(list, (struct instruction){.kind = INSTRUCTION_JUMP});
    struct choice choice = begin_choice(list);
    list->loop = record->nmembers;
    list->has_while = false;
    scope.index = &index;
    parse_branch(list, &choice, scope, name_of("loop"), node_member(node, "loop"));
    emit(list, (struct instruction){.kind = INSTRUCTION_END_TURN});
    record->program[jump].target = record->ninstructions;
    if (!list->has_while && !node_member(node, "count"))
        SCOPE_FAULT(&scope, "a \"loop\" needs a \"count\", or a \"while\" among its members");
    list->loop = outer_loop;
    list->has_while = outer_has_while;
}

/* ---- Entries that save nothing ---- */

static void parse_while(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    if (list->loop == 0)
        SCOPE_FAULT(&scope, "a \"while\" belongs in a \"loop\"");
    list->has_while = true;
    emit_test(list, INSTRUCTION_WHILE, &scope, node, "while");
}

static void parse_require(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    emit_test(list, INSTRUCTION_REQUIRE, &scope, node, "require");
}

static const sercat_node *parse_reason(const struct scope *scope, const sercat_node *node)
{
    const sercat_node *reason = node_member(node, "unknown");

    if (reason)
        parser_expect(scope->parser, reason, SERCAT_STRING, scope->path,
                      "a string that says what is unknown");
    return reason;
}

static void parse_unknown(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    emit(list, (struct instruction){INSTRUCTION_UNKNOWN, .node = parse_reason(&scope, node)});
    list->parser->declaration->has_holes = true;
    /* How the loop ends may be part of what is unknown. */
    list->has_while = true;
}

/* Its member may be declared later, so that is found at the end of the list. */
static void parse_set(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    const sercat_node *to = node_member(node, "to");

    parse_reason(&scope, node);
    if (node_count(node) != 2)
        SCOPE_FAULT(&scope, "a \"set\" needs one of \"value\", \"to\" and \"unknown\"");
    else if (list->loop > 0 || !scope.record->has_current_version)
        SCOPE_FAULT(&scope, "a \"set\" belongs in a class that has a \"version\", outside loops");
    else if (member_parse_name(&scope, node, "set") != NAME_NONE)
        emit(list, (struct instruction){INSTRUCTION_SET,
                                        to ? expression_parse(&scope, to, USE_ANY, NULL) : NULL,
                                        .node = node_keep(scope.parser->context, node)});
}

/* ---- Lists ---- */

static void parse_entry(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    static const struct {
        void (*parse)(struct list_parser *list, struct scope scope, const sercat_node *node);
        const char *keys[6]; /* the first tells the entry from all others */
    } entries[] = {
        {parse_if, {"if", "then", "else"}},
        {parse_switch, {"switch", "cases", "default"}},
        {parse_loop, {"loop", "label", "count", "index", "default"}},
        {parse_while, {"while"}},
        {parse_require, {"require"}},
        {parse_set, {"set", "value", "to", "unknown"}},
        {parse_unknown, {"unknown"}},
    };
    bool is_binsparse = list->parser->declaration->is_binsparse;

    for (size_t i = 0; !is_binsparse && i < COUNT_OF(entries); i++) {
        if (node_member(node, entries[i].keys[0])) {
            parser_check_keys(list->parser, node, scope.path, entries[i].keys);
            entries[i].parse(list, scope, node);
            return;
        }
    }
    add_member(list, member_parse(&scope, node));
    if (is_binsparse)
        check_field(&scope, &list->record->members[list->record->nmembers - 1]);
}

static void parse_list(struct list_parser *list, struct scope scope, const sercat_node *node)
{
    const struct path *path = scope.path;

    if (!parser_expect(list->parser, node, SERCAT_LIST, path, "a list of members"))
        return;
    for (struct cursor cursor = cursor_start(node);
         context_goes_on(list->parser->context, list->parser->ok) && cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        scope.path = &step;
        parse_entry(list, scope_at(scope, cursor.item), cursor.item);
    }
}

static void find_set_member(const struct list_parser *list, struct instruction *set)
{
    struct text label = node_text(node_member(set->node, "set"));
    size_t found = hash_table_get(&list->neighbours, name_intern(label));

    set->target = found - 1;
    if (!found)
        parser_fault(list->parser, node_source(set->node), list->scope->path,
                     "\"set\" names \"%.*s\", which is no member", QUOTED(label));
}

void member_list_parse(const struct scope *scope, const sercat_node *node)
{
    struct type *record = scope->record;
    struct list_parser list = {scope->parser, record, scope, .next_unnamed = NAME_VALUE0};

    record->is_positional = true;
    parse_list(&list, *scope, node);
    for (size_t i = 0; i < record->ninstructions; i++) {
        if (record->program[i].kind == INSTRUCTION_SET)
            find_set_member(&list, &record->program[i]);
    }
    if (record->ninstructions == record->nmembers && !list.needs_program)
        record->program = NULL;
    hash_table_free(&list.neighbours);
}

/* ---- Slots ---- */

struct declared_member *member_list_find(const struct scope *scope, struct text label)
{
    struct type *record = scope->record;
    size_t found = hash_table_get(scope->by_label, name_intern(label));

    if (!found)
        return NULL;
    struct declared_member *member = &record->members[found - 1];
    if (member->slot == 0)
        member->slot = add_slot(scope->record);
    return member;
}

/* Members with one label share the last one's slot, so that is needed if any of them is. */
void member_list_finish(const struct scope *scope)
{
    struct declared_member *members = scope->record->members;

    for (size_t i = 0; i < scope->record->nmembers; i++) {
        struct declared_member *last =
            &members[hash_table_get(scope->by_label, members[i].label) - 1];
        last->is_needed |= members[i].is_needed;
    }
    for (size_t i = 0; i < scope->record->nmembers; i++) {
        const struct declared_member *last =
            &members[hash_table_get(scope->by_label, members[i].label) - 1];
        members[i].slot = last->slot;
        members[i].is_needed = last->is_needed;
        members[i].is_shown = last->is_shown;
    }
}
