#include "declaration/cpp_type.h"

struct scalar {
    const char *name;
    enum sercat_type type;
};

static const struct scalar scalars[] = {
    {"bool", SERCAT_TYPE_BOOL},
    {"char", SERCAT_TYPE_CHAR},
    {"signed char", SERCAT_TYPE_INT8},
    {"unsigned char", SERCAT_TYPE_UINT8},
    {"short", SERCAT_TYPE_INT16},
    {"unsigned short", SERCAT_TYPE_UINT16},
    {"char16_t", SERCAT_TYPE_UINT16},
    {"int", SERCAT_TYPE_INT32},
    {"wchar_t", SERCAT_TYPE_INT32},
    {"unsigned int", SERCAT_TYPE_UINT32},
    {"char32_t", SERCAT_TYPE_UINT32},
    {"long", SERCAT_TYPE_INT64},
    {"unsigned long", SERCAT_TYPE_UINT64},
    {"long long", SERCAT_TYPE_LONGLONG},
    {"unsigned long long", SERCAT_TYPE_ULONGLONG},
    {"float", SERCAT_TYPE_FLOAT32},
    {"double", SERCAT_TYPE_FLOAT64},
    {"long double", SERCAT_TYPE_LONGDOUBLE},
};

/* Where MSVC differs. Its long long is int64_t, which JSON has as a number. */
static const struct scalar msvc_scalars[] = {
    {"wchar_t", SERCAT_TYPE_UINT16},          {"long", SERCAT_TYPE_INT32},
    {"unsigned long", SERCAT_TYPE_UINT32},    {"__int64", SERCAT_TYPE_INT64},
    {"unsigned __int64", SERCAT_TYPE_UINT64}, {"long double", SERCAT_TYPE_FLOAT64},
};

/* Adapters, atomics and durations are saved as classes with named members, so they are not here. */
static const struct {
    const char *name;
    enum cpp_kind kind;
    const char *keyword;
} standard_types[] = {
    {"string", CPP_STRING, NULL},
    {"basic_string", CPP_STRING, NULL},
    {"bitset", CPP_BITSET, NULL},
    {"vector", CPP_LIST, "vector"},
    {"valarray", CPP_LIST, "vector"},
    {"list", CPP_LIST, "list"},
    {"forward_list", CPP_LIST, "list"},
    {"deque", CPP_LIST, "deque"},
    {"set", CPP_LIST, "set"},
    {"multiset", CPP_LIST, "set"},
    {"unordered_set", CPP_LIST, "set"},
    {"unordered_multiset", CPP_LIST, "set"},
    {"map", CPP_MAP, NULL},
    {"multimap", CPP_MAP, NULL},
    {"unordered_map", CPP_MAP, NULL},
    {"unordered_multimap", CPP_MAP, NULL},
    {"array", CPP_ARRAY, NULL},
    {"pair", CPP_PAIR, NULL},
    {"tuple", CPP_TUPLE, NULL},
    {"complex", CPP_COMPLEX, NULL},
    {"optional", CPP_OPTIONAL, NULL},
    {"variant", CPP_VARIANT, NULL},
    {"unique_ptr", CPP_POINTER, "unique_ptr"},
    {"shared_ptr", CPP_POINTER, "shared_ptr"},
    {"weak_ptr", CPP_POINTER, "weak_ptr"},
};

/* MSVC begins the name of every class or enum with its keyword. */
static bool remove_keyword(struct text *name)
{
    return text_take_prefix(name, "class ") || text_take_prefix(name, "struct ") ||
           text_take_prefix(name, "union ") || text_take_prefix(name, "enum ");
}

bool cpp_type_is_from_msvc(struct text name)
{
    text_take_prefix(&name, "unsigned ");
    return remove_keyword(&name) || text_starts_with(name, "__int64");
}

static struct text unqualified(struct text name)
{
    while (text_take_prefix(&name, " ") || text_take_suffix(&name, " ") ||
           text_take_suffix(&name, "&") || text_take_suffix(&name, " const") ||
           text_take_suffix(&name, " volatile") || remove_keyword(&name))
        continue;
    return name;
}

/* Cuts a final "<...>" off a name, and returns what was between the brackets. */
static struct text split_arguments(struct text *name)
{
    struct text rest = *name;
    size_t depth = 1;

    if (!text_take_suffix(&rest, ">"))
        return text_of("");
    for (size_t i = rest.nbytes; i-- > 0;) {
        depth += rest.bytes[i] == '>';
        depth -= rest.bytes[i] == '<';
        if (depth == 0) {
            name->nbytes = i;
            return text_skip(rest, i + 1);
        }
    }
    return text_of("");
}

struct text cpp_type_take_argument(struct text *arguments)
{
    struct text argument = {arguments->bytes, 0};
    ptrdiff_t depth = 0;

    for (; argument.nbytes < arguments->nbytes; argument.nbytes++) {
        char byte = argument.bytes[argument.nbytes];
        if (byte == ',' && depth == 0)
            break;
        depth += byte == '<' || byte == '(';
        depth -= byte == '>' || byte == ')';
    }
    *arguments = text_skip(*arguments, argument.nbytes);
    text_take_prefix(arguments, ",");
    return unqualified(argument);
}

/* Reads the digits at the start of "3ul" or "3]". */
static bool parse_count(struct text text, uint64_t *count)
{
    struct number number = number_parse(text_before(text, "ulUL]"));

    *count = number.magnitude;
    return number.kind == NUMBER_INTEGER && !number.negative;
}

/* "short [2][3]" is two of "short [3]". */
static bool parse_c_array(struct cpp_type *type)
{
    struct text item = type->name;
    size_t rank = 0;

    while (text_take_suffix(&item, "]")) {
        const char *bracket = memrchr(item.bytes, '[', item.nbytes);
        if (!bracket)
            return false;
        size_t start = (size_t)(bracket - item.bytes);
        if (!parse_count(text_skip(item, start + 1), &type->count))
            return false;
        item.nbytes = start;
        rank++;
    }
    type->arguments = rank == 1 ? item : text_of("");
    return rank > 0;
}

/* Removes "std::" and a library's inline namespace, such as __cxx11 or __1. */
static bool remove_standard_namespace(struct text *name)
{
    if (!text_take_prefix(name, "std::"))
        return false;
    const char *separator = memmem(name->bytes, name->nbytes, "::", 2);
    if (separator && text_starts_with(*name, "__"))
        *name = text_skip(*name, (size_t)(separator + 2 - name->bytes));
    return true;
}

static void parse_standard_type(struct cpp_type *type, struct text head)
{
    struct text arguments = type->arguments;

    for (size_t i = 0; i < COUNT_OF(standard_types); i++) {
        if (text_equals(head, standard_types[i].name)) {
            type->kind = standard_types[i].kind;
            type->keyword = standard_types[i].keyword;
        }
    }
    if (type->kind == CPP_ARRAY)
        cpp_type_take_argument(&arguments);
    if ((type->kind == CPP_ARRAY || type->kind == CPP_BITSET) &&
        !parse_count(unqualified(arguments), &type->count))
        type->kind = CPP_CLASS;
}

static void parse_scalar(struct cpp_type *type, const struct scalar *known, size_t nknown)
{
    for (size_t i = 0; i < nknown; i++) {
        if (text_equals(type->name, known[i].name)) {
            type->kind = CPP_SCALAR;
            type->scalar = known[i].type;
        }
    }
}

struct cpp_type cpp_type_parse(struct text name, enum cpp_compiler compiler)
{
    struct cpp_type type = {.kind = CPP_CLASS, .name = unqualified(name)};

    if (text_take_prefix(&type.name, "cereal::base_class<") ||
        text_take_prefix(&type.name, "cereal::virtual_base_class<")) {
        text_take_suffix(&type.name, ">");
        type.name = unqualified(type.name);
    }
    if (parse_c_array(&type)) {
        type.kind = CPP_ARRAY;
        return type;
    }
    struct text head = type.name;
    type.arguments = split_arguments(&head);
    parse_scalar(&type, scalars, COUNT_OF(scalars));
    if (compiler == CPP_MSVC)
        parse_scalar(&type, msvc_scalars, COUNT_OF(msvc_scalars));
    if (text_equals(head, "cereal binary data"))
        type.kind = CPP_BYTES;
    else if (remove_standard_namespace(&head))
        parse_standard_type(&type, head);
    return type;
}
