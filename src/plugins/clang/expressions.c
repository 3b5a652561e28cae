/* Evaluating expressions, apart from operators and calls. */
#include "walk.h"

/* Only for an expression without effects: clang passes over those when it folds one. */
static struct operand evaluate_constant(struct walk *walk, CXCursor expression)
{
    sercat_context *context = walk->context;
    struct operand operand = walk_unknown(walk, type_of(expression));
    CXEvalResult result = type_is_number(operand.type) ? clang_Cursor_Evaluate(expression) : NULL;

    if (!result)
        return operand;
    if (clang_EvalResult_getKind(result) == CXEval_Int)
        operand.value = term_integer(context, clang_EvalResult_isUnsignedInt(result)
                                                  ? (wide)clang_EvalResult_getAsUnsigned(result)
                                                  : clang_EvalResult_getAsLongLong(result));
    else if (clang_EvalResult_getKind(result) == CXEval_Float)
        operand.value = term_float(context, clang_EvalResult_getAsDouble(result));
    clang_EvalResult_dispose(result);
    return operand;
}

struct operand evaluate_if_constant(struct walk *walk, CXCursor expression)
{
    struct cursors names = cursor_find(walk->context, expression, CXCursor_DeclRefExpr);
    struct operand constant = evaluate_constant(walk, expression);
    bool is_constant = constant.value->kind != TERM_UNKNOWN &&
                       cursor_find(walk->context, expression, CXCursor_MemberRefExpr).count == 0;

    for (size_t i = 0; is_constant && i < names.count; i++) {
        CXCursor declaration = clang_getCursorReferenced(names.items[i]);

        is_constant =
            declaration.kind == CXCursor_FunctionDecl || declaration.kind == CXCursor_CXXMethod
                ? cursor_is_in_library(walk->context, declaration)
                : evaluate_constant(walk, names.items[i]).value->kind != TERM_UNKNOWN;
    }
    constant.value = is_constant ? constant.value : NULL;
    return constant;
}

static struct operand evaluate_string(struct walk *walk, CXCursor literal)
{
    const char *text = cursor_string(walk->context, literal);

    return (struct operand){
        type_of(literal), NULL,
        term_new(walk->context,
                 (struct term){.kind = text ? TERM_STRING : TERM_UNKNOWN, .text = text})};
}

/* A place that the expression does not identify. */
static struct operand somewhere(struct walk *walk, CXType type)
{
    return (struct operand){type, place_target(walk->context, NULL, type), NULL};
}

static struct operand evaluate_list(struct walk *walk, CXCursor expression)
{
    const struct place *object = place_local(walk->context, NULL, type_of(expression));

    object_initialise(walk, object, expression);
    return (struct operand){object->type, object, NULL};
}

/* Looks through implicit conversions, and the constructor that makes a string of a literal. */
static CXCursor skip_conversions(sercat_context *context, CXCursor expression)
{
    struct cursors operands = cursor_operands(context, expression);
    bool makes_string = expression.kind == CXCursor_CallExpr &&
                        clang_getCursorReferenced(expression).kind == CXCursor_Constructor &&
                        type_is_std(context, type_of(expression), "basic_string") &&
                        (operands.count == 1 ||
                         (operands.count == 2 && !type_is_integer(type_of(operands.items[1]))));

    return makes_string || (expression.kind == CXCursor_UnexposedExpr && operands.count == 1)
               ? skip_conversions(context, operands.items[0])
               : expression;
}

/* A variable of static storage is known only if it is constant, as any code may change it. */
static struct operand evaluate_static(struct walk *walk, CXCursor variable, CXCursor use)
{
    CXType declared = clang_getCanonicalType(clang_getCursorType(variable));
    CXType type = type_of(use);

    if (type_is_number(type) && !type_is_reference(declared)) {
        struct operand constant = evaluate_constant(walk, use);
        if (constant.value->kind != TERM_UNKNOWN)
            return constant;
        return (struct operand){
            type, place_local(walk->context, cursor_name(walk->context, variable), type), NULL};
    }
    if (clang_isConstQualifiedType(declared)) {
        CXCursor initialiser =
            clang_Cursor_getVarDeclInitializer(clang_getCursorDefinition(variable));
        const char *standard = type_name_in(walk->context, type, "std");

        initialiser = skip_conversions(walk->context, initialiser);
        if (initialiser.kind == CXCursor_InitListExpr &&
            (type.kind == CXType_ConstantArray || text_is(standard, "array")) &&
            cursor_find(walk->context, initialiser, CXCursor_DeclRefExpr).count == 0 &&
            cursor_find(walk->context, initialiser, CXCursor_MemberRefExpr).count == 0)
            return evaluate_list(walk, initialiser);
        if (initialiser.kind == CXCursor_StringLiteral)
            return (struct operand){type, NULL, evaluate_string(walk, initialiser).value};
    }
    return somewhere(walk, type);
}

static struct operand evaluate_name(struct walk *walk, CXCursor expression)
{
    CXCursor declaration = clang_getCursorReferenced(expression);
    const struct place *place = walk_find(walk, declaration);

    if (place)
        return (struct operand){type_of(expression), place, NULL};
    if (declaration.kind == CXCursor_VarDecl)
        return evaluate_static(walk, declaration, expression);
    /* A variable template's instance is an unexposed declaration, like a structured binding. */
    struct operand constant = evaluate_constant(walk, expression);
    if (constant.value->kind != TERM_UNKNOWN ||
        (declaration.kind != CXCursor_UnexposedDecl && declaration.kind != CXCursor_ParmDecl))
        return constant;

    struct place binding = *somewhere(walk, constant.type).place;
    binding.name = cursor_name(walk->context, declaration);
    return (struct operand){constant.type, place_new(walk->context, binding), NULL};
}

static const struct term *this_pointer(struct walk *walk, CXType type)
{
    const struct place *self = walk->frame->names.self;

    return self ? place_address(walk->context, self) : term_unknown(walk->context, type);
}

/* For a reference, this is what it refers to. */
static struct operand evaluate_field(struct walk *walk, const struct place *object, CXCursor field)
{
    sercat_context *context = walk->context;
    struct operand result = {type_of(field), place_field(context, object, field), NULL};

    if (type_is_reference(clang_getCursorType(field)))
        result.place =
            place_target(context, store_read(context, walk->path.store, result.place), result.type);
    return result;
}

const struct place *evaluate_object(struct walk *walk, CXCursor access)
{
    CXCursor base = cursors_at(cursor_operands(walk->context, access), 0);

    /* libclang leaves out a this that is not written. */
    if (clang_Cursor_isNull(base)) {
        CXType type = type_of_owner(clang_getCursorReferenced(access));
        return place_target(walk->context, this_pointer(walk, type_of(base)), type);
    }

    struct operand object = evaluate(walk, base);
    if (object.type.kind == CXType_Pointer)
        return place_target(walk->context, walk_value(walk, object), type_pointee(object.type));
    return walk_place(walk, object);
}

static struct operand evaluate_member(struct walk *walk, CXCursor expression)
{
    CXCursor member = clang_getCursorReferenced(expression);
    const struct place *object = evaluate_object(walk, expression);
    struct operand result;

    if (member.kind == CXCursor_VarDecl)
        return evaluate_static(walk, member, expression);
    if (member.kind != CXCursor_FieldDecl)
        return evaluate_constant(walk, expression);
    /* libclang shows the step into an anonymous union or struct only at times. */
    if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type_of(member))))
        return (struct operand){type_of(expression), object, NULL};
    return matrix_field(walk, object, member, &result) ? result
                                                       : evaluate_field(walk, object, member);
}

static struct operand evaluate_subscript(struct walk *walk, CXCursor expression)
{
    struct cursors operands = cursor_operands(walk->context, expression);
    struct operand array = evaluate(walk, operands.items[0]);
    struct operand index = evaluate(walk, operands.items[1]);
    CXType type = type_of(expression);

    if (array.type.kind != CXType_Pointer)
        return somewhere(walk, type);

    const struct term *pointer = operator_apply(walk, array, "+", index, array.type);
    return (struct operand){type, place_target(walk->context, pointer, type), NULL};
}

static struct operand evaluate_choice(struct walk *walk, CXCursor expression)
{
    sercat_context *context = walk->context;
    struct cursors operands = cursor_operands(context, expression);
    struct fork fork = fork_begin(walk, evaluate_value(walk, operands.items[0]), operands.items[0]);
    struct operand first = evaluate(walk, operands.items[1]);
    const struct term *first_value = walk_value(walk, first);

    fork_turn(walk, &fork);

    struct operand second = evaluate(walk, operands.items[2]);
    const struct term *second_value = walk_value(walk, second);
    bool has_second = walk->path.is_live;

    fork_end(walk, &fork);
    if (!fork.first.is_live || !has_second)
        return has_second ? second : first;

    if (first.value || second.value)
        return (struct operand){type_of(expression), NULL,
                                term_choice(context, fork.condition, first_value, second_value)};

    const struct term *pointer =
        term_choice(context, fork.condition, place_address(context, first.place),
                    place_address(context, second.place));
    return (struct operand){type_of(expression),
                            place_target(context, pointer, type_of(expression)), NULL};
}

/* ---- Conversions ---- */

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

static struct operand convert(struct walk *walk, struct operand from, CXType type)
{
    sercat_context *context = walk->context;

    if (is_array(from.type) && type.kind == CXType_Pointer && from.place)
        return (struct operand){type, NULL, place_start(context, from.place, type_pointee(type))};
    if (type.kind == CXType_Void)
        return walk_unknown(walk, type);
    if (type.kind == CXType_Record || is_array(type))
        return (struct operand){type, from.place, from.value};
    return (struct operand){type, NULL, term_convert(context, walk_value(walk, from), type)};
}

/* libclang does not tell implicit conversions, temporaries and the like apart. Their types do. */
static struct operand evaluate_implicit(struct walk *walk, CXCursor expression, CXCursor inner)
{
    struct operand operand = evaluate(walk, inner);
    CXType type = type_of(expression);

    if (type.kind == CXType_Invalid || type.kind == CXType_Dependent)
        return operand;
    if (!type_same(type, operand.type))
        return convert(walk, operand, type);
    if (!clang_isConstQualifiedType(type) && (type_is_number(type) || type.kind == CXType_Pointer))
        operand.value = walk_value(walk, operand);
    return operand;
}

static struct operand evaluate_cast(struct walk *walk, CXCursor expression)
{
    CXCursor inner = cursors_last(cursor_operands(walk->context, expression));
    struct operand operand = evaluate(walk, inner);

    /* The operand of a cast to a reference has not been read. */
    if (!operand.value && !is_array(operand.type))
        return (struct operand){type_of(expression), operand.place, NULL};
    return convert(walk, operand, type_of(expression));
}

struct operand evaluate_blindly(struct walk *walk, CXCursor cursor)
{
    struct cursors children = cursor_children(walk->context, cursor);

    for (size_t i = 0; i < children.count; i++) {
        struct fork fork = fork_begin(walk, NULL, cursor);

        if (clang_isExpression(children.items[i].kind))
            walk_give_away(walk, evaluate(walk, children.items[i]), cursor);
        else if (clang_isStatement(children.items[i].kind))
            execute(walk, children.items[i]);
        fork_turn(walk, &fork);
        fork_end(walk, &fork);
    }
    return somewhere(walk, type_of(cursor));
}

static struct operand evaluate_unexposed(struct walk *walk, CXCursor expression)
{
    struct cursors operands = cursor_operands(walk->context, expression);

    if (operands.count == 0)
        return evaluate_constant(walk, expression);
    return operands.count == 1 ? evaluate_implicit(walk, expression, operands.items[0])
                               : evaluate_blindly(walk, expression);
}

static struct operand evaluate_parentheses(struct walk *walk, CXCursor expression)
{
    return evaluate(walk, cursors_last(cursor_operands(walk->context, expression)));
}

static struct operand evaluate_this(struct walk *walk, CXCursor expression)
{
    return (struct operand){type_of(expression), NULL, this_pointer(walk, type_of(expression))};
}

static struct operand evaluate_null(struct walk *walk, CXCursor expression)
{
    return (struct operand){type_of(expression), NULL, term_empty(walk->context)};
}

static struct operand evaluate_delete(struct walk *walk, CXCursor expression)
{
    evaluate_parentheses(walk, expression);
    return walk_unknown(walk, type_of(expression));
}

static struct operand evaluate_throw(struct walk *walk, CXCursor expression)
{
    execute_throw(walk, expression);
    return walk_unknown(walk, type_of(expression));
}

static const struct {
    enum CXCursorKind kind;
    struct operand (*evaluate)(struct walk *walk, CXCursor expression);
} evaluators[] = {
    {CXCursor_UnexposedExpr, evaluate_unexposed},
    {CXCursor_DeclRefExpr, evaluate_name},
    {CXCursor_MemberRefExpr, evaluate_member},
    {CXCursor_CallExpr, evaluate_call},
    {CXCursor_IntegerLiteral, evaluate_constant},
    {CXCursor_FloatingLiteral, evaluate_constant},
    {CXCursor_CharacterLiteral, evaluate_constant},
    {CXCursor_CXXBoolLiteralExpr, evaluate_constant},
    {CXCursor_UnaryExpr, evaluate_constant}, /* sizeof and its like */
    {CXCursor_SizeOfPackExpr, evaluate_constant},
    {CXCursor_CXXTypeidExpr, evaluate_constant},
    {CXCursor_StringLiteral, evaluate_string},
    {CXCursor_CXXNullPtrLiteralExpr, evaluate_null},
    {CXCursor_GNUNullExpr, evaluate_null},
    {CXCursor_CXXThisExpr, evaluate_this},
    {CXCursor_ParenExpr, evaluate_parentheses},
    {CXCursor_UnaryOperator, evaluate_unary},
    {CXCursor_BinaryOperator, evaluate_binary},
    {CXCursor_CompoundAssignOperator, evaluate_binary},
    {CXCursor_ConditionalOperator, evaluate_choice},
    {CXCursor_ArraySubscriptExpr, evaluate_subscript},
    {CXCursor_CStyleCastExpr, evaluate_cast},
    {CXCursor_CXXStaticCastExpr, evaluate_cast},
    {CXCursor_CXXDynamicCastExpr, evaluate_cast},
    {CXCursor_CXXReinterpretCastExpr, evaluate_cast},
    {CXCursor_CXXConstCastExpr, evaluate_cast},
    {CXCursor_CXXFunctionalCastExpr, evaluate_cast},
    {CXCursor_InitListExpr, evaluate_list},
    {CXCursor_CXXNewExpr, object_allocate},
    {CXCursor_CXXDeleteExpr, evaluate_delete},
    {CXCursor_CXXThrowExpr, evaluate_throw},
    {CXCursor_LambdaExpr, variable_capture},
};

struct operand evaluate(struct walk *walk, CXCursor expression)
{
    if (!walk->path.is_live || clang_Cursor_isNull(expression))
        return walk_unknown(walk, type_of(expression));
    walk->nsteps++;
    for (size_t i = 0; i < COUNT_OF(evaluators); i++) {
        if (evaluators[i].kind == expression.kind)
            return evaluators[i].evaluate(walk, expression);
    }
    return evaluate_blindly(walk, expression);
}

const struct term *evaluate_value(struct walk *walk, CXCursor expression)
{
    return walk_value(walk, evaluate(walk, expression));
}

void evaluate_unordered(struct walk *walk, struct cursors expressions, struct operand *results,
                        CXCursor source)
{
    size_t nentries = walk->entries->count;
    size_t nreaders = 0;

    for (size_t i = 0; i < expressions.count; i++) {
        size_t nbefore = walk->entries->count;

        results[i] = evaluate(walk, expressions.items[i]);
        nreaders += entries_read(*walk->entries, nbefore);
    }
    if (nreaders > 1) {
        walk->entries->count = nentries;
        walk_refuse(walk, source, "reads the archive in an order that compilers differ on");
    }
}
