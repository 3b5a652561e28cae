#include "params/params.h"

#include "declaration/declaration.h"
#include "pipeline/tied.h"
#include "tree/members.h"

/* For a schema that pairs two archives in a way of its own. */
static bool load_by_schema(struct archive *target, const struct archive *source,
                           enum params_rule rule)
{
    const struct archive *owner = target->hooks.load_params ? target : source;
    const struct archive *other = owner == target ? source : target;

    if (other->schema != owner->schema)
        return sercat_report(other->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this is no %s archive, but %s is one", owner->schema->name,
                             owner->context->file);
    if (edits_exist(source) || rule != PARAMS_CHOOSE)
        return sercat_report(
            source->context, SERCAT_UNSUPPORTED, NULL, NULL,
            "%s archives are paired as a whole, so --path, --rename, --by and --partial do not apply",
            owner->schema->name);
    return owner->hooks.load_params(target->context, target->stored, source->context,
                                    source->stored);
}

static sercat_node *transfer_by_name(struct transfer transfer, const sercat_node *target,
                                     const sercat_node *arranged)
{
    transfer.explain_source = transfer.explain_target;
    transfer.order_check = ORDER_IGNORED;
    return arranged ? params_transfer(&transfer, target, arranged, NULL) : NULL;
}

static sercat_node *pair_and_transfer(struct transfer transfer, enum params_rule rule,
                                      const sercat_node *target, const sercat_node *source)
{
    size_t nproblems = transfer.context->nproblems;

    if (rule == PARAMS_BY_POSITION)
        return params_transfer(&transfer, target, source, NULL);
    const sercat_node *arranged = params_arrange_by_name(&transfer, target, source);
    if (arranged || rule != PARAMS_CHOOSE)
        return transfer_by_name(transfer, target, arranged);
    context_forget(transfer.context, nproblems);
    sercat_node *result = params_transfer(&transfer, target, source, NULL);
    if (result || transfer.order_check == ORDER_MEANINGFUL || !members_have_names(target) ||
        !members_have_names(source))
        return result;
    /* Where the order means nothing, the user needs to know which name is missing. */
    context_forget(transfer.context, nproblems);
    transfer.name_advice = ", --rename changes names, --path chooses a part of the source, and "
                           "--by position ignores names";
    return transfer_by_name(transfer, target, params_arrange_by_name(&transfer, target, source));
}

static sercat_node *load_values(struct transfer transfer, enum params_rule rule,
                                const sercat_node *target, const sercat_node *source)
{
    sercat_node *result = pair_and_transfer(transfer, rule, target, source);
    size_t ntied = result ? tied_follow_edit(transfer.context, target, target, result) : 0;

    if (ntied > 0)
        sercat_report(transfer.context, SERCAT_WARNING, NULL, NULL,
                      "of the arrays that were kept, those tied to a loaded one (%zu) share its "
                      "new values",
                      ntied);
    return result;
}

/* No view can be lowered again, so the values go into the stored tree. */
static bool load_into_stored(struct transfer transfer, enum params_rule rule,
                             struct archive *target, struct archive *source)
{
    bool is_stored_alike = source->schema == target->schema && !edits_exist(source) &&
                           !archive_is_saved_as_view(source);
    const sercat_node *values = is_stored_alike ? source->stored : archive_view(source);

    transfer.is_stored = true;
    transfer.explain_target = target->hooks.explain;
    transfer.explain_source = is_stored_alike ? source->hooks.explain : NULL;
    target->stored = values ? load_values(transfer, rule, target->stored, values) : NULL;
    if (!target->stored || !target->is_declared)
        return target->stored != NULL;
    /* The source's flags and counts must still fit the members that they decide. */
    const struct application application = {.declaration = target->reading.declaration};
    return apply_declaration(target->context, &application, target->stored);
}

/* Containers sort their members, each in its own way, and so do some other formats. */
static bool has_arbitrary_order(const struct archive *archive)
{
    return archive_is_container(archive) || archive->encoding->operations->flags & SERCAT_BY_NAME;
}

bool params_load(struct archive *target, struct archive *source, enum params_rule rule)
{
    struct transfer transfer = {target->context, source->context->file,
                                .is_partial = rule == PARAMS_BY_NAME_PARTIAL};

    if (target->hooks.load_params || (source->hooks.load_params && !edits_exist(source)))
        return load_by_schema(target, source, rule);
    if (rule == PARAMS_CHOOSE)
        transfer.order_check = has_arbitrary_order(target) || has_arbitrary_order(source)
                                   ? ORDER_ARBITRARY
                                   : ORDER_MEANINGFUL;
    if (!target->hooks.lower && !archive_is_saved_as_view(target) &&
        !archive_has_declared_views(target))
        return load_into_stored(transfer, rule, target, source);
    if (!archive_view(target) || !archive_view(source))
        return false;
    sercat_node *view = load_values(transfer, rule, target->view, source->view);
    return view && archive_take_view(target, view);
}
