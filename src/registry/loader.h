/* The manifests that have been loaded, and their exports. Nothing is ever unloaded. */
#ifndef SERCAT_REGISTRY_LOADER_H
#define SERCAT_REGISTRY_LOADER_H

#include "registry/registry.h"

/* This decides what happens to an export whose name is taken. */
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

/* An export that is in use. */
struct offer {
    const struct offer *next;
    const struct plugin *plugin;
    const sercat_export *export;
    struct encoding encoding; /* one of these two has operations */
    struct schema schema;
    union { /* the plugin's operations, with zero in the members that its ABI lacks */
        sercat_encoding encoding;
        sercat_schema schema;
    } operations;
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

#endif
