/*
 * Shared objects. Which of its places shows an object may differ between two views, so each shared
 * object of the old view is first paired with one of the new. The walk then compares each pair
 * once, and reports every place whose two objects are not a pair.
 *
 * Two objects that one place leads to are a candidate. If a pointer has been moved from A to B, the
 * candidate (A, B) has two rivals, while (A, A) and (B, B) have one each. So those win.
 */
#include "diff/comparison.h"

#include "tree/equal.h"

#include <stdlib.h>

struct object {
    sercat_node node;
    uint64_t address;
};

struct pair {
    struct object old_object;
    struct object new_object;
    const struct path *path; /* of the first place that leads to both */
    bool is_in_place;        /* some place shows both */
    bool is_fixed;           /* by that place, since they are not objects that pointers own */
    size_t nrivals;
    int64_t likeness;
    size_t order;
};

struct search {
    struct comparison *comparison;
    sercat_context *context;
    struct pair **candidates;
    size_t ncandidates;
    size_t capacity;
    struct pointer_table by_addresses;
};

static bool is_shared(const struct comparison *comparison, uint64_t old_address,
                      uint64_t new_address)
{
    return references_lead_to(&comparison->old_references, old_address) ||
           references_lead_to(&comparison->new_references, new_address);
}

/* A null pointer, for one, is no object's partner. */
static bool are_alike(const sercat_node *old_value, const sercat_node *new_value)
{
    if (node_kind(old_value) == SERCAT_NULL || node_kind(new_value) == SERCAT_NULL)
        return node_kind(old_value) == node_kind(new_value);
    return node_is_container(old_value) == node_is_container(new_value) ||
           equal_is_blank(old_value) || equal_is_blank(new_value);
}

static bool has_partner(const struct comparison *comparison, uint64_t old_address,
                        uint64_t new_address)
{
    return pointer_table_get(&comparison->partners, old_address) ||
           pointer_table_get(&comparison->partners, new_address);
}

static void make_partners(struct comparison *comparison, struct pair *pair)
{
    *pointer_table_slot(&comparison->partners, pair->old_object.address) = pair;
    *pointer_table_slot(&comparison->partners, pair->new_object.address) = pair;
}

/* ---- Finding candidates ---- */

static struct pair *add_candidate(struct search *search, struct object old_object,
                                  struct object new_object, const struct path *path)
{
    void **slot =
        pointer_table_slot(&search->by_addresses, hash_mix(old_object.address, new_object.address));

    if (*slot)
        return *slot;
    struct pair *pair = *slot = sercat_allocate(search->context, sizeof *pair);
    old_object.node = node_lasting(search->context, &old_object.node);
    new_object.node = node_lasting(search->context, &new_object.node);
    *pair = (struct pair){old_object, new_object, path_keep_step(search->context, path),
                          .order = search->ncandidates};
    search->candidates = memory_reserve(search->candidates, &search->capacity,
                                        search->ncandidates + 1, sizeof(struct pair *));
    search->candidates[search->ncandidates++] = pair;
    return pair;
}

static bool follow(struct references *references, struct object *object)
{
    const sercat_node *node = &object->node;
    bool is_reference = references_follow(references, &node, &object->address);

    object->node = *node;
    return is_reference;
}

static void search_place(struct search *search, struct object old_object, struct object new_object,
                         const struct path *path);

static void search_inside(struct search *search, struct object old_object, struct object new_object,
                          const struct path *path)
{
    const sercat_node *old_value = &old_object.node;
    const sercat_node *new_value = &new_object.node;
    struct pairing pairing;

    if (!references_lie_below(&search->comparison->old_references, old_object.address) &&
        !references_lie_below(&search->comparison->new_references, new_object.address))
        return;
    path = path_keep_step(search->context, path);
    comparison_pair(search->comparison, &pairing, old_value, new_value);
    while (pairing_next(&pairing)) {
        struct path step = {path, pairing.label, .index = pairing.index};
        if (pairing.old_item && pairing.new_item)
            search_place(search,
                         (struct object){*pairing.old_item,
                                         address_after(old_object.address, &pairing.old_step)},
                         (struct object){*pairing.new_item,
                                         address_after(new_object.address, &pairing.new_step)},
                         &step);
    }
    pairing_end(&pairing);
}

static void search_place(struct search *search, struct object old_object, struct object new_object,
                         const struct path *path)
{
    struct comparison *comparison = search->comparison;
    bool is_old_reference = follow(&comparison->old_references, &old_object);
    bool is_new_reference = follow(&comparison->new_references, &new_object);

    if (is_shared(comparison, old_object.address, new_object.address)) {
        if (has_partner(comparison, old_object.address, new_object.address) ||
            !are_alike(&old_object.node, &new_object.node))
            return;
        struct pair *pair = add_candidate(search, old_object, new_object, path);
        if (is_old_reference || is_new_reference)
            return;
        pair->is_in_place = true;
        pair->is_fixed = !path || !node_has_nodes(&new_object.node) ||
                         node_has(&new_object.node, NODE_GROUP | NODE_DATASET);
    }
    search_inside(search, old_object, new_object, path);
}

/* ---- Choosing among them ---- */

/* How many more of their own scalars are equal than differ. */
static int64_t likeness_of(const struct comparison *comparison, const struct pair *pair)
{
    const sercat_node *old_value = &pair->old_object.node;
    const sercat_node *new_value = &pair->new_object.node;
    struct pairing pairing;
    int64_t likeness = 0;

    if (node_kind(old_value) != SERCAT_RECORD || node_kind(new_value) != SERCAT_RECORD)
        return 0;
    comparison_pair(comparison, &pairing, old_value, new_value);
    while (pairing_next(&pairing)) {
        if (pairing.old_item && pairing.new_item && !node_is_container(pairing.new_item))
            likeness += equal_values(pairing.old_item, pairing.new_item) ? 1 : -1;
    }
    pairing_end(&pairing);
    return likeness;
}

static int best_first(const void *left_item, const void *right_item)
{
    const struct pair *left = *(struct pair *const *)left_item;
    const struct pair *right = *(struct pair *const *)right_item;

    if (left->is_fixed != right->is_fixed)
        return left->is_fixed ? -1 : 1;
    if (left->nrivals != right->nrivals)
        return left->nrivals < right->nrivals ? -1 : 1;
    if (left->likeness != right->likeness)
        return left->likeness > right->likeness ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static void count_use(struct hash_table *nuses, uint64_t address)
{
    hash_table_put(nuses, address, hash_table_get(nuses, address) + 1);
}

static void choose_pairs(struct search *search, struct pair **candidates, size_t ncandidates)
{
    struct hash_table nuses = {0};

    for (size_t i = 0; i < ncandidates; i++) {
        count_use(&nuses, candidates[i]->old_object.address);
        count_use(&nuses, candidates[i]->new_object.address);
    }
    for (size_t i = 0; i < ncandidates; i++) {
        struct pair *pair = candidates[i];
        pair->nrivals = hash_table_get(&nuses, pair->old_object.address) +
                        hash_table_get(&nuses, pair->new_object.address) - 2;
        pair->likeness = pair->nrivals > 0 ? likeness_of(search->comparison, pair) : 0;
    }
    hash_table_free(&nuses);
    qsort(candidates, ncandidates, sizeof(struct pair *), best_first);
    for (size_t i = 0; i < ncandidates; i++) {
        struct pair *pair = candidates[i];
        if (!has_partner(search->comparison, pair->old_object.address, pair->new_object.address))
            make_partners(search->comparison, pair);
    }
}

/* Pairs that no place shows together have yet to be searched, which gives further candidates. */
static void pair_objects(struct comparison *comparison, const struct location *root)
{
    struct search search = {comparison, .context = comparison->new_references.context};

    search_place(&search, (struct object){*comparison->old_view, root->old_address},
                 (struct object){*comparison->new_archive->view, root->new_address}, NULL);
    for (size_t first = 0, end; first < search.ncandidates; first = end) {
        end = search.ncandidates;
        choose_pairs(&search, search.candidates + first, end - first);
        for (size_t i = first; i < end; i++) {
            const struct pair *pair = search.candidates[i];
            if (!pair->is_in_place &&
                pointer_table_get(&comparison->partners, pair->old_object.address) == pair)
                search_inside(&search, pair->old_object, pair->new_object, pair->path);
        }
    }
    free(search.candidates);
    pointer_table_free(&search.by_addresses);
}

void shared_prepare(struct comparison *comparison, struct location *root)
{
    struct references *old_references = &comparison->old_references;
    struct references *new_references = &comparison->new_references;
    sercat_context *context = comparison->new_archive->context;

    *old_references = (struct references){
        context, .root = comparison->old_view ? comparison->old_view : &node_empty_list};
    *new_references = (struct references){context, .root = comparison->new_archive->view};
    comparison->keys = (struct pairing_keys){comparison->rules->keys, comparison->rules->nkeys,
                                             old_references, new_references};
    root->old_address = references_root(old_references);
    root->new_address = references_root(new_references);
    comparison->has_references = references_scan(old_references);
    comparison->has_references |= references_scan(new_references);
    if (!comparison->has_references)
        return;
    matcher_share(&comparison->ignored, &root->ignored, old_references);
    matcher_share(&comparison->ignored, &root->ignored, new_references);
    if (comparison->old_view)
        pair_objects(comparison, root);
}

/* ---- During the walk ---- */

/* An object that is paired at another place is shown as a reference to that. */
static sercat_node show_object(const struct comparison *comparison, const sercat_node *value,
                               uint64_t address, bool is_clear)
{
    sercat_context *context = comparison->new_archive->context;
    const struct pair *pair = pointer_table_get(&comparison->partners, address);

    return pair && pair->path && !(is_clear && reference_path(value))
               ? reference_to(context, path_string(context, pair->path))
               : *value;
}

static void report_other_object(struct comparison *comparison, const struct location *location,
                                const sercat_node *old_value, const sercat_node *new_value)
{
    bool is_clear = !reference_path(old_value) || !equal_values(old_value, new_value);
    sercat_node old_shown = show_object(comparison, old_value, location->old_address, is_clear);
    sercat_node new_shown = show_object(comparison, new_value, location->new_address, is_clear);

    location_report(
        comparison, location,
        (struct finding){FINDING_CHANGED, .old_value = &old_shown, .new_value = &new_shown});
}

/* Whether the walk will come to the place that shows a pair, or is meant not to. */
static bool is_left_to_its_place(const struct comparison *comparison, const struct pair *pair)
{
    return pair->is_in_place && !comparison->rules->selector &&
           (comparison->rules->nignored == 0 ||
            node_has(&pair->new_object.node, NODE_GROUP | NODE_DATASET));
}

/* Whether the objects that two values lead to are a pair that is to be compared here. */
static bool check_pair(struct comparison *comparison, const struct location *location,
                       const sercat_node *old_value, const sercat_node *new_value)
{
    struct pair *pair = pointer_table_get(&comparison->partners, location->old_address);

    if (!has_partner(comparison, location->old_address, location->new_address)) {
        pair = sercat_allocate(comparison->new_archive->context, sizeof *pair);
        pair->old_object.address = location->old_address;
        pair->new_object.address = location->new_address;
        make_partners(comparison, pair);
    }
    if (pair && pair->new_object.address == location->new_address)
        return !(reference_path(new_value) && is_left_to_its_place(comparison, pair));
    report_other_object(comparison, location, old_value, new_value);
    return false;
}

bool shared_enter(struct comparison *comparison, struct location *location,
                  const sercat_node **old_value, const sercat_node **new_value)
{
    const sercat_node *old_shown = *old_value;
    const sercat_node *new_shown = *new_value;

    if (!comparison->has_references)
        return true;
    if (old_shown)
        references_follow(&comparison->old_references, old_value, &location->old_address);
    else
        location->old_address = 0;
    if (new_shown)
        references_follow(&comparison->new_references, new_value, &location->new_address);
    else
        location->new_address = 0;
    if (!is_shared(comparison, location->old_address, location->new_address))
        return true;
    if (location->depth > MAX_DEPTH) {
        context_report_too_deep(comparison->new_archive->context, NULL);
        comparison_fail(comparison);
        return false;
    }
    /* On the way to a match of --path, any two values are looked into. */
    bool is_compared = location->selected.is_complete && *old_value && *new_value;
    if (is_compared && !are_alike(*old_value, *new_value)) {
        location_report(
            comparison, location,
            (struct finding){FINDING_TYPE, .old_value = old_shown, .new_value = new_shown});
        return false;
    }
    if (is_compared && !check_pair(comparison, location, old_shown, new_shown))
        return false;
    matcher_arrive(&comparison->ignored, &location->ignored, location->old_address);
    matcher_arrive(&comparison->ignored, &location->ignored, location->new_address);
    return !hash_table_put(&comparison->visited,
                           hash_mix(hash_mix(location->old_address, location->new_address),
                                    matcher_hash(&comparison->selected, &location->selected)),
                           1);
}
