/* sercat types: printing a declaration, given or inferred. */
#include "cli/session.h"

#include "container/container.h"
#include "declaration/declaration.h"
#include "declaration/layout.h"
#include "diff/diff.h"
#include "infer/infer.h"
#include "pipeline/files.h"
#include "tensor/custom_types.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Prints a declaration, or its layout if an option asks for that. Fails if declaration is NULL. */
static bool show_declaration(struct session *session, sercat_context *context,
                             const sercat_node *document, const struct declaration *declaration)
{
    if (!declaration)
        return false;
    if (session_has(session, OPTION_OFFSETS))
        return layout_write_offsets(context, declaration, NULL, session->output);
    if (session_has(session, OPTION_HEADER))
        return layout_write_header(context, declaration, session->output);
    declaration_print(document, session->output);
    return true;
}

static bool show_document(struct session *session, sercat_context *context,
                          const sercat_node *document)
{
    return show_declaration(session, context, document, catalogue_parse(context, document));
}

static bool show_tensor_types(struct session *session, struct archive *archive)
{
    sercat_context *context = archive->context;
    struct custom_types types;

    if (!archive_view(archive) || !custom_types_find(context, archive->view, &types))
        return false;
    if (session_has(session, OPTION_OFFSETS))
        return layout_write_offsets(context, types.declaration, types.stored, session->output);
    sercat_node member = *types.node;
    sercat_node document = node_container(SERCAT_RECORD, &member, 1);
    node_set_name(&member, name_of("custom_types"));
    return show_declaration(session, context, &document, types.declaration);
}

static const char *describe_kind(bool is_exact, unsigned framings)
{
    if (is_exact)
        return "exact, from the types in the archive";
    if (framings == (FRAMING_PLAIN | FRAMING_PORTABLE))
        return "solved from twins (--from binary); they also fit as portable, which --from portable "
               "chooses";
    if (framings == FRAMING_PLAIN)
        return "solved from twins (--from binary)";
    if (framings == FRAMING_PORTABLE)
        return "solved from twins (--from portable)";
    return "a draft, whose widths are all guesses; add its binary twin to solve for them";
}

static bool show_inferred(struct session *session, sercat_context *context, bool is_exact,
                          const struct inference *inference)
{
    static const char *const phrases[DOUBT_COUNT] = {
        [DOUBT_UNSEEN] = "left open, since no sample shows what they hold",
        [DOUBT_CHOICES] = "other files may have more alternatives or derived classes",
        [DOUBT_FROZEN] = "counts frozen as in the samples, since no earlier member gives them",
        [DOUBT_CONDITION] = "conditions guessed from where the samples have these members",
        [DOUBT_FLAG] = "flags that never change in the samples, and may decide other members",
        [DOUBT_WIDTH] = "widths guessed, beside zeros or of bitsets",
        [DOUBT_SIGN] = "signs guessed",
        [DOUBT_CHAR] = "members of one byte that may be a char, which matters for XML",
    };

    if (!show_document(session, context, inference->document))
        return false;
    output_flush(session->output);
    terminal_message("%s: the declaration is %s", context->file,
                     describe_kind(is_exact, inference->framings));
    for (size_t i = 0; i < DOUBT_COUNT; i++)
        if (inference->doubts[i])
            terminal_message("%s: %s: %s", context->file, phrases[i], inference->doubts[i]);
    return true;
}

static bool is_whole(const struct archive *archive)
{
    return !archive->reading.selector ||
           sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "a declaration describes a whole archive; --path is for tensors");
}

/* ---- One file ---- */

static bool show_from_text(struct session *session, const struct archive *archive)
{
    const struct text_sample sample = {.context = archive->context, .stored = archive->stored};
    const struct text_samples samples = {&sample, 1, archive->is_typed, 0};
    struct inference inference;

    return is_whole(archive) && infer_declaration(&samples, &inference) &&
           show_inferred(session, archive->context, archive->is_typed, &inference);
}

/* The declaration that the file was read with. */
static bool show_given(struct session *session, struct archive *archive)
{
    const sercat_node *document = session->inferred.document;

    if (archive->reading.entry && archive->reading.entry->name)
        document = catalogue_extract(archive->context, archive->reading.entry);
    else if (session_has(session, OPTION_TYPES))
        document = session->types.stored;
    else if (!document)
        document = infer_exact(archive->context, session->sample.stored);
    return document &&
           show_declaration(session, archive->context, document, archive->reading.declaration);
}

static bool show_archive(struct session *session, struct archive *archive)
{
    if (!archive_read(archive))
        return false;
    if (files_are_everything(archive))
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "a directory has no types of its own; name one of its files");
    if (!archive->is_typed && declaration_recognise(archive->stored))
        return show_document(session, archive->context, archive->stored);
    if (!archive_check(archive))
        return false;
    if (archive->reading.declaration)
        return show_given(session, archive);
    const sercat_element *element = container_element_of(archive->stored);
    if (archive_is_container(archive) || custom_types_have_descriptor(archive->stored) ||
        (element && element->type == SERCAT_TYPE_RECORD && !archive->is_typed))
        return show_tensor_types(session, archive);
    return show_from_text(session, archive);
}

/* ---- The catalogue ---- */

static bool show_library(struct session *session, const struct library *library)
{
    sercat_context *context = session->context;

    if (library->document)
        return show_document(session, context, library->document);
    const struct declaration *declaration = catalogue_declaration(context, library->entries[0]);
    return declaration &&
           show_declaration(session, context, catalogue_extract(context, library->entries[0]),
                            declaration);
}

static bool list_catalogue(struct session *session)
{
    const struct library *all = catalogue_all(session->context);
    size_t width = 0;

    for (size_t i = 0; all && i < all->nentries; i++)
        width = MAX(width, strlen(all->entries[i]->name));
    for (size_t i = 0; all && i < all->nentries; i++) {
        const struct catalogue_entry *entry = all->entries[i];
        const char *text = entry->description
                               ? context_printf(session->context, "%-*s  %s", (int)width,
                                                entry->name, entry->description)
                               : entry->name;
        output_printf(session->output, "%s\n", terminal_printable(session->context, text_of(text)));
    }
    return all != NULL;
}

static bool show_file(struct session *session)
{
    const struct library *library =
        session_find_library(session, session->options.operands.items[0]);
    struct archive archive;

    if (library || context_first_error(session->context))
        return library && show_library(session, library);
    session->reading.inferred = &session->inferred;
    archive_init(&archive, &session->reading, session->options.operands.items[0]);
    bool ok = show_archive(session, &archive);
    session_close(session, &archive);
    return ok;
}

/* ---- Pairs of twins ---- */

/* cereal's XML keeps 17 digits of a long double. Two different doubles are further apart. */
#define LONG_DOUBLE_TOLERANCE 1e-16

struct twins {
    struct archive text;
    struct archive binary;
};

static bool is_text(const struct archive *archive)
{
    const struct encoding *encoding = registry_encoding_for_input(archive->context, archive->input);

    return encoding && encoding->operations->bid(archive->input) >= SERCAT_BID_LIKELY;
}

/* The two may come in either order, as a shell's pattern gives them. */
static bool load_twins(struct twins *twins, const char *text_from)
{
    if (!archive_open(&twins->text) || !archive_open(&twins->binary))
        return false;
    if (!text_from && !is_text(&twins->text) && is_text(&twins->binary))
        *twins = (struct twins){twins->binary, twins->text};
    twins->text.reading.from = text_from;
    return archive_decode(&twins->text) && archive_check(&twins->text) && is_whole(&twins->text) &&
           (twins->binary.input->content.bytes ||
            sercat_report(twins->binary.context, SERCAT_INVALID, NULL, NULL,
                          "this is a directory, not a binary"));
}

static bool report_difference(const struct finding *finding, void *state)
{
    struct archive *text = state;

    return path_report(text->context, SERCAT_INVALID, NULL, finding->path,
                       "these are not twins: the binary has another value here");
}

/* Proves a declaration by reading both with it. That uses up the text's stored tree. */
static bool verify(struct twins *twins, const struct declaration *declaration, const char *from)
{
    const struct diff_rules rules = {
        .tolerance.relative = LONG_DOUBLE_TOLERANCE,
        .stops_at_first = true,
    };
    struct archive *text = &twins->text;
    struct archive *binary = &twins->binary;

    text->reading.declaration = declaration;
    binary->reading.declaration = declaration;
    binary->reading.from = from;
    return archive_decode(binary) && archive_check(binary) && archive_view(binary) &&
           archive_check(text) && archive_view(text) &&
           diff_archives(text, binary, &rules, report_difference, text) &&
           !context_first_error(text->context);
}

/* from is that of the binaries, or NULL. */
static bool solve_twins(struct session *session, struct twins *pairs, size_t npairs,
                        const char *from)
{
    sercat_context *context = pairs[0].text.context;
    struct text_sample *items = sercat_allocate(context, npairs * sizeof *items);
    bool is_typed = pairs[0].text.is_typed;
    const struct text_samples samples = {items, npairs, is_typed,
                                         is_typed ? 0 : archive_framings(from)};
    struct inference inference;

    for (size_t i = 0; i < npairs; i++) {
        const struct twins *twins = &pairs[i];
        items[i] = (struct text_sample){twins->text.context, twins->text.stored,
                                        twins->binary.context->file, twins->binary.input->content};
        if (twins->text.is_typed != is_typed)
            return sercat_report(twins->text.context, SERCAT_UNSUPPORTED, NULL, NULL,
                                 "either all the text archives have types, or none");
    }
    if (!infer_declaration(&samples, &inference))
        return false;
    const struct declaration *declaration = declaration_parse(context, inference.document, NULL);
    if (!is_typed)
        from = archive_framing_name(inference.framings);
    bool ok = declaration != NULL;
    for (size_t i = 0; ok && i < npairs; i++)
        ok = verify(&pairs[i], declaration, from);
    if (!ok && !is_typed && npairs > 1)
        terminal_message("the twins agree, but what was inferred from all of them does not read "
                         "each; try fewer pairs");
    return ok && show_inferred(session, context, is_typed, &inference);
}

static bool show_twins(struct session *session)
{
    const char *const *operands = session->options.operands.items;
    size_t npairs = session->options.operands.nitems / 2;
    struct twins *pairs = sercat_allocate(session->context, npairs * sizeof *pairs);
    const struct reading reading = {.settings = session->reading.settings,
                                    .schema = session->reading.schema,
                                    .selector = session->reading.selector};
    const char *from = session->reading.from;
    bool is_from_of_binary = archive_framings(from) != 0;
    bool ok = true;

    for (size_t i = 0; i < npairs; i++) {
        archive_init(&pairs[i].text, &reading, operands[2 * i]);
        archive_init(&pairs[i].binary, &reading, operands[2 * i + 1]);
        ok = ok && load_twins(&pairs[i], is_from_of_binary ? NULL : from);
    }
    ok = ok && solve_twins(session, pairs, npairs, is_from_of_binary ? from : NULL);
    /* The first text's context owns the declaration. */
    for (size_t i = npairs; i-- > 0;) {
        session_close(session, &pairs[i].binary);
        session_close(session, &pairs[i].text);
    }
    return ok;
}

/* ---- --root: from a program's source ---- */

/* The compiler opens the source by its name, and more than once. */
static bool is_readable(sercat_context *context, const char *file)
{
    struct stat status = {0};

    if (strcmp(file, "-") != 0 && (stat(file, &status) != 0 || access(file, R_OK) != 0))
        return context_report_errno(context, file, "open", errno);
    return (strcmp(file, "-") != 0 && S_ISREG(status.st_mode)) ||
           context_report_about(context, file, "--root needs the source as an ordinary file");
}

/* Each hole is an error of its own, and the user needs them all. Returns whether there was none. */
static bool show_all_problems(sercat_context *context)
{
    bool ok = !context_first_error(context);

    for (size_t i = 0; i < context->nproblems; i++)
        terminal_message("%s", problem_describe(context, &context->problems[i]));
    context_forget(context, 0);
    return ok;
}

static bool check_file(struct session *session, const char *operand)
{
    struct archive archive;

    archive_init(&archive, &session->reading, operand);
    bool fits = archive_load(&archive) && archive_view(&archive);
    bool is_judged = fits || context_first_error(archive.context)->kind == SERCAT_INVALID;
    if (fits)
        terminal_message("%s: the declaration reads it", archive.context->file);
    session->has_found |= !fits;
    session_close(session, &archive);
    return is_judged;
}

/* Declares the roots of the first operand, and checks the other operands against the result. */
static bool show_from_source(struct session *session)
{
    sercat_context *context = session->context;
    const struct options *options = &session->options;
    const sercat_frontend_request request = {
        .file = options->operands.items[0],
        .roots = options->all[OPTION_ROOT].items,
        .nroots = options->all[OPTION_ROOT].nitems,
        .flags = session_has(session, OPTION_CFLAGS) ? options->given[OPTION_CFLAGS] : "",
    };
    const sercat_frontend *frontend =
        is_readable(context, request.file) ? installed_frontend(context) : NULL;
    const sercat_node *document = frontend ? frontend->declare(context, &request) : NULL;
    bool ok = show_all_problems(context);

    if (!document)
        return false;
    session->reading.declaration = catalogue_parse(context, document);
    if (!show_declaration(session, context, document, session->reading.declaration))
        return false;
    output_flush(session->output);
    if (!node_member(document, "root"))
        terminal_message("%s: cereal has no load function for this, so these are custom types "
                         "for Binsparse",
                         request.file);
    for (size_t i = 1; i < options->operands.nitems; i++)
        ok &= check_file(session, options->operands.items[i]);
    return ok;
}

/* ---- The command ---- */

static const char *find_misuse(const struct session *session)
{
    size_t noperands = session->options.operands.nitems;

    if (session_has(session, OPTION_OFFSETS) && session_has(session, OPTION_HEADER))
        return "give --offsets or --header, not both";
    if (session_has(session, OPTION_CFLAGS) && !session_has(session, OPTION_ROOT))
        return "--cflags is for source, which needs --root TYPE for each value that is loaded";
    if (session_has(session, OPTION_ROOT) &&
        (session_has(session, OPTION_LIST) || session_has(session, OPTION_TYPES) ||
         session_has(session, OPTION_LIKE) || session_has(session, OPTION_GUESS)))
        return "--root makes the declaration; give it without --list, --types, --like and --guess";
    if (session_has(session, OPTION_ROOT))
        return noperands == 0 ? "--root needs the source file that has the type" : NULL;
    if (session_has(session, OPTION_LIST) != (noperands == 0))
        return noperands == 0 ? "too few operands; give a file, a name from --list, or twins"
                              : "--list takes no operands";
    if (noperands > 1 && noperands % 2 != 0)
        return "give one file, or pairs of a text archive and its binary";
    if (noperands > 1 && (session_has(session, OPTION_TYPES) || session_has(session, OPTION_LIKE)))
        return "twins are read without --types and --like; sercat diff compares them with those";
    return NULL;
}

static bool run(struct session *session)
{
    const char *misuse = find_misuse(session);

    if (misuse)
        return terminal_message("%s", misuse);
    if (session_has(session, OPTION_ROOT))
        return show_from_source(session);
    if (session_has(session, OPTION_LIST))
        return list_catalogue(session);
    return session->options.operands.nitems == 1 ? show_file(session) : show_twins(session);
}

static const struct command_option options[] = {
    {OPTION_ROOT, "--root ROOT", "[NAME=]TYPE of a value that SOURCE loads; repeatable"},
    {OPTION_CFLAGS, "--cflags FLAGS", "the compiler's flags for SOURCE, such as -Iinclude"},
    {OPTION_LIST, "--list", "list the catalogue"},
    {OPTION_OFFSETS, "--offsets", "sizes, alignments and offsets as in C, in JSON"},
    {OPTION_HEADER, "--header", "C structs with static assertions"},
    {0},
};

const struct command types_command = {
    .name = "types",
    .operands = "SOURCE [BINARY...] | TEXT BINARY... | FILE",
    .summary = "work out the declaration that reads a cereal binary",
    .description =
        "Print a declaration for --types. With --root, it is what the C++ SOURCE loads,\n"
        "and each BINARY is checked against it. Code that cannot be followed is named\n"
        "by its line, and the status is 2. A plain struct gives types for Binsparse.\n"
        "\n"
        "Without the source, it comes from samples. From typed XML or a Shogun archive\n"
        "it is exact. From pairs of a JSON or XML archive and a BINARY of the same\n"
        "object, it is solved for the widths that make the bytes agree. From text or a\n"
        "binary alone it is a draft. Standard error says which, and what is left open.\n"
        "A FILE that is a declaration, or a Binsparse tensor with custom types, is\n"
        "checked and printed, and so is the name of an entry in the catalogue.\n",
    .example = "  sercat types game.hpp --root world=World >game.types.json\n"
               "  sercat cat save.bin --types game.types.json\n",
    .max_operands = ANY_NUMBER,
    .options = options,
    .reads_archives = true,
    .run = run,
};
