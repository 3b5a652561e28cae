/* Local variables, and the lambdas that capture them. */
#include "walk.h"

/* The names of a structured binding stay unbound, and so count as pointers into the object. */
static void declare_bindings(struct walk *walk, CXCursor declaration)
{
    CXCursor initialiser = cursors_last(cursor_operands(walk->context, declaration));

    place_address(walk->context, walk_place(walk, evaluate(walk, initialiser)));
}

void variable_declare(struct walk *walk, CXCursor variable)
{
    sercat_context *context = walk->context;
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(variable);
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));

    if (variable.kind == CXCursor_UnexposedDecl)
        declare_bindings(walk, variable);
    if (variable.kind != CXCursor_VarDecl)
        return;
    /* A static variable is initialised only once, and may change between calls. */
    if (clang_Cursor_hasVarDeclGlobalStorage(variable) == 1) {
        evaluate_blindly(walk, variable);
        return;
    }
    if (type_is_reference(type)) {
        if (initialiser.kind == CXCursor_InitListExpr &&
            cursor_operands(context, initialiser).count == 1 &&
            type_same(type_of(cursors_last(cursor_operands(context, initialiser))), type))
            initialiser = cursors_last(cursor_operands(context, initialiser));
        walk_bind(walk, variable, walk_place(walk, evaluate(walk, initialiser)));
        return;
    }

    const struct place *place = place_local(context, cursor_name(context, variable), type);
    walk_forget(walk, place);
    walk_bind(walk, variable, place);
    if (!clang_Cursor_isNull(initialiser))
        object_initialise(walk, place, initialiser);
}

void variable_end_scope(struct walk *walk, const struct variable *older)
{
    sercat_context *context = walk->context;

    for (const struct variable *variable = walk->frame->names.variables;
         variable != older && walk->path.is_live; variable = variable->older) {
        CXType type = clang_getCursorType(variable->declaration);

        if (!type_is_reference(type) && type_is_own_class(context, type) &&
            type_members(context, type, CXCursor_Destructor).count > 0 &&
            (type_holds_reference(context, type) || type_holds_archive(context, type)))
            walk_give_away(walk, (struct operand){type_bare(type), variable->place, NULL},
                           variable->declaration);
    }
}

/* ---- Lambdas ---- */

static bool is_captured_by_value(sercat_context *context, CXCursor lambda, CXCursor variable)
{
    struct cursors captures = cursor_children_of_kind(context, lambda, CXCursor_VariableRef);

    for (size_t i = 0; i < captures.count; i++) {
        if (clang_equalCursors(clang_getCursorReferenced(captures.items[i]), variable))
            return !text_is(token_before(context, captures.items[i]), "&");
    }
    return !text_is(token_after_first(context, lambda), "&");
}

static void capture_by_value(struct walk *walk, CXCursor variable, const struct place *original)
{
    const struct place *copy = place_local(walk->context, original->name, type_of(variable));

    walk_write(walk, copy, walk_value(walk, (struct operand){copy->type, original, NULL}));
    walk_bind(walk, variable, copy);
}

/* Whether it captures *this, which libclang shows only as a field of that type. */
static bool copies_self(struct walk *walk, CXCursor lambda)
{
    struct cursors fields = type_fields(walk->context, type_of(lambda));
    const struct place *self = walk->frame->names.self;

    for (size_t i = 0; self && i < fields.count; i++) {
        if (!type_is_reference(clang_getCursorType(fields.items[i])) &&
            type_same(type_of(fields.items[i]), self->type))
            return true;
    }
    return false;
}

struct operand variable_capture(struct walk *walk, CXCursor lambda)
{
    sercat_context *context = walk->context;
    struct cursors captures = cursor_children_of_kind(context, lambda, CXCursor_VariableRef);
    struct cursors uses =
        cursor_find(context, cursors_last(cursor_children(context, lambda)), CXCursor_DeclRefExpr);
    const struct closure outside = walk->frame->names;
    struct closure *closure = sercat_allocate(context, sizeof *closure);

    for (size_t i = 0; i < uses.count; i++) {
        CXCursor variable = clang_getCursorReferenced(uses.items[i]);
        const struct place *place = walk_find(walk, variable);

        if (place && is_captured_by_value(context, lambda, variable))
            capture_by_value(walk, variable, place);
        if (place)
            place_address(context, walk_find(walk, variable));
    }
    /* A capture with an initialiser declares a variable of its own. */
    for (size_t i = 0; i < captures.count; i++) {
        CXCursor variable = clang_getCursorReferenced(captures.items[i]);

        if (!walk_find(walk, variable)) {
            variable_declare(walk, variable);
            if (walk_find(walk, variable))
                place_address(context, walk_find(walk, variable));
        }
    }
    *closure = walk->frame->names;
    closure->self = copies_self(walk, lambda) ? NULL : outside.self;
    walk->frame->names = outside;
    return (struct operand){
        type_of(lambda), NULL,
        term_new(context, (struct term){.kind = TERM_CLOSURE, .closure = closure})};
}
