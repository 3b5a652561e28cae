/* From the stored tree to the view: types, the schema, --like and --path. */
#include "pipeline/load.h"

#include "container/container.h"
#include "declaration/cpp_type.h"
#include "declaration/declaration.h"
#include "pipeline/files.h"
#include "pipeline/like.h"
#include "pipeline/reshape.h"
#include "tensor/custom_types.h"
#include "tensor/tensor.h"
#include "tree/members.h"
#include "tree/names.h"

void archive_init(struct archive *archive, const struct reading *reading, const char *operand)
{
    *archive = (struct archive){context_new(&reading->settings, operand), .reading = *reading,
                                .expects_types = reading->declaration || reading->library};
}

void archive_close(struct archive *archive)
{
    context_free(archive->context);
    *archive = (struct archive){0};
}

/* ---- The schema ---- */

/* A typed tree is an archive's, whichever encoding its values came from. */
static enum sercat_model model_of(const struct archive *archive)
{
    return archive->is_typed ? SERCAT_MODEL_TYPED : archive->encoding->operations->model;
}

/* NULL stands for the default schema. */
static void set_schema(struct archive *archive, const struct schema *schema)
{
    const struct schema *fallback =
        registry_schema_named(archive_default_schema(model_of(archive)));
    sercat_schema *hooks = &archive->hooks;

    archive->schema = schema ? schema : fallback;
    *hooks = *archive->schema->operations;
    if (!hooks->raise) {
        hooks->raise = fallback->operations->raise;
        hooks->flags |= fallback->operations->flags & SERCAT_RAISES_IN_PLACE;
        if (!hooks->explain)
            hooks->explain = fallback->operations->explain;
    }
    if (!hooks->check_output)
        hooks->check_output = fallback->operations->check_output;
    archive->context->explain = hooks->explain;
}

/* --schema. A schema's check may rely on its bid, so it is not given a tree that it declines. */
static bool set_named_schema(struct archive *archive, const char *name)
{
    const struct schema *schema = registry_schema_named(name);

    if (!schema)
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "--schema %s: there is no such schema; sercat plugins lists them",
                             name);
    if (schema->operations->bid && schema->operations->bid(archive->stored) == SERCAT_BID_NO)
        return sercat_report(archive->context, SERCAT_INVALID, NULL, NULL,
                             "--schema %s: this archive does not have the form of that schema",
                             name);
    set_schema(archive, schema);
    return true;
}

/* A plugin may fail without a report, which must not pass for a sound archive. */
static bool has_succeeded(const struct archive *archive, const sercat_node *result)
{
    if (!result && !context_first_error(archive->context))
        sercat_report(archive->context, SERCAT_INVALID, NULL, NULL,
                      "the %s schema failed and gave no reason", archive->schema->name);
    return result != NULL;
}

static bool has_every_type(const sercat_node *node)
{
    if (!node_has_nodes(node))
        return node_type(node) != SERCAT_TYPE_NONE || node_kind(node) == SERCAT_BYTES ||
               (node_kind(node) == SERCAT_STRING && !node_has(node, NODE_GUESSED));
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (!has_every_type(part))
            return false;
    }
    return true;
}

static bool check_rules(struct archive *archive)
{
    const sercat_schema *hooks = &archive->hooks;
    sercat_node *checked =
        hooks->check ? hooks->check(archive->context, archive->stored) : archive->stored;

    if (!has_succeeded(archive, checked))
        return false;
    archive->stored = checked;
    /* A schema that can lower a view knows how its archives are laid out. */
    archive->is_typed =
        archive->is_typed ||
        (hooks->lower && !(archive->encoding->operations->flags & SERCAT_OWN_TREE) &&
         has_every_type(checked));
    return true;
}

/* Raises a container or applies the tree's type attributes, and then checks the schema. */
static bool check_alone(struct archive *archive, const char *schema)
{
    if (archive_is_container(archive) && node_has(archive->stored, NODE_GROUP)) {
        archive->stored = container_raise(archive->context, archive->stored);
    } else if (type_names_present(archive->stored)) {
        if (!type_names_apply(archive->context, archive->stored))
            return false;
        archive->is_typed = true;
    }
    if (schema)
        return set_named_schema(archive, schema) && check_rules(archive);
    set_schema(archive,
               registry_schema_for_tree(archive->context, archive->stored, model_of(archive)));
    return check_rules(archive);
}

bool archive_has_declared_views(const struct archive *archive)
{
    const struct declaration *declaration = archive->reading.declaration;

    return declaration && archive->is_declared && declaration->root->has_views &&
           !archive->reading.schema;
}

/* Uses up stored, unless keep_stored. */
static const sercat_node *raise_view(struct archive *archive, bool keep_stored)
{
    sercat_context *context = archive->context;
    bool has_views = archive_has_declared_views(archive);
    bool needs_copy = keep_stored && (has_views || archive->hooks.flags & SERCAT_RAISES_IN_PLACE);
    sercat_node *tree = needs_copy ? node_copy_tree(context, archive->stored) : archive->stored;

    if (has_views && !apply_views(context, archive->reading.declaration, tree))
        return NULL;
    const sercat_node *view = archive->hooks.raise(context, tree);
    return has_succeeded(archive, view) ? view : NULL;
}

/* The view of a checked archive as lowering takes it, with dense tensors as lists. */
static const sercat_node *view_to_lower(struct archive *archive)
{
    const sercat_node *view = raise_view(archive, false);
    const struct archive *sample = archive->reading.sample;
    bool drops_details = archive->reading.will_save && !(sample && archive_is_container(sample));

    if (!view || (drops_details && !container_check_details(archive->context, view, 0, NULL)))
        return NULL;
    return reshape_dense_as_lists(archive->context, view);
}

/* ---- --like and --types ---- */

/* Gives a checked archive the names, types and bookkeeping of the sample. */
static bool follow_sample(struct archive *archive, const struct archive *sample)
{
    sercat_context *context = archive->context;

    if (archive->schema == sample->schema && sample->hooks.take_names) {
        if (sample->hooks.take_names(context, archive->stored, sample->stored))
            return true;
        if (context_first_error(context))
            return false;
    }
    const sercat_node *view = view_to_lower(archive);
    context->explain = NULL;
    archive->stored = view ? sample->hooks.lower(context, view, sample->stored) : NULL;
    archive->schema = sample->schema;
    archive->hooks = sample->hooks;
    archive->is_typed = sample->is_typed;
    context->explain = archive->hooks.explain;
    return has_succeeded(archive, archive->stored);
}

/* For a sample that has types but no way back from its view, such as a container. */
static bool conform_to_sample(struct archive *archive, const struct archive *sample)
{
    sercat_context *context = archive->context;
    const sercat_node *view = raise_view(archive, false);
    const sercat_node *model = view ? like_view(context, sample) : NULL;

    if (!model)
        return false;
    if (members_have_names(view) && members_have_names(model) &&
        rename_count_pairs(context, view, model) == 0)
        sercat_report(
            context, SERCAT_WARNING, NULL, NULL,
            "--like gives no types, since %s has none of these names%s", sample->context->file,
            archive->reading.edits.renames.nrules > 0 ? " (as they are before --rename)" : "");
    archive->stored = node_copy_tree(context, view);
    archive->is_edited = true;
    names_align(context, archive->stored, model);
    set_schema(archive, registry_schema_named(archive_default_schema(SERCAT_MODEL_VIEW)));
    return like_conform(context, archive->stored, model, NULL);
}

/* Text that will be saved has usually come from the sample by way of jq. */
static bool mend_way_back(struct archive *archive)
{
    const struct archive *sample = archive->reading.like;

    if (!sample || !archive->reading.will_save ||
        !(archive->encoding->operations->flags & SERCAT_TEXT) ||
        archive->encoding->operations->model != SERCAT_MODEL_ARCHIVE)
        return true;
    return like_restore_values(archive, sample) && like_check_references(archive, sample);
}

/* Whether types must be applied to the view. A schema's check may make tensors of arrays. */
static bool needs_own_view(const struct archive *archive)
{
    if (archive->encoding->operations->model != SERCAT_MODEL_ARCHIVE ||
        archive->encoding->operations->flags & SERCAT_OWN_TREE)
        return true;
    const struct schema *schema =
        registry_schema_for_tree(archive->context, archive->stored, SERCAT_MODEL_ARCHIVE);
    return schema && !schema->operations->raise;
}

static bool has_member_with(const struct type *type, char separator)
{
    for (size_t i = 0; i < type->nmembers; i++) {
        if (strchr(NAME_STRING(type->members[i].label), separator))
            return true;
    }
    return false;
}

/* Whether the format has joined names that the declaration expects to be nested. */
static bool needs_nesting(const struct archive *archive, const sercat_node *view)
{
    const struct declaration *declaration = archive->reading.declaration;
    char separator = archive->encoding->operations->separator;
    bool is_declared_flat = has_member_with(declaration->root, separator);

    for (size_t i = 0; i < declaration->ncustom_types; i++)
        is_declared_flat |= has_member_with(declaration->custom_types[i], separator);
    return separator && !is_declared_flat && names_separator_in(view);
}

static bool take_own_view(struct archive *archive)
{
    const char separators[] = {archive->encoding->operations->separator, '\0'};
    const sercat_node *view = check_alone(archive, NULL) ? view_to_lower(archive) : NULL;

    if (!view)
        return false;
    sercat_node nested =
        needs_nesting(archive, view) ? names_nest(archive->context, view, separators) : *view;
    archive->stored = node_copy_tree(archive->context, &nested);
    return true;
}

bool load_apply_types(struct archive *archive)
{
    const struct reading *reading = &archive->reading;
    const struct application application = {
        .declaration = reading->declaration,
        .is_xml = archive->outcome.is_untyped,
        .is_view = !apply_finds_bookkeeping(archive->stored),
        .needs_versions =
            reading->will_save || reading->keep_stored || reading->settings.validating,
        .sample = reading->sample ? reading->sample->stored : NULL,
        .binary = archive_binary_form,
    };

    return declaration_has_root(archive->context, reading->declaration) &&
           (!application.is_view || !needs_own_view(archive) || take_own_view(archive)) &&
           apply_declaration(archive->context, &application, archive->stored);
}

bool load_read_whole(struct archive *archive, size_t nproblems)
{
    if (!archive->outcome.has_deferred)
        return false;
    context_forget(archive->context, nproblems);
    archive->expects_types = false;
    return decode_with(archive, archive->encoding);
}

/* A declaration without a root describes no archive, but the custom types of its tensors. */
static bool check_custom_types(struct archive *archive)
{
    const struct declaration *declaration = archive->reading.declaration;

    archive->reading.declaration = NULL;
    if (!check_alone(archive, archive->reading.schema))
        return false;
    return custom_types_have_descriptor(archive->stored)
               ? custom_types_check(archive->context, archive->stored, declaration)
               : declaration_has_root(archive->context, declaration);
}

static bool check_declared(struct archive *archive)
{
    const char *schema = archive->reading.schema;
    size_t nproblems = archive->context->nproblems;

    if (!archive->reading.declaration->root)
        return check_custom_types(archive);
    if (!archive->is_typed && !load_apply_types(archive) &&
        !(load_read_whole(archive, nproblems) && load_apply_types(archive)))
        return false;
    archive->is_typed = true;
    archive->is_declared = true;
    if (schema)
        return set_named_schema(archive, schema) && check_rules(archive);
    set_schema(archive, NULL);
    return true;
}

/* ---- The whole ---- */

bool archive_check(struct archive *archive)
{
    const struct reading *reading = &archive->reading;

    if (reading->many)
        return many_raise(archive) &&
               set_named_schema(archive, archive_default_schema(SERCAT_MODEL_VIEW));
    if (!files_find(archive))
        return false;
    if (files_are_everything(archive))
        return check_alone(archive, reading->schema);
    if (!mend_way_back(archive))
        return false;
    if (reading->library && !reading->declaration && !recognise_tree(archive))
        return false;
    if (reading->declaration)
        return check_declared(archive);
    if (!check_alone(archive, reading->schema))
        return false;
    if (reading->sample)
        return follow_sample(archive, reading->sample);
    bool has_twin = reading->inferred && reading->inferred->twin;
    return !reading->like || has_twin || conform_to_sample(archive, reading->like);
}

bool archive_load(struct archive *archive)
{
    return archive_read(archive) && archive_check(archive);
}

const sercat_node *archive_view(struct archive *archive)
{
    if (archive->view)
        return archive->view;
    archive->view = raise_view(archive, archive->reading.keep_stored);
    archive->context->explain = NULL;
    if (archive->view)
        archive->view = files_add(archive, archive->view);
    if (archive->view && archive->reading.drops_marker)
        archive->view = archive_drop_marker(archive, archive->view);
    if (archive->view)
        archive->view = edits_apply(archive, archive->view);
    return archive->view;
}

bool archive_is_saved_as_view(const struct archive *archive)
{
    return archive_is_container(archive) || find_has_tensor(archive->stored);
}

bool archive_take_view(struct archive *archive, const sercat_node *view)
{
    sercat_context *context = archive->context;
    const struct application application = {archive->reading.declaration, .is_view = true,
                                            .needs_versions = true, .sample = archive->stored};

    archive->is_edited = true;
    archive->view = NULL;
    if (archive->hooks.lower) {
        archive->stored = archive->hooks.lower(context, view, archive->stored);
        return has_succeeded(archive, archive->stored);
    }
    archive->stored = node_copy_tree(context, view);
    if (archive->is_declared)
        return apply_declaration(context, &application, archive->stored);
    archive->view = view;
    return true;
}

/* The way leads through a view whose names are the same for all versions. */
bool archive_upgrade(struct archive *archive)
{
    const struct declaration *declaration = archive->reading.declaration;
    sercat_context *context = archive->context;

    if (!archive->is_declared || archive->reading.schema)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "--upgrade needs one cereal archive and its declaration from --types, "
                             "without --many or --schema");
    if (!declaration->root->has_versions)
        return true;
    const sercat_node *view = apply_upgrade_labels(context, declaration, archive->stored)
                                  ? archive->hooks.raise(context, archive->stored)
                                  : NULL;
    if (!view)
        return false;
    const struct application application = {declaration, .is_view = true, .needs_versions = true,
                                            .is_upgrade = true};
    archive->stored = node_keep(context, view);
    return apply_declaration(context, &application, archive->stored);
}
