/* Reading a place: finding the last write that can have reached it. */
#include "clang_plugin.h"

#include <string.h>

static size_t length_of(const struct store *store)
{
    return store ? store->length : 0;
}

static const struct store *store_new(sercat_context *context, struct store store)
{
    store.length = length_of(store.older) + 1;
    return keep_copy(context, &store, sizeof store);
}

const struct store *store_write(sercat_context *context, const struct store *store,
                                const struct place *place, const struct term *value,
                                const CXCursor *cause)
{
    return store_new(
        context, (struct store){.older = store, .place = place, .value = value, .cause = cause});
}

const struct store *store_join(sercat_context *context, const struct term *condition,
                               const struct store *if_true, const struct store *if_false)
{
    const struct store *common = if_true;

    if (if_true == if_false)
        return if_true;
    for (const struct store *other = if_false; common != other;) {
        if (length_of(common) > length_of(other))
            common = common->older;
        else
            other = other->older;
    }
    return store_new(context, (struct store){
                                  .older = common,
                                  .condition = condition,
                                  .branches = {if_true, if_false},
                              });
}

static bool has_write(const struct store *store, const struct store *oldest,
                      const struct place *local)
{
    for (; store != oldest; store = store->older) {
        if (store->condition ? has_write(store->branches[0], store->older, local) ||
                                   has_write(store->branches[1], store->older, local)
                             : store->place == local)
            return true;
    }
    return false;
}

bool store_knows(const struct store *store, const struct place *place)
{
    place = place_root(place);
    return place->kind != PLACE_LOCAL || has_write(store, NULL, place);
}

/* A term for what a place holds, which has the range of the place's type. */
static const struct term *term_for(sercat_context *context, enum term_kind kind,
                                   const struct place *place)
{
    struct term term = {.kind = kind, .place = kind == TERM_INITIAL ? place : NULL};

    if (place->kind == PLACE_PROPERTY) {
        term.is_integer = true;
        term.high = MAX_COUNT;
    }
    return term_typed(context, term, place->type);
}

const struct term *store_unknown(sercat_context *context, const struct place *place,
                                 const CXCursor *cause)
{
    struct term unknown = *term_for(context, TERM_UNKNOWN, place);

    unknown.cause = cause;
    return term_new(context, unknown);
}

/* ---- What a load function has left in its object ---- */

static const struct term *replace_for_caller(const struct term *term, const void *state)
{
    const struct call_site *site = state;
    struct term unknown = {.is_integer = term->is_integer, .low = term->low, .high = term->high};
    struct term field = *term;

    switch (term->kind) {
    case TERM_MEMBER:
        if (term->entry->is_size_tag && site->loaded->shape->kind != SHAPE_CLASS)
            return term_size(site->context, site->loaded);
        if (term->entry->loop || site->loaded->shape->kind != SHAPE_CLASS ||
            site->loaded->shape->definition->nparameters > 0 ||
            (site->loaded->entry && site->loaded->entry->is_virtual))
            return term_new(site->context, unknown);
        field.kind = TERM_FIELD;
        field.a = site->loaded;
        return term_new(site->context, field);
    case TERM_CALLERS:
        return term->outer;
    case TERM_INITIAL:
        if (!site->object)
            return term_new(site->context, unknown);
        return store_read(site->context, site->store, store_place_for_caller(site, term->place));
    case TERM_UNKNOWN:
    case TERM_VERSION:
    case TERM_TURN:
    case TERM_POINTER:
    case TERM_COPY:
    case TERM_CLOSURE:
    case TERM_WRAPPER:
        return term_new(site->context, unknown);
    default:
        return NULL;
    }
}

const struct term *store_term_for_caller(const struct call_site *site, const struct term *term)
{
    return term_rewrite(site->context, term, replace_for_caller, site);
}

const struct place *store_place_for_caller(const struct call_site *site, const struct place *place)
{
    if (place->kind == PLACE_TARGET)
        return place_target(site->context, store_term_for_caller(site, place->key), place->type);
    if (!place->parent)
        return site->object;

    const struct place *parent = store_place_for_caller(site, place->parent);
    if (place->kind != PLACE_ELEMENT)
        return place_move(site->context, place, place->parent, parent);
    if (place->parent->kind == PLACE_TARGET && parent->kind != PLACE_TARGET)
        return place_target(site->context, NULL, place->type);
    return place_element(site->context, parent, store_term_for_caller(site, place->key),
                         place->type);
}

/* What a part of an object is to the object's load function. */
static const struct place *place_for_callee(sercat_context *context, const struct place *place,
                                            const struct place *object,
                                            const struct definition *callee)
{
    if (place_equal(place, object))
        return callee->self;

    struct place moved = *place;
    moved.parent = place_for_callee(context, place->parent, object, callee);
    if (place->key && place->key->kind != TERM_INTEGER)
        moved.key = term_new(context, (struct term){.kind = TERM_CALLERS, .outer = place->key});
    return place_new(context, moved);
}

/* ---- The parts of a value ---- */

static const struct place *step_towards(const struct place *place, const struct place *holder)
{
    while (!place_equal(place->parent, holder))
        place = place->parent;
    return place;
}

/* A field of a pair, or of a struct that binary_data() has loaded. NULL for any other. */
static const struct entry *find_field(sercat_context *context, const struct shape *shape,
                                      const char *name)
{
    if (shape->kind == SHAPE_PAIR && text_among(name, "first second"))
        return entries_add(
            context, &(struct entries){0},
            (struct entry){.label = name, .shape = shape->parts[text_is(name, "second")]});
    for (size_t i = 0; shape->kind == SHAPE_STRUCT && i < shape->named->entries.count; i++) {
        if (text_is(shape->named->entries.items[i]->name, name))
            return shape->named->entries.items[i];
    }
    return NULL;
}

/* One step into a value that none of the program's functions has loaded. NULL if unknown. */
static const struct term *take_step(sercat_context *context, const struct term *value,
                                    const struct place *step)
{
    bool is_size = step->kind == PLACE_PROPERTY && text_is(step->name, "size");
    enum shape_kind kind = value->shape ? value->shape->kind : SHAPE_OTHER;
    const struct entry *field = value->shape && step->kind == PLACE_FIELD
                                    ? find_field(context, value->shape, step->name)
                                    : NULL;

    if (field)
        return term_loaded(context, (struct term){.kind = TERM_FIELD, .a = value, .entry = field},
                           field->shape);
    if (value->kind == TERM_EMPTY && step->kind != PLACE_FIELD)
        return is_size ? term_integer(context, 0) : term_convert(context, value, step->type);
    if (value->kind == TERM_FILLED && step->kind == PLACE_ELEMENT)
        return value->a;
    if (value->kind == TERM_STRING && is_size)
        return term_integer(context, (wide)strlen(value->text));
    if (is_size && (kind == SHAPE_STRING || kind == SHAPE_LIST || kind == SHAPE_COLLECTION))
        return term_size(context, value);
    if (step->kind == PLACE_ELEMENT && (kind == SHAPE_LIST || kind == SHAPE_ARRAY))
        return term_loaded(context, (struct term){.kind = TERM_ITEM, .a = value, .b = step->key},
                           value->shape->item);
    return NULL;
}

/* What place holds when holder, which is the same or an ancestor, gets a value in a store. */
static const struct term *project(sercat_context *context, const struct term *value,
                                  const struct place *holder, const struct place *place,
                                  const struct store *before)
{
    if (place_equal(holder, place))
        return value;
    if (value->kind == TERM_COPY)
        return store_read(context, value->store, place_move(context, place, holder, value->place));
    if (value->kind == TERM_CHOICE)
        return term_choice(context, value->a, project(context, value->b, holder, place, before),
                           project(context, value->c, holder, place, before));

    const struct definition *definition = value->shape ? value->shape->definition : NULL;
    if (definition && definition->is_complete) {
        bool is_loaded_here =
            value->kind == TERM_MEMBER && place_equal(value->entry->place, holder);
        struct call_site site = {context, value, is_loaded_here ? holder : NULL, before};
        return store_term_for_caller(
            &site, store_read(context, definition->store,
                              place_for_callee(context, place, holder, definition)));
    }

    const struct place *step = step_towards(place, holder);
    const struct term *part = take_step(context, value, step);
    return part ? project(context, part, step, place, before)
                : store_unknown(context, place, value->cause);
}

/* ---- Reading ---- */

static const struct term *read_unwritten(sercat_context *context, const struct place *place)
{
    const struct place *root = place_root(place);
    const struct shape *shape = root->key ? root->key->shape : NULL;

    if (root->kind == PLACE_SELF || (root->key && root->key->kind == TERM_INITIAL))
        return term_for(context, TERM_INITIAL, place);
    if (!shape || shape->kind != SHAPE_POINTER || !shape->item ||
        (shape->item->kind != SHAPE_NUMBER && shape->item->kind != SHAPE_CLASS))
        return store_unknown(context, place, NULL);

    /* An expression of a declaration goes through a pointer without saying so. */
    struct term target = *root->key;
    target.is_through_pointer = true;
    return project(context, term_loaded(context, target, shape->item), root, place, NULL);
}

/* Searches the writes that are newer than oldest. NULL if none of them reaches the place. */
static const struct term *search(sercat_context *context, const struct store *store,
                                 const struct store *oldest, const struct place *place)
{
    for (; store != oldest; store = store->older) {
        if (store->condition) {
            const struct term *if_true = search(context, store->branches[0], store->older, place);
            const struct term *if_false = search(context, store->branches[1], store->older, place);
            if (!if_true && !if_false)
                continue;
            return term_choice(context, store->condition,
                               if_true ? if_true : store_read(context, store->older, place),
                               if_false ? if_false : store_read(context, store->older, place));
        }

        enum overlap overlap = place_is_private(place) ? OVERLAP_NONE : OVERLAP_POSSIBLE;
        if (store->place)
            overlap = place_overlap(store->place, place);
        if (overlap == OVERLAP_COVERS)
            return project(context, store->value, place_ancestor(place, store->place), place,
                           store->older);
        /* An object is not loaded again through a pointer while it is being loaded. */
        bool is_other_object = store->place && store->place->kind == PLACE_TARGET &&
                               store->value->shape && store->value->shape->definition &&
                               place_root(place)->kind == PLACE_SELF &&
                               type_same(store->place->type, place_root(place)->type);
        if (overlap == OVERLAP_POSSIBLE && !is_other_object)
            return store_unknown(context, place, store->cause);
    }
    return NULL;
}

const struct term *store_read(sercat_context *context, const struct store *store,
                              const struct place *place)
{
    const struct term *value = search(context, store, NULL, place);

    return value ? value : read_unwritten(context, place);
}
