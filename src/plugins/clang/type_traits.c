#include "syntax.h"

#include <stdlib.h>
#include <string.h>

/* How many levels of members are searched for an archive. Pointers can make the search endless. */
#define ARCHIVE_SEARCH_DEPTH 3

bool type_is_reference(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;

    return kind == CXType_LValueReference || kind == CXType_RValueReference;
}

CXType type_bare(CXType type)
{
    type = clang_getCanonicalType(type);
    return type_is_reference(type) ? clang_getCanonicalType(clang_getPointeeType(type)) : type;
}

CXType type_of(CXCursor cursor)
{
    return type_bare(clang_getCursorType(cursor));
}

CXType type_of_owner(CXCursor member)
{
    return type_of(clang_getCursorSemanticParent(member));
}

CXType type_pointee(CXType type)
{
    return type_bare(clang_getPointeeType(type_bare(type)));
}

CXType type_argument(CXType type, unsigned index)
{
    return type_bare(clang_Type_getTemplateArgumentAsType(type_bare(type), index));
}

bool type_same(CXType type, CXType other)
{
    type = type_bare(type);
    other = type_bare(other);
    if (type.kind != other.kind)
        return false;
    switch (type.kind) {
    case CXType_Record:
    case CXType_Enum:
        return clang_equalCursors(clang_getTypeDeclaration(type), clang_getTypeDeclaration(other));
    case CXType_Pointer:
        return type_same(type_pointee(type), type_pointee(other));
    case CXType_ConstantArray:
        return type_same(clang_getElementType(type), clang_getElementType(other));
    default:
        return true;
    }
}

/* ---- Numbers ---- */

static enum CXTypeKind kind_of_number(CXType type)
{
    type = type_bare(type);
    if (type.kind == CXType_Enum)
        type = type_bare(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    return type.kind;
}

bool type_is_signed(CXType type)
{
    return kind_of_number(type) >= CXType_Char_S && kind_of_number(type) <= CXType_LongLong;
}

bool type_is_integer(CXType type)
{
    return type_is_signed(type) ||
           (kind_of_number(type) >= CXType_Bool && kind_of_number(type) <= CXType_ULongLong);
}

bool type_is_float(CXType type)
{
    return type_bare(type).kind >= CXType_Float && type_bare(type).kind <= CXType_LongDouble;
}

bool type_is_number(CXType type)
{
    return type_is_integer(type) || type_is_float(type);
}

bool type_is_raw(CXType type)
{
    enum CXTypeKind kind = type_bare(type).kind;

    return kind == CXType_Void || kind == CXType_Char_S || kind == CXType_Char_U ||
           kind == CXType_UChar;
}

/* ---- Classes ---- */

bool type_is_own_class(sercat_context *context, CXType type)
{
    type = type_bare(type);
    return type.kind == CXType_Record &&
           !cursor_is_in_library(context, clang_getTypeDeclaration(type));
}

const char *type_name_in(sercat_context *context, CXType type, const char *space)
{
    type = type_bare(type);

    CXCursor declaration = clang_getTypeDeclaration(type);
    return type.kind == CXType_Record && text_is(cursor_namespace(context, declaration), space)
               ? cursor_name(context, declaration)
               : "";
}

bool type_is_std(sercat_context *context, CXType type, const char *names)
{
    return text_among(type_name_in(context, type, "std"), names);
}

const char *type_spelling(sercat_context *context, CXType type)
{
    type = type_bare(type);
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        type = type_of(clang_getTypeDeclaration(type));
    return text_replace(context, text_take(context, clang_getTypeSpelling(type)),
                        "(anonymous namespace)::", "");
}

/* libclang gives the values of a function's template arguments, but not those of a class's. */
long long type_number_argument(sercat_context *context, CXType type, unsigned index,
                               long long otherwise)
{
    unsigned depth = 0;

    for (const char *at = type_spelling(context, type); *at; at++) {
        depth += *at == '<' || *at == '(';
        if (depth == 1 && (*at == '<' || *at == ',') && index-- == 0)
            return strtoll(at + 1, NULL, 10);
        depth -= *at == '>' || *at == ')';
    }
    return otherwise;
}

struct field_search {
    sercat_context *context;
    struct cursors found;
};

static enum CXVisitorResult collect_field(CXCursor field, CXClientData state)
{
    struct field_search *search = state;

    cursors_add(search->context, &search->found, field);
    return CXVisit_Continue;
}

struct cursors type_fields(sercat_context *context, CXType type)
{
    struct field_search search = {context, {0}};

    if (type_bare(type).kind == CXType_Record)
        clang_Type_visitFields(type_bare(type), collect_field, &search);
    return search.found;
}

CXCursor type_pattern(sercat_context *context, CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type_bare(type));
    CXCursor pattern = clang_getCursorDefinition(clang_getSpecializedCursorTemplate(declaration));

    /* An implicit instance has the location of its template, and no children of its own. */
    if (clang_Cursor_isNull(pattern) ||
        cursor_children_of_kind(context, declaration, CXCursor_FieldDecl).count > 0)
        return declaration;
    return pattern;
}

struct cursors type_members(sercat_context *context, CXType type, enum CXCursorKind kind)
{
    return cursor_children_of_kind(context, type_pattern(context, type), kind);
}

struct cursors type_parts(sercat_context *context, CXType type)
{
    struct cursors parts = type_members(context, type, CXCursor_CXXBaseSpecifier);
    struct cursors fields = type_fields(context, type);

    for (size_t i = 0; i < fields.count; i++)
        cursors_add(context, &parts, fields.items[i]);
    return parts;
}

/* The members and the bases of a class, or the arguments of a library's template. */
static size_t find_parts(sercat_context *context, CXType type, CXType **parts)
{
    struct cursors members = {0};
    size_t narguments = 0;

    if (type_is_own_class(context, type))
        members = type_parts(context, type);
    else if (clang_Type_getNumTemplateArguments(type) > 0)
        narguments = (size_t)clang_Type_getNumTemplateArguments(type);
    *parts = sercat_allocate(context, (members.count + narguments + 1) * sizeof **parts);
    for (size_t i = 0; i < members.count; i++)
        (*parts)[i] = clang_getCursorType(members.items[i]);
    for (unsigned i = 0; i < narguments; i++)
        (*parts)[i] = clang_Type_getTemplateArgumentAsType(type, i);
    return members.count + narguments;
}

bool type_is_archive(sercat_context *context, CXType type)
{
    return text_among(type_name_in(context, type, "cereal"),
                      "BinaryInputArchive JSONInputArchive InputArchive InputArchiveBase "
                      "JSONOutputArchive OutputArchive");
}

static bool holds_archive(sercat_context *context, CXType type, int depth)
{
    CXType *parts;

    for (type = type_bare(type); type.kind == CXType_Pointer;)
        type = type_pointee(type);
    if (type_is_archive(context, type))
        return true;
    for (size_t i = depth > 0 ? find_parts(context, type, &parts) : 0; i-- > 0;) {
        if (holds_archive(context, parts[i], depth - 1))
            return true;
    }
    return false;
}

bool type_holds_archive(sercat_context *context, CXType type)
{
    return holds_archive(context, type, ARCHIVE_SEARCH_DEPTH);
}

/* What a container or a smart pointer of a library holds counts as a part of it. */
bool type_holds_reference(sercat_context *context, CXType type)
{
    CXType *parts;

    type = type_bare(type);
    if (type_is_std(context, type, "function reference_wrapper span _Bind _Bit_reference"))
        return true;

    bool is_own = type_is_own_class(context, type);
    for (size_t i = find_parts(context, type, &parts); i-- > 0;) {
        CXType part = clang_getCanonicalType(parts[i]);

        if (type_is_reference(part) || (is_own && part.kind == CXType_Pointer)) {
            if (!clang_isConstQualifiedType(clang_getPointeeType(part)))
                return true;
        } else if (is_own && type_holds_reference(context, part)) {
            return true;
        }
    }
    return false;
}
