/*
 * What the functions of the standard library do, as far as counts and conditions depend on it. An
 * iterator is a pointer to an element, and so are a smart pointer and an optional to their targets.
 */
#include "walk.h"

#include <string.h>

#define SEQUENCES "vector deque list basic_string valarray array"
#define ASSOCIATIVE \
    "map multimap set multiset unordered_map unordered_multimap unordered_set unordered_multiset"
#define POINTERS "unique_ptr shared_ptr __shared_ptr __shared_ptr_access optional"

static bool is_iterator(struct walk *walk, CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type_bare(type));

    return cursor_is_in_library(walk->context, declaration) &&
           text_among(cursor_name(walk->context, declaration),
                      "__normal_iterator _Deque_iterator _List_iterator _List_const_iterator "
                      "__wrap_iter __deque_iterator __list_iterator __list_const_iterator");
}

static bool give_value(struct walk *walk, const struct call *call, const struct term *value,
                       struct operand *result)
{
    *result = (struct operand){call->type, NULL, term_convert(walk->context, value, call->type)};
    return true;
}

static bool give_place(const struct call *call, const struct place *place, struct operand *result)
{
    *result = (struct operand){call->type, place, NULL};
    return true;
}

/* ---- Containers ---- */

const struct term *library_size(struct walk *walk, struct operand container)
{
    sercat_context *context = walk->context;

    if (container.type.kind == CXType_ConstantArray)
        return term_integer(context, clang_getArraySize(container.type));
    if (matrix_is(context, container.type) && container.place)
        return matrix_dimension(context, walk->path.store, container.place, "size");
    if (type_is_std(walk->context, container.type, "array"))
        return term_integer(context, type_number_argument(context, container.type, 1, 0));
    bool is_standard = type_is_std(walk->context, container.type, SEQUENCES " " ASSOCIATIVE);
    if (!is_standard && !container.place)
        return NULL;

    const struct place *size = place_property(context, walk_place(walk, container), "size");
    if (!is_standard && !(walk->path.store && place_equal(walk->path.store->place, size)))
        return NULL;
    return walk_value(walk, (struct operand){.place = size});
}

void library_note_resize(struct walk *walk, const struct call *call)
{
    if (!call->object.place || !text_is(call->name, "resize") || call->narguments != 1)
        return;

    const struct term *size = walk_value(walk, call->arguments[0]);
    if (size->kind == TERM_MEMBER && size->entry->is_size_tag)
        library_set_size(walk, call->object.place, "size", size);
}

void library_set_size(struct walk *walk, const struct place *container, const char *property,
                      const struct term *size)
{
    sercat_context *context = walk->context;
    struct guard *fact = sercat_allocate(context, sizeof *fact);

    *fact = (struct guard){.outer = walk->sizes, .condition = term_as_count(context, size)};
    if (guard_length(walk->path.guard) == 0)
        walk->sizes = fact;
    walk_write(walk, place_property(context, container, property), size);
}

static const struct place *item_at(struct walk *walk, struct operand container,
                                   const struct term *index)
{
    CXType type = container.type.kind == CXType_ConstantArray ? clang_getElementType(container.type)
                                                              : type_argument(container.type, 0);

    return place_element(walk->context, walk_place(walk, container), index, type);
}

static const struct term *plus(struct walk *walk, const struct term *term, int addend)
{
    return term_binary(walk->context, term, "+", term_integer(walk->context, addend));
}

/* The functions that only look. Most of them exist both as methods and as free functions. */
static bool inspect(struct walk *walk, const struct call *call, struct operand container,
                    struct operand *result)
{
    sercat_context *context = walk->context;
    const struct term *size = library_size(walk, container);
    const struct term *zero = term_integer(context, 0);

    if (!size || matrix_is(context, container.type))
        return false;
    if (text_among(call->name, "size length ssize"))
        return give_value(walk, call, size, result);
    if (text_is(call->name, "empty"))
        return give_value(walk, call, term_not(context, size), result);
    if (text_among(call->name, "reserve shrink_to_fit"))
        return give_value(walk, call, zero, result);
    if (type_is_std(walk->context, container.type, ASSOCIATIVE))
        return false;
    if (text_is(call->name, "c_str") && walk_value(walk, container)->kind == TERM_STRING)
        return give_value(walk, call, walk_value(walk, container), result);
    if (text_among(call->name, "begin cbegin data"))
        return give_value(walk, call, place_address(context, item_at(walk, container, zero)),
                          result);
    if (text_among(call->name, "end cend"))
        return give_value(walk, call, place_address(context, item_at(walk, container, size)),
                          result);
    if (text_among(call->name, "front back"))
        return give_place(
            call, item_at(walk, container, call->name[0] == 'f' ? zero : plus(walk, size, -1)),
            result);
    return text_among(call->name, "operator[] at") &&
           give_place(call, item_at(walk, container, walk_value(walk, call->arguments[0])), result);
}

/* A function such as emplace() takes its arguments by reference, but only hands them on. */
static void hand_on(struct walk *walk, const struct call *call)
{
    struct call rest = *call;

    rest.object.place = NULL;
    rest.callee = clang_getNullCursor();
    for (size_t i = 0; i < call->narguments; i++) {
        rest.arguments = &call->arguments[i];
        rest.narguments = 1;
        if (!type_is_number(rest.arguments->type) && rest.arguments->type.kind != CXType_Pointer &&
            (!rest.arguments->place || !clang_isConstQualifiedType(rest.arguments->type)))
            call_skip(walk, &rest);
    }
}

/* Whether it has no items, or is as the class's default constructor leaves it without any. */
static bool is_empty(struct walk *walk, struct operand container)
{
    const struct term *size = library_size(walk, container);

    if (size->kind == TERM_INITIAL && place_root(size->place)->kind == PLACE_SELF) {
        const struct place *fresh = object_fresh_place(walk, size->place);
        size = store_read(walk->context, walk->fresh_store, fresh);
    }
    return term_is(size, 0);
}

/* For the arguments (size) and (size, item). resize() keeps the items that are there. */
static void fill(struct walk *walk, const struct call *call, const struct place *container)
{
    const struct term *size = walk_value(walk, call->arguments[0]);
    bool has_item = call->narguments > 1 && call->arguments[1].type.kind == CXType_Record &&
                    type_same(call->arguments[1].type, type_argument(container->type, 0));

    if (has_item && (!text_is(call->name, "resize") || is_empty(walk, call->object)))
        walk_write(
            walk, container,
            term_new(walk->context, (struct term){.kind = TERM_FILLED,
                                                  .a = walk_value(walk, call->arguments[1])}));
    else
        walk_forget(walk, container);
    library_set_size(walk, container, "size", size);
}

static bool change_sequence(struct walk *walk, const struct call *call, struct operand *result)
{
    const struct place *container = call->object.place;

    if (text_among(call->name, "resize assign") && call->narguments > 0 &&
        type_is_integer(call->arguments[0].type)) {
        fill(walk, call, container);
        return give_place(call, container, result);
    }
    if (!text_among(call->name, "push_back emplace_back"))
        return false;

    const struct term *size = library_size(walk, call->object);
    const struct place *item = item_at(walk, call->object, size);
    hand_on(walk, call);
    walk_forget(walk, item);
    walk_write(walk, place_property(walk->context, container, "size"), plus(walk, size, 1));
    return give_place(call, item, result);
}

/* ---- Pointers and iterators ---- */

static bool use_pointer(struct walk *walk, const struct call *call, struct operand *result)
{
    sercat_context *context = walk->context;
    const struct term *pointer = walk_value(walk, call->object);

    if (text_among(call->name, "operator* value") && call->narguments == 0)
        return give_place(call, place_target(context, pointer, call->type), result);
    if (text_among(call->name, "operator-> get"))
        return give_value(walk, call, pointer, result);
    if (text_is(call->name, "operator bool") || text_is(call->name, "has_value"))
        return give_value(walk, call, term_truth(context, pointer), result);
    if (!text_among(call->name, "reset release"))
        return false;
    walk_write(walk, call->object.place,
               call->narguments > 0 ? walk_value(walk, call->arguments[0])
                                    : term_empty(walk->context));
    return give_value(walk, call, pointer, result);
}

static bool is_null(struct walk *walk, struct operand operand)
{
    return operand.type.kind == CXType_NullPtr ||
           type_is_std(walk->context, operand.type, "nullopt_t");
}

static bool is_text(struct walk *walk, struct operand operand)
{
    return type_is_std(walk->context, operand.type, "basic_string") ||
           walk_value(walk, operand)->kind == TERM_STRING;
}

static bool apply_operator(struct walk *walk, const struct call *call, struct operand *result)
{
    const char *symbol = call->name + strlen("operator");
    struct operand left = call->object.place ? call->object : call->arguments[0];
    struct operand right = call->narguments > 0 ? call->arguments[call->narguments - 1] : left;
    bool is_equality = text_among(symbol, "== !=");

    if (is_iterator(walk, left.type) && text_among(symbol, "++ --")) {
        *result = operator_step(walk, left, symbol, call->narguments > 0);
        return true;
    }
    if (is_iterator(walk, left.type) && text_among(symbol, "== != < +"))
        return give_value(walk, call, operator_apply(walk, left, symbol, right, call->type),
                          result);
    if (is_equality && type_is_std(walk->context, left.type, POINTERS) && is_null(walk, right)) {
        right.value = term_empty(walk->context);
        return give_value(walk, call, operator_apply(walk, left, symbol, right, call->type),
                          result);
    }
    return is_equality && is_text(walk, left) && is_text(walk, right) &&
           give_value(
               walk, call,
               term_binary(walk->context, walk_value(walk, left), symbol, walk_value(walk, right)),
               result);
}

/* The item of a vector<bool> has a type of its own. */
static bool use_bit(struct walk *walk, const struct call *call, struct operand *result)
{
    const struct place *bit = call->object.place;

    if (text_is(call->name, "operator bool"))
        return give_value(walk, call, walk_value(walk, (struct operand){call->type, bit, NULL}),
                          result);
    walk_forget(walk, bit);
    return give_place(call, bit, result);
}

static const struct term *variant_index(struct walk *walk, struct operand variant, CXType type)
{
    static const struct entry index = {.label = "index"};
    const struct term *loaded = walk_value(walk, variant);

    if (!loaded->shape)
        return term_unknown(walk->context, type);
    return term_typed(walk->context,
                      (struct term){.kind = TERM_FIELD, .a = loaded, .entry = &index}, type);
}

/* ---- Copies ---- */

/* The value that an object gets from one argument of its constructor or of =, or NULL. */
static const struct term *copied_value(struct walk *walk, const struct call *call, CXType type)
{
    struct operand source = call->arguments[0];
    CXType parameter = call_parameter_type(call, 0);
    bool is_pointer = type_is_std(walk->context, type, POINTERS);
    const struct term *value = walk_value(walk, source);

    if (is_pointer && is_null(walk, source))
        return term_empty(walk->context);
    if (!type_same(type, source.type) &&
        !(value->kind == TERM_STRING && type_is_std(walk->context, type, "basic_string")) &&
        !(value->kind == TERM_POINTER && !type_is_std(walk->context, type, "optional") &&
          (is_pointer || is_iterator(walk, type))))
        return NULL;
    if (parameter.kind == CXType_RValueReference && source.place && !clang_isPODType(source.type))
        walk_forget(walk, source.place);
    return value;
}

/* Whether a copy is known to have the value of its original. */
static bool copies_plainly(struct walk *walk, const struct call *call)
{
    return cursor_is_in_library(walk->context, call->callee) ||
           clang_CXXMethod_isDefaulted(call->callee);
}

/* The arguments without those that stand for an allocator. */
static size_t count_arguments(struct walk *walk, const struct call *call)
{
    size_t count = call->narguments;

    return count > 0 && type_is_std(walk->context, call->arguments[count - 1].type, "allocator")
               ? count - 1
               : count;
}

bool library_construct(struct walk *walk, const struct call *call, const struct place *object)
{
    size_t narguments = count_arguments(walk, call);
    bool is_sequence = type_is_std(walk->context, call->type, "vector deque list basic_string");
    const struct term *value =
        narguments == 1 && copies_plainly(walk, call) ? copied_value(walk, call, call->type) : NULL;

    if (narguments == 0 && library_starts_empty(walk->context, call->type))
        value = term_empty(walk->context);
    if (value) {
        walk_write(walk, object, value);
        return true;
    }
    if (!is_sequence || narguments == 0)
        return constant_keep_arguments(walk, call, object);
    if (!type_is_integer(call->arguments[0].type))
        return constant_keep_list(walk, call->arguments[0], object);
    fill(walk, call, object);
    return true;
}

bool library_starts_empty(sercat_context *context, CXType type)
{
    const char *name = type_name_in(context, type, "std");

    return !text_is(name, "array") &&
           text_among(name, SEQUENCES " " ASSOCIATIVE " " POINTERS " weak_ptr forward_list");
}

static bool assign(struct walk *walk, const struct call *call, struct operand *result)
{
    CXType type = type_of_owner(call->callee);
    const struct term *value = copies_plainly(walk, call) ? copied_value(walk, call, type) : NULL;

    if (!value)
        return false;
    walk_assign(walk, (struct operand){type, call->object.place, NULL}, value);
    return give_place(call, call->object.place, result);
}

/* ---- Free functions ---- */

/* A tuple of references is taken for an array of pointers. */
static bool tie(struct walk *walk, const struct call *call, struct operand *result)
{
    sercat_context *context = walk->context;
    const struct place *tuple = place_local(context, NULL, call->type);

    walk_forget(walk, tuple);
    for (size_t i = 0; i < call->narguments; i++)
        walk_write(walk, place_item(context, tuple, i, (CXType){0}),
                   place_address(context, walk_place(walk, call->arguments[i])));
    return give_place(call, tuple, result);
}

static bool get(struct walk *walk, const struct call *call, struct operand *result)
{
    sercat_context *context = walk->context;
    struct operand tuple = call->arguments[0];

    if (!type_is_std(walk->context, tuple.type, "tuple array") ||
        clang_Cursor_getTemplateArgumentKind(call->callee, 0) != CXTemplateArgumentKind_Integral)
        return false;

    unsigned index = (unsigned)clang_Cursor_getTemplateArgumentUnsignedValue(call->callee, 0);
    bool is_reference = type_is_std(walk->context, tuple.type, "tuple") &&
                        type_is_reference(clang_Type_getTemplateArgumentAsType(tuple.type, index));
    const struct place *item = place_item(context, walk_place(walk, tuple), index,
                                          is_reference ? (CXType){0} : call->type);
    if (is_reference)
        item = place_target(context, store_read(context, walk->path.store, item), call->type);
    return give_place(call, item, result);
}

static bool call_function(struct walk *walk, const struct call *call, struct operand *result)
{
    sercat_context *context = walk->context;
    struct operand first = call->arguments[0];

    if (text_among(call->name, "make_unique make_shared")) {
        const struct place *object = place_local(context, NULL, type_argument(call->type, 0));
        hand_on(walk, call);
        walk_forget(walk, object);
        if (object->type.kind == CXType_IncompleteArray)
            object = place_item(context, object, 0, clang_getElementType(object->type));
        return give_value(walk, call, place_address(context, object), result);
    }
    if (text_among(call->name, "make_pair make_tuple make_optional")) {
        hand_on(walk, call);
        return give_value(walk, call, term_unknown(context, call->type), result);
    }
    if (call->narguments == 2 && text_among(call->name, "min max") && type_is_integer(first.type)) {
        const struct term *a = walk_value(walk, first);
        const struct term *b = walk_value(walk, call->arguments[1]);
        const struct term *takes_a =
            term_binary(context, a, text_is(call->name, "min") ? "<" : ">", b);
        return give_value(walk, call, term_choice(context, takes_a, a, b), result);
    }
    if (text_among(call->name, "tie forward_as_tuple"))
        return tie(walk, call, result);
    if (call->narguments != 1)
        return false;
    if (text_is(call->name, "get"))
        return get(walk, call, result);
    if (text_among(call->name, "move forward __invfwd as_const"))
        return give_place(call, walk_place(walk, first), result);
    if (text_is(call->name, "addressof"))
        return give_value(walk, call, place_address(context, walk_place(walk, first)), result);
    return inspect(walk, call, first, result);
}

bool library_call(struct walk *walk, const struct call *call, struct operand *result)
{
    struct call method = *call;

    if (call->object.place && call->object.place->kind == PLACE_ELEMENT &&
        type_is_std(walk->context, type_of_owner(call->callee), "_Bit_reference"))
        return use_bit(walk, call, result);
    if (text_is(call->name, "operator=") && call->object.place && call->narguments == 1)
        return assign(walk, call, result);
    if (!text_among(cursor_namespace(walk->context, call->callee), "std __gnu_cxx"))
        return false;
    if (text_begins(call->name, "operator") && apply_operator(walk, call, result))
        return true;
    if (!call->object.place)
        return call_function(walk, call, result);

    /* The object may be of a class that the program has derived from the library's. */
    method.object.type = type_of_owner(call->callee);
    if (type_is_std(walk->context, method.object.type, POINTERS) ||
        is_iterator(walk, method.object.type))
        return use_pointer(walk, &method, result);
    if (text_is(call->name, "clear") && library_starts_empty(walk->context, method.object.type)) {
        walk_assign(walk, method.object, term_empty(walk->context));
        return give_value(walk, call, term_empty(walk->context), result);
    }
    if (type_is_std(walk->context, method.object.type, "variant") && text_is(call->name, "index"))
        return give_value(walk, call, variant_index(walk, method.object, call->type), result);
    if (inspect(walk, &method, method.object, result))
        return true;
    if (type_is_std(walk->context, method.object.type, SEQUENCES) &&
        change_sequence(walk, &method, result))
        return true;
    if (!text_among(call->name, "emplace emplace_hint try_emplace insert push"))
        return false;
    hand_on(walk, call);
    walk_forget(walk, call->object.place);
    return give_place(call, place_element(walk->context, call->object.place, NULL, call->type),
                      result);
}
