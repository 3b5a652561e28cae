/* What --strict adds that no view shows: reference counts, class versions and pointer ids. */
#include "diff/comparison.h"

#include "tree/code.h"
#include "tree/equal.h"

struct stored_comparison {
    struct comparison *comparison;
    explain_hook *explain;
};

static bool is_selected(const struct comparison *comparison, const struct path *path)
{
    const struct buffer *all = &comparison->matches;
    struct buffer text = {0};
    bool is_under = false;

    path_format(path, &text);
    for (size_t start = 0; start < all->nbytes && !is_under;) {
        const char *selected = all->bytes + start;
        size_t nbytes = strlen(selected);
        is_under = strcmp(selected, ".") == 0 || (strncmp(text.bytes, selected, nbytes) == 0 &&
                                                  strchr(".[", text.bytes[nbytes]) != NULL);
        start += nbytes + 1;
    }
    buffer_free(&text);
    return is_under;
}

/* Either value may be NULL. */
static void compare_entry(const struct stored_comparison *walk, const struct path *path,
                          const char *subject, const sercat_node *old_value,
                          const sercat_node *new_value)
{
    struct finding finding = {
        .old_value = old_value, .new_value = new_value, .bookkeeping = subject};
    struct location location;

    if (old_value && new_value ? equal_values(old_value, new_value) : old_value == new_value)
        return;
    path = path_in_view(walk->comparison->new_archive->context, walk->explain, path);
    if (is_selected(walk->comparison, path) && location_start(walk->comparison, path, &location))
        location_report(walk->comparison, &location, finding);
}

/* The same place in both stored trees. */
struct stored_pair {
    const sercat_trail *old_value;
    const sercat_trail *new_value;
    const struct path *path;
};

static void compare_stored(const struct stored_comparison *walk, struct stored_pair pair,
                           unsigned flags);

static void compare_items(const struct stored_comparison *walk, struct stored_pair parent,
                          const struct pairing *pairing, bool is_positional)
{
    const sercat_node *old_item = pairing->old_item;
    const sercat_node *new_item = pairing->new_item;
    sercat_trail old_trail =
        path_trail(parent.old_value, old_item ? old_item : new_item, pairing->index);
    sercat_trail new_trail =
        path_trail(parent.new_value, new_item ? new_item : old_item, pairing->index);
    sercat_meaning meaning = walk->explain(&new_trail);

    if (!old_item || !new_item || !node_has_nodes(old_item) || !node_has_nodes(new_item)) {
        if (meaning.subject)
            compare_entry(walk, parent.path, meaning.subject, old_item, new_item);
        return;
    }
    /* Members that are paired by position go by the name that either side has for them. */
    struct path step = is_positional
                           ? path_member(parent.path, pairing->label)
                           : path_stored(parent.path, parent.new_value->node, pairing->index);
    bool is_own_place = !is_positional || !(meaning.flags & SERCAT_NO_STEP);
    compare_stored(walk,
                   (struct stored_pair){&old_trail, &new_trail, is_own_place ? &step : parent.path},
                   meaning.flags | walk->explain(&old_trail).flags);
}

/* flags are those that either value has. */
static void compare_stored(const struct stored_comparison *walk, struct stored_pair pair,
                           unsigned flags)
{
    const sercat_node *old_value = pair.old_value->node;
    const sercat_node *new_value = pair.new_value->node;
    bool are_records =
        node_kind(old_value) == SERCAT_RECORD && node_kind(new_value) == SERCAT_RECORD;
    bool is_positional = are_records && flags & SERCAT_POSITIONAL;
    /* Unless order counts, labels are safer than positions: they leave out a class version. */
    struct pairing_rule rule = is_positional ? pairing_by_position : pairing_by_name;
    struct pairing pairing;

    if (list_is_typed(old_value) && node_count(old_value) == node_count(new_value) &&
        list_skip_same(old_value, new_value, 0) == node_count(old_value))
        return;
    pairing_start(&pairing, walk->comparison->new_archive->context,
                  are_records ? rule
                              : pairing_choose(&walk->comparison->keys, old_value, new_value),
                  old_value, new_value);
    while (!walk->comparison->is_over && pairing_next(&pairing))
        compare_items(walk, pair, &pairing, is_positional);
    pairing_end(&pairing);
}

/* Whether a schema that bid for the archive has bookkeeping of its own. */
static bool has_own_bookkeeping(const struct archive *archive)
{
    return archive->schema->operations->bid && archive->schema->operations->explain;
}

/* Reports the hidden code that one archive has and the other lacks. */
static void report_own_code(const struct stored_comparison *walk, const struct archive *archive,
                            const struct archive *other)
{
    bool is_new = archive == walk->comparison->new_archive;
    struct pointer_table known = {0};

    for (const struct code_note *note = other->context->code; note; note = note->previous) {
        if (note->kind == CODE_HIDDEN)
            *pointer_table_slot(&known, equal_hash(&note->value, 0)) = (void *)&note->value;
    }
    for (const struct code_note *note = archive->context->code; note; note = note->previous) {
        if (note->kind != CODE_HIDDEN)
            continue;

        void **like = pointer_table_slot(&known, equal_hash(&note->value, 0));
        if (!*like || !equal_values(*like, &note->value))
            compare_entry(walk, NULL, "hidden code", is_new ? NULL : &note->value,
                          is_new ? &note->value : NULL);
        if (!*like)
            *like = (void *)&note->value;
    }
    pointer_table_free(&known);
}

/* A path of members that leads from another root. */
static const struct path *path_below(sercat_context *context, const struct path *root,
                                     const struct path *path)
{
    if (!path)
        return root;
    struct path step = path_member(path_below(context, root, path->parent), path->name);
    return path_keep_step(context, &step);
}

/* Two archives at root, and then those of their files that have the same names. */
static void compare_archives(struct comparison *comparison, const struct archive *old_archive,
                             const struct archive *new_archive, const struct path *root)
{
    explain_hook *old_explain = old_archive->hooks.explain;
    explain_hook *new_explain = new_archive->hooks.explain;
    struct stored_comparison walk = {comparison, new_explain ? new_explain : old_explain};
    sercat_trail old_root = path_trail(NULL, old_archive->stored, 0);
    sercat_trail new_root = path_trail(NULL, new_archive->stored, 0);
    sercat_context *context = new_archive->context;
    struct pointer_table old_files = {0};

    if (old_explain != new_explain &&
        (has_own_bookkeeping(old_archive) || has_own_bookkeeping(new_archive))) {
        sercat_node old_name = node_string(text_of(old_archive->schema->name));
        sercat_node new_name = node_string(text_of(new_archive->schema->name));
        compare_entry(&walk, root, "schema", &old_name, &new_name);
    } else if (walk.explain && node_has_nodes(old_root.node) && node_has_nodes(new_root.node)) {
        compare_stored(&walk, (struct stored_pair){&old_root, &new_root, root},
                       walk.explain(&new_root).flags);
    }
    for (struct inner_archive *file = old_archive->inner; file; file = file->next)
        *pointer_table_slot(&old_files, name_of(path_string(context, file->path))) = &file->archive;
    for (const struct inner_archive *file = new_archive->inner; file && !comparison->is_over;
         file = file->next) {
        const struct archive *old_file =
            pointer_table_get(&old_files, name_of(path_string(context, file->path)));
        if (old_file)
            compare_archives(comparison, old_file, &file->archive,
                             path_below(context, root, file->path));
    }
    pointer_table_free(&old_files);
}

void compare_bookkeeping(struct comparison *comparison)
{
    const struct stored_comparison walk = {.comparison = comparison};

    report_own_code(&walk, comparison->old_archive, comparison->new_archive);
    report_own_code(&walk, comparison->new_archive, comparison->old_archive);
    compare_archives(comparison, comparison->old_archive, comparison->new_archive, NULL);
}
