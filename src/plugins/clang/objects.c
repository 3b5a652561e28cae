/* Making objects: constructors, and lists in braces. */
#include "walk.h"

/* How many levels of members are constructed when nothing is written for them. */
#define MAX_DEFAULT_DEPTH 4
#define MAX_LISTED_ITEMS 256

static void construct_by_default(struct walk *walk, const struct place *object, CXType type,
                                 int depth);

/* ---- Fields ---- */

static void initialise_field(struct walk *walk, const struct place *object, CXCursor field,
                             CXCursor initialiser)
{
    sercat_context *context = walk->context;
    const struct place *place = place_field(context, object, field);

    if (type_is_reference(clang_getCursorType(field)))
        walk_write(walk, place,
                   place_address(context, walk_place(walk, evaluate(walk, initialiser))));
    else
        object_initialise(walk, place, initialiser);
}

static unsigned end_offset(CXCursor cursor)
{
    unsigned offset;

    clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(cursor)), NULL, NULL, NULL,
                          &offset);
    return offset;
}

/* The other expressions in a field's declaration are a part of its type, or its width. */
static CXCursor initialiser_in(sercat_context *context, CXCursor field)
{
    CXCursor last = cursors_last(cursor_operands(context, field));
    unsigned name_offset;

    clang_getFileLocation(clang_getCursorLocation(field), NULL, NULL, NULL, &name_offset);
    if (clang_Cursor_isNull(last) || clang_Cursor_isBitField(field) ||
        end_offset(last) <= name_offset ||
        (type_of(field).kind == CXType_ConstantArray && last.kind != CXCursor_InitListExpr))
        return clang_getNullCursor();
    return last;
}

/* An instance of a template has a field's initialiser only once something has used it. */
static CXCursor default_initialiser(sercat_context *context, CXType type, CXCursor field)
{
    struct cursors written = type_members(context, type, CXCursor_FieldDecl);
    CXCursor initialiser = initialiser_in(context, field);

    for (size_t i = 0; clang_Cursor_isNull(initialiser) && i < written.count; i++) {
        if (text_is(cursor_name(context, written.items[i]), cursor_name(context, field)))
            initialiser = initialiser_in(context, written.items[i]);
    }
    return initialiser;
}

/* Returns false if the field has no initialiser in its class. */
static bool initialise_as_declared(struct walk *walk, const struct place *object, CXType type,
                                   CXCursor field)
{
    CXCursor initialiser = default_initialiser(walk->context, type, field);
    const struct place *self = walk->frame->names.self;

    if (clang_Cursor_isNull(initialiser))
        return false;
    walk->frame->names.self = object;
    initialise_field(walk, object, field, initialiser);
    walk->frame->names.self = self;
    return true;
}

/* ---- Lists in braces, which libclang shows as they are written ---- */

/* Whether an item of a list initialises all of a member, with no braces or names left out. */
static bool is_whole(sercat_context *context, CXCursor item, CXType type)
{
    if (item.kind == CXCursor_UnexposedExpr && type_of(item).kind == CXType_Void)
        return false;
    if (item.kind == CXCursor_StringLiteral && type.kind == CXType_Record)
        return type_is_std(context, type, "basic_string");
    return item.kind == CXCursor_InitListExpr || type_same(type_of(item), type) ||
           (type.kind != CXType_Record && type.kind != CXType_ConstantArray);
}

static bool list_fields(struct walk *walk, const struct place *object, struct cursors items)
{
    sercat_context *context = walk->context;
    struct cursors fields = type_fields(context, object->type);

    if (items.count > fields.count ||
        type_members(context, object->type, CXCursor_CXXBaseSpecifier).count > 0 ||
        type_members(context, object->type, CXCursor_Constructor).count > 0 ||
        clang_getTypeDeclaration(object->type).kind == CXCursor_UnionDecl)
        return false;
    for (size_t i = 0; i < items.count; i++) {
        if (!is_whole(context, items.items[i], type_of(fields.items[i])))
            return false;
    }
    for (size_t i = 0; i < fields.count; i++) {
        const struct place *field = place_field(context, object, fields.items[i]);

        if (i < items.count)
            initialise_field(walk, object, fields.items[i], items.items[i]);
        else if (initialise_as_declared(walk, object, object->type, fields.items[i]))
            continue;
        else if (field->type.kind == CXType_Record)
            construct_by_default(walk, field, field->type, 1);
        else
            walk_write(walk, field, term_empty(walk->context));
    }
    return true;
}

static bool list_items(struct walk *walk, const struct place *array, struct cursors items)
{
    sercat_context *context = walk->context;
    bool is_std = type_is_std(context, array->type, "array");
    CXType type =
        is_std ? type_argument(array->type, 0) : type_bare(clang_getElementType(array->type));

    if (is_std && items.count == 1 && items.items[0].kind == CXCursor_InitListExpr)
        items = cursor_operands(context, items.items[0]);
    if ((!is_std && array->type.kind != CXType_ConstantArray) || items.count > MAX_LISTED_ITEMS ||
        (!type_is_number(type) && type.kind != CXType_Pointer &&
         clang_getArraySize(array->type) != (long long)items.count))
        return false;
    for (size_t i = 0; i < items.count; i++) {
        if (!is_whole(context, items.items[i], type))
            return false;
    }
    walk_write(walk, array, term_empty(walk->context));
    for (size_t i = 0; i < items.count; i++)
        object_initialise(walk, place_item(context, array, i, type), items.items[i]);
    return true;
}

static void initialise_from_list(struct walk *walk, const struct place *place, CXCursor list)
{
    sercat_context *context = walk->context;
    struct cursors items = cursor_operands(context, list);
    bool is_scalar = type_is_number(place->type) || place->type.kind == CXType_Pointer;

    walk_forget(walk, place);
    if (items.count == 1 && (is_scalar || type_same(type_of(items.items[0]), place->type)))
        object_initialise(walk, place, items.items[0]);
    else if (items.count == 0 && (is_scalar || library_starts_empty(context, place->type)))
        walk_write(walk, place, term_empty(walk->context));
    else if (type_is_own_class(context, place->type) ? !list_fields(walk, place, items)
                                                     : !list_items(walk, place, items))
        evaluate_blindly(walk, list);
}

void object_initialise(struct walk *walk, const struct place *place, CXCursor initialiser)
{
    if (initialiser.kind == CXCursor_InitListExpr) {
        initialise_from_list(walk, place, initialiser);
        return;
    }

    struct operand source = evaluate(walk, initialiser);
    const struct term *value = walk_value(walk, source);
    /* In a template, the call of a constructor is not there yet. */
    if (place->type.kind == CXType_Record && !type_same(source.type, place->type) &&
        !(value->kind == TERM_STRING && type_is_std(walk->context, place->type, "basic_string")))
        walk_forget(walk, place);
    else if (type_is_number(place->type))
        walk_assign(walk, (struct operand){place->type, place, NULL}, value);
    else
        walk_write(walk, place, value);
}

/* ---- Constructors ---- */

/* The expression that follows the name of a field or a base in a constructor's head. */
static CXCursor written_for(sercat_context *context, struct cursors head, CXCursor part)
{
    for (size_t i = 0; i + 1 < head.count; i++) {
        CXCursor next = head.items[i + 1];

        if (part.kind == CXCursor_FieldDecl
                ? head.items[i].kind == CXCursor_MemberRef &&
                      text_is(cursor_name(context, head.items[i]), cursor_name(context, part))
                : head.items[i].kind != CXCursor_MemberRef && clang_isExpression(next.kind) &&
                      type_same(type_of(next), type_of(part)))
            return next;
    }
    return clang_getNullCursor();
}

static size_t count_initialisers(struct cursors head)
{
    size_t count = 0;

    for (size_t i = 0; i < head.count; i++)
        count += clang_isExpression(head.items[i].kind);
    return count;
}

/* A base is constructed on its own, and then its fields are copied. */
static void construct_base(struct walk *walk, const struct place *object, CXType base,
                           CXCursor initialiser)
{
    sercat_context *context = walk->context;
    const struct place *made = walk_place(walk, evaluate(walk, initialiser));
    struct cursors fields = type_fields(context, base);

    for (size_t i = 0; i < fields.count; i++) {
        const struct place *field = place_field(context, made, fields.items[i]);
        walk_write(walk, place_field(context, object, fields.items[i]),
                   walk_value(walk, (struct operand){field->type, field, NULL}));
    }
}

/* head has the children of the constructor, or nothing if the class has none. */
static void construct_parts(struct walk *walk, const struct place *object, CXType type,
                            struct cursors head, int depth)
{
    sercat_context *context = walk->context;
    struct cursors parts = type_parts(context, type);
    size_t nused = 0;

    for (size_t i = 0; i < parts.count; i++) {
        CXCursor part = parts.items[i];
        CXCursor initialiser = written_for(context, head, part);
        bool is_written = !clang_Cursor_isNull(initialiser);

        nused += is_written;
        if (part.kind != CXCursor_FieldDecl && is_written)
            construct_base(walk, object, type_of(part), initialiser);
        else if (part.kind != CXCursor_FieldDecl)
            construct_by_default(walk, object, type_of(part), depth + 1);
        else if (is_written)
            initialise_field(walk, object, part, initialiser);
        else if (!initialise_as_declared(walk, object, type, part))
            construct_by_default(walk, place_field(context, object, part), type_of(part),
                                 depth + 1);
    }
    /* What remains is the call of another constructor, or of a base that a template hides. */
    if (nused == count_initialisers(head))
        return;
    for (size_t i = 0; i < head.count; i++) {
        if (clang_isExpression(head.items[i].kind) && head.items[i - 1].kind != CXCursor_MemberRef)
            evaluate_blindly(walk, head.items[i]);
    }
    walk_forget(walk, object);
}

static void run_constructor(struct walk *walk, const struct call *call, int depth)
{
    sercat_context *context = walk->context;
    struct path start = walk->path;
    size_t nentries = walk->entries->count;
    struct frame frame;

    call_enter(walk, &frame, call);
    construct_parts(walk, call->object.place, call->type, cursor_children(context, frame.function),
                    depth);
    if (entries_read(*walk->entries, nentries) &&
        type_members(context, call->type, CXCursor_CXXBaseSpecifier).count > 0) {
        walk->entries->count = nentries;
        walk_refuse(walk, call->source, "reads the archive while it constructs a base");
    }
    execute(walk, cursor_body(context, call->callee));
    call_leave(walk, &start);
}

static CXCursor find_default(struct cursors constructors)
{
    for (size_t i = 0; i < constructors.count; i++) {
        if (clang_CXXConstructor_isDefaultConstructor(constructors.items[i]))
            return constructors.items[i];
    }
    return clang_getNullCursor();
}

static void construct_by_default(struct walk *walk, const struct place *object, CXType type,
                                 int depth)
{
    sercat_context *context = walk->context;

    if (library_starts_empty(context, type) && type_same(type, object->type))
        walk_write(walk, object, term_empty(walk->context));
    if (!type_is_own_class(context, type) || depth > MAX_DEFAULT_DEPTH)
        return;

    CXCursor pattern = type_pattern(context, type);
    struct cursors constructors = cursor_children_of_kind(context, pattern, CXCursor_Constructor);
    struct call call = {.callee = find_default(constructors), .name = "", .type = type};
    call.object = (struct operand){type, object, NULL};
    if (constructors.count == 0 || clang_CXXMethod_isDefaulted(call.callee) ||
        clang_CXXMethod_isDefaulted(clang_getCursorDefinition(call.callee)))
        construct_parts(walk, object, type, (struct cursors){0}, depth);
    /* The statements of a template cannot be followed before they are instantiated. */
    else if (call_can_follow(walk, &call) &&
             (clang_equalCursors(pattern, clang_getTypeDeclaration(type)) ||
              cursor_children(context, cursor_body(context, call.callee)).count == 0))
        run_constructor(walk, &call, depth);
}

/* Whether a constructor is given nothing through which it could change another object. */
static bool is_isolated(struct walk *walk, const struct call *call)
{
    for (size_t i = 0; i < call->narguments; i++) {
        CXType parameter = call_parameter_type(call, i);
        CXType type = call->arguments[i].type;

        if ((parameter.kind == CXType_LValueReference &&
             !clang_isConstQualifiedType(type_bare(parameter))) ||
            (parameter.kind == CXType_RValueReference && !call->arguments[i].value) ||
            type.kind == CXType_Pointer || type_holds_reference(walk->context, type) ||
            type_holds_archive(walk->context, type))
            return false;
    }
    return true;
}

/* What an isolated constructor writes through pointers that are not known is its own. */
static void run_written_constructor(struct walk *walk, const struct call *call)
{
    const struct store *before = walk->path.store;
    size_t first_write = walk->writes.count;

    run_constructor(walk, call, 0);
    for (size_t i = first_write; i < walk->writes.count; i++) {
        if (!walk->writes.items[i] && is_isolated(walk, call)) {
            walk->path.store = before;
            walk->writes.count = first_write;
        }
    }
}

struct operand object_construct(struct walk *walk, const struct call *call)
{
    /* A wrapper is called after what it wraps. */
    const char *name = call->narguments > 0 ? place_name(call->arguments[0].place) : NULL;
    const struct place *object = place_local(walk->context, name, call->type);
    struct call method = *call;

    method.object = (struct operand){call->type, object, NULL};
    walk_forget(walk, object);
    if (type_is_archive(walk->context, call->type))
        walk_refuse(walk, call->source, "opens another archive");
    else if (library_construct(walk, call, object))
        return method.object;
    else if (call->narguments == 0 && clang_CXXMethod_isDefaulted(call->callee))
        construct_by_default(walk, object, call->type, 0);
    else if (!clang_CXXMethod_isDefaulted(call->callee) && call_can_follow(walk, &method))
        run_written_constructor(walk, &method);
    else
        call_skip(walk, call);
    return method.object;
}

struct operand object_allocate(struct walk *walk, CXCursor expression)
{
    sercat_context *context = walk->context;
    struct cursors operands = cursor_operands(context, expression);
    CXType type = type_pointee(type_of(expression));
    /* Every new is taken for that of an array, which makes no difference for its first item. */
    const struct place *array = place_local(context, NULL, (CXType){0});

    for (size_t i = 0; i < operands.count; i++) {
        struct operand operand = evaluate(walk, operands.items[i]);
        /* This is where a placement new puts its object. */
        if (operand.type.kind == CXType_Pointer)
            walk_forget_target(walk, operand);
    }
    walk_forget(walk, array);
    return (struct operand){type_of(expression), NULL, place_start(context, array, type)};
}

const struct place *object_fresh_place(struct walk *walk, const struct place *place)
{
    const struct place *self = walk->definition->self;

    if (!walk->fresh_object) {
        struct walk aside = *walk;

        aside.frame = &(struct frame){0};
        aside.path = (struct path){.is_live = true};
        aside.entries = &(struct entries){0};
        aside.writes = (struct places){0};
        aside.nsteps = 0;
        aside.fresh_object = place_local(walk->context, NULL, self->type);
        construct_by_default(&aside, aside.fresh_object, self->type, 0);
        walk->fresh_object = aside.fresh_object;
        walk->fresh_store = aside.path.store;
    }
    return place_move(walk->context, place, self, walk->fresh_object);
}
