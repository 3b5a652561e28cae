/* Loading plugins, and keeping their exports. */
#include "registry/registry.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".so"

typedef const sercat_manifest *manifest_function(void);

static struct arena arena;
static const struct plugin *plugins;
static const struct plugin **plugins_end = &plugins;
static const struct offer *offers;
static const struct offer **offers_end = &offers;

const struct plugin *loader_plugins(void)
{
    return plugins;
}

const struct offer *loader_offers(void)
{
    return offers;
}

const struct offer *loader_find(const char *name, enum sercat_interface interface)
{
    for (const struct offer *offer = offers; offer; offer = offer->next) {
        if (offer->export->interface == interface && strcmp(offer->export->name, name) == 0)
            return offer;
    }
    return NULL;
}

static bool report_clash(sercat_context *context, const struct plugin *plugin,
                         enum plugin_origin origin, const struct offer *earlier)
{
    if (origin == PLUGIN_INSTALLED)
        return true;
    return sercat_report(context, origin == PLUGIN_SEARCH_PATH ? SERCAT_WARNING : SERCAT_SYSTEM,
                         NULL, NULL, "plugin %s exports \"%s\", but that name is taken by %s",
                         plugin->file, earlier->export->name,
                         earlier->plugin->file ? earlier->plugin->file : "sercat itself");
}

/* False if the export lacks something that the host would call or compare. */
static bool make_operations(struct offer *offer)
{
    const sercat_export *export = offer->export;
    const void *operations = export->factory ? export->factory() : NULL;

    if (!operations)
        return false;
    if (export->interface == SERCAT_FILTER) {
        const sercat_filter *filter = offer->filter = operations;
        return filter->new_expander && filter->expand && filter->free_expander &&
               filter->new_compressor && filter->compress && filter->free_compressor;
    }
    if (export->interface == SERCAT_FRONTEND) {
        offer->frontend = operations;
        return offer->frontend->declare != NULL;
    }
    if (export->interface == SERCAT_SCHEMA) {
        const sercat_schema *schema = operations;
        offer->schema = (struct schema){export->name, schema};
        return schema->layout ? schema->to_tensor != NULL : schema->bid || schema->raise;
    }
    offer->encoding = (struct encoding){export->name, operations};
    return export->interface == SERCAT_ENCODING &&
           offer->encoding.operations->model <= SERCAT_MODEL_ARRAY;
}

static bool add_export(sercat_context *context, const struct plugin *plugin,
                       enum plugin_origin origin, const sercat_export *export)
{
    const struct offer *earlier = loader_find(export->name, export->interface);

    if (earlier)
        return report_clash(context, plugin, origin, earlier);

    struct offer *offer = arena_allocate(&arena, sizeof *offer);
    *offer = (struct offer){.plugin = plugin, .export = export};
    if (!make_operations(offer)) {
        return sercat_report(context, SERCAT_SYSTEM, NULL, NULL,
                             "plugin %s: export \"%s\" is no complete encoding or schema",
                             plugin->file, export->name);
    }
    *offers_end = offer;
    offers_end = &offer->next;
    return true;
}

static bool add_plugin(sercat_context *context, struct plugin model, enum plugin_origin origin)
{
    struct plugin *plugin = arena_allocate(&arena, sizeof *plugin);

    *plugin = model;
    *plugins_end = plugin;
    plugins_end = &plugin->next;
    for (const sercat_export *export = plugin->manifest->exports; export->name; export ++) {
        if (!add_export(context, plugin, origin, export))
            return false;
    }
    return true;
}

bool loader_add_built_in(sercat_context *context, const sercat_manifest *manifest)
{
    return add_plugin(context, (struct plugin){.manifest = manifest}, PLUGIN_BUILT_IN);
}

static bool is_loaded(const void *handle)
{
    for (const struct plugin *plugin = plugins; plugin; plugin = plugin->next) {
        if (plugin->handle == handle)
            return true;
    }
    return false;
}

static const sercat_manifest *find_manifest(sercat_context *context, void *handle, const char *file)
{
    /* A handle covers the plugin and its libraries, so this never finds the program's own. */
    void *symbol = dlsym(handle, "sercat_plugin_manifest");
    manifest_function *function;

    memcpy(&function, &symbol, sizeof function);
    const sercat_manifest *manifest = function ? function() : NULL;
    if (manifest && manifest->abi_version != SERCAT_ABI_VERSION) {
        sercat_report(context, SERCAT_SYSTEM, NULL, NULL,
                      "plugin %s has ABI version %" PRIu32 ", but this sercat has %d; rebuild it",
                      file, manifest->abi_version, SERCAT_ABI_VERSION);
        return NULL;
    }
    if (!manifest || !manifest->description || !manifest->exports) {
        sercat_report(context, SERCAT_SYSTEM, NULL, NULL,
                      "%s is not a sercat plugin: it has no manifest", file);
        return NULL;
    }
    return manifest;
}

bool loader_load_file(sercat_context *context, const char *file, enum plugin_origin origin)
{
    /* Given a name without a slash, dlopen() would search the system's libraries. */
    char *absolute = realpath(file, NULL);
    if (!absolute)
        return context_report_errno(context, file, "load the plugin", errno);

    struct plugin plugin = {.file = arena_copy(&arena, absolute, strlen(absolute))};
    free(absolute);
    plugin.handle = dlopen(plugin.file, RTLD_NOW | RTLD_LOCAL);
    if (!plugin.handle) {
        return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "cannot load the plugin %s: %s",
                             file, dlerror());
    }
    if (is_loaded(plugin.handle))
        return true;
    plugin.manifest = find_manifest(context, plugin.handle, file);
    return plugin.manifest && add_plugin(context, plugin, origin);
}

static int is_plugin_name(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');

    return entry->d_name[0] != '.' && dot && strcmp(dot, SUFFIX) == 0;
}

bool loader_load_directory(sercat_context *context, const char *directory,
                           enum plugin_origin origin, bool (*skip)(struct text name))
{
    struct dirent **entries;
    int nentries = scandir(directory, &entries, is_plugin_name, alphasort);
    bool ok = true;

    if (nentries < 0)
        return errno == ENOENT || context_report_errno(context, directory, "list plugins", errno);
    for (int i = 0; i < nentries; i++) {
        const char *name = entries[i]->d_name;

        if (!skip || !skip((struct text){name, strlen(name) - strlen(SUFFIX)}))
            ok &= loader_load_file(context, context_printf(context, "%s/%s", directory, name),
                                   origin);
        free(entries[i]);
    }
    free(entries);
    return ok;
}
