/* What --strict adds that no view shows: reference counts, class versions and pointer ids. */
#include "diff/comparison.h"

#include "tree/cereal_names.h"
#include "tree/equal.h"

/* A Shogun parameter has a container type and a primitive type ahead of its data. */
#define SHOGUN_DATA_INDEX 2

struct ledger {
    struct comparison *comparison;
    const char *selected; /* the path under which differences count */
};

static bool is_selected(const struct ledger *ledger, const struct path *path)
{
    struct buffer text = {0};
    size_t nbytes = strlen(ledger->selected);

    if (strcmp(ledger->selected, ".") == 0)
        return true;
    path_format(path, &text);
    bool is_under = strncmp(text.bytes, ledger->selected, nbytes) == 0 &&
                    strchr(".[", text.bytes[nbytes]) != NULL;
    buffer_free(&text);
    return is_under;
}

/* Either value may be NULL. */
static void compare_entry(const struct ledger *ledger, const struct path *path, const char *subject,
                          const sercat_node *old_value, const sercat_node *new_value)
{
    struct finding finding = {
        .old_value = old_value,
        .new_value = new_value,
        .bookkeeping = subject,
    };
    struct location location;

    if (old_value && new_value ? equal_values(old_value, new_value) : old_value == new_value)
        return;
    if (!old_value || !new_value)
        finding.kind = new_value ? FINDING_ADDED : FINDING_REMOVED;
    if (is_selected(ledger, path) && location_start(ledger->comparison, path, &location))
        location_report(ledger->comparison, &location, finding);
}

/* NULL if there is none. The child must not be part of a run. */
static const sercat_node *child_at(const sercat_node *node, size_t index)
{
    if (!node || !node_has_nodes(node) || index >= node_length(node))
        return NULL;
    return &node_parts(node)[index];
}

/* NULL for a scalar, and if counting is off. */
static const sercat_node *reference_count_of(const sercat_node *parameter)
{
    const sercat_node *reference_data = child_at(child_at(parameter, SHOGUN_DATA_INDEX), 0);

    return child_at(reference_data, 1);
}

static void compare_shogun(const struct ledger *ledger, const sercat_node *old_object,
                           const sercat_node *new_object)
{
    struct comparison *comparison = ledger->comparison;
    struct pairing pairing;

    if (!old_object || !new_object)
        return;
    name_id name =
        node_name(new_object) != NAME_NONE ? node_name(new_object) : node_name(old_object);
    struct path object = path_member(NULL, name != NAME_NONE ? name : NAME_VALUE0);
    pairing_start(&pairing, comparison->new_archive->context,
                  pairing_choose(old_object, new_object), old_object, new_object);
    while (!comparison->is_over && pairing_next(&pairing)) {
        struct path parameter = path_member(&object, pairing.label);
        if (pairing.old_item && pairing.new_item)
            compare_entry(ledger, &parameter, "reference count",
                          reference_count_of(pairing.old_item),
                          reference_count_of(pairing.new_item));
    }
    pairing_end(&pairing);
}

/* What a member of a stored record keeps the books of, or NULL. */
static const char *subject_of(const sercat_node *record, const struct pairing *pairing)
{
    const struct cereal_names *names = cereal_names();

    if (pairing->label == names->class_version)
        return "class version";
    if (pairing->label == names->polymorphic_id)
        return "polymorphic id";
    if (pairing->label == names->id && node_name(record) == names->ptr_wrapper)
        return "pointer id";
    if (pairing->label == names->ptr_wrapper && !(pairing->old_item && pairing->new_item))
        return "pointer";
    return NULL;
}

static void compare_cereal(const struct ledger *ledger, const struct path *path,
                           const sercat_node *old_value, const sercat_node *new_value)
{
    struct pairing pairing;

    if (!old_value || !new_value || !node_has_nodes(old_value) || !node_has_nodes(new_value))
        return;
    /* Labels, which leave a class version out of the count, are safer here than positions. */
    bool are_records =
        node_kind(old_value) == SERCAT_RECORD && node_kind(new_value) == SERCAT_RECORD;
    pairing_start(&pairing, ledger->comparison->new_archive->context,
                  are_records ? PAIR_BY_NAME : pairing_choose(old_value, new_value), old_value,
                  new_value);
    while (!ledger->comparison->is_over && pairing_next(&pairing)) {
        const char *subject = subject_of(new_value, &pairing);
        struct path step = path_stored(path, new_value, pairing.index);
        if (subject)
            compare_entry(ledger, path, subject, pairing.old_item, pairing.new_item);
        else
            compare_cereal(ledger, &step, pairing.old_item, pairing.new_item);
    }
    pairing_end(&pairing);
}

void compare_bookkeeping(struct comparison *comparison, const struct path *selected)
{
    const struct archive *old_archive = comparison->old_archive;
    const struct archive *new_archive = comparison->new_archive;
    struct ledger ledger = {comparison, path_string(new_archive->context, selected)};
    bool is_old_shogun = comparison_has_schema(old_archive, "shogun");
    bool is_new_shogun = comparison_has_schema(new_archive, "shogun");

    if (is_old_shogun && is_new_shogun) {
        compare_shogun(&ledger, child_at(old_archive->stored, 0), child_at(new_archive->stored, 0));
    } else if (is_old_shogun || is_new_shogun) {
        sercat_node old_name = node_string(text_of(old_archive->schema->name));
        sercat_node new_name = node_string(text_of(new_archive->schema->name));
        compare_entry(&ledger, NULL, "schema", &old_name, &new_name);
    } else {
        compare_cereal(&ledger, NULL, old_archive->stored, new_archive->stored);
    }
}
