#include "declaration/parser.h"

#define SCALAR(word, type, in_binsparse)                                                \
    {                                                                                   \
        .name = (word), .scalar = SERCAT_TYPE_##type, .is_in_binsparse = (in_binsparse) \
    }

#define LIKE_VECTOR(word)                                                     \
    {                                                                         \
        (word), TYPE_LIST, .arguments = ARGUMENTS_ITEM, .can_be_hidden = true \
    }
#define LIKE_MAP(word)                                                                   \
    {                                                                                    \
        (word), TYPE_LIST, .arguments = ARGUMENTS_TWO, .can_be_hidden = true, .parts = { \
            "key",                                                                       \
            "value"                                                                      \
        }                                                                                \
    }
#define WRAPPER(word, inner_word, ...)                                              \
    {                                                                               \
        (word), TYPE_RECORD, .arguments = ARGUMENTS_WRAPPED, .can_be_hidden = true, \
                             .parts = {__VA_ARGS__}, .inner = (inner_word)          \
    }

static const struct builtin builtins[] = {
    SCALAR("int32", INT32, true),
    SCALAR("int64", INT64, true),
    SCALAR("int16", INT16, true),
    SCALAR("int8", INT8, true),
    SCALAR("uint32", UINT32, true),
    SCALAR("uint64", UINT64, true),
    SCALAR("uint16", UINT16, true),
    SCALAR("uint8", UINT8, true),
    SCALAR("float32", FLOAT32, true),
    SCALAR("float64", FLOAT64, true),
    SCALAR("float", FLOAT32, true),
    SCALAR("double", FLOAT64, true),
    SCALAR("bint8", BOOL, true),
    SCALAR("bool", BOOL, false),
    SCALAR("char", CHAR, false),
    SCALAR("longlong", LONGLONG, false),
    SCALAR("ulonglong", ULONGLONG, false),
    SCALAR("longdouble", LONGDOUBLE, false),
    {"string", TYPE_STRING, .arguments = ARGUMENTS_NONE},
    {"bytes", TYPE_BYTES, .arguments = ARGUMENTS_SIZE, .is_in_binsparse = true},
    {"bitset", TYPE_BITSET, .arguments = ARGUMENTS_SIZE},
    {"old_bitset", TYPE_BITSET, .arguments = ARGUMENTS_SIZE, .is_other_form = true,
     .can_be_hidden = true},
    {"vector", TYPE_LIST, .arguments = ARGUMENTS_ITEM},
    {"list", TYPE_LIST, .arguments = ARGUMENTS_ITEM},
    {"deque", TYPE_LIST, .arguments = ARGUMENTS_ITEM},
    {"set", TYPE_LIST, .arguments = ARGUMENTS_ITEM},
    {"map", TYPE_LIST, .arguments = ARGUMENTS_TWO, .parts = {"key", "value"}},
    {"array", TYPE_ARRAY, .arguments = ARGUMENTS_ITEM_SIZE, .is_in_binsparse = true},
    {"repeat", TYPE_REPEAT, .arguments = ARGUMENTS_ITEM_COUNT},
    {"pair", TYPE_RECORD, .arguments = ARGUMENTS_TWO, .parts = {"first", "second"}},
    {"tuple", TYPE_RECORD, .arguments = ARGUMENTS_MANY},
    {"complex", TYPE_RECORD, .arguments = ARGUMENTS_PARTS, .is_in_binsparse = true,
     .parts = {"real", "imag"}},
    {"optional", TYPE_OPTIONAL, .arguments = ARGUMENTS_ITEM},
    {"variant", TYPE_VARIANT, .arguments = ARGUMENTS_MANY},
    {"boost::variant", TYPE_VARIANT, .arguments = ARGUMENTS_MANY, .is_other_form = true,
     .can_be_hidden = true},
    {"unique_ptr", TYPE_UNIQUE_POINTER, .arguments = ARGUMENTS_ITEM},
    {"shared_ptr", TYPE_SHARED_POINTER, .arguments = ARGUMENTS_ITEM},
    {"weak_ptr", TYPE_WEAK_POINTER, .arguments = ARGUMENTS_ITEM},
    LIKE_VECTOR("forward_list"),
    LIKE_VECTOR("valarray"),
    LIKE_VECTOR("multiset"),
    LIKE_VECTOR("unordered_set"),
    LIKE_VECTOR("unordered_multiset"),
    LIKE_MAP("multimap"),
    LIKE_MAP("unordered_map"),
    LIKE_MAP("unordered_multimap"),
    WRAPPER("queue", "deque", "container"),
    WRAPPER("stack", "deque", "container"),
    WRAPPER("priority_queue", "vector", "comparator", "container"),
    WRAPPER("atomic", NULL, "atomic_data"),
    WRAPPER("duration", NULL, "count"),
    WRAPPER("time_point", "duration", "time_since_epoch"),
    {"monostate", TYPE_RECORD, .arguments = ARGUMENTS_NONE, .can_be_hidden = true},
};

/* C++ names that are too far from ours for a spelling check, or nearer to the wrong one. */
static const char *const translations[][2] = {
    {"short", "int16"},     {"int", "int32"},           {"long", "int64"},
    {"unsigned", "uint32"}, {"unsigned int", "uint32"}, {"unsigned long", "uint64"},
    {"size_t", "uint64"},
};

const struct builtin *builtin_named(struct text name)
{
    /* Recognition asks this of every name in the catalogue, for each entry that it tries. */
    for (size_t i = 0; name.nbytes > 0 && i < COUNT_OF(builtins); i++) {
        if (name.bytes[0] == builtins[i].name[0] && text_equals(name, builtins[i].name))
            return &builtins[i];
    }
    return NULL;
}

void builtin_suggest(struct suggestion *suggestion, bool is_binsparse)
{
    text_take_prefix(&suggestion->misspelt, "std::");
    for (size_t i = 0; i < COUNT_OF(translations); i++) {
        if (text_equals(suggestion->misspelt, translations[i][0]))
            suggestion->misspelt = text_of(translations[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (!is_binsparse || builtins[i].is_in_binsparse)
            suggestion_offer(suggestion, builtins[i].name);
    }
}
