/* What a member gets when a file of an older version is read, so that sercat can upgrade one. */
#include "walk.h"

static const struct term *at_current_version(const struct walk *walk, const struct term *term)
{
    return term_at_version(walk->context, term, walk->definition->version);
}

/* ---- Writes that depend on the version ---- */

/* The innermost condition of the current path that fails for the current version, or NULL. */
static const struct term *find_old_condition(const struct walk *walk)
{
    for (const struct guard *guard = walk->path.guard; guard; guard = guard->outer) {
        if (term_is(at_current_version(walk, guard->condition), 0))
            return guard->condition;
    }
    return NULL;
}

void upgrade_note_write(struct walk *walk, const struct place *place, const struct term *value)
{
    bool is_load = value && value->kind == TERM_MEMBER && place_equal(value->entry->place, place);

    if (walk->definition->version <= 0 || is_load || (place && place_is_private(place)))
        return;

    const struct term *condition = find_old_condition(walk);
    if (!condition && !walk->hands_on_version && !term_has_kind(value, TERM_VERSION))
        return;

    struct old_write *write = sercat_allocate(walk->context, sizeof *write);
    *write = (struct old_write){walk->old_writes, place,
                                condition ? condition : term_integer(walk->context, 1),
                                walk->loop || walk->hands_on_version};
    walk->old_writes = write;
}

static bool is_part_of(const struct place *place, const struct place *whole)
{
    return whole && place_equal(place_ancestor(place, whole), place_ancestor(whole, place));
}

/* Whether it is a place that a member is loaded into, or a part of one. */
static bool is_loaded(const struct definition *definition, const struct place *place)
{
    for (size_t i = 0; i < definition->entries.count; i++) {
        const struct entry *entry = definition->entries.items[i];

        if (entry->kind != ENTRY_BASE && is_part_of(place, entry_field(entry)))
            return true;
    }
    return false;
}

/* Whether a pointer leads to something that a file can hold, unlike a stream or a logger. */
static bool leads_to_data(const struct walk *walk, const struct place *target)
{
    return type_is_number(target->type) || dispatch_loader(walk->analysis, target->type) ||
           type_is_std(walk->context, target->type, "pair");
}

/* Whether a write may change what the program saves as a member, in a way that no set says. */
static bool may_change(const struct walk *walk, const struct old_write *write,
                       const struct entry *member)
{
    const struct place *field = entry_field(member);
    const struct term value = {.kind = TERM_MEMBER, .entry = member};
    /* The program makes such a member from its fields when it saves, in a way that is not seen. */
    bool is_computed =
        place_root(field)->kind == PLACE_LOCAL && !entries_use(walk->definition->entries, &value);

    if (!write->place)
        return write->is_hidden || is_computed;
    if (write->is_hidden && place_overlap(write->place, field) != OVERLAP_NONE)
        return true;
    /* A parent may put its version into a member, whose own load function then looks at it. */
    if (member->kind == ENTRY_MEMBER && write->place->kind == PLACE_FIELD &&
        place_equal(write->place->parent, field))
        return true;
    if (is_loaded(walk->definition, write->place))
        return false;

    const struct place *root = place_root(write->place);
    if (root->kind == PLACE_TARGET)
        return leads_to_data(walk, root) && (!member->shape || member->shape->kind != SHAPE_NUMBER);
    return root->kind == PLACE_SELF && is_computed;
}

/* ---- Assignments under older versions ---- */

struct subject {
    struct walk *walk;
    const struct entry *member;
    const struct place *place;  /* the field that has its value */
    const struct term *current; /* what that holds after a file of the current version */
};

static const struct term *unwrap(sercat_context *context, const struct term *value)
{
    while (value->kind == TERM_WRAP)
        value = value->a;
    return value->kind == TERM_COPY ? store_read(context, value->store, value->place) : value;
}

/* Whether a field gets the member as it is, so that the member can be given the field's value. */
static bool is_taken_as_is(sercat_context *context, const struct term *value,
                           const struct entry *member)
{
    value = unwrap(context, value);
    if (value->kind == TERM_CHOICE)
        return is_taken_as_is(context, value->b, member) ||
               is_taken_as_is(context, value->c, member);
    return value->kind == TERM_MEMBER && value->entry == member;
}

static bool has_namesake(const struct definition *definition, const struct entry *member)
{
    for (size_t i = 0; i < definition->entries.count; i++) {
        const struct entry *other = definition->entries.items[i];
        if (other != member && text_is(other->label, member->label))
            return true;
    }
    return false;
}

/* value is NULL if it is not known. */
static void add_set(const struct subject *subject, const struct guard *guard,
                    const struct term *value)
{
    sercat_context *context = subject->walk->context;
    const struct place *place = place_local(context, NULL, subject->place->type);
    struct entry set = {.kind = ENTRY_SET,
                        .guard = guard,
                        .source = subject->member->source,
                        .target = subject->member,
                        .term = store_unknown(context, place, NULL)};

    if (value && value->kind == TERM_INITIAL && place_equal(value->place, subject->place)) {
        set.value = subject->member->value;
    } else if (value) {
        set.value = constant_find(context, store_write(context, NULL, place, value, NULL), place,
                                  subject->member);
        set.term = value->kind == TERM_COPY ? unwrap(context, value) : value;
    }
    entries_add(context, subject->walk->entries, set);
}

/* Whether an upgrade gives the field this value anyway, by the member's label or its default. */
static bool is_carried(const struct subject *subject, const struct term *value)
{
    if (value->kind == TERM_INITIAL && place_equal(value->place, subject->place))
        return !has_namesake(subject->walk->definition, subject->member);
    if (value->kind == TERM_COPY)
        value = unwrap(subject->walk->context, value);
    return value->kind == TERM_MEMBER && text_is(value->entry->label, subject->member->label);
}

static void add_sets(const struct subject *subject, struct path path, const struct term *value)
{
    sercat_context *context = subject->walk->context;
    CXCursor source = subject->member->source;

    if (!path.is_live)
        return;
    value = guard_simplify(context, path.guard, value);
    if (term_equal(value, guard_simplify(context, path.guard, subject->current)))
        return;
    if (value->kind == TERM_CHOICE) {
        add_sets(subject, path_where(context, path, value->a, source), value->b);
        add_sets(subject, path_where(context, path, term_not(context, value->a), source), value->c);
    } else if (!is_taken_as_is(context, subject->current, subject->member)) {
        add_set(subject, path.guard, NULL);
    } else if (!is_carried(subject, value)) {
        add_set(subject, path.guard, value);
    }
}

static struct path older_versions(const struct walk *walk, CXCursor source)
{
    sercat_context *context = walk->context;

    return path_where(context, (struct path){.is_live = true},
                      term_binary(context, term_version(context), "<",
                                  term_integer(context, walk->definition->version)),
                      source);
}

/*
 * What the function does for every version, it will do again when it loads the upgraded file. So
 * the state that counts is the last in which the versions part. If the field is unknown by then,
 * what the versions did before that counts too.
 */
static void describe_assignments(struct subject subject, const struct store *store)
{
    sercat_context *context = subject.walk->context;

    for (; store; store = store->older) {
        const struct term *value = store_read(context, store, subject.place);
        const struct term *before = store_read(context, store->older, subject.place);
        const struct term *version = term_version(context);

        if (!term_has(value, version) || term_equal(value, before) ||
            (term_has(before, version) &&
             !term_has(term_substitute(context, value, before, term_any_count(context)), version)))
            continue;
        subject.current = at_current_version(subject.walk, value);
        if (term_has_kind(subject.current, TERM_UNKNOWN))
            describe_assignments(subject, store->older);
        add_sets(&subject, older_versions(subject.walk, subject.member->source), value);
        return;
    }
}

/* A derived class may change the fields of its base, which a set cannot name. */
static void describe_base(struct walk *walk, const struct entry *base)
{
    sercat_context *context = walk->context;

    for (size_t i = 0; i < walk->writes.count; i++) {
        const struct place *field = walk->writes.items[i];

        while (field && field->parent && field->parent != walk->definition->self)
            field = field->parent;
        if (!field || field->kind != PLACE_FIELD || field->parent != walk->definition->self ||
            type_same(type_of_owner(field->field), walk->definition->type))
            continue;

        const struct term *value = store_read(context, walk->definition->store, field);
        if (value->kind == TERM_CHOICE && term_has_kind(value, TERM_VERSION)) {
            add_set(&(struct subject){walk, base, field, NULL},
                    older_versions(walk, base->source).guard, NULL);
            return;
        }
    }
}

/* Refuses the upgrade where a version changes the member in a way that the store does not show. */
static void describe_hidden(const struct subject *subject)
{
    struct walk *walk = subject->walk;
    const struct entry *member = subject->member;
    struct path older = older_versions(walk, member->source);
    const struct term *changes = term_integer(walk->context, 0);

    for (const struct old_write *write = walk->old_writes; write; write = write->earlier) {
        if (may_change(walk, write, member) &&
            (term_is(write->condition, 1) || !term_has(changes, write->condition)))
            changes = term_binary(walk->context, changes, "||", write->condition);
    }
    older = path_where(walk->context, older, changes, member->source);
    if (older.is_live)
        add_set(subject, older.guard, NULL);
}

void upgrade_describe(struct walk *walk)
{
    sercat_context *context = walk->context;
    struct definition *definition = walk->definition;
    size_t nentries = definition->entries.count;

    for (size_t i = 0; definition->is_versioned && definition->version > 0 && i < nentries; i++) {
        struct entry *entry = definition->entries.items[i];
        const struct term *is_saved = guard_term(context, entry->guard, 0);
        const struct place *place = entry_field(entry);

        if (entry->kind > ENTRY_LOOP || !place || term_is(at_current_version(walk, is_saved), 0))
            continue;
        if (entry->kind == ENTRY_BASE) {
            describe_base(walk, entry);
            describe_hidden(&(struct subject){walk, entry, place, NULL});
            continue;
        }
        if (term_has_kind(is_saved, TERM_VERSION) && place_root(place) == definition->self) {
            const struct place *fresh = object_fresh_place(walk, place);
            entry->value = constant_find(context, walk->fresh_store, fresh, entry);
        }
        describe_assignments((struct subject){walk, entry, place, NULL}, definition->store);
        describe_hidden(&(struct subject){walk, entry, place, NULL});
    }
}
