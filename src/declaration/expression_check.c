/* Checking that the operands of expressions exist, and are numbers or strings where they must. */
#include "declaration/parser.h"

static const struct type integer_type = {TYPE_SCALAR, "int64", .scalar = SERCAT_TYPE_INT64};
static const struct type string_type = {TYPE_STRING, .name = "string"};

/* Each returns the type of a part, or NULL if that is unknown or a fault has been reported. */
static const struct type *check(const struct pending_check *whole, struct expression *part);

/* What pointers and optionals hold, or NULL if only an archive can tell. */
static const struct type *target_of(const struct type *type)
{
    while (type && type_may_be_empty(type))
        type = type_target(type);
    return type && type->is_parameter ? NULL : type;
}

static const struct type *check_integer(const struct pending_check *whole, struct expression *part,
                                        const struct type *type)
{
    type = target_of(type);
    if (!type || element_is_integer(type->scalar) || type->scalar == SERCAT_TYPE_BOOL)
        return type;
    SCOPE_FAULT(&whole->scope, "%s %.*s, which is no integer but %s", expression_user(whole->use),
                QUOTED(part->text), type->name);
    return NULL;
}

static const struct type *check_selection(const struct pending_check *whole,
                                          struct expression *part)
{
    const struct type *whole_type = check(whole, part->left);
    const struct type *type = target_of(whole_type);

    if (part->right)
        check_integer(whole, part->right, check(whole, part->right));
    if (expression_names_optional_part(part))
        type = whole_type && whole_type->kind == TYPE_RECORD ? type : NULL;
    /* What these hold is known only when an archive is read. */
    if (!type || type->kind == TYPE_VARIANT || type->kind == TYPE_BITSET)
        return NULL;
    if (part->right && type->item)
        return type->item;
    const struct declared_member *member = part->right ? NULL : expression_member(type, part->name);
    if (member)
        return member->type;
    for (size_t i = 0; name_is_numbered(part->name) && i < type->nmembers; i++) {
        if (type->members[i].name == NAME_NONE)
            return NULL;
    }
    SCOPE_FAULT(&whole->scope, "%s %.*s, but %s has no %s%s", expression_user(whole->use),
                QUOTED(part->text), type->name, part->right ? "items" : "member saved as ",
                NAME_STRING(part->name));
    return NULL;
}

static bool has_size(const struct type *type)
{
    return !type || type->kind == TYPE_STRING || type->kind == TYPE_BYTES ||
           type->kind == TYPE_LIST || type->kind == TYPE_ARRAY || type->kind == TYPE_REPEAT;
}

static const struct type *check_call(const struct pending_check *whole, struct expression *call)
{
    const struct type *type = check(whole, call->left);
    bool is_size = call->operation == OPERATION_SIZE;

    if (type && !(is_size ? has_size(target_of(type)) : type_may_be_empty(type)))
        SCOPE_FAULT(&whole->scope, "%s %.*s, but %s %s", expression_user(whole->use),
                    QUOTED(call->text), type->name,
                    is_size ? "has no size" : "is no pointer or optional");
    return &integer_type;
}

static const struct type *check(const struct pending_check *whole, struct expression *part)
{
    if (part->operation == OPERATION_LITERAL)
        return node_kind(&part->literal) == SERCAT_STRING ? &string_type : &integer_type;
    if (part->operation == OPERATION_SLOT)
        return !part->type ? &integer_type : part->type->is_parameter ? NULL : part->type;
    if (part->operation == OPERATION_GIVEN)
        return NULL;
    if (part->operation == OPERATION_SIZE || part->operation == OPERATION_HAS)
        return check_call(whole, part);
    if (part->operation == OPERATION_MEMBER || part->operation == OPERATION_ITEM) {
        const struct type *type = check_selection(whole, part);
        return type && type->is_parameter ? NULL : type;
    }
    const struct type *left = target_of(check(whole, part->left));
    const struct type *right = part->right ? target_of(check(whole, part->right)) : NULL;
    bool is_equality = part->operation == OPERATION_EQUAL || part->operation == OPERATION_UNEQUAL;
    bool has_strings =
        (!left || left->kind == TYPE_STRING) && (!right || right->kind == TYPE_STRING);
    if (!is_equality || !has_strings) {
        check_integer(whole, part->left, left);
        if (part->right)
            check_integer(whole, part->right, right);
    }
    return &integer_type;
}

void expression_check_all(struct parser *parser)
{
    for (size_t i = 0; i < parser->nchecks; i++) {
        const struct pending_check *whole = &parser->checks[i];
        const struct type *type = target_of(check(whole, whole->expression));
        if (!type || whole->use == USE_ANY || (whole->cases && type->kind == TYPE_STRING) ||
            !check_integer(whole, whole->expression, type) || !whole->cases)
            continue;
        for (struct cursor cursor = cursor_start(whole->cases); cursor_next(&cursor);) {
            sercat_node number = expression_case_number(cursor.label);
            if (node_kind(&number) == SERCAT_NULL)
                parser_fault(parser, node_source(cursor.item), whole->scope.path,
                             "the case \"%s\" is no integer, but %.*s is one",
                             NAME_STRING(cursor.label), QUOTED(whole->expression->text));
        }
    }
}
