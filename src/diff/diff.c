/* The walk over two views. Arrays, tensors, sharing and bookkeeping have files of their own. */
#include "diff/comparison.h"
#include "tree/blocks.h"
#include "tree/equal.h"
#include "tree/names.h"

void comparison_fail(struct comparison *comparison)
{
    comparison->has_failed = true;
    comparison->is_over = true;
}

static enum sercat_type stored_type_of(const sercat_node *node)
{
    return node_type(node) != SERCAT_TYPE_NONE && array_header(node)
               ? element_stored_type(array_header(node)->element)
               : node_type(node);
}

static const char *type_name_of(const sercat_node *node)
{
    if (node_type(node) != SERCAT_TYPE_NONE)
        return element_type_name(stored_type_of(node));
    return node_kind(node) == SERCAT_INTEGER ? "integer" : "float";
}

static bool is_surely_number(const sercat_node *node)
{
    return node_is_number(node) && !node_has(node, NODE_GUESSED);
}

bool compare_types(const sercat_node *old_value, const sercat_node *new_value,
                   struct finding *finding)
{
    bool differ = stored_type_of(old_value) != stored_type_of(new_value);

    if (node_type(old_value) == SERCAT_TYPE_NONE || node_type(new_value) == SERCAT_TYPE_NONE)
        differ = is_surely_number(old_value) && is_surely_number(new_value) &&
                 node_kind(old_value) != node_kind(new_value);
    if (differ) {
        finding->kind = FINDING_TYPE;
        finding->old_type = type_name_of(old_value);
        finding->new_type = type_name_of(new_value);
    }
    return differ;
}

/* Untyped XML text may be a string, whatever it looks like. */
static bool are_of_one_kind(const sercat_node *old_value, const sercat_node *new_value)
{
    struct text text;

    return node_kind(old_value) == node_kind(new_value) ||
           (node_get_string(old_value, &text) && node_get_string(new_value, &text));
}

bool compare_spellings(const struct comparison *comparison, sercat_node *old_value,
                       sercat_node *new_value)
{
    struct text old_text;
    struct text new_text;

    if (!comparison->rules->strict || !node_has(old_value, NODE_GUESSED) ||
        !node_has(new_value, NODE_GUESSED) || !node_get_string(old_value, &old_text) ||
        !node_get_string(new_value, &new_text) || text_same(old_text, new_text) ||
        !equal_values(old_value, new_value))
        return false;
    *old_value = node_string(old_text);
    *new_value = node_string(new_text);
    return true;
}

/* At most one of the values is a list or record. */
static void compare_scalars(struct comparison *comparison, const struct location *location,
                            sercat_node old_value, sercat_node new_value)
{
    struct finding finding = {.old_value = &old_value, .new_value = &new_value};
    struct change change = {0};
    struct distance distance;

    if (compare_spellings(comparison, &old_value, &new_value)) {
        location_report(comparison, location, finding);
    } else if (distance_of_values(&comparison->rules->tolerance, &old_value, &new_value,
                                  &distance)) {
        bool are_numbers = distance.absolute != DISTANCE_NONE;
        distance_add_change(&change, &old_value, &new_value, true);
        finding.kind =
            are_numbers || are_of_one_kind(&old_value, &new_value) ? FINDING_CHANGED : FINDING_TYPE;
        finding.change = are_numbers && comparison->rules->measures ? &change : NULL;
        location_report(comparison, location, finding);
        finding.change = NULL;
    }
    if (comparison->rules->strict && !node_is_container(&old_value) &&
        !node_is_container(&new_value) && compare_types(&old_value, &new_value, &finding))
        location_report(comparison, location, finding);
}

void compare_pair(struct comparison *comparison, const struct location *location,
                  const struct pairing *pairing)
{
    const sercat_node *item = pairing->new_item ? pairing->new_item : pairing->old_item;
    struct location child;
    struct cursor key;

    if (!location_enter(comparison, location, pairing->label, pairing->index, pairing->nitems,
                        &child))
        return;
    if (comparison->has_references) {
        child.old_address = address_after(child.old_address, &pairing->old_step);
        child.new_address = address_after(child.new_address, &pairing->new_step);
    }
    if (pairing->rule.kind == PAIR_BY_KEY)
        child.key = pairing_key(pairing, &key);
    location_label(comparison, &child, item);
    if (location->selected.is_complete)
        compare_values(comparison, &child, pairing->old_item, pairing->new_item);
    else
        compare_selected(comparison, &child, pairing->old_item, pairing->new_item);
}

void compare_pairs(struct comparison *comparison, const struct location *location,
                   struct pairing *pairing)
{
    while (!comparison->is_over && pairing_next(pairing))
        compare_pair(comparison, location, pairing);
    pairing_end(pairing);
}

void comparison_pair(const struct comparison *comparison, struct pairing *pairing,
                     const sercat_node *old_value, const sercat_node *new_value)
{
    pairing_start(pairing, comparison->new_archive->context,
                  pairing_choose(&comparison->keys, old_value, new_value), old_value, new_value);
}

void compare_children(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value)
{
    struct location parent = *location;
    struct pairing pairing;

    comparison_pair(comparison, &pairing, old_value, new_value);
    parent.lacks_names |= pairing.rule.kind == PAIR_BY_POSITION &&
                          node_kind(old_value) == SERCAT_RECORD &&
                          node_kind(new_value) == SERCAT_RECORD &&
                          pairing_lacks_names(old_value) != pairing_lacks_names(new_value);
    location_open(comparison, &parent, old_value, new_value);
    compare_pairs(comparison, &parent, &pairing);
}

/* Members that all lack names are a list in a view, where the other side may have a record. */
bool compare_can_pair(const struct location *location, const sercat_node *old_value,
                      const sercat_node *new_value)
{
    if (!node_is_container(old_value) || !node_is_container(new_value))
        return false;
    return node_kind(old_value) == node_kind(new_value) || location->lacks_names ||
           pairing_lacks_names(node_kind(old_value) == SERCAT_RECORD ? old_value : new_value);
}

/* An empty XML element beside a list or record is an empty one. */
static const sercat_node *fill_in_blank(const sercat_node *node, const sercat_node *other)
{
    if (!node_is_container(other) || !equal_is_blank(node))
        return node;
    return node_kind(other) == SERCAT_LIST ? &node_empty_list : &node_empty_record;
}

/* For --shapes, where at most one of the values is an array. Its items are not read. */
static void compare_outlines(struct comparison *comparison, const struct location *location,
                             const sercat_node *old_value, const sercat_node *new_value)
{
    if (compare_can_pair(location, old_value, new_value) && !array_header(old_value) &&
        !array_header(new_value))
        compare_children(comparison, location, old_value, new_value);
    else if (node_count(old_value) > 0 || node_count(new_value) > 0 ||
             !are_of_one_kind(old_value, new_value))
        location_report(
            comparison, location,
            (struct finding){FINDING_TYPE, .old_value = old_value, .new_value = new_value});
}

/* An array of records is compared item by item, if --key names one of its fields. */
static bool has_keys(const struct comparison *comparison, const sercat_node *old_value,
                     const sercat_node *new_value)
{
    return comparison->keys.nnames > 0 &&
           pairing_choose(&comparison->keys, old_value, new_value).keys;
}

static void compare_objects(struct comparison *comparison, const struct location *location,
                            const sercat_node *old_value, const sercat_node *new_value)
{
    if (!compare_storages(comparison, location, old_value, new_value))
        return;
    if (!old_value || !new_value) {
        location_report(comparison, location,
                        (struct finding){.old_value = old_value, .new_value = new_value});
        return;
    }
    if (comparison->rules->shapes_only
            ? compare_shapes(comparison, location, old_value, new_value, true)
            : compare_tensors(comparison, location, old_value, new_value))
        return;
    old_value = fill_in_blank(old_value, new_value);
    new_value = fill_in_blank(new_value, old_value);
    if (comparison->rules->shapes_only)
        compare_outlines(comparison, location, old_value, new_value);
    else if (!compare_can_pair(location, old_value, new_value))
        compare_scalars(comparison, location, *old_value, *new_value);
    else if (!compare_long_lists(comparison, location, old_value, new_value) &&
             (has_keys(comparison, old_value, new_value) ||
              !compare_arrays(comparison, location, old_value, new_value)) &&
             !blocks_are_identical(old_value, new_value))
        compare_children(comparison, location, old_value, new_value);
}

void compare_values(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value)
{
    if (!comparison->has_references && location->ignored.nrests == 0) {
        compare_objects(comparison, location, old_value, new_value);
        return;
    }
    struct location inner = *location;
    if (old_value && new_value && !shared_enter(comparison, &inner, &old_value, &new_value))
        return;
    location_narrow(comparison, &inner, old_value, new_value);
    compare_objects(comparison, &inner, old_value, new_value);
}

static bool lacks_file(const struct comparison *comparison)
{
    return !comparison->old_archive->schema || !comparison->new_archive->schema;
}

/* The old view has a path if it has it as it was read, or in the form of the new. */
static bool both_have_path(const struct comparison *comparison)
{
    const struct selector *selector = comparison->rules->selector;
    const struct archive *old_archive = comparison->old_archive;
    const struct archive *new_archive = comparison->new_archive;
    size_t nproblems = old_archive->context->nproblems;

    if (!selector_check(old_archive->context, selector, comparison->old_view)) {
        context_forget(old_archive->context, nproblems);
        if (!selector_check(old_archive->context, selector, old_archive->view))
            return false;
    }
    return selector_check(new_archive->context, selector, new_archive->view);
}

/* old_view may be NULL, which makes every match an added value. */
static void compare_views(struct comparison *comparison)
{
    const struct selector *selector = comparison->rules->selector;
    const struct archive *new_archive = comparison->new_archive;
    bool needs_match = selector && !lacks_file(comparison);
    struct location root;

    comparison->selected.takes_attributes = comparison->ignored.takes_attributes = true;
    if (!location_start(comparison, NULL, &root))
        return;
    if (needs_match && comparison->old_view && !both_have_path(comparison)) {
        comparison_fail(comparison);
        return;
    }
    shared_prepare(comparison, &root);
    if (selector)
        root.selected = matcher_start(&comparison->selected, selector, 1);
    compare_selected(comparison, &root, comparison->old_view, new_archive->view);
    if (needs_match && !comparison->has_matched && !comparison->has_failed &&
        !selector_matches(new_archive->context, selector, new_archive->view))
        comparison_fail(comparison);
}

static bool run_comparison(struct comparison *comparison)
{
    compare_views(comparison);
    /* The stored trees are not narrowed along with a view. */
    if (comparison->rules->strict && !comparison->is_over && !lacks_file(comparison) &&
        !comparison->old_archive->reading.selector && !comparison->new_archive->reading.selector)
        compare_bookkeeping(comparison);
    buffer_free(&comparison->matches);
    matcher_free(&comparison->selected);
    matcher_free(&comparison->ignored);
    references_free(&comparison->old_references);
    references_free(&comparison->new_references);
    pointer_table_free(&comparison->partners);
    hash_table_free(&comparison->visited);
    return !comparison->has_failed;
}

static bool has_names(const sercat_node *view)
{
    return node_kind(view) != SERCAT_RECORD || !pairing_lacks_names(view);
}

/* Where a format or --rename joins names, the old view takes the form of the new. */
static const sercat_node *align_names(const struct archive *old_archive,
                                      const struct archive *new_archive,
                                      const struct diff_rules *rules)
{
    sercat_node *view = node_keep(old_archive->context, old_archive->view);
    bool joins_names = (old_archive->encoding->operations->separator ||
                        new_archive->encoding->operations->separator) &&
                       !(rules->strict && old_archive->encoding == new_archive->encoding);

    if ((joins_names || old_archive->reading.edits.renames.nrules > 0) && has_names(view) &&
        has_names(new_archive->view))
        names_align(old_archive->context, view, new_archive->view);
    return view;
}

bool diff_archives(struct archive *old_archive, struct archive *new_archive,
                   const struct diff_rules *rules, diff_listener *listener, void *state)
{
    struct diff_rules own_rules = *rules;

    /* Not every format keeps the bits of a NaN, so they count only within one. */
    own_rules.tolerance.tells_nans_apart =
        rules->tolerance.tells_zeros_apart && old_archive->encoding == new_archive->encoding;
    struct comparison comparison = {
        .old_archive = old_archive,
        .new_archive = new_archive,
        .old_view = align_names(old_archive, new_archive, rules),
        .rules = &own_rules,
        .listener = listener,
        .state = state,
        .seeks_nonfinite = rules->seeks_nonfinite,
    };

    return run_comparison(&comparison);
}

static bool take_nonfinite(const struct finding *finding, void *state)
{
    if (finding->nonfinite)
        *(struct nonfinite *)state = *finding->nonfinite;
    return !finding->nonfinite || !isnan(finding->nonfinite->value);
}

bool diff_find_nonfinite(struct archive *archive, const struct diff_rules *rules,
                         struct nonfinite *found)
{
    struct comparison comparison = {
        .old_archive = archive,
        .new_archive = archive,
        .rules = rules,
        .listener = take_nonfinite,
        .state = found,
        .seeks_nonfinite = true,
    };

    run_comparison(&comparison);
    return comparison.has_nonfinite;
}
