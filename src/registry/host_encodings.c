/* The functions of sercat/plugin.h by which one encoding uses another. */
#include "io/folder.h"
#include "registry/registry.h"
#include "tree/decoding.h"

static const sercat_encoding *find_encoding(sercat_context *context, const char *name, bool writing)
{
    const struct encoding *encoding = registry_encoding_named(context, name);

    if (encoding &&
        (writing ? !!encoding->operations->write : registry_can_read(encoding->operations)))
        return encoding->operations;
    sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "no encoding \"%s\" can be %s", name,
                  writing ? "written" : "read");
    return NULL;
}

/* The tree of a part has no place for entries that its reader did not account for. */
static bool check_leftovers(sercat_context *context, const sercat_input *input)
{
    struct leftovers leftovers;

    return folder_find_leftovers(context, input, &leftovers) &&
           (leftovers.count == 0 ||
            sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                          "it also holds %s, which would not be shown; name this file alone",
                          leftovers.items->name));
}

sercat_node *sercat_read_as(sercat_context *context, const char *encoding, const char *part,
                            const sercat_input *input)
{
    const sercat_encoding *operations = find_encoding(context, encoding, false);
    size_t first_problem = context->nproblems;
    struct decoding decoding = {0};
    sercat_node *tree = NULL;
    size_t nbytes;

    if (!operations)
        return NULL;
    if (sercat_input_bytes(input, &nbytes) || (operations->flags & SERCAT_DIRECTORY))
        tree = operations->read ? operations->read(context, input)
                                : operations->read_with(context, input, &decoding.reading);
    else
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "a directory is where a file should be");
    if (tree && !check_leftovers(context, input))
        tree = NULL;
    context_name_part(context, first_problem, part);
    return tree;
}

bool sercat_write_as(sercat_context *context, const char *encoding, const char *part,
                     const sercat_node *tree, sercat_output *output)
{
    const sercat_encoding *operations = find_encoding(context, encoding, true);
    size_t first_problem = context->nproblems;

    if (!operations)
        return false;
    bool ok = operations->write(context, tree, output);
    context_name_part(context, first_problem, part);
    return ok;
}
