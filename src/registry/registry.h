/* Encodings and schemas by name, built in or from plugins. There is one registry in a process. */
#ifndef SERCAT_REGISTRY_REGISTRY_H
#define SERCAT_REGISTRY_REGISTRY_H

#include "base/context.h"
#include "sercat/filter.h"
#include "sercat/frontend.h"

struct encoding {
    const char *name;
    const sercat_encoding *operations;
};

struct schema {
    const char *name;
    const sercat_schema *operations;
};

/* Registers the built-in manifest, then loads the files of --plugin and SERCAT_PLUGIN_PATH. */
bool registry_start(sercat_context *context, const sercat_manifest *built_in,
                    const char *const *files, size_t nfiles);

/*
 * These three look among what is loaded, then among the installed plugins. They return NULL without
 * a report if there is none, but report a known format whose plugin is absent or broken.
 */
const struct encoding *registry_encoding_named(sercat_context *context, const char *name);
/* extension has its dot, and may be in any case. */
const struct encoding *registry_encoding_for_extension(sercat_context *context,
                                                       struct text extension);
/* The highest bidder. A tie is an error. */
const struct encoding *registry_encoding_for_input(sercat_context *context,
                                                   const sercat_input *input);

const struct schema *registry_schema_named(const char *name);
/* The highest bidder for a tree of that model, or NULL. A tie warns and takes the earlier. */
const struct schema *registry_schema_for_tree(sercat_context *context, const sercat_node *stored,
                                              enum sercat_model model);

/* The first schema that sees a sparse matrix in a group, or NULL. */
const sercat_schema *registry_schema_for_matrix(const sercat_node *group);

static inline bool registry_can_read(const sercat_encoding *operations)
{
    return operations->read || operations->read_with;
}

static inline bool registry_is_archive_model(enum sercat_model model)
{
    return model == SERCAT_MODEL_ARCHIVE || model == SERCAT_MODEL_TYPED;
}

/* ---- Loaded manifests and their exports. Nothing is ever unloaded. ---- */

/* Where a plugin comes from, which decides what happens to an export whose name is taken. */
enum plugin_origin {
    PLUGIN_BUILT_IN,
    PLUGIN_NAMED,       /* --plugin: an error */
    PLUGIN_SEARCH_PATH, /* SERCAT_PLUGIN_PATH: it is left out, with a warning */
    PLUGIN_INSTALLED    /* it is left out: the user has chosen another */
};

struct plugin {
    const struct plugin *next;
    const sercat_manifest *manifest;
    const char *file; /* absolute; NULL for the built-in manifest */
    void *handle;
};

/* An export that the registry has accepted. */
struct offer {
    const struct offer *next;
    const struct plugin *plugin;
    const sercat_export *export;
    struct encoding encoding; /* one of these has operations */
    struct schema schema;
    const sercat_filter *filter;
    const sercat_frontend *frontend;
};

/* Both in the order of loading. */
const struct plugin *loader_plugins(void);
const struct offer *loader_offers(void);

const struct offer *loader_find(const char *name, enum sercat_interface interface);

bool loader_add_built_in(sercat_context *context, const sercat_manifest *manifest);
/* Does nothing for a file that is already loaded, under whatever name. */
bool loader_load_file(sercat_context *context, const char *file, enum plugin_origin origin);
/*
 * Loads every NAME.so in a directory, by name, except those that skip (which may be NULL) accepts.
 * A directory that does not exist is empty. One bad file does not stop the others.
 */
bool loader_load_directory(sercat_context *context, const char *directory,
                           enum plugin_origin origin, bool (*skip)(struct text name));

/* ---- Plugins that are installed with the program ---- */

/*
 * Each loads the one shipped plugin that is needed, and reports it if it is absent. If no shipped
 * plugin fits, it loads those that others have installed; for an input, only if bid is low.
 */
bool installed_load_named(sercat_context *context, const char *name);
bool installed_load_for_extension(sercat_context *context, struct text extension);
bool installed_load_for_input(sercat_context *context, const sercat_input *input, int bid);
/* The filter of a compression format, and the front end for C++. NULL after a report. */
const sercat_filter *installed_filter(sercat_context *context, const char *name);
const sercat_frontend *installed_frontend(sercat_context *context);
bool installed_load_all(sercat_context *context, bool with_frontend);

/*
 * A directory of the program's own: name beside it in a build tree, or else from_bindir. NULL if
 * the program cannot tell where it is.
 */
const char *installed_directory(sercat_context *context, const char *name, const char *from_bindir);

/* Whether a list such as ".h5 .hdf5", which may be NULL, has an extension in any case. */
bool registry_lists_extension(const char *list, struct text extension);

#endif
