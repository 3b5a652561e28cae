/* What a C++ type's name tells of a shape, also where a sample has no value. */
#include "declaration/declaration.h"
#include "infer/observe.h"

#include <stdio.h>

static void fill(struct model *model, struct shape *shape, struct text name, unsigned depth);

static void fill_parts(struct model *model, struct shape *shape, struct text arguments,
                       unsigned depth)
{
    for (size_t i = 0; i < shape->nparts; i++)
        fill(model, shape->parts[i].shape, cpp_type_take_argument(&arguments), depth + 1);
}

static size_t count_arguments(struct text arguments)
{
    size_t narguments = 0;

    while (cpp_type_take_argument(&arguments).nbytes > 0)
        narguments++;
    return narguments;
}

static void make_two_members(struct model *model, struct shape *shape, const char *first,
                             const char *second)
{
    model_extend(model, shape, SHAPE_RECORD, 2);
    shape->has_members = true;
    shape->parts[0].name = name_of(first);
    shape->parts[1].name = name_of(second);
}

static void make_tuple(struct model *model, struct shape *shape, size_t nparts)
{
    model_extend(model, shape, SHAPE_RECORD, nparts);
    shape->has_members = true;
    for (size_t i = 0; i < nparts; i++) {
        char name[NUMBER_MAX_NBYTES];
        snprintf(name, sizeof name, "tuple_element%zu", i);
        shape->parts[i].name = name_of(name);
    }
}

static void make_leaf(struct shape *shape, enum shape_kind kind, uint32_t storage)
{
    shape->kind = kind;
    shape->storages = storage;
}

/* Returns the shape whose parts are the type's arguments. */
static struct shape *make_outline(struct model *model, struct shape *shape,
                                  const struct cpp_type *type)
{
    switch (type->kind) {
    case CPP_CLASS:
        shape->class_name = name_intern(type->name);
        break;
    case CPP_SCALAR:
        make_leaf(shape, SHAPE_SCALAR, STORAGE_OF(type->scalar));
        break;
    case CPP_STRING:
    case CPP_BYTES:
        make_leaf(shape, SHAPE_SCALAR, type->kind == CPP_STRING ? STORAGE_STRING : STORAGE_BYTES);
        break;
    case CPP_BITSET:
        make_leaf(shape, SHAPE_BITSET, STORAGE_BITSET);
        break;
    case CPP_LIST:
    case CPP_ARRAY:
    case CPP_MAP:
        model_extend(model, shape, SHAPE_LIST, 1);
        shape->storages = type->kind == CPP_ARRAY ? STORAGE_ABSENT : STORAGE_COUNT;
        if (type->kind != CPP_MAP)
            break;
        make_two_members(model, shape->parts[0].shape, "key", "value");
        return shape->parts[0].shape;
    case CPP_PAIR:
        make_two_members(model, shape, "first", "second");
        break;
    case CPP_COMPLEX:
        make_two_members(model, shape, "real", "imag");
        shape->parts[1].shape = shape->parts[0].shape;
        break;
    case CPP_TUPLE:
        make_tuple(model, shape, count_arguments(type->arguments));
        break;
    case CPP_VARIANT:
        model_extend(model, shape, SHAPE_VARIANT, count_arguments(type->arguments));
        break;
    case CPP_OPTIONAL:
    case CPP_POINTER:
        model_extend(model, shape, type->kind == CPP_POINTER ? SHAPE_POINTER : SHAPE_OPTIONAL, 1);
        break;
    }
    return shape;
}

static void fill(struct model *model, struct shape *shape, struct text name, unsigned depth)
{
    if (name.nbytes == 0 || depth > TYPE_MAX_EXPRESSION_DEPTH)
        return;
    struct cpp_type type = cpp_type_parse(name, model->compiler);
    shape->keyword = type.keyword;
    if (type.kind == CPP_ARRAY || type.kind == CPP_BITSET)
        shape->length = type.count;
    fill_parts(model, make_outline(model, shape, &type), type.arguments, depth);
}

void observe_type_name(struct model *model, struct shape *shape, name_id type_name)
{
    struct name_buffer scratch;

    fill(model, shape, name_text(type_name, &scratch), 0);
}
