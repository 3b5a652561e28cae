#include "params/params.h"

#include "params/parts.h"

static bool has_schema(const struct archive *archive, const char *name)
{
    return strcmp(archive->schema->name, name) == 0;
}

static bool load_spn(struct archive *target, const struct archive *source)
{
    const struct archive *other = has_schema(target, "spn") ? source : target;

    if (!has_schema(other, "spn"))
        return sercat_report(other->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this is no SPN, but %s is one",
                             (other == source ? target : source)->context->file);
    if (source->reading.selector)
        return sercat_report(source->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "an SPN is paired as a whole graph, so --path does not apply");
    return params_load_graph(target, source);
}

/* Whether an archive is saved from its view, or from a stored tree that is just like it. */
static bool is_saved_as_view(const struct archive *archive)
{
    enum sercat_model model = archive->encoding->operations->model;

    return has_schema(archive, "binsparse") ||
           ((model == SERCAT_MODEL_GROUPS || model == SERCAT_MODEL_GROUP) && !archive->is_typed);
}

static bool load_into_view(const struct transfer *transfer, struct archive *target,
                           struct archive *source)
{
    const sercat_schema *schema = target->schema->operations;

    if (!archive_view(target) || !archive_view(source))
        return false;
    sercat_node *view = params_transfer(transfer, target->view, source->view, NULL);
    target->view = view;
    target->stored =
        view && schema->lower ? schema->lower(target->context, view, target->stored) : view;
    return target->stored != NULL;
}

bool params_load(struct archive *target, struct archive *source)
{
    struct transfer transfer = {target->context, source->context->file, .is_stored = false};

    if (has_schema(target, "spn") || (has_schema(source, "spn") && !source->reading.selector))
        return load_spn(target, source);
    if (target->schema->operations->lower || is_saved_as_view(target))
        return load_into_view(&transfer, target, source);
    /* No view can be lowered again, so the values go from one stored tree to the other. */
    bool is_stored_alike =
        source->schema == target->schema && !source->reading.selector && !is_saved_as_view(source);
    const sercat_node *values = is_stored_alike ? source->stored : archive_view(source);
    transfer.is_stored = true;
    target->stored = values ? params_transfer(&transfer, target->stored, values, NULL) : NULL;
    return target->stored != NULL;
}
