/*
 * The plugins that are installed with the program. Those that sercat ships are known well enough to
 * load only the one that is needed, and to name it when it is absent.
 */
#ifndef SERCAT_REGISTRY_INSTALLED_H
#define SERCAT_REGISTRY_INSTALLED_H

#include "base/context.h"

struct shipped_plugin {
    const char *name; /* of an encoding */
    const char *file; /* that exports it, without ".so" */
    const char *extensions;
    bool (*has_signature)(const sercat_input *input);
};

/* Ended by one without a name. */
extern const struct shipped_plugin shipped_plugins[];

/* Makes sure that its encoding is loaded, or reports why not. */
bool installed_load_shipped(sercat_context *context, const struct shipped_plugin *plugin);
/* Loads those that others have installed. */
bool installed_load_others(sercat_context *context);
bool installed_load_all(sercat_context *context);

#endif
