/*
 * Which function loads which type. Everything that an archive loads passes through an overload of
 * its processImpl(), and the body of that overload calls the function that cereal has chosen.
 */
#include "clang_plugin.h"

#include <string.h>

#define NOT_CONSTANT (-1)

bool dispatch_is_cereals(struct analysis *analysis, CXCursor declaration)
{
    return analysis->cereal_directory &&
           text_begins(cursor_file(analysis->context, declaration), analysis->cereal_directory) &&
           text_is(cursor_namespace(analysis->context, declaration), "cereal");
}

static CXType parameter_type(CXCursor function, unsigned index)
{
    return type_of(clang_Cursor_getArgument(function, index));
}

static bool takes_archive(sercat_context *context, CXCursor function)
{
    return type_is_archive(context, parameter_type(function, 0)) ||
           type_is_archive(context, type_of_owner(function));
}

/* The functions that a function calls with the archive as their object or first argument. */
static struct cursors find_callees(sercat_context *context, CXCursor function)
{
    struct cursors calls = cursor_find(context, cursor_body(context, function), CXCursor_CallExpr);
    struct cursors callees = {0};

    for (size_t i = 0; i < calls.count; i++) {
        CXCursor callee = clang_getCursorReferenced(calls.items[i]);

        if (clang_isDeclaration(callee.kind) && takes_archive(context, callee))
            cursors_add(context, &callees, callee);
    }
    return callees;
}

/* ---- Versions ---- */

static long long constant_value(CXCursor cursor)
{
    CXEvalResult result = clang_Cursor_isNull(cursor) ? NULL : clang_Cursor_Evaluate(cursor);
    long long value = result && clang_EvalResult_getKind(result) == CXEval_Int
                          ? clang_EvalResult_getAsLongLong(result)
                          : NOT_CONSTANT;

    clang_EvalResult_dispose(result);
    return value;
}

/* CEREAL_CLASS_VERSION initialises the variable with a function that returns the number. */
static long long find_version(sercat_context *context, CXCursor load_class_version)
{
    CXCursor body = cursor_body(context, load_class_version);
    CXCursor variable =
        clang_getCursorReferenced(cursors_last(cursor_find(context, body, CXCursor_DeclRefExpr)));
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(clang_getCursorDefinition(variable));

    if (clang_Cursor_isNull(initialiser))
        initialiser = clang_Cursor_getVarDeclInitializer(variable);
    if (initialiser.kind != CXCursor_CallExpr)
        return constant_value(initialiser);
    body = cursor_body(context, clang_getCursorReferenced(initialiser));
    return constant_value(
        cursors_last(cursor_operands(context, cursors_last(cursor_children(context, body)))));
}

/* ---- Loaders ---- */

/* cereal's own steps on the way to the program's function. */
static bool is_forwarder(struct analysis *analysis, CXCursor function)
{
    const char *owner = cursor_name(analysis->context, clang_getCursorSemanticParent(function));

    return text_among(owner, "access Construct LoadAndConstructLoadWrapper") &&
           dispatch_is_cereals(analysis, function);
}

static void read_loader(struct analysis *analysis, CXCursor function, struct loader *loader)
{
    sercat_context *context = analysis->context;
    struct cursors callees = find_callees(context, function);

    for (size_t i = 0; i < callees.count; i++) {
        CXCursor callee = callees.items[i];
        bool is_archives = type_is_archive(context, type_of_owner(callee));

        if (is_archives &&
            text_among(cursor_name(context, callee), "loadClassVersion registerClassVersion")) {
            loader->is_versioned = true;
            loader->version = find_version(context, callee);
        } else if (is_archives) {
            loader->minimal = parameter_type(callee, 0);
        } else if (is_forwarder(analysis, callee)) {
            read_loader(analysis, callee, loader);
        } else {
            loader->function = callee;
        }
    }
}

static void **slot_for(struct analysis *analysis, struct cursor_table *table, CXType type)
{
    return cursor_table_slot(analysis->context, table, clang_getTypeDeclaration(type_bare(type)));
}

static void note_loader(struct analysis *analysis, CXCursor process)
{
    sercat_context *context = analysis->context;
    CXType type = parameter_type(process, 0);
    struct loader *loader = sercat_allocate(context, sizeof *loader);

    if (type.kind != CXType_Record && type.kind != CXType_Enum)
        return;
    loader->function = clang_getNullCursor();
    read_loader(analysis, process, loader);
    /* Such as DeferredData, which the archive handles without a function. */
    if (clang_Cursor_isNull(loader->function) && *type_name_in(context, type, "cereal"))
        return;
    if (text_is(type_name_in(context, type, "cereal"), "LoadAndConstructLoadWrapper"))
        *slot_for(analysis, &analysis->constructors, type_argument(type, 1)) = loader;
    else
        *slot_for(analysis, &analysis->loaders, type) = loader;
}

static void note_relation(struct analysis *analysis, CXCursor derives)
{
    if (!strstr(type_spelling(analysis->context, parameter_type(derives, 3)), "true"))
        return;
    analysis->relations = array_grow(analysis->context, analysis->relations, analysis->nrelations,
                                     sizeof *analysis->relations);
    analysis->relations[analysis->nrelations++] = (struct relation){
        type_pointee(parameter_type(derives, 1)), type_pointee(parameter_type(derives, 2))};
}

/* An empty prologue changes no binary. In text, it takes the place of one that begins a record. */
static void note_intruder(struct analysis *analysis, CXCursor function)
{
    CXCursor body = cursor_body(analysis->context, function);

    analysis->minds_text = true;
    if (analysis->kind != PROBE_LOADS_BINARY || clang_Cursor_isNull(body) ||
        cursor_children(analysis->context, body).count > 0)
        analysis->intruder = function;
}

static void note_function(struct analysis *analysis, CXCursor function, CXCursor caller)
{
    sercat_context *context = analysis->context;
    const char *name = cursor_name(context, function);

    if (!analysis->cereal_directory && text_is(name, "operator()")) {
        const char *file = cursor_file(context, function);
        analysis->cereal_directory =
            text_format(context, "%.*s", (int)(strlen(file) - strlen("cereal.hpp")), file);
    }
    if (!dispatch_is_cereals(analysis, function))
        text_form_watch(analysis, function);
    if (text_is(name, "processImpl") && dispatch_is_cereals(analysis, function))
        note_loader(analysis, function);
    else if (text_is(name, "sercat_derives"))
        note_relation(analysis, function);
    else if (text_among(name, "prologue epilogue") && dispatch_is_cereals(analysis, caller) &&
             !dispatch_is_cereals(analysis, function) &&
             !text_is(cursor_file(context, function), PROBE_FILE))
        note_intruder(analysis, function);
}

void dispatch_follow(struct analysis *analysis, CXCursor function)
{
    sercat_context *context = analysis->context;
    struct cursors waiting = {0};

    cursors_add(context, &waiting, function);
    while (waiting.count > 0) {
        CXCursor caller = waiting.items[--waiting.count];
        struct cursors callees = find_callees(context, caller);

        for (size_t i = 0; i < callees.count; i++) {
            void **slot = cursor_table_slot(context, &analysis->followed, callees.items[i]);
            if (*slot)
                continue;
            *slot = analysis;
            note_function(analysis, callees.items[i], caller);
            cursors_add(context, &waiting, callees.items[i]);
        }
    }
}

struct loader *dispatch_loader(struct analysis *analysis, CXType type)
{
    return *slot_for(analysis, &analysis->loaders, type);
}

struct loader *dispatch_constructor(struct analysis *analysis, CXType type)
{
    return *slot_for(analysis, &analysis->constructors, type);
}
