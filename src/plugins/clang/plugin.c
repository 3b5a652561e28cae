#include "clang_plugin.h"

#include <string.h>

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

static bool is_loaded(struct analysis *analysis, CXType type)
{
    return type_bare(type).kind != CXType_Record || dispatch_loader(analysis, type);
}

/* cereal and Binsparse have declarations of different kinds, so the roots must agree. */
static sercat_node *declare_roots(struct analysis *analysis)
{
    sercat_context *context = analysis->context;
    const struct root *unloaded = NULL;
    bool has_loaded = false;

    for (size_t i = 0; i < analysis->nroots; i++) {
        if (!clang_Cursor_isNull(analysis->probe) && is_loaded(analysis, analysis->roots[i].type))
            has_loaded = true;
        else
            unloaded = &analysis->roots[i];
    }
    if (!has_loaded)
        return structs_declare(analysis);
    if (unloaded)
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "--root %s: cereal finds no function that loads it", unloaded->type_text);
    else if (analysis->size_nbytes != sizeof(uint32_t) && analysis->size_nbytes != sizeof(uint64_t))
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "CEREAL_SIZE_TYPE must have 4 or 8 bytes");
    else
        return document_build(analysis, definition_of_roots(analysis), true);
    return NULL;
}

static sercat_node *declare(sercat_context *context, const sercat_frontend_request *request)
{
    struct analysis *analysis = sercat_allocate(context, sizeof *analysis);
    struct words flags = {0};

    analysis->context = context;
    analysis->intruder = clang_getNullCursor();
    if (!read_roots(analysis, request) || !flags_collect(context, request, &flags) ||
        !unit_compile(analysis, request->file, flags))
        return NULL;
    dispatch_follow(analysis, analysis->probe);

    sercat_node *document = declare_roots(analysis);
    if (clang_Cursor_isNull(analysis->intruder))
        return document;
    sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                  "%s: this %s runs around the load functions, which a declaration cannot say",
                  cursor_position(context, analysis->intruder),
                  cursor_name(context, analysis->intruder));
    return NULL;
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
