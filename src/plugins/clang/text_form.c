/*
 * A class may load text archives in another way than binaries, as it must if it uses binary_data().
 * If the source suggests that, it is analysed for JSON too, and the two results are compared.
 */
#include "clang_plugin.h"

#include <string.h>

static bool mentions(const char *text, size_t nbytes, const char *word)
{
    return memmem(text, nbytes, word, strlen(word)) != NULL;
}

void text_form_watch(struct analysis *analysis, CXCursor function)
{
    CXSourceRange extent = clang_getCursorExtent(clang_getCursorDefinition(function));
    CXFile file;
    unsigned start;
    unsigned end;
    size_t nbytes;

    clang_getExpansionLocation(clang_getRangeStart(extent), &file, NULL, NULL, &start);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    if (!file || text_is(cursor_file(analysis->context, function), PROBE_FILE))
        return;

    const char *text =
        clang_getFileContents(clang_Cursor_getTranslationUnit(function), file, &nbytes);
    if (text &&
        (mentions(text, nbytes, "JSONInputArchive") || mentions(text, nbytes, "BinaryData")))
        analysis->minds_text = true;
    /* Elsewhere in the file, this is just the archive that the program opens. */
    if (text && start < end && end <= nbytes &&
        mentions(text + start, end - start, "BinaryInputArchive"))
        analysis->minds_text = true;
}

static void watch_file(CXFile file, CXSourceLocation *includers, unsigned nincluders, void *state)
{
    static const char *const signs[] = {"is_text_archive", "TextArchive", "JSONInputArchive>",
                                        "JSONInputArchive,", "void prologue"};
    struct analysis *analysis = state;
    const char *name = text_take(analysis->context, clang_getFileName(file));
    size_t nbytes;
    const char *text =
        clang_getFileContents(clang_Cursor_getTranslationUnit(analysis->probe), file, &nbytes);

    (void)includers;
    (void)nincluders;
    if (!text || text_is(name, PROBE_FILE) || strstr(name, analysis->cereal_directory))
        return;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        analysis->minds_text = analysis->minds_text || mentions(text, nbytes, signs[i]);
}

void text_form_watch_files(struct analysis *analysis)
{
    clang_getInclusions(clang_Cursor_getTranslationUnit(analysis->probe), watch_file, analysis);
}

/* The entries of a class, or of one of its loops, in one of the two analyses. */
struct side {
    struct scope scope;
    struct entries rest;
};

static struct entry *take_entry(struct side *side)
{
    while (side->rest.count > 0) {
        struct entry *entry = side->rest.items[0];

        side->rest = entries_after(side->rest, 1);
        if (entry->kind != ENTRY_REQUIRE && entry->kind != ENTRY_SET)
            return entry;
    }
    return NULL;
}

static const char *say(const struct side *side, const struct term *term)
{
    return term ? expression_text(&side->scope, term) : "";
}

static bool is_byte(const struct shape *shape)
{
    return !shape || text_among(shape->text, "char int8 uint8");
}

/* Returns the first binary entry that text does not have in the same way, or NULL. */
static const struct entry *compare(struct side binary, struct side text, const struct entry *last)
{
    sercat_context *context = binary.scope.context;
    struct entry *a = take_entry(&binary);
    const struct entry *b = take_entry(&text);

    for (; a && b; last = a, a = take_entry(&binary), b = take_entry(&text)) {
        bool are_bytes =
            a->count && (!a->shape || !b->shape) && is_byte(a->shape) && is_byte(b->shape);

        if (a->kind != b->kind || a->is_virtual != b->is_virtual ||
            !text_is(say(&binary, guard_term(context, a->guard, 0)),
                     say(&text, guard_term(context, b->guard, 0))) ||
            !text_is(say(&binary, a->count), say(&text, b->count)) ||
            !text_is(say(&binary, a->term), say(&text, b->term)) ||
            (!are_bytes &&
             !text_is(a->shape ? a->shape->text : NULL, b->shape ? b->shape->text : NULL)))
            return a;

        const struct entry *inner =
            compare((struct side){{context, binary.scope.definition, a}, a->body},
                    (struct side){{context, text.scope.definition, b}, b->body}, a);
        if (inner)
            return inner;
        a->name = b->name;
        a->shape = are_bytes ? b->shape : a->shape;
    }
    return a ? a : b ? last : NULL;
}

static const struct definition *find_twin(const struct analysis *text, const char *name)
{
    const struct definition *twin = text->definitions;

    while (twin && !text_is(twin->name, name))
        twin = twin->next;
    return twin;
}

void text_form_compare(struct analysis *binary, const struct analysis *text)
{
    sercat_context *context = binary->context;

    for (struct definition *each = binary->definitions; each; each = each->next) {
        const struct definition *twin = find_twin(text, each->name);
        const struct entry whole = {.source = clang_getTypeDeclaration(each->type)};

        if (!clang_Cursor_isNull(text->intruder) && each->is_started)
            each->binary_only = text_format(
                context, "%s: this %s changes the form of text archives",
                cursor_position(context, text->intruder), cursor_name(context, text->intruder));
        /* If text never loads a class, the one that holds it differs. */
        if (!twin || !each->is_started || each->binary_only)
            continue;

        const struct entry *differs =
            compare((struct side){{context, each, NULL}, each->entries},
                    (struct side){{context, twin, NULL}, twin->entries}, &whole);
        if (differs || twin->binary_only || twin->is_versioned != each->is_versioned)
            each->binary_only =
                text_format(context, "%s: the program loads text archives in another way",
                            cursor_position(context, (differs ? differs : &whole)->source));
    }
}
