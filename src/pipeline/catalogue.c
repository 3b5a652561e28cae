#include "pipeline/catalogue.h"

#include "io/directory.h"
#include "pipeline/archive.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define EXTENSION ".json"
#define SIGNATURE_WINDOW_NBYTES 4096

static struct {
    bool is_loaded;
    struct library all;
    struct library **libraries;
    size_t nlibraries;
} catalogue;

/* Repeats in context the first error of a catalogue's file. */
static bool pass_on_error(sercat_context *context, sercat_context *file)
{
    if (context == file)
        return false;
    const char *fault = problem_describe(context, context_first_error(file));
    context_forget(file, 0);
    return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "the catalogue has a fault: %s",
                         fault);
}

static const char *string_member(sercat_context *context, const sercat_node *record,
                                 const char *name)
{
    struct text text;

    return node_get_string(node_member(record, name), &text)
               ? arena_copy(&context->arena, text.bytes, text.nbytes)
               : NULL;
}

/* What a root says, or else what its document says for all roots. */
static const char *inherited(const struct library *library, const sercat_node *root,
                             const char *name)
{
    const char *own = string_member(library->context, root, name);

    return own ? own : string_member(library->context, library->document, name);
}

static void add_entry(struct library *library, const char *name, const sercat_node *root)
{
    sercat_context *context = library->context;
    const sercat_node *automatic = node_member(root, "automatic");
    struct catalogue_entry *entry = sercat_allocate(context, sizeof *entry);

    *entry = (struct catalogue_entry){
        .name = name,
        .description = inherited(library, root, "description"),
        .encoding = inherited(library, root, "encoding"),
        .is_automatic =
            !automatic || node_kind(automatic) != SERCAT_BOOLEAN || node_is_true(automatic),
        .library = library,
        .root = node_keep(context, root),
    };
    library->entries[library->nentries++] = entry;
}

/* A "root" has the name of the library, and each of the "roots" a name under that. */
static struct library *make_library(sercat_context *context, const char *name,
                                    const sercat_node *document)
{
    const sercat_node *root = node_member(document, "root");
    const sercat_node *roots = node_member(document, "roots");
    struct library *library = sercat_allocate(context, sizeof *library);

    *library = (struct library){name ? name : context->file, context, document,
                                .signature = string_member(context, document, "signature")};
    library->entries =
        sercat_allocate(context, (sercat_count(roots) + 1) * sizeof(struct catalogue_entry *));
    if (root)
        add_entry(library, name, root);
    if (!roots || node_kind(roots) != SERCAT_RECORD)
        return library;
    for (struct cursor cursor = cursor_start(roots); cursor_next(&cursor);)
        add_entry(library,
                  context_printf(context, "%s/%s", library->name, NAME_STRING(cursor.label)),
                  cursor.item);
    return library;
}

/* ---- Reading the files ---- */

static const struct library *find_library(struct text name)
{
    for (size_t i = 0; i < catalogue.nlibraries; i++) {
        if (text_equals(name, catalogue.libraries[i]->name))
            return catalogue.libraries[i];
    }
    return NULL;
}

static void add_library(struct library *library)
{
    struct library *all = &catalogue.all;

    catalogue.libraries =
        memory_resize(catalogue.libraries, catalogue.nlibraries + 1, sizeof(struct library *));
    catalogue.libraries[catalogue.nlibraries++] = library;
    all->entries = memory_resize(all->entries, all->nentries + library->nentries + 1,
                                 sizeof(struct catalogue_entry *));
    for (size_t i = 0; i < library->nentries; i++)
        all->entries[all->nentries++] = library->entries[i];
}

/* A library is named by what comes before the first dot. The first file of a name wins. */
static bool load_file(sercat_context *context, const char *directory, const char *file)
{
    struct text name = {file, strcspn(file, ".")};
    struct reading reading = {.settings = context->settings, .from = archive_declaration_encoding};
    struct archive archive;

    if (name.nbytes == 0 || strcasecmp(strrchr(file, '.'), EXTENSION) != 0 || find_library(name))
        return true;
    reading.settings.validating = false;
    reading.settings.max_size = UINT64_MAX;
    archive_init(&archive, &reading, context_printf(context, "%s/%s", directory, file));
    bool ok = archive_read(&archive) || pass_on_error(context, archive.context);
    if (ok && declaration_recognise(archive.stored))
        add_library(make_library(archive.context,
                                 arena_copy(&archive.context->arena, name.bytes, name.nbytes),
                                 archive.stored));
    else
        archive_close(&archive);
    return ok;
}

static bool load_directory(sercat_context *context, const char *directory)
{
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const char *const *files = NULL;
    int error = descriptor < 0 ? errno : directory_list(context, descriptor, &files);

    if (error != 0 || !files)
        return error == ENOENT || context_report_errno(context, directory, "list types", error);
    for (; *files; files++) {
        if (strchr(*files, '.') && !load_file(context, directory, *files))
            return false;
    }
    return true;
}

const struct library *catalogue_all(sercat_context *context)
{
    if (catalogue.is_loaded)
        return &catalogue.all;
    const char *own = getenv("SERCAT_TYPES_PATH");
    const char *installed = installed_directory(context, "catalogue", SERCAT_CATALOGUE_FROM_BINDIR);
    char *rest;

    for (const char *directory =
             strtok_r(context_printf(context, "%s", own ? own : ""), ":", &rest);
         directory; directory = strtok_r(NULL, ":", &rest)) {
        if (!load_directory(context, directory))
            return NULL;
    }
    catalogue.is_loaded = !installed || load_directory(context, installed);
    return catalogue.is_loaded ? &catalogue.all : NULL;
}

const struct library *catalogue_find(sercat_context *context, const char *name)
{
    const struct library *all = catalogue_all(context);
    const struct library *library = all ? find_library(text_of(name)) : NULL;

    for (size_t i = 0; all && !library && i < all->nentries; i++) {
        if (strcmp(name, all->entries[i]->name) == 0) {
            struct library *one = sercat_allocate(context, sizeof *one);
            *one =
                (struct library){all->entries[i]->name, .entries = &all->entries[i], .nentries = 1};
            library = one;
        }
    }
    return library;
}

bool catalogue_is_candidate(const struct catalogue_entry *entry, struct text content)
{
    const char *signature = entry->library->signature;
    size_t nbytes =
        content.nbytes < SIGNATURE_WINDOW_NBYTES ? content.nbytes : SIGNATURE_WINDOW_NBYTES;

    return entry->is_automatic &&
           (!signature || memmem(content.bytes, nbytes, signature, strlen(signature)));
}

/* ---- --dialect: words that some releases of a program spell differently in text ---- */

static bool is_word_part(char byte)
{
    return isalnum((uint8_t)byte) || byte == '_';
}

static void replace_in_string(sercat_context *context, const sercat_node *words,
                              sercat_node *string)
{
    struct text rest = node_text(string);
    struct buffer result = {0};

    while (rest.nbytes > 0) {
        struct text word = {rest.bytes, 1};
        while (word.nbytes < rest.nbytes && is_word_part(rest.bytes[0]) &&
               is_word_part(rest.bytes[word.nbytes]))
            word.nbytes++;
        rest = text_skip(rest, word.nbytes);
        for (struct cursor cursor = cursor_start(words); cursor_next(&cursor);) {
            if (text_equals(word, NAME_STRING(cursor.label)) && node_get_string(cursor.item, &word))
                break;
        }
        buffer_append(&result, word.bytes, word.nbytes);
    }
    size_t nbytes = result.nbytes;
    node_set_text(string, (struct text){context_take(context, &result), nbytes});
}

static void replace_words(sercat_context *context, const sercat_node *words, sercat_node *node)
{
    if (node_kind(node) == SERCAT_STRING)
        replace_in_string(context, words, node);
    for (sercat_node *part = NULL; node_next_part(node, &part);)
        replace_words(context, words, part);
}

static bool use_dialect(sercat_context *context, const char *name)
{
    struct buffer known = {0};
    bool is_known = false;

    for (size_t i = 0; i < catalogue.nlibraries; i++) {
        const struct library *library = catalogue.libraries[i];
        const sercat_node *dialects = node_member(library->document, "dialects");
        const sercat_node *words = node_member(dialects, name);

        is_known |= words != NULL;
        for (sercat_node *part = NULL; words && node_next_part(library->document, &part);) {
            if (name_is(node_name(part), "custom_types") || name_is(node_name(part), "roots") ||
                name_is(node_name(part), "root"))
                replace_words(library->context, words, part);
        }
        for (sercat_node *dialect = NULL; dialects && node_next_part(dialects, &dialect);)
            buffer_printf(&known, " %s", NAME_STRING(node_name(dialect)));
    }
    const char *choices = context_take(context, &known);
    return is_known || sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                                     "--dialect %s: the catalogue has only:%s", name, choices);
}

bool catalogue_use_dialects(sercat_context *context, const char *names)
{
    bool ok = catalogue_all(context);
    char *rest;

    for (const char *name = strtok_r(context_printf(context, "%s", names), ",", &rest); ok && name;
         name = strtok_r(NULL, ",", &rest))
        ok = use_dialect(context, name);
    return ok;
}

/* ---- Declarations ---- */

static const sercat_node *find_included(void *context, struct text name)
{
    const struct library *library = catalogue_all(context) ? find_library(name) : NULL;

    return library ? library->document : NULL;
}

static const char *locate_included(void *context, const void *position)
{
    for (size_t i = 0; i < catalogue.nlibraries; i++) {
        sercat_context *file = catalogue.libraries[i]->context;
        struct problem place = {0};
        if (file != context)
            context_locate(file, position, &place);
        if (place.line > 0)
            return context_printf(context, "%s:%" PRIu64 ":%" PRIu64 ": ", file->file, place.line,
                                  place.column);
    }
    return "";
}

const struct declaration *catalogue_parse(sercat_context *context, const sercat_node *document)
{
    const struct includer includer = {find_included, locate_included, context};

    return declaration_parse(context, document, &includer);
}

const struct library *catalogue_library_of(sercat_context *context, const sercat_node *document)
{
    const struct declaration *declaration = catalogue_parse(context, document);
    const struct library *library = declaration ? make_library(context, NULL, document) : NULL;

    if (library && declaration->root)
        library->entries[0]->declaration = declaration;
    return library;
}

const struct declaration *catalogue_declaration(sercat_context *context,
                                                struct catalogue_entry *entry)
{
    const struct library *library = entry->library;
    const struct includer includer = {find_included, locate_included, library->context};

    if (!entry->declaration)
        entry->declaration =
            declaration_parse_root(library->context, library->document, entry->root, &includer);
    if (!entry->declaration)
        pass_on_error(context, library->context);
    return entry->declaration;
}

const sercat_node *catalogue_extract(sercat_context *context, const struct catalogue_entry *entry)
{
    const struct includer includer = {find_included, locate_included, context};

    return declaration_extract(context, entry->library->document, entry->root, &includer);
}
