/*
 * Finding out what an input is. Each bidder proposes ways to read it, and each way is tried. The
 * first bidder whose proposals fit wins, and more than one fit is an error.
 */
#include "pipeline/load.h"

#include <stdlib.h>

/* ---- Attempts ---- */

/* Reads a copy of the archive, and keeps the result. The error of a misfit is set aside. */
static struct attempt *try_reading(struct auction *auction, struct archive trial,
                                   const struct encoding *encoding)
{
    sercat_context *context = trial.context;
    size_t nproblems = context->nproblems;
    struct attempt attempt = {.fits = decode_with(&trial, encoding)};

    trial.encoding = encoding;
    attempt.archive = trial;
    if (!attempt.fits) {
        attempt.error = *context_first_error(context);
        context_forget(context, nproblems);
    }
    auction->nfits += attempt.fits;
    auction->attempts = memory_reserve(auction->attempts, &auction->capacity,
                                       auction->nattempts + 1, sizeof attempt);
    auction->attempts[auction->nattempts] = attempt;
    return &auction->attempts[auction->nattempts++];
}

/* Reads with an encoding that leaves no doubt, so that its faults are the input's. */
static void settle(struct auction *auction, const struct encoding *encoding)
{
    decode_with(auction->archive, encoding);
    auction->is_settled = true;
}

/* ---- The bidders ---- */

/* Whether the input may begin like one of this encoding's by chance. */
static bool is_doubtful(const struct archive *archive, const sercat_encoding *operations)
{
    if (archive->reading.declaration || !archive->input->content.bytes)
        return false;
    if (archive->reading.from)
        return archive_framings(archive->reading.from) != 0;
    return operations->model == SERCAT_MODEL_TYPED ||
           (operations->flags & SERCAT_TEXT && !refusal_looks_like_text(archive->input->content));
}

/* The encoding that --from names, or else the one that bids most for the first bytes. */
static void bid_by_signature(struct auction *auction)
{
    struct archive *archive = auction->archive;
    const char *from = archive->reading.from;
    const struct encoding *encoding =
        from ? decode_encoding_named(archive->context, from, "--from")
             : registry_encoding_for_input(archive->context, archive->input);

    if (encoding && is_doubtful(archive, encoding->operations))
        try_reading(auction, *archive, encoding);
    else if (encoding)
        settle(auction, encoding);
}

/*
 * A short binary may well be a JSON number, or even "[]", but hardly a record with members. Where
 * the root may be shown as any value, items or a final newline are enough.
 */
static bool is_surely_text(const struct archive *archive)
{
    const struct type *root = archive->reading.declaration->root;
    const sercat_node *tree = archive->reading.many ? node_parts(archive->stored) : archive->stored;
    struct text content = archive->input->content;

    if (root && (root->nviews > 0 || root->kind == TYPE_LIST))
        return node_count(tree) > 0 || content.bytes[content.nbytes - 1] == '\n';
    return node_kind(tree) == SERCAT_RECORD && node_count(tree) > 0;
}

/* A text archive, which comes before the binaries that a declaration describes. */
static void bid_as_text(struct auction *auction)
{
    struct archive trial = *auction->archive;
    size_t nproblems = trial.context->nproblems;
    const struct encoding *encoding = registry_encoding_for_input(trial.context, trial.input);

    auction->is_settled = encoding && encoding->operations->model == SERCAT_MODEL_ARCHIVE &&
                          encoding->operations->flags & SERCAT_TEXT &&
                          decode_with(&trial, encoding) && is_surely_text(&trial);
    if (auction->is_settled)
        *auction->archive = trial;
    else
        context_forget(trial.context, nproblems);
}

/* A binary has no signature, so each encoding of binaries is tried, or else the one named. */
static void try_binaries(struct auction *auction, struct archive trial, const char *only)
{
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (decode_takes_declaration(offer->encoding.operations) &&
            (!only || strcmp(only, offer->encoding.name) == 0))
            try_reading(auction, trial, &offer->encoding);
    }
}

static void bid_by_declaration(struct auction *auction)
{
    try_binaries(auction, *auction->archive, NULL);
}

/* What the input is, if it is not a binary that the declaration describes. */
static void bid_despite_declaration(struct auction *auction)
{
    const sercat_input *input = auction->archive->input;
    const struct encoding *encoding = registry_encoding_for_input(auction->archive->context, input);

    if (encoding && encoding->operations->model != SERCAT_MODEL_TYPED &&
        (!(encoding->operations->flags & SERCAT_TEXT) || refusal_looks_like_text(input->content)))
        settle(auction, encoding);
}

static bool is_all_zeros(struct text content)
{
    return content.nbytes == 0 || (content.bytes[0] == 0 && memcmp(content.bytes, content.bytes + 1,
                                                                   content.nbytes - 1) == 0);
}

/* The layouts of the library that --types names, or else those of the catalogue. */
static void bid_by_catalogue(struct auction *auction)
{
    struct archive trial = *auction->archive;
    sercat_context *context = trial.context;
    const struct library *library = trial.reading.library;
    bool is_validating = context->settings.validating;

    if (is_all_zeros(trial.input->content) || (!library && !(library = catalogue_all(context))))
        return;
    /* The first fault is enough to rule a layout out. */
    context->settings.validating = false;
    for (size_t i = 0; i < library->nentries && !context_first_error(context); i++) {
        struct catalogue_entry *entry = library->entries[i];

        if (!catalogue_is_candidate(entry, trial.input->content))
            continue;
        trial.reading.entry = entry;
        trial.reading.declaration = catalogue_declaration(context, entry);
        if (trial.reading.declaration)
            try_binaries(auction, trial, trial.reading.from ? trial.reading.from : entry->encoding);
    }
    context->settings.validating = is_validating;
    evidence_weigh(auction);
}

/* ---- The loop ---- */

typedef void bidder(struct auction *auction);

/* Each list is in the order of preference, and ends with NULL. */
static bidder *const undeclared[] = {bid_by_signature, bid_by_catalogue, NULL};
static bidder *const declared[] = {bid_as_text, bid_by_declaration, bid_despite_declaration, NULL};
static bidder *const undeclared_binary[] = {bid_by_catalogue, NULL};
static bidder *const declared_binary[] = {bid_by_declaration, NULL};

static void take_winner(const struct auction *auction)
{
    struct archive *archive = auction->archive;
    const struct attempt *winner = auction->attempts;
    bool had_declaration = archive->reading.declaration;

    while (!winner->fits)
        winner++;
    *archive = winner->archive;
    /* validate also wants the departures, which the catalogue's attempts do not record. */
    if (archive->context->settings.validating && archive->reading.declaration && !had_declaration)
        decode_with(archive, archive->encoding);
}

/* Returns whether the input has been read, or else an error has been reported. */
static bool hold_auction(struct auction *auction, bidder *const *bidders)
{
    sercat_context *context = auction->archive->context;

    for (; *bidders; bidders++) {
        (*bidders)(auction);
        if (auction->is_settled || context_first_error(context))
            return true;
        if (auction->nfits == 1)
            take_winner(auction);
        else if (auction->nfits > 1)
            refusal_report_rivals(auction);
        if (auction->nfits > 0)
            return true;
    }
    return false;
}

static bidder *const *bidders_for(const struct reading *reading)
{
    return reading->declaration && !reading->from ? declared : undeclared;
}

static bool detect_quietly(struct archive *archive, bidder *const *bidders)
{
    struct auction auction = {.archive = archive};

    hold_auction(&auction, bidders);
    free(auction.attempts);
    return archive->stored != NULL;
}

bool detect_if_known(struct archive *archive)
{
    return detect_quietly(archive, bidders_for(&archive->reading));
}

bool detect_binary(struct archive *archive)
{
    return detect_quietly(archive,
                          archive->reading.declaration ? declared_binary : undeclared_binary);
}

bool archive_decode(struct archive *archive)
{
    struct auction auction = {.archive = archive};

    archive->stored = NULL;
    bool ok = hold_auction(&auction, bidders_for(&archive->reading)) ? archive->stored != NULL
              : refusal_leaves_a_guess(archive)                      ? inferred_read(archive)
                                                                     : refusal_report(&auction);
    free(auction.attempts);
    return ok || refusal_name_foreign_format(archive);
}
