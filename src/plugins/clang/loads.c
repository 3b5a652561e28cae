/* The arguments of the archive, and the wrappers that cereal has for them. */
#include "walk.h"

#include <string.h>

#define WRAPPER_TYPES "NameValuePair SizeTag BinaryData base_class virtual_base_class MapItem"

static void load(struct walk *walk, struct operand operand, struct entry entry);

static void keep_out_of_text(struct walk *walk, CXCursor source, const char *why)
{
    if (!walk->definition->binary_only)
        walk->definition->binary_only =
            text_format(walk->context, "%s: %s", cursor_position(walk->context, source), why);
}

/* ---- Values ---- */

/* Hands a class the values that it takes from its object, and repeats its writes to others. */
static void call_class(struct walk *walk, struct entry *entry, const struct call_site *site)
{
    sercat_context *context = walk->context;
    const struct definition *definition = entry->shape->definition;

    if (definition->nparameters > 0)
        entry->arguments = sercat_allocate(context, definition->nparameters * sizeof(void *));
    for (size_t i = 0; i < definition->nparameters; i++)
        entry->arguments[i] = guard_simplify(
            context, walk->path.guard, store_term_for_caller(site, definition->parameters[i].term));
    for (size_t i = 0; i < definition->effects.count; i++) {
        const struct place *effect = definition->effects.items[i];
        const struct place *place = effect ? store_place_for_caller(site, effect) : NULL;

        if (!place || place_root(place)->kind == PLACE_TARGET)
            walk_forget(walk, place);
        else
            walk_assign(
                walk, (struct operand){effect->type, place, NULL},
                store_term_for_caller(site, store_read(context, definition->store, effect)));
    }
}

static void forget_effects(struct walk *walk, const struct definition *definition)
{
    for (size_t i = 0; i < definition->effects.count; i++) {
        const struct place *effect = definition->effects.items[i];
        const struct place *root = effect ? place_root(effect) : NULL;

        if (effect)
            walk_forget(walk, place_move(walk->context, effect, root,
                                         place_target(walk->context, NULL, root->type)));
    }
}

/* The objects in a container or behind a pointer may write through pointers that they hold. */
static void call_held_classes(struct walk *walk, const struct shape *holder)
{
    for (size_t i = 0; i < holder->nparts; i++) {
        const struct definition *held = holder->parts[i]->named;

        if (held)
            forget_effects(walk, held);
        for (size_t j = 0; held && j < held->nderived; j++)
            forget_effects(walk, held->derived[j].definition);
        call_held_classes(walk, holder->parts[i]);
    }
}

static const struct shape *find_shape(struct walk *walk, CXType type, CXCursor source)
{
    const struct shape *shape = shape_of(walk->analysis, type);

    if (!shape)
        walk_refuse(walk, source,
                    text_format(walk->context, "loads a %s, which a declaration has no type for",
                                type_spelling(walk->context, type)));
    return shape;
}

static void load_value(struct walk *walk, struct operand operand, struct entry entry)
{
    sercat_context *context = walk->context;

    entry.place = operand.place = walk_place(walk, operand);
    entry.shape = find_shape(walk, operand.type, entry.source);
    if (!entry.shape) {
        walk_forget(walk, entry.place);
        return;
    }
    /* A cast of *this does what base_class does. */
    if (entry.place == walk->definition->self && !type_same(operand.type, entry.place->type))
        entry.kind = ENTRY_BASE;
    if (entry.kind == ENTRY_BASE && entry.shape->kind != SHAPE_CLASS) {
        if (entry.is_virtual)
            walk_refuse(walk, entry.source, "loads a virtual base that is saved as another type");
        entry.kind = ENTRY_MEMBER;
    }

    call_held_classes(walk, entry.shape);

    struct entry *added = walk_add(walk, entry);
    struct call_site site = {context, term_member(context, added, entry.shape), entry.place,
                             walk->path.store};
    if (entry.shape->definition)
        walk_write(walk, entry.place, site.loaded);
    else
        walk_assign(walk, operand, site.loaded);
    if (entry.shape->definition && entry.shape->definition->is_complete)
        call_class(walk, added, &site);
}

static void load_map_item(struct walk *walk, const struct wrapper *item, struct entry entry)
{
    const struct shape *parts[] = {find_shape(walk, item->first.type, entry.source),
                                   find_shape(walk, item->second.type, entry.source)};

    keep_out_of_text(walk, entry.source, "the item of a map stands outside a container");
    entry.shape =
        shape_compose(walk->context, (struct shape){.kind = SHAPE_MAP_ITEM, .text = "pair"}, parts,
                      COUNT_OF(parts));
    entry.place = walk_place(walk, item->second);
    walk_forget_object(walk, item->first);
    walk_forget_object(walk, item->second);
    if (entry.shape)
        walk_add(walk, entry);
}

/* ---- binary_data ---- */

/* The term divided by a constant, or NULL if it is not always a multiple. */
static const struct term *divide(sercat_context *context, const struct term *term, wide divisor)
{
    if (divisor == 1 || (term->kind == TERM_INTEGER && term->low % divisor == 0))
        return term_binary(context, term, "/", term_integer(context, divisor));
    if (term_is_operation(term, "<<") && term->b->kind == TERM_INTEGER)
        term = term_binary(context, term->a, "*",
                           term_binary(context, term_integer(context, 1), "<<", term->b));
    if (!term_is_operation(term, "*"))
        return NULL;

    const struct term *b = divide(context, term->b, divisor);
    const struct term *a = b ? term->a : divide(context, term->a, divisor);
    return a ? term_binary(context, a, "*", b ? b : term->b) : NULL;
}

/* A portable archive swaps each item of the pointer's type as a whole, and only then. */
static const struct shape *shape_in_memory(struct walk *walk, CXType type, CXType pointee)
{
    const char *number = shape_number_text(type);

    if (type.kind == CXType_Char_S || type.kind == CXType_Char_U || type.kind == CXType_Void)
        return NULL;

    const struct shape *shape = number ? shape_number(walk->context, number, type)
                                       : structs_shape_in_memory(walk->analysis, type);
    if (shape && (!number || !type_same(type, pointee)) && clang_Type_getSizeOf(type) > 1)
        walk->analysis->needs_little_endian = true;
    return shape;
}

static CXType innermost(CXType type)
{
    while (type.kind == CXType_ConstantArray)
        type = type_bare(clang_getElementType(type));
    return type;
}

/* binary_data() takes an array as it is, and a pointer by reference. */
static const struct place *find_buffer(struct walk *walk, struct operand pointer, CXType *pointee)
{
    sercat_context *context = walk->context;

    *pointee =
        innermost(pointer.type.kind == CXType_Pointer ? type_pointee(pointer.type) : pointer.type);
    if (pointer.type.kind != CXType_Pointer)
        return place_item(context, walk_place(walk, pointer), 0, *pointee);

    const struct term *address = walk_value(walk, pointer);
    const struct place *target = place_target(context, address, *pointee);
    return address->kind == TERM_INITIAL ? place_item(context, target, 0, *pointee) : target;
}

static void load_bytes(struct walk *walk, const struct wrapper *data, struct entry entry)
{
    sercat_context *context = walk->context;
    CXType pointee;
    const struct place *first = find_buffer(walk, data->first, &pointee);
    const struct term *nbytes = term_as_count(context, walk_value(walk, data->second));
    CXType type = type_is_raw(pointee) && first->type.kind != CXType_Invalid
                      ? innermost(first->type)
                      : pointee;
    const struct shape *shape = shape_in_memory(walk, type, pointee);
    const struct term *count = shape ? divide(context, nbytes, clang_Type_getSizeOf(type)) : NULL;
    bool is_item = first->kind == PLACE_ELEMENT;

    entry.shape = count ? shape : NULL;
    entry.place = is_item ? first->parent : first;
    if (count && term_is(count, 1) && !is_item && type_same(type, first->type)) {
        const struct entry *added = walk_add(walk, entry);
        walk_write(walk, first, term_member(context, added, shape));
        return;
    }
    entry.count = count ? count : nbytes;
    entry.fill = is_item && term_is(first->key, 0) ? FILL_IN_ORDER : FILL_OTHER;

    const struct entry *added = repeat_add(walk, entry);
    if (is_item)
        walk_forget(walk, place_element(context, first->parent, NULL, first->type));
    else if (first->kind == PLACE_FIELD && !term_is(nbytes, clang_Type_getSizeOf(first->type)))
        walk_forget(walk, first->parent);
    else
        walk_forget(walk, first);
    if (count && added->fill == FILL_IN_ORDER && type_same(type, first->type))
        repeat_remember_items(walk, added, shape);
}

/* ---- Wrappers ---- */

static void load_wrapped(struct walk *walk, const struct wrapper *wrapper, struct entry entry)
{
    const struct term *name;

    switch (wrapper->kind) {
    case WRAPPER_NAME:
        name = wrapper->first.value;
        entry.name = name->kind == TERM_STRING ? name->text : NULL;
        if (!entry.name)
            keep_out_of_text(walk, entry.source, "a name is made while the program runs");
        load(walk, wrapper->second, entry);
        break;
    case WRAPPER_SIZE_TAG:
        keep_out_of_text(walk, entry.source, "a size tag is followed by more than its items");
        entry.is_size_tag = true;
        load(walk, wrapper->first, entry);
        break;
    case WRAPPER_BINARY_DATA:
        load_bytes(walk, wrapper, entry);
        break;
    case WRAPPER_MAP_ITEM:
        load_map_item(walk, wrapper, entry);
        break;
    default:
        entry.kind = ENTRY_BASE;
        entry.is_virtual = wrapper->kind == WRAPPER_VIRTUAL_BASE;
        load_value(walk, wrapper->first, entry);
    }
}

static void load(struct walk *walk, struct operand operand, struct entry entry)
{
    const struct term *value = walk_value(walk, operand);
    if (value->kind == TERM_WRAPPER)
        load_wrapped(walk, value->wrapper, entry);
    else if (text_among(type_name_in(walk->context, operand.type, "cereal"), WRAPPER_TYPES))
        walk_refuse(walk, entry.source, "loads something whose origin is not understood");
    else
        load_value(walk, operand, entry);
}

void load_operand(struct walk *walk, struct operand operand, const char *name, CXCursor source)
{
    load(walk, operand, (struct entry){.kind = ENTRY_MEMBER, .name = name, .source = source});
}

/* A wrapper refers to the variable that it loads, but copies a name, a pointer and a size. */
static struct operand by_reference(struct walk *walk, struct operand operand)
{
    return (struct operand){operand.type, walk_place(walk, operand), NULL};
}

static struct operand by_value(struct walk *walk, struct operand operand)
{
    if (operand.type.kind == CXType_ConstantArray && operand.place)
        return operand;
    return (struct operand){operand.type, NULL, walk_value(walk, operand)};
}

static bool make_wrapper(struct walk *walk, const struct call *call, struct wrapper *wrapper)
{
    sercat_context *context = walk->context;
    const struct operand *arguments = call->arguments;

    if (call->narguments == 2 && text_among(call->name, "make_nvp NameValuePair"))
        *wrapper = (struct wrapper){WRAPPER_NAME,
                                    {.value = walk_value(walk, arguments[0])},
                                    by_reference(walk, arguments[1])};
    else if (call->narguments == 2 && text_among(call->name, "binary_data BinaryData loadBinary"))
        *wrapper = (struct wrapper){WRAPPER_BINARY_DATA, by_value(walk, arguments[0]),
                                    by_value(walk, arguments[1])};
    else if (call->narguments == 2 && text_is(call->name, "make_map_item"))
        *wrapper = (struct wrapper){WRAPPER_MAP_ITEM, by_reference(walk, arguments[0]),
                                    by_reference(walk, arguments[1])};
    else if (call->narguments == 1 && text_among(call->name, "make_size_tag SizeTag") &&
             type_is_integer(arguments[0].type))
        *wrapper = (struct wrapper){WRAPPER_SIZE_TAG, .first = by_reference(walk, arguments[0])};
    else if (call->narguments == 1 && text_among(call->name, "base_class virtual_base_class") &&
             arguments[0].type.kind == CXType_Pointer)
        *wrapper = (struct wrapper){call->name[0] == 'v' ? WRAPPER_VIRTUAL_BASE : WRAPPER_BASE,
                                    .first = {type_argument(call->type, 0),
                                              place_target(context, walk_value(walk, arguments[0]),
                                                           type_pointee(arguments[0].type)),
                                              NULL}};
    else
        return false;
    return true;
}

/* ---- Calls ---- */

/* Only a text archive has this. Its name, which may be left out, is the third argument. */
static void load_base64(struct walk *walk, const struct call *call)
{
    const struct term *name = walk_value(walk, call->arguments[2]);

    walk_add(walk, (struct entry){.kind = ENTRY_MEMBER,
                                  .source = call->source,
                                  .name = name->kind == TERM_STRING ? name->text : NULL,
                                  .count = term_as_count(walk->context,
                                                         walk_value(walk, call->arguments[1]))});
    walk_forget_target(walk, call->arguments[0]);
}

static void call_archive(struct walk *walk, const struct call *call)
{
    struct wrapper data;

    dispatch_follow(walk->analysis, call->callee);
    if (text_among(call->name, "operator() operator& operator>> operator<<")) {
        for (size_t i = 0; i < call->narguments; i++)
            load_operand(walk, call->arguments[i], NULL, call->source);
    } else if (text_is(call->name, "loadBinaryValue")) {
        load_base64(walk, call);
    } else if (make_wrapper(walk, call, &data)) {
        load_bytes(walk, &data, (struct entry){.kind = ENTRY_MEMBER, .source = call->source});
    } else {
        walk_refuse(walk, call->source, "uses the archive in a way that is not understood");
    }
}

static CXCursor find_call(sercat_context *context, CXCursor function, const char *name)
{
    struct cursors calls = cursor_find(context, cursor_body(context, function), CXCursor_CallExpr);

    for (size_t i = 0; i < calls.count; i++) {
        CXCursor callee = clang_getCursorReferenced(calls.items[i]);
        if (name ? text_is(cursor_name(context, callee), name)
                 : callee.kind == CXCursor_Constructor)
            return calls.items[i];
    }
    return clang_getNullCursor();
}

/* cereal hands a pointer and the arguments to access::construct(), which calls the constructor. */
static void construct_self(struct walk *walk, const struct call *call)
{
    sercat_context *context = walk->context;
    const struct place *self = walk->definition->self;
    struct call inner = {
        .source = call->source,
        .callee = clang_getCursorReferenced(find_call(context, call->callee, "construct")),
        .name = "",
        .arguments = sercat_allocate(context, (call->narguments + 1) * sizeof *inner.arguments),
        .narguments = call->narguments + 1,
    };
    CXCursor construction = find_call(context, inner.callee, NULL);
    struct path start = walk->path;
    struct frame frame;

    if (clang_Cursor_isNull(construction)) {
        call_skip(walk, call);
        walk_forget(walk, self);
        return;
    }
    inner.arguments[0].value = place_address(context, self);
    memcpy(inner.arguments + 1, call->arguments, call->narguments * sizeof *inner.arguments);
    call_enter(walk, &frame, &inner);
    object_initialise(walk, self, construction);
    call_leave(walk, &start);
}

/* In load_and_construct, construct(...) makes the object and construct-> leads to it. */
static struct operand call_construct(struct walk *walk, const struct call *call)
{
    const struct place *self = walk->definition->self;

    if (!text_is(call->name, "operator()"))
        return (struct operand){call->type, NULL, place_address(walk->context, self)};
    construct_self(walk, call);
    return walk_unknown(walk, call->type);
}

bool load_call(struct walk *walk, const struct call *call, struct operand *result)
{
    sercat_context *context = walk->context;
    CXType owner = type_of_owner(call->callee);
    struct wrapper wrapper;

    if (!dispatch_is_cereals(walk->analysis, call->callee))
        return false;
    if (call->object.place && type_is_archive(context, owner)) {
        call_archive(walk, call);
        *result = (struct operand){call->type, call->object.place, NULL};
    } else if (call->object.place && text_is(type_name_in(context, owner, "cereal"), "construct")) {
        *result = call_construct(walk, call);
    } else if (make_wrapper(walk, call, &wrapper)) {
        const struct wrapper *kept = keep_copy(context, &wrapper, sizeof wrapper);
        *result = (struct operand){
            call->type, NULL,
            term_new(context, (struct term){.kind = TERM_WRAPPER, .wrapper = kept})};
    } else {
        return false;
    }
    return true;
}
