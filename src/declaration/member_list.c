/* Lists of members. Their if, switch and require become a program of instructions. */
#include "declaration/parser.h"

/* How deeply if and switch may nest. */
#define MAX_CHOICE_DEPTH 100

/* An if or a switch that is being parsed. */
struct choice {
    const struct choice *outer;
    size_t depth;
    size_t first;        /* the position of its first member */
    size_t branch_first; /* of the first in the current branch; those between exclude these */
};

struct list_parser {
    struct scope scope;
    name_id next_unnamed;
    const struct choice *choice; /* the innermost, or NULL */
    size_t *namesakes; /* for each member, the last earlier one that can be saved beside it, + 1 */
};

/* Returns its position, since the program moves as it grows. */
static size_t emit(struct list_parser *list, struct instruction instruction)
{
    struct type *record = list->scope.record;

    record->program =
        parser_grow(list->scope.parser, record->program, record->ninstructions, sizeof instruction);
    record->program[record->ninstructions] = instruction;
    return record->ninstructions++;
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
    struct type *record = list->scope.record;
    size_t found = hash_table_put(list->scope.by_label, member->label, record->nmembers + 1);

    if (found)
        member->slot = record->members[found - 1].slot;
    while (found && is_excluded(list->choice, found - 1))
        found = list->namesakes[found - 1];
    list->namesakes[record->nmembers] = found;
    if (found && (member->is_labelled || record->members[found - 1].is_labelled))
        parser_fault(list->scope.parser, member->source, list->scope.path,
                     "the label %s is also that of another member", NAME_STRING(member->label));
    if (found) {
        record->members[found - 1].has_namesake = true;
        member->has_namesake = true;
        member->occurrence = record->members[found - 1].occurrence + 1;
    }
}

/* Binsparse's members become fields, whose names are distinct C strings. */
static void check_field(const struct scope *scope, const struct declared_member *member)
{
    struct name_buffer scratch;
    struct text name = name_text(member->label, &scratch);

    if (member->has_namesake)
        SCOPE_FAULT(scope, "the member name %s is repeated; names must be distinct", name.bytes);
    else if (name.nbytes == 0 || strlen(name.bytes) != name.nbytes)
        SCOPE_FAULT(scope, "a member name cannot be empty or hold NUL");
}

static void add_member(struct list_parser *list, struct declared_member member)
{
    struct parser *parser = list->scope.parser;
    struct type *record = list->scope.record;
    size_t position = record->nmembers;
    name_id stored_name = member.name != NAME_NONE ? member.name : list->next_unnamed++;

    if (!member.type) {
        /* Any type will do, so that later faults are found too. */
        member.type = sercat_allocate(parser->context, sizeof *member.type);
        *member.type = (struct type){TYPE_SCALAR, "int32", .scalar = SERCAT_TYPE_INT32};
    }
    if (member.name == NAME_NONE && parser->declaration->is_binsparse)
        stored_name = name_of(context_printf(parser->context, "v%zu", position + 1));
    member.is_labelled = member.label != NAME_NONE;
    member.label = member.is_labelled ? member.label : stored_name;
    member.is_conditional = list->choice != NULL;
    record->has_repeats |= member.type->kind == TYPE_REPEAT;
    record->has_views |= member.is_labelled;
    record->is_positional &= member.label == NAME_VALUE0 + position;
    record->members = parser_grow(parser, record->members, position, sizeof member);
    list->namesakes = parser_grow(parser, list->namesakes, position, sizeof *list->namesakes);
    record->members[position] = member;
    find_namesake(list, &record->members[position]);
    record->nmembers++;
    emit(list, (struct instruction){INSTRUCTION_MEMBER, .target = position});
}

static bool is_string_or_absent(const sercat_node *node)
{
    return !node || node_kind(node) == SERCAT_STRING;
}

/* "type", ["name", "type"], or a record of type, name and label. */
static void parse_member(struct list_parser *list, const sercat_node *node, const struct path *path)
{
    static const char *const keys[] = {"type", "name", "label", NULL};
    struct scope scope = list->scope;
    bool is_binsparse = scope.parser->declaration->is_binsparse;
    struct declared_member member = {.source = node_source(node)};
    const sercat_node *type = node;
    const sercat_node *name = NULL;
    const sercat_node *label = NULL;

    if (node_kind(node) == SERCAT_LIST && node_has_nodes(node) && node_length(node) == 2) {
        name = node_part(node, 0);
        type = node_part(node, 1);
    } else if (node_member(node, "type") && !is_binsparse) {
        parser_check_keys(scope.parser, node, path, keys);
        type = node_member(node, "type");
        name = node_member(node, "name");
        label = node_member(node, "label");
    }
    scope.position = node_source(type);
    scope.path = path;
    if (is_string_or_absent(type) && is_string_or_absent(name) && is_string_or_absent(label)) {
        member.name = name ? name_intern(node_text(name)) : NAME_NONE;
        member.label = label ? name_intern(node_text(label)) : NAME_NONE;
        member.type = type_parse(&scope, node_text(type));
    } else {
        parser_mismatch(
            scope.parser, node, path,
            node_kind(node) == SERCAT_RECORD && !is_binsparse
                ? "\"if\", \"switch\", \"require\", or the strings \"type\" and \"label\""
                : "a member, \"type\" or [\"name\", \"type\"]");
    }
    add_member(list, member);
    scope.position = node_source(node);
    if (is_binsparse)
        check_field(&scope, &scope.record->members[scope.record->nmembers - 1]);
}

/* ---- Choices ---- */

static void parse_list(struct list_parser *list, const sercat_node *node, const struct path *path);

static size_t emit_test(struct list_parser *list, enum instruction_kind kind,
                        const sercat_node *node, const sercat_node *cases, const struct path *path)
{
    struct scope scope = list->scope;

    scope.path = path;
    return emit(list,
                (struct instruction){kind, .expression = expression_parse(&scope, node, cases)});
}

static void parse_branch(struct list_parser *list, struct choice *choice, const sercat_node *node,
                         name_id key, const struct path *path)
{
    struct path step = path_member(path, key);

    choice->branch_first = list->scope.record->nmembers;
    list->choice = choice;
    if (node && choice->depth > MAX_CHOICE_DEPTH)
        parser_fault(list->scope.parser, node_source(node), &step,
                     "if and switch are nested more than %d deep", MAX_CHOICE_DEPTH);
    else if (node)
        parse_list(list, node, &step);
    list->choice = choice->outer;
}

static void parse_if(struct list_parser *list, struct choice *choice, const sercat_node *node,
                     const struct path *path)
{
    static const char *const keys[] = {"if", "then", "else", NULL};
    struct type *record = list->scope.record;

    parser_check_keys(list->scope.parser, node, path, keys);
    if (!node_member(node, "then") && !node_member(node, "else"))
        parser_fault(list->scope.parser, node_source(node), path, "an \"if\" needs \"then\"");
    size_t test = emit_test(list, INSTRUCTION_IF, node_member(node, "if"), NULL, path);
    parse_branch(list, choice, node_member(node, "then"), name_of("then"), path);
    size_t jump = emit(list, (struct instruction){.kind = INSTRUCTION_JUMP});
    record->program[test].target = record->ninstructions;
    parse_branch(list, choice, node_member(node, "else"), name_of("else"), path);
    record->program[jump].target = record->ninstructions;
}

/* Each case but the first follows the jump that ends the one before it. */
static void parse_switch(struct list_parser *list, struct choice *choice, const sercat_node *node,
                         const struct path *path)
{
    static const char *const keys[] = {"switch", "cases", NULL};
    struct parser *parser = list->scope.parser;
    struct type *record = list->scope.record;
    const sercat_node *given = node_member(node, "cases");
    struct path cases_path = path_member(path, name_of("cases"));
    struct hash_table seen = {0};

    parser_check_keys(parser, node, path, keys);
    if (!given || node_kind(given) != SERCAT_RECORD) {
        parser_fault(parser, node_source(node), path,
                     "a \"switch\" needs \"cases\": {\"value\": [member, ...], ...}");
        return;
    }
    size_t test = emit_test(list, INSTRUCTION_SWITCH, node_member(node, "switch"), given, path);
    size_t ncases = node_count(given);
    struct switch_case *cases = sercat_allocate(parser->context, ncases * sizeof *cases);
    for (struct cursor cursor = cursor_start(given); cursor_next(&cursor);) {
        if (hash_table_put(&seen, cursor.label, true))
            parser_fault(parser, node_source(cursor.item), &cases_path,
                         "the case \"%s\" is given twice", NAME_STRING(cursor.label));
        if (cursor.index > 0)
            emit(list, (struct instruction){.kind = INSTRUCTION_JUMP});
        cases[cursor.index] = (struct switch_case){
            cursor.label, expression_case_number(cursor.label), record->ninstructions};
        parse_branch(list, choice, cursor.item, cursor.label, &cases_path);
    }
    for (size_t i = 1; i < ncases; i++)
        record->program[cases[i].target - 1].target = record->ninstructions;
    record->program[test].cases = cases;
    record->program[test].ncases = ncases;
    hash_table_free(&seen);
}

static void parse_entry(struct list_parser *list, const sercat_node *node, const struct path *path)
{
    static const char *const require_keys[] = {"require", NULL};
    const sercat_node *entry = list->scope.parser->declaration->is_binsparse ? NULL : node;
    struct choice choice = {list->choice, list->choice ? list->choice->depth + 1 : 1,
                            .first = list->scope.record->nmembers};

    if (node_member(entry, "if")) {
        parse_if(list, &choice, node, path);
    } else if (node_member(entry, "switch")) {
        parse_switch(list, &choice, node, path);
    } else if (node_member(entry, "require")) {
        parser_check_keys(list->scope.parser, node, path, require_keys);
        emit_test(list, INSTRUCTION_REQUIRE, node_member(node, "require"), NULL, path);
    } else {
        parse_member(list, node, path);
    }
}

static void parse_list(struct list_parser *list, const sercat_node *node, const struct path *path)
{
    struct parser *parser = list->scope.parser;

    if (node_kind(node) != SERCAT_LIST) {
        parser_mismatch(parser, node, path, "a list of members");
        return;
    }
    for (struct cursor cursor = cursor_start(node);
         context_goes_on(parser->context, parser->ok) && cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        parse_entry(list, cursor.item, &step);
    }
}

void member_list_parse(const struct scope *scope, const sercat_node *list)
{
    struct type *record = scope->record;

    record->is_positional = true;
    parse_list(&(struct list_parser){*scope, .next_unnamed = NAME_VALUE0}, list, scope->path);
    if (record->ninstructions == record->nmembers)
        record->program = NULL;
}

/* ---- Slots ---- */

struct declared_member *member_list_find(const struct scope *scope, struct text label)
{
    struct type *record = scope->record;
    size_t found = hash_table_get(scope->by_label, name_intern(label));

    if (!found)
        return NULL;
    struct declared_member *member = &record->members[found - 1];
    if (member->slot == 0) {
        record->nslots += record->nslots == VERSION_SLOT;
        member->slot = record->nslots++;
    }
    return member;
}

/* The last member with a label has its slot; an earlier one may have been the one that was used. */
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
