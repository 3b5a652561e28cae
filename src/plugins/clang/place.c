/* Places, and which of them may be the same memory. */
#include "values.h"

const struct place *place_new(sercat_context *context, struct place place)
{
    return keep_copy(context, &place, sizeof place);
}

void places_add(sercat_context *context, struct places *places, const struct place *place)
{
    places->items = array_grow(context, places->items, places->count, sizeof(void *));
    places->items[places->count++] = place;
}

static const struct term *any_key(sercat_context *context)
{
    return term_new(context, (struct term){.kind = TERM_UNKNOWN});
}

const struct place *place_local(sercat_context *context, const char *name, CXType type)
{
    return place_new(context,
                     (struct place){.kind = PLACE_LOCAL, .name = name, .type = type_bare(type)});
}

const struct place *place_field(sercat_context *context, const struct place *object, CXCursor field)
{
    /* The place of a reference holds a pointer. */
    return place_new(
        context,
        (struct place){
            .kind = PLACE_FIELD,
            .parent = object,
            .type = type_is_reference(clang_getCursorType(field)) ? (CXType){0} : type_of(field),
            .name = cursor_name(context, field),
            .field = field,
        });
}

const struct place *place_property(sercat_context *context, const struct place *object,
                                   const char *name)
{
    return place_new(context,
                     (struct place){.kind = PLACE_PROPERTY, .parent = object, .name = name});
}

const struct place *place_element(sercat_context *context, const struct place *container,
                                  const struct term *index, CXType type)
{
    return place_new(context, (struct place){
                                  .kind = PLACE_ELEMENT,
                                  .parent = container,
                                  .type = type_bare(type),
                                  .key = index ? term_as_count(context, index) : any_key(context),
                              });
}

const struct place *place_item(sercat_context *context, const struct place *container, wide index,
                               CXType type)
{
    return place_element(context, container, term_integer(context, index), type);
}

const struct place *place_target(sercat_context *context, const struct term *pointer, CXType type)
{
    if (pointer && pointer->kind == TERM_POINTER)
        return pointer->place;
    return place_new(context, (struct place){
                                  .kind = PLACE_TARGET,
                                  .type = type_bare(type),
                                  .name = pointer && pointer->place ? pointer->place->name : NULL,
                                  .key = pointer ? pointer : any_key(context),
                              });
}

const struct term *place_address(sercat_context *context, const struct place *place)
{
    ((struct place *)place_root(place))->is_exposed = true;
    return term_new(context, (struct term){.kind = TERM_POINTER, .place = place});
}

const struct term *place_start(sercat_context *context, const struct place *container, CXType type)
{
    return place_address(context, place_item(context, container, 0, type));
}

const struct term *place_advance(sercat_context *context, const struct term *pointer,
                                 const struct term *offset, CXType pointee)
{
    const struct place *place = place_target(context, pointer, pointee);

    if (pointer->kind != TERM_POINTER)
        return place_address(context, place_element(context, place, offset, pointee));
    if (term_is(offset, 0))
        return pointer;
    if (place->kind != PLACE_ELEMENT)
        return any_key(context);

    bool is_cast = pointee.kind != CXType_Invalid && !type_same(pointee, place->type);
    const struct term *index = is_cast ? NULL : term_binary(context, place->key, "+", offset);
    return place_address(context, place_element(context, place->parent, index, place->type));
}

/* ---- Relations ---- */

const struct place *place_root(const struct place *place)
{
    while (place->parent)
        place = place->parent;
    return place;
}

bool place_is_private(const struct place *place)
{
    return place_root(place)->kind == PLACE_LOCAL && !place_root(place)->is_exposed;
}

const char *place_name(const struct place *place)
{
    while (place && (!place->name || place->kind == PLACE_PROPERTY))
        place = place->parent;
    return place ? place->name : NULL;
}

/* Whether two places are the same, provided that their parents are. */
static bool is_same_step(const struct place *place, const struct place *other)
{
    if (place->kind != other->kind)
        return false;
    switch (place->kind) {
    case PLACE_FIELD:
        return clang_equalCursors(place->field, other->field);
    case PLACE_PROPERTY:
        return text_is(place->name, other->name);
    case PLACE_TARGET:
    case PLACE_ELEMENT:
        return term_equal(place->key, other->key);
    default:
        return place == other;
    }
}

bool place_equal(const struct place *place, const struct place *other)
{
    return place == other || (place && other && is_same_step(place, other) &&
                              place_equal(place->parent, other->parent));
}

const struct place *place_move(sercat_context *context, const struct place *place,
                               const struct place *from, const struct place *onto)
{
    if (place_equal(place, from) || !place->parent)
        return onto;

    struct place moved = *place;
    moved.parent = place_move(context, place->parent, from, onto);
    return place_new(context, moved);
}

const struct place *place_rekey(sercat_context *context, const struct place *place,
                                const struct term *key, const struct term *new_key)
{
    for (const struct place *item = place; item; item = item->parent) {
        if (item->kind == PLACE_ELEMENT && term_equal(item->key, key))
            return place_move(context, place, item,
                              place_element(context, item->parent, new_key, item->type));
    }
    return NULL;
}

/* ---- Overlap ---- */

static size_t depth_of(const struct place *place)
{
    return place->parent ? 1 + depth_of(place->parent) : 0;
}

static bool is_in_union(CXCursor field)
{
    CXCursor owner = clang_getCursorSemanticParent(field);

    return owner.kind == CXCursor_UnionDecl ||
           (clang_Cursor_isAnonymousRecordDecl(owner) && is_in_union(owner));
}

static bool are_different(const struct term *written, const struct term *read)
{
    return (written->kind == TERM_INTEGER && read->kind == TERM_INTEGER) ||
           (written->kind == TERM_EARLIER_TURNS && read->kind == TERM_TURN &&
            written->entry == read->entry);
}

/* For a written and a read place of the same depth under one root. */
static enum overlap compare_steps(const struct place *place, const struct place *other)
{
    if (!place->parent || !other->parent)
        return OVERLAP_COVERS;

    enum overlap above = compare_steps(place->parent, other->parent);
    if (above == OVERLAP_NONE || is_same_step(place, other))
        return above;
    if (place->kind == PLACE_PROPERTY || other->kind == PLACE_PROPERTY)
        return OVERLAP_NONE;
    if (place->kind != other->kind)
        return OVERLAP_POSSIBLE;
    if (place->kind == PLACE_ELEMENT && place->key->kind == TERM_ALL_ITEMS)
        return above;
    if (place->kind == PLACE_ELEMENT)
        return are_different(place->key, other->key) ? OVERLAP_NONE : OVERLAP_POSSIBLE;
    for (; place && other && place->kind == PLACE_FIELD && other->kind == PLACE_FIELD;
         place = place->parent, other = other->parent) {
        if (is_in_union(place->field) && is_in_union(other->field))
            return OVERLAP_POSSIBLE;
    }
    return OVERLAP_NONE;
}

/* Whether the whole of a target may be a place, or the object that the place is a field of. */
static bool may_point_to(const struct place *target, const struct place *place)
{
    return type_is_raw(target->type) || type_same(target->type, place->type) ||
           (place->kind == PLACE_FIELD && type_same(target->type, type_of_owner(place->field)));
}

/* Whether two places under different roots may be the same, to judge by their types. */
static bool may_be_same(const struct place *place, const struct place *other)
{
    if (place->kind == PLACE_PROPERTY || other->kind == PLACE_PROPERTY)
        return is_same_step(place, other) && may_be_same(place->parent, other->parent);
    if (place->kind == PLACE_TARGET || other->kind == PLACE_TARGET)
        return place->kind == PLACE_TARGET ? may_point_to(place, other)
                                           : may_point_to(other, place);
    if (place->kind == PLACE_ELEMENT && other->kind == PLACE_ELEMENT)
        return type_same(place->type, other->type);
    return is_same_step(place, other);
}

static enum overlap compare_types(const struct place *written, const struct place *read)
{
    bool reads_record = read->type.kind == CXType_Record;

    if ((place_root(written)->kind != PLACE_TARGET && place_root(read)->kind != PLACE_TARGET) ||
        place_is_private(written) || place_is_private(read))
        return OVERLAP_NONE;
    for (const struct place *holder = read; holder; holder = holder->parent) {
        /* An array that a pointer leads to is not itself one of its items. */
        bool is_array =
            holder != read && holder->kind == PLACE_TARGET && holder->type.kind != CXType_Record;
        if (!is_array && may_be_same(written, holder))
            return OVERLAP_POSSIBLE;
    }
    for (const struct place *holder = written->parent; holder; holder = holder->parent) {
        if (reads_record && may_be_same(holder, read))
            return OVERLAP_POSSIBLE;
    }
    return OVERLAP_NONE;
}

const struct place *place_ancestor(const struct place *place, const struct place *like)
{
    for (size_t depth = depth_of(place); depth > depth_of(like); depth--)
        place = place->parent;
    return place;
}

enum overlap place_overlap(const struct place *written, const struct place *read)
{
    if (!is_same_step(place_root(written), place_root(read)))
        return compare_types(written, read);

    enum overlap overlap =
        compare_steps(place_ancestor(written, read), place_ancestor(read, written));
    return overlap == OVERLAP_COVERS && depth_of(written) > depth_of(read) ? OVERLAP_POSSIBLE
                                                                           : overlap;
}
