/* Plain structs, as Binsparse's custom types and as binary_data() loads them. */
#include "clang_plugin.h"

struct declarer {
    struct analysis *analysis;
    bool is_for_binsparse; /* otherwise padding is declared too */
    CXCursor obstacle;     /* the first field that is not plain data */
};

static const struct shape *plain_shape(struct declarer *declarer, CXType written);

static const char *binsparse_number(CXType type)
{
    static const char *const changes[][2] = {
        {"bool", "bint8"}, {"longlong", "int64"}, {"ulonglong", "uint64"}, {"longdouble", NULL}};
    const char *text = shape_number_text(type);

    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (text_is(text, changes[i][0]))
            return changes[i][1];
    }
    if (text_is(text, "char"))
        return type_is_signed(type) ? "int8" : "uint8";
    return text;
}

static const struct shape *array_shape(struct declarer *declarer, CXType item, long long length)
{
    sercat_context *context = declarer->analysis->context;
    struct shape array = {.kind = SHAPE_ARRAY, .text = "array", .length = length};

    if (length <= 0)
        return NULL;
    if (text_is(shape_number_text(item), "char"))
        return shape_new(context,
                         (struct shape){.text = text_format(context, "bytes[%lld]", length)});
    array.item = plain_shape(declarer, item);
    return shape_compose(context, array, &array.item, 1);
}

/* The name that the source gives a struct: that of its typedef, or else its tag. */
static const char *struct_name(sercat_context *context, CXType written)
{
    CXType type = written.kind == CXType_Elaborated ? clang_Type_getNamedType(written) : written;
    const char *name = cursor_name(context, clang_getTypeDeclaration(type));

    return *name ? name : "unnamed";
}

static void add_padding(struct declarer *declarer, struct definition *definition, long long nbytes)
{
    sercat_context *context = declarer->analysis->context;

    if (nbytes > 0 && !declarer->is_for_binsparse)
        entries_add(context, &definition->entries,
                    (struct entry){.kind = ENTRY_MEMBER,
                                   .place = place_local(context, "padding", (CXType){0}),
                                   .count = term_integer(context, nbytes)});
}

static bool add_fields(struct declarer *declarer, struct definition *definition)
{
    sercat_context *context = declarer->analysis->context;
    struct cursors fields = type_fields(context, definition->type);
    long long end = 0;

    for (size_t i = 0; i < fields.count; i++) {
        CXCursor field = fields.items[i];
        const char *name = cursor_name(context, field);
        long long offset = clang_Cursor_getOffsetOfField(field) / 8;
        const struct shape *shape =
            clang_Cursor_isBitField(field) || !*name || offset < end || (i == 0 && offset > 0)
                ? NULL
                : plain_shape(declarer, clang_getCursorType(field));

        if (!shape && clang_Cursor_isNull(declarer->obstacle))
            declarer->obstacle = field;
        if (!shape)
            return false;
        add_padding(declarer, definition, offset - end);
        entries_add(
            context, &definition->entries,
            (struct entry){.kind = ENTRY_MEMBER, .shape = shape, .name = name, .source = field});
        end = offset + clang_Type_getSizeOf(type_of(field));
    }
    add_padding(declarer, definition, clang_Type_getSizeOf(definition->type) - end);
    return fields.count > 0;
}

static const struct shape *struct_shape(struct declarer *declarer, CXType written)
{
    struct analysis *analysis = declarer->analysis;
    sercat_context *context = analysis->context;
    CXType type = type_bare(written);
    void **slot = cursor_table_slot(context, &analysis->structs, clang_getTypeDeclaration(type));
    const char *name = struct_name(context, written);

    if (*slot)
        return *slot;

    struct definition *definition = definition_new(
        analysis, declarer->is_for_binsparse ? name : text_format(context, "raw_%s", name), type);
    if (!add_fields(declarer, definition))
        return NULL;
    labels_assign(context, definition);
    *slot = (void *)shape_new(context, (struct shape){.kind = SHAPE_STRUCT,
                                                      .text = definition->name,
                                                      .type = type,
                                                      .named = definition});
    return *slot;
}

static const struct shape *plain_shape(struct declarer *declarer, CXType written)
{
    sercat_context *context = declarer->analysis->context;
    CXType type = clang_getCanonicalType(written);
    const char *standard = type_name_in(context, type, "std");

    if (type.kind == CXType_ConstantArray)
        return array_shape(declarer,
                           clang_getElementType(written.kind == type.kind ? written : type),
                           clang_getArraySize(type));
    if (type_is_reference(type))
        return NULL;
    if (text_is(standard, "array"))
        return array_shape(declarer, type_argument(type, 0),
                           type_number_argument(context, type, 1, 0));
    if (type.kind == CXType_Complex || text_is(standard, "complex")) {
        CXType part =
            type.kind == CXType_Complex ? clang_getElementType(type) : type_argument(type, 0);
        const struct shape *parts[] = {type_is_float(part) ? plain_shape(declarer, part) : NULL};
        return shape_compose(context, (struct shape){.text = "complex"}, parts, 1);
    }
    if (type_is_own_class(context, type))
        return struct_shape(declarer, written);
    return shape_number(
        context, declarer->is_for_binsparse ? binsparse_number(type) : shape_number_text(type),
        type);
}

const struct shape *structs_shape_in_memory(struct analysis *analysis, CXType type)
{
    return plain_shape(&(struct declarer){analysis, false, clang_getNullCursor()}, type);
}

/* A member that was meant for cereal, or a null cursor. */
static CXCursor find_load_function(sercat_context *context, CXType type)
{
    struct cursors members = cursor_children(context, type_pattern(context, type));

    for (size_t i = 0; i < members.count; i++) {
        CXCursor member = members.items[i];

        if ((member.kind == CXCursor_FunctionTemplate || member.kind == CXCursor_CXXMethod) &&
            text_among(cursor_name(context, member),
                       "serialize save load load_minimal load_and_construct"))
            return member;
    }
    return clang_getNullCursor();
}

/* NULL after a report. */
static const struct shape *root_shape(struct declarer *declarer, const struct root *root)
{
    sercat_context *context = declarer->analysis->context;
    CXCursor function = find_load_function(context, root->type);
    const struct shape *shape =
        type_is_own_class(context, root->type) ? plain_shape(declarer, root->type) : NULL;

    if (!clang_Cursor_isNull(function))
        sercat_report(
            context, SERCAT_UNSUPPORTED, NULL, NULL, "%s: %s has a function %s, but %s",
            cursor_position(context, function), root->type_text, cursor_name(context, function),
            clang_Cursor_isNull(declarer->analysis->probe)
                ? "cereal's headers were not found; name their directory with --cflags -IDIRECTORY"
                : "cereal cannot load it from a BinaryInputArchive");
    else if (!shape && !clang_Cursor_isNull(declarer->obstacle))
        sercat_report(
            context, SERCAT_UNSUPPORTED, NULL, NULL,
            "%s: cereal finds no function that loads %s, and Binsparse has no type for `%s`",
            cursor_position(context, declarer->obstacle), root->type_text,
            cursor_excerpt(context, declarer->obstacle));
    else if (!shape)
        sercat_report(
            context, SERCAT_UNSUPPORTED, NULL, NULL,
            "--root %s: cereal finds no function that loads it, and it is no struct with members",
            root->type_text);
    else
        return shape;
    return NULL;
}

sercat_node *structs_declare(struct analysis *analysis)
{
    struct declarer declarer = {analysis, true, clang_getNullCursor()};
    struct definition roots = {0};

    for (size_t i = 0; i < analysis->nroots; i++) {
        const struct shape *shape = root_shape(&declarer, &analysis->roots[i]);
        if (!shape)
            return NULL;
        entries_add(analysis->context, &roots.entries,
                    (struct entry){.kind = ENTRY_MEMBER, .shape = shape});
    }
    return document_build(analysis, &roots, false);
}
