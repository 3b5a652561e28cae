/*
 * The catalogue: the declarations in SERCAT_TYPES_PATH and those installed with the program. It is
 * read when it is first asked for, and lives as long as the process.
 */
#ifndef SERCAT_PIPELINE_CATALOGUE_H
#define SERCAT_PIPELINE_CATALOGUE_H

#include "declaration/declaration.h"

/* One root of a document: a layout that an archive may have. */
struct catalogue_entry {
    const char *name; /* "mlpack/gmm"; NULL for the only root of a file given with --types */
    const char *description;
    const char *encoding; /* the one binary encoding that its program uses, or NULL */
    const struct library *library;

    /* Private. */
    bool is_automatic; /* binaries are tried against it */
    const sercat_node *root;
    const struct declaration *declaration;
};

/* A document and its entries; or a choice of entries, without a document. */
struct library {
    const char *name;
    sercat_context *context; /* that read the document */
    const sercat_node *document;
    struct catalogue_entry **entries;
    size_t nentries;
    const char *signature; /* text near the start of each of its binaries, or NULL */
};

/* Every entry in the catalogue, or NULL. */
const struct library *catalogue_all(sercat_context *context);

/* Applies the dialects in a list with commas to the catalogue, before any entry is parsed. */
bool catalogue_use_dialects(sercat_context *context, const char *names);

/* A library, or one entry as a library of its own. NULL, without a report, if there is none. */
const struct library *catalogue_find(sercat_context *context, const char *name);

/* The entries of a document that is no part of the catalogue, which is checked in full. */
const struct library *catalogue_library_of(sercat_context *context, const sercat_node *document);

/* As declaration_parse(), with the catalogue for what the document includes. */
const struct declaration *catalogue_parse(sercat_context *context, const sercat_node *document);

/* Whether recognition should try a binary against an entry. This parses no declaration. */
bool catalogue_is_candidate(const struct catalogue_entry *entry, struct text content);

/* Parsed once. A fault in the catalogue's file is reported in context. */
const struct declaration *catalogue_declaration(sercat_context *context,
                                                struct catalogue_entry *entry);

/* A document that stands alone: the entry as its root, and the definitions that this uses. */
const sercat_node *catalogue_extract(sercat_context *context, const struct catalogue_entry *entry);

#endif
