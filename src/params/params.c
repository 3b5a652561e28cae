#include "params/params.h"

/* For a schema that pairs two archives in a way of its own. */
static bool load_by_schema(struct archive *target, const struct archive *source)
{
    const struct archive *owner = target->hooks.load_params ? target : source;
    const struct archive *other = owner == target ? source : target;

    if (other->schema != owner->schema)
        return sercat_report(other->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this is no %s archive, but %s is one", owner->schema->name,
                             owner->context->file);
    if (source->reading.selector)
        return sercat_report(source->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "%s archives are paired as a whole, so --path does not apply",
                             owner->schema->name);
    return owner->hooks.load_params(target->context, target->stored, source->context,
                                    source->stored);
}

/* Whether an archive is saved from its view, or from a stored tree that is just like it. */
static bool is_saved_as_view(const struct archive *archive)
{
    return archive->hooks.flags & SERCAT_HOLDS_TENSORS || archive_is_container(archive);
}

static bool load_into_view(const struct transfer *transfer, struct archive *target,
                           struct archive *source)
{
    const sercat_schema *schema = &target->hooks;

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

    if (target->hooks.load_params || (source->hooks.load_params && !source->reading.selector))
        return load_by_schema(target, source);
    if (target->hooks.lower || is_saved_as_view(target))
        return load_into_view(&transfer, target, source);
    /* No view can be lowered again, so the values go from one stored tree to the other. */
    bool is_stored_alike =
        source->schema == target->schema && !source->reading.selector && !is_saved_as_view(source);
    const sercat_node *values = is_stored_alike ? source->stored : archive_view(source);
    transfer.is_stored = true;
    transfer.explain_target = target->hooks.explain;
    transfer.explain_source = is_stored_alike ? source->hooks.explain : NULL;
    target->stored = values ? params_transfer(&transfer, target->stored, values, NULL) : NULL;
    return target->stored != NULL;
}
