#include "clang_plugin.h"

#include <string.h>

#define MAX_ERRORS_SHOWN 3

/* A root is "TYPE" or "NAME=TYPE". */
static bool read_roots(struct analysis *analysis, const sercat_frontend_request *request)
{
    sercat_context *context = analysis->context;

    analysis->nroots = request->nroots;
    analysis->roots = sercat_allocate(context, request->nroots * sizeof *analysis->roots);
    for (size_t i = 0; i < request->nroots; i++) {
        const char *text = request->roots[i];
        const char *equals = strchr(text, '=');
        struct root *root = &analysis->roots[i];

        root->name = equals ? text_format(context, "%.*s", (int)(equals - text), text) : NULL;
        root->type_text = equals ? equals + 1 : text;
        if (equals == text || !*root->type_text || strpbrk(root->type_text, ";{}\r\n"))
            return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                                 "--root takes TYPE or NAME=TYPE, not \"%s\"", text);
    }
    return true;
}

/* Compiles the source for one kind of archive. Returns clang's errors. */
static struct words start(struct analysis *analysis)
{
    struct words errors = unit_compile(analysis);

    analysis->intruder = clang_getNullCursor();
    if (errors.count == 0)
        dispatch_follow(analysis, analysis->probe);
    return errors;
}

/* NULL if the program does not compile for JSON, and so has no text form that could differ. */
static struct analysis *analyse_text(const struct analysis *binary, enum probe_kind kind)
{
    struct analysis *text = sercat_allocate(binary->context, sizeof *text);
    size_t nbytes = binary->nroots * sizeof *binary->roots;

    text->context = binary->context;
    text->source = binary->source;
    text->kind = kind;
    text->roots = keep_copy(binary->context, binary->roots, nbytes);
    text->nroots = binary->nroots;
    if (start(text).count > 0)
        return NULL;
    definition_of_roots(text);
    return text;
}

static void complete_text_form(struct analysis *binary)
{
    text_form_watch_files(binary);

    const struct analysis *text =
        binary->minds_text ? analyse_text(binary, PROBE_LOADS_TEXT) : NULL;
    if (text)
        text_form_compare(binary, text);
    text = binary->lacks_names ? analyse_text(binary, PROBE_SAVES_TEXT) : NULL;
    if (text)
        saved_names_take(binary, text);
}

/* How many of the roots cereal has no function for. The last is left in *unloaded. */
static size_t count_unloaded(struct analysis *analysis, const struct root **unloaded)
{
    size_t count = 0;

    for (size_t i = 0; i < analysis->nroots; i++) {
        CXType type = type_bare(analysis->roots[i].type);

        if (clang_Cursor_isNull(analysis->probe) ||
            (type.kind == CXType_Record && !dispatch_loader(analysis, type))) {
            *unloaded = &analysis->roots[i];
            count++;
        }
    }
    return count;
}

static bool can_declare(const struct analysis *analysis, const struct root *unloaded)
{
    sercat_context *context = analysis->context;

    if (unloaded)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "--root %s: cereal finds no function that loads it",
                             unloaded->type_text);
    if (analysis->size_nbytes != sizeof(uint32_t) && analysis->size_nbytes != sizeof(uint64_t))
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "CEREAL_SIZE_TYPE must have 4 or 8 bytes");
    return clang_Cursor_isNull(analysis->intruder) ||
           sercat_report(
               context, SERCAT_UNSUPPORTED, NULL, NULL,
               "%s: this %s runs around the load functions, which a declaration cannot say",
               cursor_position(context, analysis->intruder),
               cursor_name(context, analysis->intruder));
}

static sercat_node *declare(sercat_context *context, const sercat_frontend_request *request)
{
    struct analysis *analysis = sercat_allocate(context, sizeof *analysis);
    const struct root *unloaded = NULL;

    analysis->context = context;
    analysis->source.file = request->file;
    if (!read_roots(analysis, request) || !flags_collect(context, request, &analysis->source.flags))
        return NULL;

    struct words errors = start(analysis);
    for (size_t i = 0; i < errors.count && i < MAX_ERRORS_SHOWN; i++)
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s", errors.items[i]);
    if (errors.count > 0)
        return NULL;
    if (count_unloaded(analysis, &unloaded) == analysis->nroots)
        return structs_declare(analysis);

    const struct definition *roots = definition_of_roots(analysis);
    if (!can_declare(analysis, unloaded))
        return NULL;
    complete_text_form(analysis);
    return document_build(analysis, roots, true);
}

static const void *cxx_frontend(void)
{
    static const sercat_frontend frontend = {
        .description = "C and C++ source, read with libclang",
        .declare = declare,
    };

    return &frontend;
}

SERCAT_BEGIN_MANIFEST("Declarations from source")
SERCAT_EXPORT("c++", SERCAT_FRONTEND, cxx_frontend)
SERCAT_END_MANIFEST
