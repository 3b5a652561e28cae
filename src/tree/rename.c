#include "tree/rename.h"

#include "tree/collection.h"
#include "tree/names.h"
#include "tree/references.h"
#include "tree/selector.h"

/* ---- Rules ---- */

static size_t count_stars(struct text text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.nbytes; i++)
        count += text.bytes[i] == '*';
    return count;
}

bool rename_parse(sercat_context *context, const char *text, struct rename *rule)
{
    const char *equals = strchr(text, '=');

    if (!equals || equals == text || !equals[1])
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "--rename takes FROM=TO, such as 'module.*=*', not '%s'", text);
    *rule = (struct rename){text, {text, (size_t)(equals - text)}, text_of(equals + 1)};
    return count_stars(rule->to) <= count_stars(rule->from) ||
           sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "--rename '%s' has more * on the right than on the left", text);
}

/* Takes the text before the next *, and that too. *has_star is whether there was one. */
static struct text take_literal(struct text *pattern, bool *has_star)
{
    const char *star = memchr(pattern->bytes, '*', pattern->nbytes);
    struct text literal = {pattern->bytes,
                           star ? (size_t)(star - pattern->bytes) : pattern->nbytes};

    *has_star = star != NULL;
    *pattern = text_skip(*pattern, literal.nbytes + *has_star);
    return literal;
}

/* Appends what a rule makes of a whole name. Each * takes as little as it can. */
static bool rewrite(struct rename rule, struct text name, struct buffer *result)
{
    bool has_star;
    struct text literal = take_literal(&rule.from, &has_star);

    if (!names_begin_with(name, literal))
        return false;
    name = text_skip(name, literal.nbytes);
    while (has_star) {
        bool is_kept;
        literal = take_literal(&rule.from, &has_star);
        size_t nbytes = has_star || literal.nbytes > name.nbytes ? 0 : name.nbytes - literal.nbytes;
        while (nbytes <= name.nbytes && !names_begin_with(text_skip(name, nbytes), literal))
            nbytes++;
        if (nbytes > name.nbytes)
            return false;

        struct text before = take_literal(&rule.to, &is_kept);
        buffer_append(result, before.bytes, before.nbytes);
        buffer_append(result, name.bytes, is_kept ? nbytes : 0);
        name = text_skip(name, nbytes + literal.nbytes);
    }
    buffer_append(result, rule.to.bytes, rule.to.nbytes);
    return name.nbytes == 0;
}

/* Rewrites a name, or else as many of its first words as the rule matches. */
static bool apply_rule(const struct rename *rule, struct buffer *name)
{
    struct buffer result = {0};

    /* Such names belong to the format, as __metadata__ does. */
    if (rule->from.bytes[0] == '*' && (name->bytes[0] == '$' || !strncmp(name->bytes, "__", 2)))
        return false;
    for (size_t nbytes = name->nbytes; nbytes > 0; nbytes--) {
        if (nbytes < name->nbytes && !names_is_separator(name->bytes[nbytes]))
            continue;
        buffer_clear(&result);
        if (rewrite(*rule, (struct text){name->bytes, nbytes}, &result)) {
            buffer_append(&result, name->bytes + nbytes, name->nbytes - nbytes);
            buffer_free(name);
            *name = result;
            return true;
        }
    }
    buffer_free(&result);
    return false;
}

/* ---- Values ---- */

/* A branch whose values all lie below one new name. */
struct move {
    sercat_node branch; /* with that name */
    size_t first;       /* of its values */
    size_t end;
    const struct move *previous; /* in the order in which they end */
};

struct renaming {
    sercat_context *context;
    struct renames renames;
    bool *is_used;
    struct buffer name;          /* of the value at hand */
    struct collection values;    /* under their new joined names */
    struct hash_table old_names; /* from the key of each new name */
    struct hash_table lengths;   /* likewise, of the values that are lists */
    const struct move *last_move;
    bool has_clash;
    bool has_opened_branch;
};

/* Applies all rules to a name, except to its last nkept bytes. */
static name_id rename_text(const struct renaming *renaming, struct text text, size_t nkept)
{
    struct buffer name = {0};

    buffer_append(&name, text.bytes, text.nbytes - nkept);
    for (size_t i = 0; i < renaming->renames.nrules; i++)
        renaming->is_used[i] |= apply_rule(&renaming->renames.rules[i], &name);
    buffer_append(&name, text.bytes + text.nbytes - nkept, nkept);

    name_id id = name_intern((struct text){name.bytes, name.nbytes});
    buffer_free(&name);
    return id;
}

/* In a container's group, "w@unit" goes with "w". */
static size_t attribute_nbytes(const sercat_node *parent, const sercat_node *value,
                               struct text word)
{
    const char *at = memchr(word.bytes, '@', word.nbytes);

    return at && node_has(parent, NODE_GROUP) && !node_has(value, NODE_GROUP | NODE_DATASET)
               ? (size_t)(word.bytes + word.nbytes - at)
               : 0;
}

/* Reports two values with one new name, unless their names had the same words before the rules. */
static void check_name(struct renaming *renaming, name_id old_name, name_id new_name)
{
    name_id key = names_key(NAME_TEXT(new_name));
    name_id other = (name_id)hash_table_put(&renaming->old_names, key, old_name);

    if (other != NAME_NONE && !renaming->has_clash &&
        (old_name != new_name || names_key(NAME_TEXT(other)) != key))
        renaming->has_clash =
            !sercat_report(renaming->context, SERCAT_INVALID, NULL, NULL,
                           "--rename gives both %s and %s the name %s", NAME_STRING(other),
                           NAME_STRING(old_name), NAME_STRING(new_name));
}

/* Reports a name such as w.0 if w is a list that counts as one value, and has that item. */
static bool check_items(const struct renaming *renaming, const sercat_node *value)
{
    struct text name = NAME_TEXT(node_name(value));
    uint64_t index;

    for (struct text prefix = {0}; names_next_prefix(name, &prefix);) {
        if (names_index_after(name, prefix, &index) &&
            index < hash_table_get(&renaming->lengths, names_key(prefix)))
            return sercat_report(renaming->context, SERCAT_INVALID, NULL, NULL,
                                 "--rename gives the name %s, but that list has such an item",
                                 name.bytes);
    }
    return true;
}

/* What the first nbytes of a value's old name have become; NAME_NONE if the rest has changed. */
static name_id new_prefix(const struct renaming *renaming, const sercat_node *value, size_t nbytes)
{
    struct text name = NAME_TEXT(node_name(value));
    name_id old_name = (name_id)hash_table_get(&renaming->old_names, names_key(name));
    struct text old = NAME_TEXT(old_name);

    if (old.nbytes <= nbytes || name.nbytes <= old.nbytes - nbytes)
        return NAME_NONE;
    name.nbytes -= old.nbytes - nbytes;
    return memcmp(name.bytes + name.nbytes, old.bytes + nbytes, old.nbytes - nbytes) == 0
               ? name_intern(name)
               : NAME_NONE;
}

/* The new prefix that all values from first on have in place of nbytes of the old, or NAME_NONE. */
static name_id moved_name(const struct renaming *renaming, size_t first, size_t nbytes)
{
    const struct collection *values = &renaming->values;
    name_id name = new_prefix(renaming, &values->nodes[first], nbytes);

    for (size_t i = first; name != NAME_NONE && i < values->nnodes; i++) {
        if (new_prefix(renaming, &values->nodes[i], nbytes) != name)
            return NAME_NONE;
    }
    return name;
}

/*
 * A record of joined names, such as a state dict, stays one when those names change too. Its new
 * name has as many words as the old one. Returns NAME_NONE if its values do not all begin so.
 */
static name_id move_joined(const struct renaming *renaming, size_t first, struct text old,
                           sercat_node *record)
{
    const struct collection *values = &renaming->values;
    struct collection members = {.context = renaming->context};
    struct text prefix = NAME_TEXT(node_name(&values->nodes[first]));
    size_t nwords = 1;
    size_t nbytes = 0;

    for (size_t i = 0; i < old.nbytes; i++)
        nwords += names_is_separator(old.bytes[i]);
    while (nwords > 0 && nbytes < prefix.nbytes)
        nwords -= names_is_separator(prefix.bytes[nbytes++]);
    if (nwords > 0 || node_count(record) != values->nnodes - first)
        return NAME_NONE;
    for (size_t i = first; i < values->nnodes; i++) {
        struct text name = NAME_TEXT(node_name(&values->nodes[i]));
        if (!names_begin_with(name, (struct text){prefix.bytes, nbytes}))
            return NAME_NONE;
        collection_add(&members, name_intern(text_skip(name, nbytes)), values->nodes[i]);
    }
    *record = collection_like(&members, record, SERCAT_RECORD);
    return name_intern((struct text){prefix.bytes, nbytes - 1});
}

/* The values from first on are those of the branch, and old is its name. */
static void note_move(struct renaming *renaming, const sercat_node *branch, size_t first,
                      struct text old)
{
    sercat_node moved = node_lasting(renaming->context, branch);
    name_id name = moved_name(renaming, first, old.nbytes);

    if (name == NAME_NONE && node_kind(branch) == SERCAT_RECORD && names_separator_in(branch))
        name = move_joined(renaming, first, old, &moved);
    if (name == NAME_NONE)
        return;
    struct move *move = sercat_allocate(renaming->context, sizeof *move);
    node_set_name(&moved, name);
    *move = (struct move){moved, first, renaming->values.nnodes, renaming->last_move};
    renaming->last_move = move;
}

/* Collects the values below a node. A branch in which no name changes is one value. */
static bool collect(struct renaming *renaming, const sercat_node *node, size_t depth)
{
    struct buffer *joined = &renaming->name;
    size_t nbytes = joined->nbytes;
    bool has_changed = false;

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct name_buffer scratch;
        struct text word = names_word(cursor.label, cursor.index, &scratch);
        bool is_branch = names_is_branch(cursor.item) && (depth > 0 || word.bytes[0] != '$');
        size_t nvalues = renaming->values.nnodes;

        names_append_word(joined, nbytes, '.', &cursor);
        size_t end = joined->nbytes;
        bool is_opened = is_branch && collect(renaming, cursor.item, depth + 1);
        joined->nbytes = end;
        struct text name = names_joined_text(joined);
        if (is_opened) {
            note_move(renaming, cursor.item, nvalues, name);
            has_changed = renaming->has_opened_branch = true;
            continue;
        }
        name_id old_name = name_intern(name);
        name_id new_name =
            is_branch ? old_name
                      : rename_text(renaming, name, attribute_nbytes(node, cursor.item, word));
        renaming->values.nnodes = nvalues;
        collection_add(&renaming->values, new_name, *cursor.item);
        check_name(renaming, old_name, new_name);
        if (!is_branch && node_kind(cursor.item) == SERCAT_LIST && node_count(cursor.item) > 0)
            hash_table_put(&renaming->lengths, names_key(NAME_TEXT(new_name)),
                           node_count(cursor.item));
        has_changed |= new_name != old_name;
    }
    return has_changed;
}

/* ---- References ---- */

/* Appends the path of the value with a joined name, which has a separator before each word. */
static bool find_path(const sercat_node *node, struct text name, struct buffer *path)
{
    struct name_buffer scratch;
    uint64_t first = 0;

    if (name.nbytes == 0)
        return true;
    name = text_skip(name, 1);
    if (node_kind(node) == SERCAT_LIST &&
        !names_read_index(names_first_word(name, NAMES_SEPARATORS), &first))
        return false;
    for (struct cursor cursor = cursor_start_at(node, first); cursor_next(&cursor);) {
        struct text word = names_word(cursor.label, cursor.index, &scratch);
        struct path step = path_item(NULL, &cursor);
        if (names_begin_with(name, word) &&
            (name.nbytes == word.nbytes || names_is_separator(name.bytes[word.nbytes]))) {
            path_format_step(&step, path);
            return find_path(cursor.item, text_skip(name, word.nbytes), path);
        }
    }
    return false;
}

/* The rule a.*=b.* moves the object a but does not match its name, so a member of it is renamed. */
static bool mend_reference(const struct renaming *renaming, const sercat_node *root,
                           sercat_node *target)
{
    static const char member[] = ".$";
    struct buffer name = {0};
    struct buffer path = {0};
    struct name_buffer scratch;
    struct selector_step step = {0};

    for (struct text rest = node_text(target); selector_parse_step(&rest, &step);
         step = (struct selector_step){0})
        buffer_printf(&name, "%s.", names_word(step.name, step.first.distance, &scratch).bytes);
    buffer_append_string(&name, "$");

    name_id old_name = name_intern((struct text){name.bytes, name.nbytes});
    name_id new_name = rename_text(renaming, NAME_TEXT(old_name), 0);
    buffer_clear(&name);
    buffer_printf(&name, ".%s", NAME_STRING(new_name));
    bool ok = new_name == old_name ||
              (name.nbytes >= strlen(member) &&
               find_path(root, (struct text){name.bytes, name.nbytes - strlen(member)}, &path));
    const char *text = context_take(renaming->context, &path);
    if (ok && new_name != old_name)
        node_set_text(target, text_of(*text ? text : "."));
    buffer_free(&name);
    return ok || sercat_report(renaming->context, SERCAT_INVALID, NULL, NULL,
                               "--rename takes apart %s, to which there is a reference",
                               node_description(renaming->context, target));
}

static bool mend_references(const struct renaming *renaming, const sercat_node *root,
                            sercat_node *node)
{
    bool ok = true;

    if (reference_path(node))
        return mend_reference(renaming, root, node_part(node, 0));
    for (sercat_node *part = NULL; ok && node_next_part(node, &part);)
        ok = !node_has_nodes(part) || mend_references(renaming, root, part);
    return ok;
}

/* ---- The whole ---- */

/* Counts a value for each group that its name leads through. */
static void count_in_groups(struct hash_table *nvalues, const sercat_node *value)
{
    struct text name = NAME_TEXT(node_name(value));

    for (struct text prefix = {0}; names_next_prefix(name, &prefix);) {
        name_id key = names_key(prefix);
        hash_table_put(nvalues, key, hash_table_get(nvalues, key) + 1);
    }
}

/*
 * Puts each branch that has moved in the place of its values, unless it must be merged with others.
 * So it keeps its own structure, which could not be told from the words of joined names.
 */
static void restore_branches(struct renaming *renaming)
{
    struct collection *values = &renaming->values;
    struct hash_table nvalues = {0};
    size_t start = values->nnodes; /* of the branch that was restored last */
    size_t nkept = 0;

    for (size_t i = 0; renaming->last_move && i < values->nnodes; i++)
        count_in_groups(&nvalues, &values->nodes[i]);
    for (const struct move *move = renaming->last_move; move; move = move->previous) {
        name_id key = names_key(NAME_TEXT(node_name(&move->branch)));
        if (move->first >= start || hash_table_get(&renaming->old_names, key) ||
            hash_table_get(&nvalues, key) != move->end - move->first)
            continue;
        start = move->first;
        values->nodes[start] = move->branch;
        for (size_t i = start + 1; i < move->end; i++)
            node_set_name(&values->nodes[i], NAME_NONE);
    }
    for (size_t i = 0; i < values->nnodes; i++) {
        if (node_name(&values->nodes[i]) != NAME_NONE)
            values->nodes[nkept++] = values->nodes[i];
    }
    values->nnodes = nkept;
    hash_table_free(&nvalues);
}

static const sercat_node *rebuild(struct renaming *renaming, const sercat_node *view)
{
    sercat_context *context = renaming->context;
    bool is_nested = renaming->has_opened_branch || !names_separator_in(view);

    for (size_t i = 0; is_nested && i < renaming->values.nnodes; i++) {
        if (!check_items(renaming, &renaming->values.nodes[i]))
            return NULL;
    }
    restore_branches(renaming);
    sercat_node renamed = collection_like(&renaming->values, view, SERCAT_RECORD);
    if (is_nested)
        names_align(context, &renamed, view);
    if (!references_exist(&renamed))
        return node_keep(context, &renamed);
    sercat_node *copy = node_copy_tree(context, &renamed);
    return mend_references(renaming, copy, copy) ? copy : NULL;
}

const sercat_node *rename_view(sercat_context *context, struct renames renames,
                               const sercat_node *view, bool *is_used)
{
    struct renaming renaming = {context, renames, .values.context = context};

    renaming.is_used = is_used;
    if (names_is_branch(view) && collect(&renaming, view, 0))
        view = renaming.has_clash ? NULL : rebuild(&renaming, view);
    buffer_free(&renaming.name);
    hash_table_free(&renaming.old_names);
    hash_table_free(&renaming.lengths);
    return view;
}
