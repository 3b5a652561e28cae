#include "declaration/cereal.h"
#include "declaration/walk.h"
#include "tree/equal.h"

#define TEXT_OF(expression) (int)(expression)->text.nbytes, (expression)->text.bytes

void iterator_start(struct member_iterator *iterator, const struct history *history,
                    const struct type *record, const char *position, const struct path *path,
                    bool is_derived)
{
    /* Most of it is room for slots, which most records do not need. */
    memset(iterator, 0, offsetof(struct member_iterator, steps));
    iterator->is_list = cereal_shows_as_list(!record->is_positional, !path, is_derived);
    iterator->context = history->context;
    iterator->record = record;
    iterator->position = position;
    iterator->parent = path;
    if (record->nslots == 0)
        return;
    size_t nbytes = record->nslots * sizeof *iterator->slots;
    iterator->slots = nbytes <= sizeof iterator->own_slots
                          ? memset(iterator->own_slots, 0, nbytes)
                          : sercat_allocate(history->context, nbytes);
    if (record->is_versioned)
        iterator->slots[VERSION_SLOT] = node_unsigned(history->versions[record->index].number);
}

/* ---- Expressions ---- */

/* Reports that an expression has a complaint against it, with the values that it uses. */
static bool report(struct member_iterator *iterator, const struct expression *expression,
                   const char *complaint, const struct path *path)
{
    struct buffer values = {0};
    const char *position = expression_describe(expression, iterator->slots, &values);

    if (values.nbytes > 0)
        values.bytes[0] = ':';
    path_report(iterator->context, SERCAT_INVALID, position ? position : iterator->position, path,
                "%s%s", complaint, buffer_string(&values));
    buffer_free(&values);
    return false;
}

static bool report_failure(struct member_iterator *iterator, const struct failure *failure,
                           const struct path *path)
{
    if (failure->is_unknown && iterator->is_damaged)
        return false;
    return report(iterator, failure->part,
                  context_printf(iterator->context, "in %s, %.*s %s", iterator->record->name,
                                 TEXT_OF(failure->part), failure->complaint),
                  path);
}

bool iterator_size(struct member_iterator *iterator, const struct expression *expression,
                   const struct path *path, uint64_t *size)
{
    struct failure failure;
    sercat_node value;

    if (!expression_integer(expression, iterator->slots, &value, &failure))
        return report_failure(iterator, &failure, path);
    failure = (struct failure){expression, "is a count, but is negative", false};
    return node_get_unsigned(&value, size) || report_failure(iterator, &failure, path);
}

/* ---- Conditions ---- */

static bool go_to_case(struct member_iterator *iterator, const struct instruction *choice,
                       const sercat_node *value)
{
    for (size_t i = 0; i < choice->ncases; i++) {
        const struct switch_case *candidate = &choice->cases[i];
        struct name_buffer scratch;
        sercat_node key = node_kind(value) == SERCAT_STRING
                              ? node_string(name_text(candidate->key, &scratch))
                              : candidate->number;
        if (equal_values(&key, value)) {
            iterator->next = candidate->target;
            return true;
        }
    }
    return !iterator->is_guessing &&
           report(iterator, choice->expression,
                  context_printf(iterator->context, "%s has no case for this value of %.*s",
                                 iterator->record->name, TEXT_OF(choice->expression)),
                  iterator->parent);
}

/* An if, a switch or a require. */
static bool execute(struct member_iterator *iterator, const struct instruction *instruction)
{
    const struct expression *expression = instruction->expression;
    bool is_switch = instruction->kind == INSTRUCTION_SWITCH;
    struct failure failure;
    sercat_node value;

    if (instruction->kind == INSTRUCTION_REQUIRE && iterator->skips_requirements)
        return true;
    if (!(is_switch ? expression_evaluate : expression_integer)(expression, iterator->slots, &value,
                                                                &failure))
        return iterator->is_guessing || report_failure(iterator, &failure, iterator->parent);
    if (is_switch)
        return go_to_case(iterator, instruction, &value);
    if (node_magnitude(&value) != 0)
        return true;
    if (instruction->kind == INSTRUCTION_IF) {
        iterator->next = instruction->target;
        return true;
    }
    return !iterator->is_guessing &&
           report(iterator, expression,
                  context_printf(iterator->context, "%s requires %.*s", iterator->record->name,
                                 TEXT_OF(expression)),
                  iterator->parent);
}

/* The next member that is saved, or NULL. */
static const struct declared_member *run_program(struct member_iterator *iterator)
{
    const struct type *record = iterator->record;

    while (iterator->next < record->ninstructions && !iterator->has_failed) {
        const struct instruction *instruction = &record->program[iterator->next++];
        if (instruction->kind == INSTRUCTION_MEMBER)
            return &record->members[instruction->target];
        if (instruction->kind == INSTRUCTION_JUMP)
            iterator->next = instruction->target;
        else
            iterator->has_failed = !execute(iterator, instruction);
    }
    return NULL;
}

/* ---- Members ---- */

bool iterator_next(struct member_iterator *iterator)
{
    const struct type *record = iterator->record;
    const struct declared_member *member = iterator->member;

    if (member && member->name == NAME_NONE)
        iterator->nunnamed += iterator->count;
    if (record->program)
        member = run_program(iterator);
    else
        member = iterator->next < record->nmembers ? &record->members[iterator->next++] : NULL;
    iterator->member = member;
    if (!member)
        return false;
    iterator->type = member->type->kind == TYPE_REPEAT ? member->type->item : member->type;
    iterator->count = 1;
    return true;
}

bool iterator_count(struct member_iterator *iterator)
{
    const struct type *repeat = iterator->member->type;

    if (repeat->kind != TYPE_REPEAT)
        return true;
    iterator->count = repeat->count;
    return !repeat->length ||
           iterator_size(iterator, repeat->length, iterator_whole_path(iterator), &iterator->count);
}

name_id iterator_label(const struct member_iterator *iterator, uint64_t index)
{
    name_id name = iterator->member->name;

    return name != NAME_NONE ? name : NAME_VALUE0 | (name_id)(iterator->nunnamed + index);
}

static bool is_replaced_by_member(const struct member_iterator *iterator)
{
    return iterator->member->is_shown && !iterator->has_no_view;
}

const struct path *iterator_path(struct member_iterator *iterator, uint64_t index)
{
    const struct declared_member *member = iterator->member;

    if (member->is_labelled || is_replaced_by_member(iterator)) {
        const struct path *whole = iterator_whole_path(iterator);
        iterator->steps[1] = path_index(whole, index);
        return member->type->kind == TYPE_REPEAT ? &iterator->steps[1] : whole;
    }
    struct member_position position = {
        .label = iterator_label(iterator, index),
        .is_in_list = iterator->is_list,
        .has_namesakes =
            member->has_namesake || (member->name != NAME_NONE && iterator->count != 1),
        .occurrence = member->occurrence + index,
    };
    return path_to_member(iterator->parent, position, iterator->steps);
}

const struct path *iterator_whole_path(struct member_iterator *iterator)
{
    const struct declared_member *member = iterator->member;

    if (is_replaced_by_member(iterator) || (member->name == NAME_NONE && !member->is_labelled))
        return iterator->parent;
    iterator->steps[0] = path_member(iterator->parent, member->label);
    return &iterator->steps[0];
}

/* ---- Views ---- */

bool iterator_choose_view(struct member_iterator *iterator, const struct view **chosen)
{
    const struct type *record = iterator->record;

    for (size_t k = 0; k < record->nviews; k++) {
        const struct view *view = *chosen = &record->views[k];
        struct failure failure;
        sercat_node holds = node_unsigned(1);
        bool has_parts = true;
        for (size_t i = 0; i < VIEW_NPARTS && view->parts[i]; i++)
            has_parts &= node_kind(&iterator->slots[view->parts[i]->slot]) != SERCAT_NULL;
        if (has_parts && view->condition &&
            !expression_integer(view->condition, iterator->slots, &holds, &failure))
            return report_failure(iterator, &failure, iterator->parent);
        if (has_parts && node_magnitude(&holds) != 0)
            return true;
    }
    *chosen = NULL;
    return true;
}
