#include "registry/registry.h"

#include "io/filter.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct auction {
    int highest_bid;
    const struct offer *winner;
    const struct offer *rival; /* another that bid as much, or NULL */
};

/* An empty entry is skipped: unlike in PATH, it does not mean the current directory. */
static bool load_search_path(sercat_context *context)
{
    const char *search_path = getenv("SERCAT_PLUGIN_PATH");
    char *rest;

    if (!search_path)
        return true;
    for (const char *directory = strtok_r(context_printf(context, "%s", search_path), ":", &rest);
         directory; directory = strtok_r(NULL, ":", &rest)) {
        if (!loader_load_directory(context, directory, PLUGIN_SEARCH_PATH, NULL))
            return false;
    }
    return true;
}

bool registry_start(sercat_context *context, const sercat_manifest *built_in,
                    const char *const *files, size_t nfiles)
{
    filter_set_finder(installed_filter);
    if (!loader_plugins() && !loader_add_built_in(context, built_in))
        return false;
    for (size_t i = 0; i < nfiles; i++) {
        if (!loader_load_file(context, files[i], PLUGIN_NAMED))
            return false;
    }
    return load_search_path(context);
}

const struct encoding *registry_encoding_named(sercat_context *context, const char *name)
{
    const struct offer *offer = loader_find(name, SERCAT_ENCODING);

    if (!offer && installed_load_named(context, name))
        offer = loader_find(name, SERCAT_ENCODING);
    return offer ? &offer->encoding : NULL;
}

bool registry_lists_extension(const char *list, struct text extension)
{
    while (list && *list) {
        size_t nbytes = strcspn(list, " ");

        if (nbytes > 0 && nbytes == extension.nbytes &&
            strncasecmp(list, extension.bytes, nbytes) == 0)
            return true;
        list += nbytes + strspn(list + nbytes, " ");
    }
    return false;
}

static const struct encoding *loaded_for_extension(struct text extension)
{
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        const sercat_encoding *operations = offer->encoding.operations;

        if (operations && registry_lists_extension(operations->extensions, extension))
            return &offer->encoding;
    }
    return NULL;
}

const struct encoding *registry_encoding_for_extension(sercat_context *context,
                                                       struct text extension)
{
    const struct encoding *encoding = loaded_for_extension(extension);

    if (!encoding && installed_load_for_extension(context, extension))
        encoding = loaded_for_extension(extension);
    return encoding;
}

static void place_bid(struct auction *auction, const struct offer *offer, int bid)
{
    if (bid > auction->highest_bid)
        *auction = (struct auction){.highest_bid = bid, .winner = offer};
    else if (bid == auction->highest_bid && auction->winner)
        auction->rival = offer;
}

/* Asks the encodings that were loaded after last, or all if it is NULL. Returns the new last. */
static const struct offer *ask_encodings(struct auction *auction, const struct offer *last,
                                         const sercat_input *input)
{
    for (const struct offer *offer = last ? last->next : loader_offers(); offer;
         offer = offer->next) {
        const sercat_encoding *operations = offer->encoding.operations;

        if (operations && operations->bid && registry_can_read(operations))
            place_bid(auction, offer, operations->bid(input));
        last = offer;
    }
    return last;
}

const struct encoding *registry_encoding_for_input(sercat_context *context,
                                                   const sercat_input *input)
{
    struct auction auction = {0};
    const struct offer *last = ask_encodings(&auction, NULL, input);

    if (auction.highest_bid < SERCAT_BID_CERTAIN &&
        !installed_load_for_input(context, input, auction.highest_bid))
        return NULL;
    ask_encodings(&auction, last, input);
    if (auction.rival) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "this could be %s or %s; say which with --from",
                      auction.winner->encoding.name, auction.rival->encoding.name);
        return NULL;
    }
    return auction.winner ? &auction.winner->encoding : NULL;
}

const struct schema *registry_schema_named(const char *name)
{
    const struct offer *offer = loader_find(name, SERCAT_SCHEMA);

    return offer ? &offer->schema : NULL;
}

const struct schema *registry_schema_for_tree(sercat_context *context, const sercat_node *stored,
                                              enum sercat_model model)
{
    struct auction auction = {0};

    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        const sercat_schema *schema = offer->schema.operations;

        if (schema && schema->bid &&
            (registry_is_archive_model(model) || !(schema->flags & SERCAT_ARCHIVES_ONLY)))
            place_bid(&auction, offer, schema->bid(stored));
    }
    if (auction.rival) {
        sercat_report(context, SERCAT_WARNING, NULL, NULL,
                      "the schemas %s and %s fit equally well; using the first",
                      auction.winner->schema.name, auction.rival->schema.name);
    }
    return auction.winner ? &auction.winner->schema : NULL;
}

const sercat_schema *registry_schema_for_matrix(const sercat_node *group)
{
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        const sercat_schema *schema = offer->schema.operations;

        if (schema && schema->layout && schema->layout(group))
            return schema;
    }
    return NULL;
}
