/* The interpreter's state: reading and writing places, variables, entries and branches. */
#include "walk.h"

/* ---- Reading ---- */

/* A member that older versions lack keeps its initialiser when one of those is read. */
static const struct term *with_initialiser(struct walk *walk, const struct place *place,
                                           const struct term *value)
{
    sercat_context *context = walk->context;

    if (value->kind != TERM_CHOICE || !term_has_kind(value->a, TERM_VERSION) ||
        !term_has_kind(value, TERM_INITIAL) || place_root(place)->kind != PLACE_SELF)
        return value;

    const struct place *fresh = object_fresh_place(walk, place);
    const struct term *initial =
        term_convert(context, store_read(context, walk->fresh_store, fresh), place->type);
    if (initial->kind != TERM_INTEGER)
        return value;
    return term_substitute(context, value, store_read(context, NULL, place), initial);
}

/* Whether a cast makes the bytes of a place mean something that no conversion gives. */
static bool is_reinterpreted(const struct place *place, CXType type)
{
    if (place->type.kind == CXType_Invalid || type_same(place->type, type))
        return false;
    return !type_is_integer(place->type) || !type_is_integer(type) ||
           place->type.kind == CXType_Bool || type.kind == CXType_Bool ||
           clang_Type_getSizeOf(place->type) != clang_Type_getSizeOf(type);
}

const struct term *walk_value(struct walk *walk, struct operand operand)
{
    sercat_context *context = walk->context;

    if (operand.value)
        return operand.value;

    const struct term *pointer = operand.place->kind == PLACE_TARGET ? operand.place->key : NULL;
    if (pointer && pointer->kind == TERM_CHOICE) {
        struct operand first = {operand.type, place_target(context, pointer->b, operand.type),
                                NULL};
        struct operand second = {operand.type, place_target(context, pointer->c, operand.type),
                                 NULL};
        return term_choice(context, pointer->a, walk_value(walk, first), walk_value(walk, second));
    }

    const struct term *value = guard_simplify(context, walk->path.guard,
                                              store_read(context, walk->path.store, operand.place));
    if (value->kind == TERM_CLOSURE || value->kind == TERM_WRAPPER)
        return value;
    if (is_reinterpreted(operand.place, operand.type))
        return term_unknown(context, operand.type);
    if (type_is_number(operand.type))
        return term_convert(context, with_initialiser(walk, operand.place, value), operand.type);
    if (type_is_own_class(context, operand.type) ||
        (value->kind == TERM_UNKNOWN && operand.type.kind == CXType_Record))
        return term_new(
            context,
            (struct term){.kind = TERM_COPY, .place = operand.place, .store = walk->path.store});
    return value;
}

const struct place *walk_place(struct walk *walk, struct operand operand)
{
    if (operand.place)
        return operand.place;

    const char *name = operand.value->kind == TERM_COPY ? place_name(operand.value->place) : NULL;
    const struct place *temporary = place_local(walk->context, name, operand.type);
    walk_write(walk, temporary, operand.value);
    return temporary;
}

struct operand walk_unknown(struct walk *walk, CXType type)
{
    return (struct operand){type, NULL, term_unknown(walk->context, type)};
}

/* ---- Writing ---- */

void walk_write(struct walk *walk, const struct place *place, const struct term *value)
{
    places_add(walk->context, &walk->writes, place);
    upgrade_note_write(walk, place, value);
    walk->path.store = store_write(walk->context, walk->path.store, place, value, walk->statement);
}

bool walk_has_written(const struct walk *walk, size_t first, const struct store *store)
{
    for (size_t i = first; i < walk->writes.count; i++) {
        if (!walk->writes.items[i] || store_knows(store, walk->writes.items[i]))
            return true;
    }
    return false;
}

void walk_forget(struct walk *walk, const struct place *place)
{
    walk_write(walk, place, place ? store_unknown(walk->context, place, walk->statement) : NULL);
}

/* Notes that a value which was loaded into a local has been given to a field. */
static void note_home(struct walk *walk, const struct place *place, const struct term *value)
{
    while (value->kind == TERM_WRAP)
        value = value->a;
    if (value->kind != TERM_MEMBER || place_root(place)->kind != PLACE_SELF ||
        place->kind != PLACE_FIELD || value->entry->home)
        return;

    /* A field that only some versions copy it to is another member. */
    size_t nshared = guard_length(value->entry->guard);
    if (!term_has_kind(guard_term(walk->context, walk->path.guard, nshared), TERM_VERSION))
        ((struct entry *)value->entry)->home = place;
}

void walk_assign(struct walk *walk, struct operand target, const struct term *value)
{
    sercat_context *context = walk->context;
    const struct place *place = walk_place(walk, target);

    /* A tuple of references, as std::tie() makes it, passes a write on. */
    if (!type_is_own_class(context, target.type) && type_holds_reference(context, target.type))
        walk_forget(walk, NULL);
    if (is_reinterpreted(place, target.type)) {
        walk_forget(walk, place);
        return;
    }
    value = term_convert(context, term_convert(context, value, target.type), place->type);
    if (place->kind == PLACE_FIELD && clang_Cursor_isBitField(place->field) && value->is_integer)
        value = term_wrap(context, value, clang_getFieldDeclBitWidth(place->field),
                          type_is_signed(place->type), true);
    note_home(walk, place, value);
    walk_write(walk, place, value);
}

void walk_forget_object(struct walk *walk, struct operand object)
{
    if (object.place) {
        place_address(walk->context, object.place);
        walk_forget(walk, object.place);
    }
    if (type_holds_reference(walk->context, object.type))
        walk_forget(walk, NULL);
}

void walk_forget_target(struct walk *walk, struct operand pointer)
{
    sercat_context *context = walk->context;
    const struct term *value = walk_value(walk, pointer);
    CXType type = type_pointee(pointer.type);
    const struct place *target = place_target(context, value, type);

    if (value->kind == TERM_INTEGER || value->kind == TERM_EMPTY || value->kind == TERM_STRING)
        return;
    /* A pointer to an item leads to all the others too. Bytes that are not known are a buffer. */
    if (target->kind == PLACE_ELEMENT)
        target = place_element(context, target->parent, NULL, target->type);
    else if (value->kind != TERM_POINTER && type_is_raw(type) && type.kind != CXType_Void)
        target = place_element(context, target, NULL, type);
    walk_forget_object(walk, (struct operand){target->type, target, NULL});
}

void walk_give_away(struct walk *walk, struct operand operand, CXCursor source)
{
    if (type_holds_archive(walk->context, operand.type))
        walk_refuse(walk, source, "uses the archive in a way that is not understood");
    if (operand.type.kind == CXType_Pointer)
        walk_forget_target(walk, operand);
    if (!operand.value || !type_is_number(operand.type))
        walk_forget_object(walk, operand);
}

/* ---- Variables ---- */

void walk_bind(struct walk *walk, CXCursor declaration, const struct place *place)
{
    struct variable *variable = sercat_allocate(walk->context, sizeof *variable);

    *variable = (struct variable){walk->frame->names.variables, declaration, place};
    walk->frame->names.variables = variable;
}

const struct place *walk_find(const struct walk *walk, CXCursor declaration)
{
    for (const struct variable *variable = walk->frame->names.variables; variable;
         variable = variable->older) {
        if (clang_equalCursors(variable->declaration, declaration))
            return variable->place;
    }
    return NULL;
}

/* ---- Entries ---- */

struct entry *walk_add(struct walk *walk, struct entry entry)
{
    entry.guard = walk->path.guard;
    entry.loop = walk->loop;
    return entries_add(walk->context, walk->entries, entry);
}

void walk_refuse(struct walk *walk, CXCursor source, const char *problem)
{
    if (walk->path.is_live)
        walk_add(walk, (struct entry){.kind = ENTRY_HOLE, .source = source, .why = problem});
}

/* ---- Branches ---- */

struct fork fork_begin(struct walk *walk, const struct term *condition, CXCursor source)
{
    sercat_context *context = walk->context;

    if (!condition)
        condition = term_new(context, (struct term){.kind = TERM_UNKNOWN});
    condition = guard_simplify(context, walk->path.guard, term_truth(context, condition));

    struct fork fork = {walk->path, {0}, condition, source, walk->frame->njumps};
    walk->path = path_where(context, walk->path, condition, source);
    return fork;
}

void fork_turn(struct walk *walk, struct fork *fork)
{
    fork->first = walk->path;
    walk->path = path_where(walk->context, fork->start, term_not(walk->context, fork->condition),
                            fork->source);
}

/* A path that has thrown or has ended a loop needs no guard, since reading stops there anyway. */
void fork_end(struct walk *walk, const struct fork *fork)
{
    walk->path = path_join(walk->context, fork->first, walk->path);
    if (walk->frame->njumps == fork->njumps)
        walk->path.guard = fork->start.guard;
}
