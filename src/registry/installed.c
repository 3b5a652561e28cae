/* Opening a plugin's libraries takes time, so the shipped ones are recognised without loading. */
#include "registry/registry.h"

#include "base/system.h"

#include <string.h>
#include <unistd.h>

#define FILTERS_PLUGIN "compress"
#define FRONTEND_PLUGIN "clang"
#define FRONTEND_NAME "c++"
#define HDF5_SIGNATURE "\211HDF\r\n\032\n"
#define HDF5_MIN_USER_BLOCK 512

/* A user block, whose size is a power of two, may come first. */
static bool is_hdf5(const sercat_input *input)
{
    size_t nbytes;
    const char *bytes = (const char *)sercat_input_bytes(input, &nbytes);

    for (size_t offset = 0; bytes && offset < nbytes;
         offset = offset ? 2 * offset : HDF5_MIN_USER_BLOCK) {
        if (text_starts_with((struct text){bytes + offset, nbytes - offset}, HDF5_SIGNATURE))
            return true;
    }
    return false;
}

static bool is_store(const sercat_input *input)
{
    return sercat_input_has(input, ".zgroup") || sercat_input_has(input, ".zarray") ||
           sercat_input_has(input, "zarr.json");
}

static bool is_finch_directory(const sercat_input *input)
{
    return sercat_input_has(input, "binsparse.json");
}

/* Ended by one without a name. */
static const struct shipped_plugin {
    const char *name; /* of an encoding */
    const char *file; /* that exports it, without ".so" */
    const char *extensions;
    bool (*has_signature)(const sercat_input *input);
} shipped_plugins[] = {
    {"hdf5", "hdf5", ".h5 .hdf5", is_hdf5},
    {"zarr", "zarr", ".zarr", is_store},
    {"bspnpy", "zarr", "", is_finch_directory},
    {0},
};

const char *installed_directory(sercat_context *context, const char *name, const char *from_bindir)
{
    char program[PATH_MAX];

    if (!system_program_path(program))
        return NULL;
    *strrchr(program, '/') = '\0';

    const char *in_build_tree = context_printf(context, "%s/%s", program, name);
    if (access(context_printf(context, "%s/.", in_build_tree), F_OK) == 0)
        return in_build_tree;
    return context_printf(context, "%s/%s", program, from_bindir);
}

static const char *find_directory(sercat_context *context)
{
    return installed_directory(context, "plugins", SERCAT_PLUGINS_FROM_BINDIR);
}

/* Finds an export, loading a shipped plugin if need be. Reports the complaint if there is none. */
static const struct offer *require(sercat_context *context, const char *name,
                                   enum sercat_interface interface, const char *plugin,
                                   const char *complaint)
{
    if (!loader_find(name, interface)) {
        const char *directory = find_directory(context);
        const char *file = directory ? context_printf(context, "%s/%s.so", directory, plugin) : "";

        if (access(file, F_OK) == 0 && !loader_load_file(context, file, PLUGIN_INSTALLED))
            return NULL;
    }
    if (!loader_find(name, interface))
        sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "%s", complaint);
    return loader_find(name, interface);
}

static bool load_shipped(sercat_context *context, const struct shipped_plugin *plugin)
{
    return require(
        context, plugin->name, SERCAT_ENCODING, plugin->file,
        context_printf(context,
                       "this format needs the %s plugin, which is not installed; install it, "
                       "or name %s.so with --plugin",
                       plugin->file, plugin->file));
}

static bool is_shipped(struct text name)
{
    for (const struct shipped_plugin *plugin = shipped_plugins; plugin->name; plugin++) {
        if (text_equals(name, plugin->file))
            return true;
    }
    return text_equals(name, FILTERS_PLUGIN) || text_equals(name, FRONTEND_PLUGIN);
}

static bool load_except(sercat_context *context, bool (*skip)(struct text name))
{
    const char *directory = find_directory(context);

    return !directory || loader_load_directory(context, directory, PLUGIN_INSTALLED, skip);
}

/* Every file of a directory may ask for them, so they are looked for only once. */
static bool load_unshipped(sercat_context *context)
{
    static bool is_done;

    is_done = is_done || load_except(context, is_shipped);
    return is_done;
}

bool installed_load_named(sercat_context *context, const char *name)
{
    for (const struct shipped_plugin *plugin = shipped_plugins; plugin->name; plugin++) {
        if (strcmp(plugin->name, name) == 0)
            return load_shipped(context, plugin);
    }
    return load_unshipped(context);
}

bool installed_load_for_extension(sercat_context *context, struct text extension)
{
    for (const struct shipped_plugin *plugin = shipped_plugins; plugin->name; plugin++) {
        if (registry_lists_extension(plugin->extensions, extension))
            return load_shipped(context, plugin);
    }
    return load_unshipped(context);
}

bool installed_load_for_input(sercat_context *context, const sercat_input *input, int bid)
{
    for (const struct shipped_plugin *plugin = shipped_plugins; plugin->name; plugin++) {
        if (plugin->has_signature(input))
            return load_shipped(context, plugin);
    }
    return bid >= SERCAT_BID_LIKELY || load_unshipped(context);
}

const sercat_filter *installed_filter(sercat_context *context, const char *name)
{
    const struct offer *offer = require(
        context, name, SERCAT_FILTER, FILTERS_PLUGIN,
        context_printf(
            context, "%s needs the compress plugin, which is not installed or was built without it",
            name));

    return offer ? offer->filter : NULL;
}

const sercat_frontend *installed_frontend(sercat_context *context)
{
    const struct offer *offer =
        require(context, FRONTEND_NAME, SERCAT_FRONTEND, FRONTEND_PLUGIN,
                "--root needs the clang plugin, which is not installed; build sercat with "
                "libclang, or name clang.so with --plugin");

    return offer ? offer->frontend : NULL;
}

static bool is_frontend(struct text name)
{
    return text_equals(name, FRONTEND_PLUGIN);
}

bool installed_load_all(sercat_context *context, bool with_frontend)
{
    return load_except(context, with_frontend ? NULL : is_frontend);
}
