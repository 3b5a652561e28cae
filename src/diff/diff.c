/* The walk over two views. Arrays, tensors, references and bookkeeping have files of their own. */
#include "diff/comparison.h"
#include "tree/equal.h"

#include <stdlib.h>

void comparison_fail(struct comparison *comparison)
{
    comparison->has_failed = true;
    comparison->is_over = true;
}

static const char *type_name_of(const sercat_node *node)
{
    if (node_type(node) != SERCAT_TYPE_NONE)
        return element_type_name(node_type(node));
    return node_kind(node) == SERCAT_INTEGER ? "integer" : "float";
}

static bool is_surely_number(const sercat_node *node)
{
    return node_is_number(node) && !node_has(node, NODE_GUESSED);
}

bool compare_types(const sercat_node *old_value, const sercat_node *new_value,
                   struct finding *finding)
{
    bool differ = node_type(old_value) != node_type(new_value);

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

/* At most one of the values is a list or record. */
static void compare_scalars(struct comparison *comparison, const struct location *location,
                            const sercat_node *old_value, const sercat_node *new_value)
{
    struct finding finding = {.old_value = old_value, .new_value = new_value};
    struct distance distance;

    if (distance_of_values(&comparison->rules->tolerance, old_value, new_value, &distance)) {
        bool is_changed =
            distance.absolute != DISTANCE_NONE || are_of_one_kind(old_value, new_value);
        finding.kind = is_changed ? FINDING_CHANGED : FINDING_TYPE;
        location_report(comparison, location, finding);
    }
    if (comparison->rules->strict && !node_is_container(old_value) &&
        !node_is_container(new_value) && compare_types(old_value, new_value, &finding))
        location_report(comparison, location, finding);
}

void compare_children(struct comparison *comparison, const struct location *location,
                      enum pairing_rule rule, const sercat_node *old_value,
                      const sercat_node *new_value)
{
    bool lacks_names = rule == PAIR_BY_POSITION && node_kind(old_value) == SERCAT_RECORD &&
                       node_kind(new_value) == SERCAT_RECORD &&
                       pairing_lacks_names(old_value) != pairing_lacks_names(new_value);
    uint64_t nold = node_count(old_value);
    uint64_t nnew = node_count(new_value);
    struct pairing pairing;
    struct location child;
    sercat_label label;

    pairing_start(&pairing, comparison->new_archive->context, rule, old_value, new_value);
    while (!comparison->is_over && pairing_next(&pairing)) {
        const sercat_node *item = pairing.new_item ? pairing.new_item : pairing.old_item;
        comparison->is_out_of_step |= pairing.is_out_of_step;
        if (!location_enter(comparison, location, pairing.label, pairing.index,
                            pairing.new_item ? nnew : nold, &child))
            continue;
        references_follow(comparison, &pairing, &child);
        child.lacks_names |= lacks_names;
        if (rule == PAIR_BY_KEY)
            child.map_entry = item;
        if (archive_label(comparison->new_archive, item, &label) ||
            archive_label(comparison->old_archive, item, &label))
            node_get_string(label.name, &child.node_name);
        compare_values(comparison, &child, pairing.old_item, pairing.new_item);
    }
    pairing_end(&pairing);
}

/* Members that all lack names are a list in a view, where the other side may have a record. */
static bool are_comparable(const struct location *location, const sercat_node *old_value,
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

static void report_unpaired(struct comparison *comparison, const struct location *location,
                            const sercat_node *old_value, const sercat_node *new_value)
{
    location_report(comparison, location,
                    (struct finding){
                        .kind = new_value ? FINDING_ADDED : FINDING_REMOVED,
                        .old_value = old_value,
                        .new_value = new_value,
                    });
}

void compare_values(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value)
{
    if (!old_value || !new_value) {
        report_unpaired(comparison, location, old_value, new_value);
        return;
    }
    if (compare_references(comparison, location, old_value, new_value) ||
        compare_tensors(comparison, location, old_value, new_value))
        return;
    old_value = fill_in_blank(old_value, new_value);
    new_value = fill_in_blank(new_value, old_value);
    if (!are_comparable(location, old_value, new_value))
        compare_scalars(comparison, location, old_value, new_value);
    else if (!references_have_visited(comparison, location, old_value, new_value) &&
             !compare_arrays(comparison, location, old_value, new_value) &&
             !blocks_are_identical(comparison, old_value, new_value))
        compare_children(comparison, location, pairing_choose(old_value, new_value), old_value,
                         new_value);
}

static const sercat_node *select_part(const struct archive *archive,
                                      const struct selector *selector, const struct path **path)
{
    *path = NULL;
    if (!selector)
        return archive->view;
    return selector_apply(archive->context, selector, archive->view, path);
}

static void compare_parts(struct comparison *comparison, const struct path *old_path,
                          const struct path *new_path, const sercat_node *old_value,
                          const sercat_node *new_value)
{
    struct location location;

    if (location_start(comparison, new_path, &location)) {
        location.old_address = references_address(old_path);
        location.new_address = references_address(new_path);
        compare_values(comparison, &location, old_value, new_value);
    }
    hash_table_free(&comparison->visited);
}

static bool ignore_finding(const struct finding *finding, void *state)
{
    (void)finding;
    (void)state;
    return true;
}

/* A reference may lead to a part that is left out, so all is walked once to see what has moved. */
static void learn_moves(struct comparison *comparison)
{
    static const struct diff_rules everything;
    struct comparison silent = *comparison;

    silent.rules = &everything;
    silent.listener = ignore_finding;
    compare_parts(&silent, NULL, NULL, silent.old_archive->view, silent.new_archive->view);
    comparison->origins = silent.origins;
    comparison->moves = silent.moves;
    comparison->is_out_of_step = silent.is_out_of_step;
    if (silent.has_failed)
        comparison_fail(comparison);
}

bool diff_archives(struct archive *old_archive, struct archive *new_archive,
                   const struct diff_rules *rules, diff_listener *listener, void *state)
{
    const struct path *old_path;
    const struct path *path;
    const sercat_node *old_value = select_part(old_archive, rules->selector, &old_path);
    const sercat_node *new_value =
        old_value ? select_part(new_archive, rules->selector, &path) : NULL;

    if (!new_value)
        return false;
    struct comparison comparison = {
        .old_archive = old_archive,
        .new_archive = new_archive,
        .rules = rules,
        .listener = listener,
        .state = state,

        .nold_references = references_count(old_archive->view),
        .nnew_references = references_count(new_archive->view),
    };
    if (comparison_has_references(&comparison) && (rules->selector || rules->nignored > 0))
        learn_moves(&comparison);
    compare_parts(&comparison, old_path, path, old_value, new_value);
    if (rules->strict)
        compare_bookkeeping(&comparison, path);
    free(comparison.ignored);
    hash_table_free(&comparison.origins);
    hash_table_free(&comparison.moves);
    return !comparison.has_failed;
}
