#include "declaration/layout.h"

#include <ctype.h>
#include <inttypes.h>

#define INDENT 4

static const char preamble[] = "/* Written by sercat types --header. */\n"
                               "#include <assert.h>\n"
                               "#include <stdalign.h>\n"
                               "#include <stdbool.h>\n"
                               "#include <stddef.h>\n"
                               "#include <stdint.h>\n";

/* The keywords of C and C++, and the lower-case macros of the compiler and of those headers. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit"
    " continue decltype default delete do double dynamic_cast else enum errno explicit export"
    " extern false float for friend goto i386 if inline int linux long mutable namespace new"
    " noexcept not not_eq nullptr offsetof operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast std struct switch template this thread_local throw true try typedef typeid"
    " typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor"
    " xor_eq NULL ";

struct layout_writer {
    sercat_context *context;
    sercat_output *output;
    const char **tags; /* by the index of a custom type */
};

/* ---- Identifiers ---- */

/* The suffixes are those of the types and limits in <stdint.h>. */
static bool is_reserved(sercat_context *context, struct text word)
{
    return strstr(reserved_words, context_printf(context, " %s ", word.bytes)) ||
           text_ends_with(word, "_t") || text_ends_with(word, "_MIN") ||
           text_ends_with(word, "_MAX") || text_ends_with(word, "_WIDTH");
}

static char *spell_as_identifier(sercat_context *context, struct text name)
{
    struct buffer word = {0};

    if (name.nbytes == 0 || !isalpha((uint8_t)name.bytes[0]))
        buffer_append_string(&word, "m");
    for (size_t i = 0; i < name.nbytes; i++)
        buffer_append(&word, isalnum((uint8_t)name.bytes[i]) ? &name.bytes[i] : "_", 1);
    if (is_reserved(context, text_of(word.bytes)))
        buffer_append_string(&word, "_");
    return context_take(context, &word);
}

/* An identifier like name that is not yet taken. position tells namesakes apart. */
static const char *take_identifier(sercat_context *context, struct hash_table *taken,
                                   struct text name, size_t position)
{
    char *word = spell_as_identifier(context, name);

    while (hash_table_put(taken, name_of(word), true))
        word = context_printf(context, "%s_%zu", word, position + 1);
    return word;
}

/* ---- Structs ---- */

static const char *scalar_name(sercat_context *context, enum sercat_type type)
{
    static const char *const keywords[ELEMENT_NTYPES] = {
        [SERCAT_TYPE_BOOL] = "bool",
        [SERCAT_TYPE_CHAR] = "char",
        [SERCAT_TYPE_LONGLONG] = "long long",
        [SERCAT_TYPE_ULONGLONG] = "unsigned long long",
        [SERCAT_TYPE_FLOAT32] = "float",
        [SERCAT_TYPE_FLOAT64] = "double",
        [SERCAT_TYPE_LONGDOUBLE] = "long double",
    };

    return keywords[type] ? keywords[type]
                          : context_printf(context, "%s_t", element_type_name(type));
}

static const char **write_members(const struct layout_writer *writer, const struct type *record,
                                  int indent);

static void write_member(const struct layout_writer *writer, const struct type *type,
                         const char *name, int indent)
{
    const struct type *base = type;

    while (base->item)
        base = base->item;
    output_printf(writer->output, "%*s", indent, "");
    if (base->is_custom) {
        output_printf(writer->output, "struct %s", writer->tags[base->index]);
    } else if (base->kind == TYPE_RECORD) {
        output_string(writer->output, "struct ");
        write_members(writer, base, indent);
    } else {
        enum sercat_type scalar = base->kind == TYPE_BYTES ? SERCAT_TYPE_UINT8 : base->scalar;
        output_string(writer->output, scalar_name(writer->context, scalar));
    }
    output_printf(writer->output, " %s", name);
    for (; type && type->count > 0; type = type->item)
        output_printf(writer->output, "[%" PRIu64 "]", type->count);
    output_string(writer->output, ";\n");
}

/* Writes "{ ... }" and returns the identifiers of the members. */
static const char **write_members(const struct layout_writer *writer, const struct type *record,
                                  int indent)
{
    const char **names = sercat_allocate(writer->context, record->nmembers * sizeof(char *));
    struct hash_table taken = {0};

    output_string(writer->output, "{\n");
    for (size_t i = 0; i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        names[i] = take_identifier(writer->context, &taken, NAME_TEXT(member->label), i);
        write_member(writer, member->type, names[i], indent + INDENT);
    }
    hash_table_free(&taken);
    output_printf(writer->output, "%*s}", indent, "");
    return names;
}

static void write_struct(const struct layout_writer *writer, const struct type *type)
{
    sercat_output *output = writer->output;
    const char *tag = writer->tags[type->index];

    output_printf(output, "\nstruct %s ", tag);
    const char **names = write_members(writer, type, 0);
    output_printf(output, ";\nstatic_assert(sizeof(struct %s) == %zu, \"size\");\n", tag,
                  type->c_nbytes);
    output_printf(output, "static_assert(alignof(struct %s) == %zu, \"alignment\");\n", tag,
                  type->c_alignment);
    for (size_t i = 0; i < type->nmembers; i++)
        output_printf(output, "static_assert(offsetof(struct %s, %s) == %zu, \"offset\");\n", tag,
                      names[i], type->members[i].c_offset);
}

/* ---- Whole declarations ---- */

/* Warns of the types that are left out, and fails if all are. */
static bool check_types(sercat_context *context, const struct declaration *declaration)
{
    bool any_fixed = false;

    for (size_t i = 0; i < declaration->ncustom_types; i++)
        any_fixed |= declaration->custom_types[i]->c_nbytes > 0;
    if (!any_fixed)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "no custom type has a fixed size, so there is no C layout");
    for (size_t i = 0; i < declaration->ncustom_types; i++) {
        const struct type *type = declaration->custom_types[i];
        if (type->c_nbytes == 0)
            sercat_report(context, SERCAT_WARNING, type->source, NULL,
                          "the type %s is left out: it is empty or has no fixed size", type->name);
    }
    return true;
}

static void write_type(const struct type *type, const sercat_element *stored, sercat_output *output)
{
    struct buffer name = {0};

    buffer_append_quoted(&name, text_of(type->name));
    output_printf(output, "  %s: {\"size\": %zu, \"alignment\": %zu, \"offsets\": [", name.bytes,
                  type->c_nbytes, type->c_alignment);
    for (size_t i = 0; i < type->nmembers; i++)
        output_printf(output, "%s%zu", i > 0 ? ", " : "", type->members[i].c_offset);
    if (stored)
        output_printf(output, "], \"stored_size\": %zu, \"stored_offsets\": [", stored->nbytes);
    /* HDF5's compound of r and i is read as a complex number, which has no fields. */
    for (size_t i = 0; stored && i < type->nmembers; i++)
        output_printf(output, "%s%zu", i > 0 ? ", " : "",
                      stored->fields ? stored->fields[i].offset : i * stored->nbytes / 2);
    output_string(output, "]}");
    buffer_free(&name);
}

bool layout_write_offsets(sercat_context *context, const struct declaration *declaration,
                          const sercat_element *const *stored, sercat_output *output)
{
    const char *separator = "{\n";

    if (!check_types(context, declaration))
        return false;
    for (size_t i = 0; i < declaration->ncustom_types; i++) {
        if (declaration->custom_types[i]->c_nbytes == 0)
            continue;
        output_string(output, separator);
        write_type(declaration->custom_types[i], stored ? stored[i] : NULL, output);
        separator = ",\n";
    }
    output_string(output, "\n}\n");
    return true;
}

bool layout_write_header(sercat_context *context, const struct declaration *declaration,
                         sercat_output *output)
{
    size_t ntypes = declaration->ncustom_types;
    struct layout_writer writer = {context, output,
                                   sercat_allocate(context, ntypes * sizeof(char *))};
    struct hash_table taken = {0};

    if (!check_types(context, declaration))
        return false;
    for (size_t i = 0; i < ntypes; i++)
        writer.tags[i] =
            take_identifier(context, &taken, text_of(declaration->custom_types[i]->name), i);
    hash_table_free(&taken);
    output_string(output, preamble);
    for (size_t i = 0; i < ntypes; i++) {
        if (declaration->dependency_order[i]->c_nbytes > 0)
            write_struct(&writer, declaration->dependency_order[i]);
    }
    return true;
}
