/* Calls: following a function, or allowing for what it may do. */
#include "walk.h"

/* How deep functions are followed that cannot reach the archive, and for how many steps in all. */
#define MAX_SIDE_DEPTH 6
#define MAX_SIDE_STEPS 50000
#define MAX_DEPTH 200

static bool is_method(CXCursor function)
{
    return (function.kind == CXCursor_CXXMethod || function.kind == CXCursor_ConversionFunction ||
            function.kind == CXCursor_Destructor) &&
           !clang_CXXMethod_isStatic(function);
}

CXType call_parameter_type(const struct call *call, size_t index)
{
    return clang_getCanonicalType(
        clang_getArgType(clang_getCursorType(call->callee), (unsigned)index));
}

static bool reaches_archive(struct walk *walk, const struct call *call)
{
    for (size_t i = 0; i < call->narguments; i++) {
        if (type_holds_archive(walk->context, call->arguments[i].type))
            return true;
    }
    return call->object.place && type_holds_archive(walk->context, call->object.type);
}

/* ---- Functions that are followed ---- */

static bool is_dynamic(struct walk *walk, const struct call *call)
{
    return clang_CXXMethod_isVirtual(call->callee) && clang_Cursor_isDynamicCall(call->source) &&
           cursor_children_of_kind(walk->context, call->callee, CXCursor_CXXFinalAttr).count == 0;
}

/* These only call what they are given, in code that is as plain as a program's own. */
static bool is_open(struct walk *walk, const struct call *call)
{
    return !cursor_is_in_library(walk->context, call->callee) ||
           text_among(call->name, "for_each for_each_n generate generate_n __size_to_integer "
                                  "apply __apply_impl invoke __invoke __invoke_impl");
}

bool call_can_follow(struct walk *walk, const struct call *call)
{
    unsigned depth = 0;

    if (!is_open(walk, call) || is_dynamic(walk, call) || clang_Cursor_isVariadic(call->callee) ||
        clang_Cursor_isNull(cursor_body(walk->context, call->callee)))
        return false;
    for (const struct frame *frame = walk->frame; frame; frame = frame->caller, depth++) {
        if (clang_equalCursors(frame->function, clang_getCursorDefinition(call->callee)))
            return false;
    }
    if (depth < MAX_SIDE_DEPTH && walk->nsteps < MAX_SIDE_STEPS)
        return true;
    return depth < MAX_DEPTH && reaches_archive(walk, call);
}

static void bind_parameter(struct walk *walk, CXCursor parameter, struct operand argument)
{
    if (type_is_reference(clang_getCursorType(parameter))) {
        walk_bind(walk, parameter, walk_place(walk, argument));
        return;
    }

    const struct place *copy =
        place_local(walk->context, cursor_name(walk->context, parameter), type_of(parameter));
    walk_write(walk, copy, term_convert(walk->context, walk_value(walk, argument), copy->type));
    walk_bind(walk, parameter, copy);
}

void call_enter(struct walk *walk, struct frame *frame, const struct call *call)
{
    CXCursor function = clang_getCursorDefinition(call->callee);
    CXType result_type = clang_getCursorResultType(function);

    *frame = (struct frame){
        .caller = walk->frame,
        .function = function,
        .names.self = call->object.place,
        .result = place_local(walk->context, NULL,
                              type_is_reference(result_type) ? (CXType){0} : result_type),
    };
    if (call->object.place && text_is(call->name, "operator()")) {
        const struct term *object = walk_value(walk, call->object);
        if (object->kind == TERM_CLOSURE)
            frame->names = *object->closure;
        else if (!*cursor_name(walk->context, clang_getCursorSemanticParent(function)))
            frame->names.self = NULL;
    }
    walk->frame = frame;
    for (int i = 0; i < clang_Cursor_getNumArguments(function) && (size_t)i < call->narguments; i++)
        bind_parameter(walk, clang_Cursor_getArgument(function, (unsigned)i), call->arguments[i]);
}

struct operand call_leave(struct walk *walk, const struct path *start)
{
    struct frame *frame = walk->frame;
    CXType type = clang_getCursorResultType(frame->function);

    walk->path = path_join(walk->context, frame->returns.path, walk->path);
    walk->path.guard = start->guard;
    walk->frame = frame->caller;

    const struct term *result = store_read(walk->context, walk->path.store, frame->result);
    if (type_is_reference(type))
        return (struct operand){type_bare(type), place_target(walk->context, result, type), NULL};
    return (struct operand){type_bare(type), NULL, term_convert(walk->context, result, type)};
}

/* A loop inside a library's algorithm is reported where the program calls that. */
static void blame_call(struct entries entries, size_t first, CXCursor source)
{
    for (size_t i = first; i < entries.count; i++) {
        struct entry *entry = entries.items[i];

        if (entry->count || entry->kind == ENTRY_LOOP || entry->kind == ENTRY_WHILE)
            entry->source = source;
        blame_call(entry->body, 0, source);
    }
}

struct operand call_follow(struct walk *walk, const struct call *call)
{
    struct path start = walk->path;
    size_t nentries = walk->entries->count;
    struct frame frame;

    call_enter(walk, &frame, call);
    execute(walk, cursor_body(walk->context, call->callee));
    if (clang_isExpression(call->source.kind) && cursor_is_in_library(walk->context, call->callee))
        blame_call(*walk->entries, nentries, call->source);
    return call_leave(walk, &start);
}

/* ---- Functions that are not ---- */

static bool has_mutable_field(sercat_context *context, CXType type)
{
    struct cursors fields = type_fields(context, type);

    for (size_t i = 0; type_is_own_class(context, type) && i < fields.count; i++) {
        if (clang_CXXField_isMutable(fields.items[i]))
            return true;
    }
    return false;
}

/* A function that only sees a constant object can still write through its pointers. */
static void skip_reading(struct walk *walk, struct operand object)
{
    if (has_mutable_field(walk->context, object.type))
        walk_forget_object(walk, object);
    else if (type_holds_reference(walk->context, object.type))
        walk_forget(walk, NULL);
}

static void skip_pointer(struct walk *walk, const struct call *call, struct operand pointer)
{
    sercat_context *context = walk->context;
    const struct term *value = walk_value(walk, pointer);
    CXType pointee = type_pointee(pointer.type);

    /* A library's container only keeps a pointer to one of the program's objects. */
    if (clang_isConstQualifiedType(pointee) || pointee.kind == CXType_FunctionProto ||
        (is_method(call->callee) && cursor_is_in_library(context, call->callee) &&
         pointee.kind == CXType_Record))
        return;
    walk_forget_target(walk, pointer);
    if (text_begins(call->name, "mem") && value->kind == TERM_POINTER &&
        value->place->kind == PLACE_FIELD)
        walk_forget(walk, value->place->parent);
}

static void skip_argument(struct walk *walk, const struct call *call, size_t index)
{
    struct operand argument = call->arguments[index];
    CXType parameter = call_parameter_type(call, index);
    bool is_writable = type_is_reference(parameter)
                           ? !clang_isConstQualifiedType(type_bare(parameter))
                           : parameter.kind == CXType_Invalid && !argument.value;

    if (argument.type.kind == CXType_Pointer)
        skip_pointer(walk, call, argument);
    else if (argument.type.kind == CXType_Record &&
             walk_value(walk, argument)->kind == TERM_POINTER)
        walk_forget_target(walk, argument);
    if (is_writable)
        walk_forget_object(walk, argument);
    else
        skip_reading(walk, argument);
}

static const char *why_not_followed(struct walk *walk, const struct call *call)
{
    if (is_dynamic(walk, call))
        return "hands the archive to a virtual function";
    if (cursor_is_in_library(walk->context, call->callee))
        return "hands the archive to a library";
    if (!clang_Cursor_isNull(cursor_body(walk->context, call->callee)))
        return "hands the archive to a function that calls itself";
    return "hands the archive to a function whose body is not here; give the file that has it";
}

static void skip_writes(struct walk *walk, const struct call *call)
{
    bool is_library = cursor_is_in_library(walk->context, call->callee);

    /* These take what they print by reference, but only read it. */
    if (text_among(cursor_namespace(walk->context, call->callee), "fmt spdlog") &&
        text_among(call->name, "format print log trace debug info warn error critical"))
        return;
    for (size_t i = 0; i < call->narguments; i++)
        walk->hands_on_version |= term_has_kind(walk_value(walk, call->arguments[i]), TERM_VERSION);
    for (size_t i = 0; i < call->narguments; i++)
        skip_argument(walk, call, i);
    if (call->object.place && clang_CXXMethod_isConst(call->callee))
        skip_reading(walk, call->object);
    else if (call->object.place)
        walk_forget_object(walk, call->object);
    /* The object's real class may be that of the one which is being loaded. */
    if (call->object.place && !is_library && is_dynamic(walk, call) &&
        !clang_CXXMethod_isConst(call->callee) && call->object.place->kind == PLACE_TARGET)
        walk_forget(walk, NULL);
    walk->hands_on_version = false;
}

static struct operand unknown_result(struct walk *walk, const struct call *call)
{
    struct operand result = walk_unknown(walk, call->type);

    for (size_t i = 0; i < call->narguments; i++)
        result.value =
            term_made_from(walk->context, result.value, walk_value(walk, call->arguments[i]));
    return result;
}

struct operand call_skip(struct walk *walk, const struct call *call)
{
    sercat_context *context = walk->context;
    bool is_library = cursor_is_in_library(context, call->callee);

    if (reaches_archive(walk, call))
        walk_refuse(walk, call->source, why_not_followed(walk, call));
    skip_writes(walk, call);
    if (!type_is_reference(clang_getCursorResultType(call->callee)))
        return unknown_result(walk, call);

    /* A reference that a container returns is to one of its items. An iterator's may be to any. */
    if (is_library && call->object.place &&
        (!clang_CXXMethod_isConst(call->callee) || clang_isConstQualifiedType(call->type)) &&
        !type_holds_reference(context, call->object.type) &&
        !type_same(call->type, call->object.type))
        return (struct operand){call->type,
                                place_element(context, call->object.place, NULL, call->type), NULL};
    if (call->object.place)
        place_address(context, call->object.place);
    return (struct operand){call->type, place_target(context, NULL, call->type), NULL};
}

/* ---- The call expression ---- */

static CXCursor find_access(sercat_context *context, CXCursor expression)
{
    do
        expression = cursors_at(cursor_operands(context, expression), 0);
    while (expression.kind == CXCursor_ParenExpr || expression.kind == CXCursor_UnexposedExpr);
    return expression;
}

static void evaluate_operands(struct walk *walk, struct call *call)
{
    sercat_context *context = walk->context;
    struct cursors expressions = {0};
    CXCursor access = find_access(context, call->source);

    for (int i = 0; i < clang_Cursor_getNumArguments(call->source); i++)
        cursors_add(context, &expressions, clang_Cursor_getArgument(call->source, (unsigned)i));

    /* The object of an operator is its first argument. */
    bool is_operator = text_begins(call->name, "operator") &&
                       (int)expressions.count > clang_Cursor_getNumArguments(call->callee);
    if (is_method(call->callee) && !is_operator) {
        call->object.place = evaluate_object(walk, access);
        call->object.type = call->object.place->type.kind == CXType_Record
                                ? call->object.place->type
                                : type_of_owner(call->callee);
    }
    call->arguments = sercat_allocate(context, (expressions.count + 1) * sizeof *call->arguments);
    call->narguments = expressions.count;
    evaluate_unordered(walk, expressions, call->arguments, call->source);
    if (is_method(call->callee) && is_operator) {
        call->object =
            (struct operand){call->arguments->type, walk_place(walk, *call->arguments), NULL};
        call->arguments++;
        call->narguments--;
    }
}

/* libclang names no callee for a copy that may be elided, nor for a call through a pointer. */
static struct operand evaluate_indirect(struct walk *walk, CXCursor expression)
{
    struct cursors operands = cursor_operands(walk->context, expression);

    if (operands.count == 1 && type_of(expression).kind == CXType_Record &&
        type_same(type_of(expression), type_of(operands.items[0])))
        return evaluate(walk, operands.items[0]);
    walk_forget(walk, NULL);
    return evaluate_blindly(walk, expression);
}

struct operand evaluate_call(struct walk *walk, CXCursor expression)
{
    CXCursor callee = clang_getCursorReferenced(expression);
    struct call call = {
        .source = expression,
        .callee = callee,
        .name = cursor_name(walk->context, callee),
        .type = type_of(expression),
    };
    struct operand result;

    if (callee.kind != CXCursor_FunctionDecl && callee.kind != CXCursor_CXXMethod &&
        callee.kind != CXCursor_Constructor && !is_method(callee))
        return evaluate_indirect(walk, expression);
    if (type_is_number(call.type) && cursor_is_in_library(walk->context, callee) &&
        (result = evaluate_if_constant(walk, expression)).value)
        return result;
    evaluate_operands(walk, &call);
    if (!walk->path.is_live)
        return walk_unknown(walk, call.type);
    if (load_call(walk, &call, &result))
        return result;
    if (callee.kind == CXCursor_Constructor)
        return object_construct(walk, &call);
    if (matrix_call(walk, &call, &result) || library_call(walk, &call, &result))
        return result;
    result = call_can_follow(walk, &call) ? call_follow(walk, &call) : call_skip(walk, &call);
    library_note_resize(walk, &call);
    return result;
}
