/* The type in a declaration that stands for a C++ type. */
#include "clang_plugin.h"

#include <string.h>

#define ALL_ARGUMENTS (-1)

/* The standard types that cereal's own functions load. Any other function is interpreted. */
static const struct standard_type {
    const char *name;
    enum shape_kind kind;
    int narguments;
} standard_types[] = {
    {"vector", SHAPE_LIST, 1},
    {"deque", SHAPE_LIST, 1},
    {"list", SHAPE_LIST, 1},
    {"valarray", SHAPE_LIST, 1},
    {"forward_list", SHAPE_COLLECTION, 1},
    {"set", SHAPE_COLLECTION, 1},
    {"multiset", SHAPE_COLLECTION, 1},
    {"unordered_set", SHAPE_COLLECTION, 1},
    {"unordered_multiset", SHAPE_COLLECTION, 1},
    {"map", SHAPE_COLLECTION, 2},
    {"multimap", SHAPE_COLLECTION, 2},
    {"unordered_map", SHAPE_COLLECTION, 2},
    {"unordered_multimap", SHAPE_COLLECTION, 2},
    {"queue", SHAPE_OTHER, 1},
    {"stack", SHAPE_OTHER, 1},
    {"atomic", SHAPE_OTHER, 1},
    {"duration", SHAPE_OTHER, 1},
    {"complex", SHAPE_OTHER, 1},
    {"pair", SHAPE_PAIR, 2},
    {"monostate", SHAPE_OTHER, 0},
    {"tuple", SHAPE_OTHER, ALL_ARGUMENTS},
    {"variant", SHAPE_OTHER, ALL_ARGUMENTS},
    {"optional", SHAPE_POINTER, 1},
};

static const struct standard_type *find_standard(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(standard_types); i++) {
        if (text_is(name, standard_types[i].name))
            return &standard_types[i];
    }
    return NULL;
}

bool shape_is_built_in(const char *name)
{
    return find_standard(name) ||
           text_among(name,
                      "bool bint8 char string int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
                      "longlong ulonglong float32 float64 longdouble array bitset old_bitset "
                      "bytes repeat unique_ptr shared_ptr weak_ptr priority_queue time_point");
}

const struct shape *shape_new(sercat_context *context, struct shape shape)
{
    return keep_copy(context, &shape, sizeof shape);
}

const struct shape *shape_compose(sercat_context *context, struct shape shape,
                                  const struct shape *const *parts, size_t nparts)
{
    shape.parts = sercat_allocate(context, (nparts + 1) * sizeof(void *));
    shape.nparts = nparts;
    for (size_t i = 0; i < nparts; i++) {
        if (!parts[i])
            return NULL;
        shape.parts[i] = parts[i];
        shape.text = text_format(context, "%s%c%s", shape.text, i == 0 ? '[' : ',', parts[i]->text);
    }
    if (shape.kind == SHAPE_ARRAY)
        shape.text = text_format(context, "%s,%lld", shape.text, shape.length);
    if (nparts > 0)
        shape.text = text_format(context, "%s]", shape.text);
    return shape_new(context, shape);
}

const char *shape_number_text(CXType type)
{
    static const char *const integers[][2] = {
        {"uint8", "int8"}, {"uint16", "int16"}, {"uint32", "int32"}, {"uint64", "int64"}};
    long long nbytes = type_is_number(type) ? clang_Type_getSizeOf(type_bare(type)) : 0;

    switch (type_bare(type).kind) {
    case CXType_Enum:
        return shape_number_text(
            clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type_bare(type))));
    case CXType_Bool:
        return "bool";
    case CXType_Char_S:
    case CXType_Char_U:
        return "char";
    case CXType_LongLong:
        return "longlong";
    case CXType_ULongLong:
        return "ulonglong";
    case CXType_Float:
        return "float32";
    case CXType_Double:
        return "float64";
    case CXType_LongDouble:
        return nbytes == 16 ? "longdouble" : NULL;
    default:
        return nbytes > 0
                   ? integers[__builtin_ctzll((unsigned long long)nbytes)][type_is_signed(type)]
                   : NULL;
    }
}

const struct shape *shape_number(sercat_context *context, const char *text, CXType type)
{
    return text ? shape_new(context, (struct shape){SHAPE_NUMBER, text, .type = type}) : NULL;
}

/* The shape of what a container or a pointer holds, which cereal itself makes and loads. */
static const struct shape *held_shape(struct analysis *analysis, CXType type)
{
    const struct shape *shape = shape_of(analysis, type);

    if (shape && shape->definition)
        shape->definition->is_loaded_fresh = true;
    return shape;
}

static const struct shape *holder_of(struct analysis *analysis, struct shape shape, CXType item)
{
    shape.item = held_shape(analysis, item);
    return shape_compose(analysis->context, shape, &shape.item, 1);
}

static const struct shape *standard_shape(struct analysis *analysis, struct shape shape,
                                          int narguments)
{
    size_t nparts = (size_t)narguments;

    if (narguments == ALL_ARGUMENTS)
        nparts = (size_t)MAX(clang_Type_getNumTemplateArguments(shape.type), 0);

    const struct shape **parts = sercat_allocate(analysis->context, (nparts + 1) * sizeof(void *));
    for (unsigned i = 0; i < nparts; i++)
        parts[i] = held_shape(analysis, type_argument(shape.type, i));
    shape.item = nparts == 1 ? parts[0] : NULL;
    return nparts > 0 || narguments == 0 ? shape_compose(analysis->context, shape, parts, nparts)
                                         : NULL;
}

static const struct shape *pointer_shape(struct analysis *analysis, struct shape shape,
                                         const struct loader *loader)
{
    CXType type = type_argument(shape.type, 0);
    bool is_polymorphic =
        strstr(cursor_file(analysis->context, loader->function), "/polymorphic.hpp");

    if (!is_polymorphic && (type.kind != CXType_Record || !dispatch_constructor(analysis, type)))
        return holder_of(analysis, shape, type);

    struct definition *target = definition_of_target(analysis, type, is_polymorphic);
    const struct shape *part =
        shape_new(analysis->context,
                  (struct shape){.kind = SHAPE_CLASS, .text = target->name, .named = target});
    return shape_compose(analysis->context, shape, &part, 1);
}

/* is_known is false for a type whose function must be interpreted, such as std::priority_queue. */
static const struct shape *cereals_shape(struct analysis *analysis, const struct loader *loader,
                                         bool *is_known)
{
    sercat_context *context = analysis->context;
    CXType type = type_of(clang_Cursor_getArgument(loader->function, 1));
    const char *name = cursor_name(context, clang_getTypeDeclaration(type));
    const struct standard_type *standard = find_standard(name);
    struct shape shape = {
        .kind = standard ? standard->kind : SHAPE_OTHER, .text = name, .type = type};
    CXType first = type_argument(type, 0);

    *is_known = true;
    if (text_is(name, "variant") && *type_name_in(context, type, "boost"))
        shape.text = "boost::variant";
    if (standard)
        return standard_shape(analysis, shape, standard->narguments);
    if (text_is(name, "basic_string") && clang_Type_getSizeOf(first) == 1)
        return shape_new(context,
                         (struct shape){.kind = SHAPE_STRING, .text = "string", .type = type});
    if (text_is(name, "basic_string"))
        return holder_of(analysis, (struct shape){.kind = SHAPE_LIST, .text = "vector"}, first);
    if (text_is(name, "time_point"))
        return holder_of(analysis, shape, type_argument(type_argument(type, 1), 0));
    if (text_is(name, "bitset")) {
        shape.text =
            text_format(context, "bitset[%lld]", type_number_argument(context, type, 0, 0));
        return shape_new(context, shape);
    }
    if (text_is(name, "array")) {
        shape.kind = SHAPE_ARRAY;
        shape.length = type_number_argument(context, type, 1, 0);
        return holder_of(analysis, shape, first);
    }
    shape.kind = SHAPE_POINTER;
    *is_known = text_among(name, "unique_ptr shared_ptr weak_ptr");
    return *is_known ? pointer_shape(analysis, shape, loader) : NULL;
}

static const struct shape *enum_shape(struct analysis *analysis, CXType type, struct loader *loader)
{
    sercat_context *context = analysis->context;
    CXCursor declaration = clang_getTypeDeclaration(type);

    if (text_among(shape_number_text(type), "bool char") ||
        cursor_children_of_kind(context, declaration, CXCursor_EnumConstantDecl).count == 0)
        return shape_number(context, shape_number_text(type), type);
    if (!loader->definition) {
        loader->definition = definition_new(analysis, NULL, type);
        loader->definition->is_enum = true;
    }
    return shape_new(context, (struct shape){.kind = SHAPE_NUMBER,
                                             .text = loader->definition->name,
                                             .type = type,
                                             .named = loader->definition});
}

const struct shape *shape_of(struct analysis *analysis, CXType type)
{
    type = type_bare(type);
    if (type.kind == CXType_ConstantArray)
        return holder_of(analysis,
                         (struct shape){.kind = SHAPE_ARRAY,
                                        .text = "array",
                                        .length = clang_getArraySize(type)},
                         clang_getElementType(type));
    if (type.kind != CXType_Record && type.kind != CXType_Enum)
        return shape_number(analysis->context, shape_number_text(type), type);

    struct loader *loader = dispatch_loader(analysis, type);
    if (!loader)
        return NULL;
    if (dispatch_is_cereals(analysis, loader->function)) {
        bool is_known = type.kind == CXType_Enum;
        const struct shape *shape = is_known ? enum_shape(analysis, type, loader)
                                             : cereals_shape(analysis, loader, &is_known);
        if (is_known)
            return shape;
    }
    return definition_of_class(analysis, type)->shape;
}
