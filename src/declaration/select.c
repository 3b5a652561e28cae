/* The parts of expressions that find a value: names, x.name, x[index], size(x) and has(x). */
#include "declaration/cereal.h"
#include "declaration/walk.h"

struct selection {
    sercat_node value;
    struct packed packed;    /* of a value that is an item of an array */
    const struct type *type; /* NULL if it is not known */
    name_id repeated;        /* if not NAME_NONE, what is selected is the members of this name */
};

static void select_item(struct selection *selection, const sercat_node *item)
{
    selection->value = *item;
    if (node_has(item, NODE_TRANSIENT)) {
        selection->packed = *node_packed(item);
        node_set_packed(&selection->value, &selection->packed);
    }
}

/* ---- Members ---- */

const struct declared_member *expression_member(const struct type *record, name_id name)
{
    const struct declared_member *labelled = NULL;

    for (size_t i = 0; record && record->kind == TYPE_RECORD && i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        if (member->name == name && member->loop == 0)
            return member;
        if (!labelled && member->is_labelled && member->label == name && member->loop == 0)
            labelled = member;
    }
    return labelled;
}

/* For a member of a repeat, nskipped is how many namesakes come before it. */
static bool select_by_name(struct selection *selection, name_id name, uint64_t nskipped)
{
    struct cursor cursor = cursor_start(&selection->value);

    while (cursor.label != name) {
        if (node_kind(&selection->value) != SERCAT_RECORD || !cursor_next(&cursor))
            return false;
    }
    if (nskipped > 0) {
        if (nskipped >= node_count(&selection->value))
            return false;
        cursor = cursor_start_at(&selection->value, cursor.index + nskipped);
        if (!cursor_next(&cursor) || cursor.label != name)
            return false;
    }
    select_item(selection, cursor.item);
    return true;
}

/* Goes through the members of the class, or of one turn of a loop, until one has the label. */
static bool find_label(struct member_iterator *iterator, struct picker *stored, name_id label,
                       struct selection *selection)
{
    while (iterator_next(iterator)) {
        const struct declared_member *member = iterator->member;
        if (member->type->kind == TYPE_LOOP) {
            for (struct turn turn = {0}; iterator_next_turn(iterator, &turn);)
                find_label(iterator, stored, NAME_NONE, selection);
            continue;
        }
        if (!iterator_take(iterator, stored, &selection->value))
            return false;
        iterator_note(iterator, &selection->value);
        selection->type = member->type;
        if (member->is_labelled && member->label == label)
            return true;
    }
    return false;
}

/* A label is not stored, so only the class's program can tell which member has it. */
static bool select_by_label(struct selection *selection, const struct history *history,
                            name_id label)
{
    struct history aside = history_aside(history);
    const struct type *record = selection->type;
    struct member_iterator iterator;
    struct picker stored;

    if (node_kind(&selection->value) != SERCAT_RECORD ||
        !picker_begin(&stored, aside.context, &selection->value))
        return false;
    struct picker_part *first = picker_next(&stored);
    if (record->is_versioned && first && first->label == cereal_names()->class_version)
        picker_take(&stored, first);
    iterator_start(&iterator, &aside, record, NULL, NULL, false);
    iterator.is_quiet = iterator.skips_requirements = true;
    bool is_found = find_label(&iterator, &stored, label, selection);
    picker_end(&stored, NULL);
    return is_found;
}

/* The type of the members of a name, or NULL if conditions choose among several. */
static const struct type *only_type(const struct type *record, const struct declared_member *first)
{
    for (const struct declared_member *other = first + 1;
         other < record->members + record->nmembers; other++) {
        if (other->name == first->name && !declaration_same_type(other->type, first->type))
            return NULL;
    }
    return first->type;
}

static bool select_member(struct selection *selection, const struct history *history, name_id name)
{
    const struct declared_member *member = expression_member(selection->type, name);

    if (member && member->name != name)
        return select_by_label(selection, history, name);
    selection->type = member ? only_type(selection->type, member) : NULL;
    if (!member || member->type->kind != TYPE_REPEAT)
        return select_by_name(selection, name, 0);
    selection->repeated = name;
    return true;
}

/* ---- Pointers and optionals ---- */

/* Goes to what a pointer or an optional holds. False if it is empty, or was saved earlier. */
static bool follow(struct selection *selection, bool follows_optionals)
{
    for (;;) {
        const struct type *type = selection->type;
        struct cereal_pointer pointer;
        const sercat_node *wrapper =
            cereal_find_pointer(&selection->value, &pointer) ? pointer.wrapper : NULL;
        if (!wrapper && !(follows_optionals && type && type->kind == TYPE_OPTIONAL))
            return !type || !type_is_pointer(type);
        selection->type = type && type_may_be_empty(type) ? type_target(type) : NULL;
        if (wrapper)
            selection->value = *wrapper;
        if (!select_by_name(selection, cereal_names()->data, 0))
            return false;
    }
}

static bool holds_target(const sercat_node *value)
{
    struct cereal_pointer pointer;

    if (!cereal_find_pointer(value, &pointer))
        return node_member(value, "data") != NULL;
    return pointer.data || (pointer.id && node_magnitude(pointer.id) != 0);
}

/* ---- Any value ---- */

static bool select_value(const struct expression *expression, const struct operands *operands,
                         struct selection *selection, struct failure *failure);

static bool select_target(const struct expression *expression, const struct operands *operands,
                          bool follows_optionals, struct selection *selection,
                          struct failure *failure)
{
    return select_value(expression, operands, selection, failure) &&
           (node_kind(&selection->value) != SERCAT_RECORD || follow(selection, follows_optionals) ||
            expression_fail(failure, expression, "is null, or was saved elsewhere"));
}

static bool select_index(struct selection *selection, uint64_t index)
{
    name_id repeated = selection->repeated;

    selection->type = selection->type ? selection->type->item : NULL;
    selection->repeated = NAME_NONE;
    if (repeated != NAME_NONE)
        return select_by_name(selection, repeated, index);
    if (index >= node_count(&selection->value))
        return false;
    struct cursor cursor = cursor_start_at(&selection->value, index);
    cursor_next(&cursor);
    select_item(selection, cursor.item);
    return true;
}

static bool select_given(const struct expression *expression, const struct operands *operands,
                         struct selection *selection, struct failure *failure)
{
    for (size_t i = operands->nbindings; i-- > 0;) {
        const struct binding *binding = &operands->history->bindings[i];
        if (binding->name == expression->name) {
            selection->value = binding->value;
            selection->type = binding->type;
            *failure =
                (struct failure){expression, "has no value in the \"with\" that gives it", true};
            return node_kind(&binding->value) != SERCAT_NULL;
        }
    }
    return expression_fail(failure, expression, "is not given by any \"with\" around it");
}

static bool select_value(const struct expression *expression, const struct operands *operands,
                         struct selection *selection, struct failure *failure)
{
    sercat_node index;
    uint64_t position;

    selection->type = expression->type;
    selection->repeated = NAME_NONE;
    switch (expression->operation) {
    case OPERATION_SLOT:
        selection->value = operands->slots[expression->slot];
        *failure = (struct failure){expression, "is not saved in this object", true};
        return node_kind(&selection->value) != SERCAT_NULL;
    case OPERATION_GIVEN:
        return select_given(expression, operands, selection, failure);
    case OPERATION_MEMBER:
        return select_target(expression->left, operands,
                             !expression_names_optional_part(expression), selection, failure) &&
               (select_member(selection, operands->history, expression->name) ||
                expression_fail(failure, expression, "is not saved in this object"));
    case OPERATION_ITEM:
        return expression_integer(expression->right, operands, &index, failure) &&
               select_target(expression->left, operands, true, selection, failure) &&
               ((node_get_unsigned(&index, &position) && select_index(selection, position)) ||
                expression_fail(failure, expression, "is out of range"));
    default:
        return expression_evaluate(expression, operands, &selection->value, failure);
    }
}

bool expression_select(const struct expression *expression, const struct operands *operands,
                       sercat_node *value, const struct type **type, struct failure *failure)
{
    struct selection selection;

    if (!select_value(expression, operands, &selection, failure))
        return false;
    if (selection.repeated != NAME_NONE)
        return expression_fail(failure, expression, "is a repeat, and so no single value");
    *value = node_lasting(operands->history->context, &selection.value);
    *type = selection.type;
    return true;
}

static uint64_t size_of(const struct selection *selection)
{
    const sercat_node *value = &selection->value;
    uint64_t size = 0;

    if (selection->repeated == NAME_NONE)
        return node_is_container(value) ? node_count(value) : node_length(value);
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);)
        size += cursor.label == selection->repeated;
    return size;
}

bool expression_load(const struct expression *expression, const struct operands *operands,
                     sercat_node *value, struct failure *failure)
{
    struct selection selection;
    const sercat_node *found = &selection.value;

    if (expression->operation == OPERATION_HAS) {
        bool ok = select_value(expression->left, operands, &selection, failure);
        *value = node_unsigned(ok && holds_target(found));
        return ok;
    }
    bool is_size = expression->operation == OPERATION_SIZE;
    if (!select_target(is_size ? expression->left : expression, operands, true, &selection,
                       failure))
        return false;
    if (is_size && (node_is_number(found) || node_kind(found) == SERCAT_BOOLEAN))
        return expression_fail(failure, expression->left, "has no size");
    *value = is_size ? node_unsigned(size_of(&selection)) : *found;
    if (node_kind(value) == SERCAT_BOOLEAN)
        *value = node_unsigned(node_is_true(found));
    node_set_source(value, node_source(found));
    return node_kind(value) == SERCAT_INTEGER || node_kind(value) == SERCAT_STRING ||
           expression_fail(failure, expression, "is no integer or string");
}
