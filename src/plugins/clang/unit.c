/* Running clang, and finding in its result what the probe has asked for. */
#include "clang_plugin.h"

#include <stdlib.h>
#include <string.h>

/* For a header that leaves these to the file that includes it. */
static const char *const cereal_types[] = {
    "array",         "atomic",        "bitset",  "chrono", "complex",  "deque",
    "forward_list",  "list",          "map",     "memory", "optional", "queue",
    "set",           "stack",         "string",  "tuple",  "utility",  "valarray",
    "unordered_map", "unordered_set", "variant", "vector",
};

struct job {
    struct analysis *analysis;
    CXIndex index;
    bool is_c;
};

static void dispose_index(void *index)
{
    clang_disposeIndex(index);
}

static void dispose_unit(void *unit)
{
    clang_disposeTranslationUnit(unit);
}

static struct words command_line(const struct job *job)
{
    sercat_context *context = job->analysis->context;
    const struct source *source = &job->analysis->source;
    struct words words = {0};

    words_add(context, &words, job->is_c ? "-xc" : "-xc++");
    words_add(context, &words, job->is_c ? "-std=gnu17" : "-std=gnu++17");
    words_add(context, &words, "-Wno-everything");
    for (size_t i = 0; i < source->flags.count; i++) {
        const char *flag = source->flags.items[i];
        if (!text_begins(flag, "-std=") || job->is_c == !strstr(flag, "++"))
            words_add(context, &words, text_replace(context, flag, "++23", "++2b"));
    }
    for (size_t i = 0; source->adds_cereal_types && i < COUNT_OF(cereal_types); i++)
        words_add(context, &words,
                  text_format(context, "-includecereal/types/%s.hpp", cereal_types[i]));
    /* The driver's own -include would take a precompiled header that lies beside the file. */
    words_add(context, &words, "-Xclang");
    words_add(context, &words, "-include");
    words_add(context, &words, "-Xclang");
    words_add(context, &words, source->file);
    return words;
}

/* Parses the source and then text. NULL if clang could not even start. */
static CXTranslationUnit parse(const struct job *job, const char *text, unsigned options)
{
    struct words words = command_line(job);
    struct CXUnsavedFile probe = {PROBE_FILE, text, strlen(text)};

    return clang_parseTranslationUnit(job->index, PROBE_FILE, words.items, (int)words.count, &probe,
                                      1, options);
}

/* ---- Errors ---- */

static const char *describe_error(const struct job *job, CXDiagnostic error)
{
    sercat_context *context = job->analysis->context;
    const char *message = text_take(context, clang_getDiagnosticSpelling(error));
    CXFile file;
    unsigned line;

    clang_getExpansionLocation(clang_getDiagnosticLocation(error), &file, &line, NULL, NULL);
    const char *name = text_take(context, clang_getFileName(file));
    /* cereal's assertions go on for many lines. */
    message = text_format(context, "%.*s", (int)MIN(strcspn(message, "\n"), 400), message);
    if (text_is(name, PROBE_FILE) && line >= 1 && line <= job->analysis->nroots)
        return text_format(context, "--root %s: %s", job->analysis->roots[line - 1].type_text,
                           message);
    if (strstr(message, "file not found"))
        message = text_format(context, "%s; name its directory with --cflags -IDIRECTORY", message);
    if (!*name)
        return message;
    return text_format(context, "%s:%u: %s", text_begins(name, "./") ? name + 2 : name, line,
                       message);
}

/* An error inside cereal is of use only with the line of the program that led to it. */
static const char *find_cause(const struct job *job, CXDiagnostic error)
{
    sercat_context *context = job->analysis->context;
    CXDiagnosticSet notes = clang_getChildDiagnostics(error);

    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(notes); i++) {
        const char *note = describe_error(job, clang_getDiagnosticInSet(notes, i));

        if (strstr(note, ": in instantiation") && !text_begins(note, PROBE_FILE) &&
            !memmem(note, strcspn(note, ":"), "cereal/", strlen("cereal/")))
            return text_format(context, " (from %.*s)", (int)(strstr(note, ": in inst") - note),
                               note);
    }
    return "";
}

static struct words find_errors(const struct job *job, CXTranslationUnit unit)
{
    sercat_context *context = job->analysis->context;
    struct words errors = {0};

    if (!unit)
        words_add(context, &errors, "clang cannot parse this with the flags that were given");
    for (unsigned i = 0; unit && i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);

        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            words_add(context, &errors,
                      text_format(context, "%s%s", describe_error(job, diagnostic),
                                  find_cause(job, diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
    return errors;
}

/* ---- What a unit declares ---- */

static struct cursors members_of_namespaces(sercat_context *context, struct cursors cursors,
                                            const char *name)
{
    struct cursors members = {0};

    for (size_t i = 0; i < cursors.count; i++) {
        if (cursors.items[i].kind != CXCursor_Namespace ||
            !text_is(cursor_name(context, cursors.items[i]), name))
            continue;

        struct cursors children = cursor_children(context, cursors.items[i]);
        for (size_t j = 0; j < children.count; j++)
            cursors_add(context, &members, children.items[j]);
    }
    return members;
}

/* CEREAL_REGISTER_TYPE specialises binding_name, whose function returns the name. */
static struct cursors find_registrations(sercat_context *context, CXTranslationUnit unit)
{
    struct cursors all = cursor_children(context, clang_getTranslationUnitCursor(unit));
    struct cursors details =
        members_of_namespaces(context, members_of_namespaces(context, all, "cereal"), "detail");
    struct cursors found = {0};

    for (size_t i = 0; i < details.count; i++) {
        if (details.items[i].kind == CXCursor_StructDecl &&
            text_is(cursor_name(context, details.items[i]), "binding_name"))
            cursors_add(context, &found, details.items[i]);
    }
    return found;
}

static void read_registrations(struct analysis *analysis, CXTranslationUnit unit)
{
    sercat_context *context = analysis->context;
    struct cursors found = find_registrations(context, unit);

    analysis->registered =
        sercat_allocate(context, (found.count + 1) * sizeof *analysis->registered);
    analysis->nregistered = found.count;
    for (size_t i = 0; i < found.count; i++) {
        CXCursor function =
            cursors_last(cursor_children_of_kind(context, found.items[i], CXCursor_CXXMethod));
        struct cursors names = cursor_find(context, function, CXCursor_StringLiteral);

        analysis->registered[i].type = type_argument(type_of(found.items[i]), 0);
        analysis->registered[i].name =
            names.count == 1 ? cursor_string(context, names.items[0]) : NULL;
        analysis->registered[i].source = found.items[i];
    }
}

static void read_probe(struct analysis *analysis, CXTranslationUnit unit)
{
    sercat_context *context = analysis->context;
    struct cursors all = cursor_children(context, clang_getTranslationUnitCursor(unit));
    size_t nroots = 0;

    analysis->probe = clang_getNullCursor();
    for (size_t i = 0; i < all.count; i++) {
        const char *name = cursor_name(context, all.items[i]);

        if (text_begins(name, "sercat_root_") && nroots < analysis->nroots)
            analysis->roots[nroots++].type = clang_getTypedefDeclUnderlyingType(all.items[i]);
        else if (text_is(name, "sercat_size"))
            analysis->size_nbytes = clang_Type_getSizeOf(type_of(all.items[i]));
        else if (text_is(name, "sercat_probe"))
            analysis->probe = all.items[i];
    }
    read_registrations(analysis, unit);
}

/* ---- The two passes ---- */

/* Keeps the unit if it has no errors, and returns those. */
static struct words compile(const struct job *job, const char *text)
{
    CXTranslationUnit unit = parse(job, text, CXTranslationUnit_None);
    struct words errors = find_errors(job, unit);

    if (errors.count > 0) {
        clang_disposeTranslationUnit(unit);
        return errors;
    }
    sercat_on_close(job->analysis->context, dispose_unit, unit);
    read_probe(job->analysis, unit);
    return errors;
}

static struct words compile_cxx(const struct job *job)
{
    sercat_context *context = job->analysis->context;
    CXTranslationUnit outline = parse(job, "", CXTranslationUnit_SkipFunctionBodies);
    struct cursors registrations =
        outline ? find_registrations(context, outline) : (struct cursors){0};
    struct words types = {0};

    for (size_t i = 0; i < registrations.count; i++)
        words_add(context, &types,
                  type_spelling(context, type_argument(type_of(registrations.items[i]), 0)));
    clang_disposeTranslationUnit(outline);
    job->analysis->source.registered = types;
    return compile(job, probe_text(job->analysis));
}

/* A struct may be named without its keyword, as in C++. */
static struct words compile_c(struct job *job)
{
    job->is_c = true;

    struct words errors = compile(job, probe_roots(job->analysis, ""));
    if (errors.count > 0 && compile(job, probe_roots(job->analysis, "struct ")).count == 0)
        errors.count = 0;
    return errors;
}

static bool has_extension(const char *file, const char *extensions)
{
    const char *dot = strrchr(file, '.');

    return dot && text_among(dot, extensions);
}

struct words unit_compile(struct analysis *analysis)
{
    const char *file = analysis->source.file;
    struct job job = {analysis, clang_createIndex(0, 0), has_extension(file, ".c")};

    sercat_on_close(analysis->context, dispose_index, job.index);
    if (analysis->kind != PROBE_LOADS_BINARY)
        return compile(&job, probe_text(analysis));

    struct words errors = job.is_c ? compile_c(&job) : compile_cxx(&job);
    if (errors.count == 0)
        return errors;
    /* If another way fails too, the errors of the first are the ones to show. */
    if (!job.is_c && strcasestr(errors.items[0], "cereal") &&
        !text_begins(errors.items[0], "--root")) {
        analysis->source.adds_cereal_types = true;
        return compile_cxx(&job).count == 0 ? (struct words){0} : errors;
    }
    return has_extension(file, ".h") && compile_c(&job).count == 0 ? (struct words){0} : errors;
}
