/* Encodings and schemas by name, built in or from plugins. There is one registry in a process. */
#ifndef SERCAT_REGISTRY_REGISTRY_H
#define SERCAT_REGISTRY_REGISTRY_H

#include "base/context.h"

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
/* The highest bidder for a tree of that model, or NULL. A tie goes to the earlier, with a warning.
 */
const struct schema *registry_schema_for_tree(sercat_context *context, const sercat_node *stored,
                                              enum sercat_model model);

static inline bool registry_is_archive_model(enum sercat_model model)
{
    return model == SERCAT_MODEL_ARCHIVE || model == SERCAT_MODEL_TYPED;
}

#endif
