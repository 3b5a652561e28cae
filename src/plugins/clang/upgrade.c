/* What a member gets when a file of an older version is read, so that sercat can upgrade one. */
#include "walk.h"

#define MAX_ARRAY_ITEMS 256

static const struct term *at_current_version(const struct walk *walk, const struct term *term)
{
    sercat_context *context = walk->context;

    return term_substitute(context, term, term_version(context),
                           term_integer(context, walk->definition->version));
}

/* ---- Constants, as the plain view shows them ---- */

struct constant {
    sercat_context *context;
    sercat_builder *builder;
    const struct store *store;
};

static bool add_constant(const struct constant *constant, const struct place *place,
                         const struct shape *shape);

static bool add_scalar(const struct constant *constant, const struct term *value,
                       const struct shape *shape)
{
    sercat_builder *builder = constant->builder;
    bool is_empty = value->kind == TERM_EMPTY;

    if (shape->kind == SHAPE_NUMBER)
        value = term_convert(constant->context, value, shape->type);
    if (shape->kind == SHAPE_NUMBER && value->kind == TERM_FLOAT)
        sercat_add_float(builder, value->real);
    else if (shape->kind == SHAPE_NUMBER && value->kind == TERM_INTEGER &&
             text_is(shape->text, "bool"))
        sercat_add_boolean(builder, value->low != 0);
    else if (shape->kind == SHAPE_NUMBER && value->kind == TERM_INTEGER)
        document_integer(builder, value->low);
    else if (shape->kind == SHAPE_STRING && (is_empty || value->kind == TERM_STRING))
        document_string(builder, NULL, is_empty ? "" : value->text);
    else if (shape->kind == SHAPE_POINTER && is_empty)
        sercat_add_null(builder);
    else
        return (shape->kind == SHAPE_LIST || shape->kind == SHAPE_COLLECTION) && is_empty &&
               sercat_begin_list(builder) && sercat_end(builder);
    return true;
}

static bool add_items(const struct constant *constant, const struct place *array,
                      const struct shape *shape)
{
    sercat_context *context = constant->context;
    bool ok = shape->length <= MAX_ARRAY_ITEMS && sercat_begin_list(constant->builder);

    for (long long i = 0; ok && i < shape->length; i++)
        ok = add_constant(
            constant, place_element(context, array, term_integer(context, i), shape->item->type),
            shape->item);
    return ok && sercat_end(constant->builder);
}

static bool add_members(const struct constant *constant, const struct place *object,
                        const struct definition *definition)
{
    sercat_context *context = constant->context;
    bool ok =
        definition->is_complete && !definition->view.kind && sercat_begin_record(constant->builder);

    for (size_t i = 0; ok && i < definition->entries.count; i++) {
        const struct entry *entry = definition->entries.items[i];
        const struct term *is_saved =
            term_substitute(context, guard_term(context, entry->guard, 0), term_version(context),
                            term_integer(context, definition->version));

        if (entry->kind == ENTRY_REQUIRE || entry->kind == ENTRY_SET || term_is(is_saved, 0))
            continue;
        ok = entry->kind == ENTRY_MEMBER && term_is(is_saved, 1) && !entry->count &&
             place_root(entry->place) == definition->self;
        if (ok)
            document_name(constant->builder, entry->label);
        ok = ok &&
             add_constant(constant, place_move(context, entry->place, definition->self, object),
                          entry->shape);
    }
    return ok && sercat_end(constant->builder);
}

static bool add_constant(const struct constant *constant, const struct place *place,
                         const struct shape *shape)
{
    if (shape->definition)
        return shape->kind == SHAPE_CLASS && add_members(constant, place, shape->definition);
    if (shape->kind == SHAPE_ARRAY)
        return add_items(constant, place, shape);
    return add_scalar(constant, store_read(constant->context, constant->store, place), shape);
}

/* NULL if what the place holds is not constant. */
static const sercat_node *constant_in(sercat_context *context, const struct store *store,
                                      const struct place *place, const struct entry *member)
{
    struct constant constant = {context, sercat_builder_new(context), store};

    if (!member->shape || member->count || !add_constant(&constant, place, member->shape))
        return NULL;
    return sercat_builder_finish(constant.builder);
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
        set.value = constant_in(context, store_write(context, NULL, place, value, NULL), place,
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
            type_same(type_of(clang_getCursorSemanticParent(field->field)), walk->definition->type))
            continue;

        const struct term *value = store_read(context, walk->definition->store, field);
        if (value->kind == TERM_CHOICE && term_has_kind(value, TERM_VERSION)) {
            add_set(&(struct subject){walk, base, field, NULL},
                    older_versions(walk, base->source).guard, NULL);
            return;
        }
    }
}

void upgrade_describe(struct walk *walk)
{
    sercat_context *context = walk->context;
    struct definition *definition = walk->definition;
    size_t nentries = definition->entries.count;

    for (size_t i = 0; definition->is_versioned && definition->version > 0 && i < nentries; i++) {
        struct entry *entry = definition->entries.items[i];
        const struct term *is_saved = guard_term(context, entry->guard, 0);
        const struct place *place = entry->home ? entry->home : entry->place;

        if (entry->kind > ENTRY_LOOP || !place || term_is(at_current_version(walk, is_saved), 0))
            continue;
        if (entry->kind == ENTRY_BASE) {
            describe_base(walk, entry);
            continue;
        }
        if (term_has_kind(is_saved, TERM_VERSION) && place_root(place) == definition->self) {
            const struct place *fresh = object_fresh_place(walk, place);
            entry->value = constant_in(context, walk->fresh_store, fresh, entry);
        }
        describe_assignments((struct subject){walk, entry, place, NULL}, definition->store);
    }
}
