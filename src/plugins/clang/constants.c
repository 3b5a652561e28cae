/* Constants for defaults and sets, as the plain view shows them. */
#include "walk.h"

#define MAX_ITEMS 256

/* ---- The arguments of standard constructors ---- */

static void keep(struct walk *walk, const struct place *item, struct operand value)
{
    walk_write(walk, item, term_convert(walk->context, walk_value(walk, value), item->type));
}

bool constant_keep_list(struct walk *walk, struct operand list, const struct place *sequence)
{
    sercat_context *context = walk->context;

    /* An initializer_list stands for the array that is behind it. */
    if (!type_is_std(context, list.type, "initializer_list") || !list.place ||
        list.place->type.kind != CXType_ConstantArray)
        return false;

    CXType type = type_bare(clang_getElementType(list.place->type));
    long long size = clang_getArraySize(list.place->type);
    for (long long i = 0; i < size; i++)
        keep(walk, place_item(context, sequence, i, type),
             (struct operand){type, place_item(context, list.place, i, type), NULL});
    library_set_size(walk, sequence, "size", term_integer(context, size));
    return true;
}

static bool is_plain_argument(struct walk *walk, struct operand argument, CXType type)
{
    if (type_is_number(type))
        return type_is_number(argument.type);
    return type_is_std(walk->context, type, "basic_string") &&
           walk_value(walk, argument)->kind == TERM_STRING;
}

bool constant_keep_arguments(struct walk *walk, const struct call *call, const struct place *object)
{
    sercat_context *context = walk->context;
    const char *name = type_name_in(context, call->type, "std");
    const struct place *holder = object;

    if (!text_among(name, "pair duration atomic optional") ||
        call->narguments != (text_is(name, "pair") ? 2 : 1))
        return false;
    for (unsigned i = 0; i < call->narguments; i++) {
        if (!is_plain_argument(walk, call->arguments[i], type_argument(call->type, i)))
            return false;
    }
    if (text_is(name, "optional")) {
        holder = place_local(context, NULL, (CXType){0});
        walk_forget(walk, holder);
        walk_write(walk, object, place_start(context, holder, type_argument(call->type, 0)));
    }
    for (unsigned i = 0; i < call->narguments; i++)
        keep(walk, place_item(context, holder, i, type_argument(call->type, i)),
             call->arguments[i]);
    return true;
}

/* ---- Printing ---- */

struct constant {
    sercat_context *context;
    sercat_builder *builder;
    const struct store *store;
};

static bool add_constant(const struct constant *constant, const struct place *place,
                         const struct shape *shape);

static bool add_scalar(const struct constant *constant, const struct term *value,
                       const struct shape *shape)
{
    sercat_builder *builder = constant->builder;
    bool is_empty = value->kind == TERM_EMPTY;

    if (shape->kind == SHAPE_NUMBER)
        value = term_convert(constant->context, value, shape->type);
    if (shape->kind == SHAPE_NUMBER && value->kind == TERM_FLOAT)
        sercat_add_float(builder, value->real);
    else if (shape->kind == SHAPE_NUMBER && value->kind == TERM_INTEGER &&
             text_is(shape->text, "bool"))
        sercat_add_boolean(builder, value->low != 0);
    else if (shape->kind == SHAPE_NUMBER && value->kind == TERM_INTEGER)
        document_integer(builder, value->low);
    else if (shape->kind == SHAPE_STRING && (is_empty || value->kind == TERM_STRING))
        document_string(builder, NULL, is_empty ? "" : value->text);
    else if (shape->kind == SHAPE_POINTER && is_empty)
        sercat_add_null(builder);
    else
        return shape->kind == SHAPE_COLLECTION && is_empty && sercat_begin_list(builder) &&
               sercat_end(builder);
    return true;
}

static bool add_items(const struct constant *constant, const struct place *array,
                      const struct shape *shape)
{
    sercat_context *context = constant->context;
    const struct term *size =
        shape->kind == SHAPE_ARRAY
            ? term_integer(context, shape->length)
            : store_read(context, constant->store, place_property(context, array, "size"));
    bool ok = size->kind == TERM_INTEGER && size->low <= MAX_ITEMS &&
              sercat_begin_list(constant->builder);

    for (wide i = 0; ok && i < size->low; i++)
        ok = add_constant(constant, place_item(context, array, i, shape->item->type), shape->item);
    return ok && sercat_end(constant->builder);
}

static bool add_members(const struct constant *constant, const struct place *object,
                        const struct definition *definition)
{
    sercat_context *context = constant->context;
    bool ok =
        definition->is_complete && !definition->view.kind && sercat_begin_record(constant->builder);

    for (size_t i = 0; ok && i < definition->entries.count; i++) {
        const struct entry *entry = definition->entries.items[i];
        const struct term *is_saved =
            term_at_version(context, guard_term(context, entry->guard, 0), definition->version);

        if (entry->kind == ENTRY_REQUIRE || entry->kind == ENTRY_SET || term_is(is_saved, 0))
            continue;
        ok = entry->kind == ENTRY_MEMBER && term_is(is_saved, 1) && !entry->count &&
             place_root(entry->place) == definition->self;
        if (ok)
            set_name(constant->builder, entry->label);
        ok = ok &&
             add_constant(constant, place_move(context, entry->place, definition->self, object),
                          entry->shape);
    }
    return ok && sercat_end(constant->builder);
}

static bool add_optional(const struct constant *constant, const struct term *value,
                         const struct shape *shape)
{
    sercat_builder *builder = constant->builder;

    sercat_begin_record(builder);
    set_name(builder, "nullopt");
    sercat_add_boolean(builder, value->kind == TERM_EMPTY);
    if (value->kind == TERM_EMPTY)
        return sercat_end(builder);
    set_name(builder, "data");
    return value->kind == TERM_POINTER && add_constant(constant, value->place, shape->item) &&
           sercat_end(builder);
}

/* For a standard type whose arguments are kept as its items. */
static bool add_parts(const struct constant *constant, const struct place *object,
                      const struct shape *shape, const char *first_name)
{
    sercat_context *context = constant->context;
    bool ok = sercat_begin_record(constant->builder);

    for (size_t i = 0; ok && i < shape->nparts; i++) {
        const struct shape *part = shape->parts[i];

        set_name(constant->builder, i == 0 ? first_name : "second");
        ok = add_constant(constant, place_item(context, object, i, part->type), part);
    }
    return ok && sercat_end(constant->builder);
}

static bool add_constant(const struct constant *constant, const struct place *place,
                         const struct shape *shape)
{
    if (shape->definition)
        return shape->kind == SHAPE_CLASS && add_members(constant, place, shape->definition);
    if (shape->kind == SHAPE_ARRAY || shape->kind == SHAPE_LIST)
        return add_items(constant, place, shape);
    if (shape->kind == SHAPE_PAIR)
        return add_parts(constant, place, shape, "first");
    if (text_begins(shape->text, "duration["))
        return add_parts(constant, place, shape, "count");
    if (text_begins(shape->text, "atomic["))
        return add_parts(constant, place, shape, "atomic_data");

    const struct term *value = store_read(constant->context, constant->store, place);
    return text_begins(shape->text, "optional[") ? add_optional(constant, value, shape)
                                                 : add_scalar(constant, value, shape);
}

const sercat_node *constant_find(sercat_context *context, const struct store *store,
                                 const struct place *place, const struct entry *member)
{
    struct constant constant = {context, sercat_builder_new(context), store};

    if (!member->shape || member->count || !add_constant(&constant, place, member->shape))
        return NULL;
    return sercat_builder_finish(constant.builder);
}
