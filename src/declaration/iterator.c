#include "declaration/cereal.h"
#include "declaration/walk.h"
#include "tree/equal.h"

#include <sys/param.h>

#define TEXT_OF(expression) (int)(expression)->text.nbytes, (expression)->text.bytes

void iterator_start(struct member_iterator *iterator, struct history *history,
                    const struct type *record, const char *position, const struct path *path,
                    bool is_derived)
{
    size_t nbytes = record->nslots * sizeof *iterator->slots;
    bool has_room = nbytes <= sizeof iterator->own_slots;

    /* Most records need few of the slots, and what follows them is set before it is used. */
    memset(iterator, 0, offsetof(struct member_iterator, own_slots) + (has_room ? nbytes : 0));
    iterator->is_list = cereal_shows_as_list(!record->is_positional, !path, is_derived);
    iterator->context = history->context;
    iterator->record = record;
    iterator->position = position;
    iterator->parent = path;
    iterator->history = history;
    iterator->nbindings = history->nbindings;
    iterator->is_base = history->derived_bases > 0;
    iterator->first_base = iterator->is_base ? history->derived_bases - 1 : history->nvirtual_bases;
    history->derived_bases = 0;
    iterator->is_upgrading = history->is_upgrading && (record->has_views || record->has_versions);
    iterator->has_no_view = iterator->is_upgrading;
    if (record->nslots == 0)
        return;
    iterator->slots = has_room ? iterator->own_slots : sercat_allocate(history->context, nbytes);
    if (record->is_versioned)
        node_set_unsigned(&iterator->slots[VERSION_SLOT], history->versions[record->index].number);
}

/* ---- Expressions ---- */

/* Reports that an expression has a complaint against it, with the values that it uses. */
static bool report(struct member_iterator *iterator, const struct expression *expression,
                   const char *complaint, const struct path *path)
{
    struct operands operands = iterator_operands(iterator, iterator->slots);
    struct buffer values = {0};

    if (iterator->is_quiet || iterator->is_guessing)
        return false;
    const char *position = expression_describe(expression, &operands, &values);
    if (values.nbytes > 0)
        values.bytes[0] = ':';
    path_report(iterator->context, SERCAT_INVALID, position ? position : iterator->position, path,
                "%s%s", complaint, buffer_string(&values));
    buffer_free(&values);
    return false;
}

bool iterator_report(struct member_iterator *iterator, const struct failure *failure,
                     const struct path *path)
{
    if (failure->is_unknown && iterator->is_damaged)
        return false;
    return report(iterator, failure->part,
                  context_printf(iterator->context, "in %s, %.*s %s", iterator->record->name,
                                 TEXT_OF(failure->part), failure->complaint),
                  path);
}

bool iterator_size(struct member_iterator *iterator, const struct expression *expression,
                   const struct path *path, uint64_t *size)
{
    struct operands operands = iterator_operands(iterator, iterator->slots);
    struct failure failure;
    sercat_node value;

    if (!expression_integer(expression, &operands, &value, &failure))
        return iterator_report(iterator, &failure, path);
    failure = (struct failure){expression, "is a count, but is negative", false};
    return node_get_unsigned(&value, size) || iterator_report(iterator, &failure, path);
}

/* ---- Conditions ---- */

static bool go_to_case(struct member_iterator *iterator, const struct instruction *choice,
                       const sercat_node *value)
{
    for (size_t i = 0; i < choice->ncases; i++) {
        const struct switch_case *candidate = &choice->cases[i];
        sercat_node key = node_kind(value) == SERCAT_STRING ? node_string(NAME_TEXT(candidate->key))
                                                            : candidate->number;
        if (candidate->key == NAME_NONE || equal_values(&key, value)) {
            iterator->next = candidate->target;
            return true;
        }
    }
    return report(iterator, choice->expression,
                  context_printf(iterator->context, "%s has no case for this value of %.*s",
                                 iterator->record->name, TEXT_OF(choice->expression)),
                  iterator->parent);
}

/* An if, a switch, a while or a require. */
static bool test(struct member_iterator *iterator, const struct instruction *instruction)
{
    const struct expression *expression = instruction->expression;
    bool is_switch = instruction->kind == INSTRUCTION_SWITCH;
    struct operands operands = iterator_operands(iterator, iterator->slots);
    struct failure failure;
    sercat_node value;

    if (instruction->kind == INSTRUCTION_REQUIRE && iterator->skips_requirements)
        return true;
    if (!(is_switch ? expression_evaluate : expression_integer)(expression, &operands, &value,
                                                                &failure))
        return iterator->is_guessing || iterator_report(iterator, &failure, iterator->parent);
    if (is_switch)
        return go_to_case(iterator, instruction, &value);
    if (node_magnitude(&value) != 0)
        return true;
    if (instruction->kind == INSTRUCTION_IF) {
        iterator->next = instruction->target;
        return true;
    }
    iterator->has_left_loop = instruction->kind == INSTRUCTION_WHILE;
    return iterator->has_left_loop ||
           report(iterator, expression,
                  context_printf(iterator->context, "%s requires %.*s", iterator->record->name,
                                 TEXT_OF(expression)),
                  iterator->parent);
}

static void report_unknown(struct member_iterator *iterator, struct text reason)
{
    iterator->has_failed = true;
    if (!iterator->is_quiet && !iterator->is_guessing)
        path_report(iterator->context, SERCAT_UNSUPPORTED, iterator->position, iterator->parent,
                    "the declaration of %s is incomplete: %.*s", iterator->record->name,
                    (int)reason.nbytes, reason.bytes);
}

/* The next member that is saved, or NULL at the end of the class or of a turn. */
static const struct declared_member *run_program(struct member_iterator *iterator)
{
    const struct type *record = iterator->record;

    while (iterator->next < record->ninstructions && !iterator->has_failed &&
           !iterator->has_left_loop) {
        const struct instruction *instruction = &record->program[iterator->next++];
        switch (instruction->kind) {
        case INSTRUCTION_MEMBER:
            return &record->members[instruction->target];
        case INSTRUCTION_END_TURN:
            return NULL;
        case INSTRUCTION_JUMP:
            iterator->next = instruction->target;
            break;
        case INSTRUCTION_UNKNOWN:
            report_unknown(iterator, node_text(instruction->node));
            break;
        case INSTRUCTION_SET:
            if (iterator->is_reached)
                iterator->is_reached[iterator->next - 1] = true;
            break;
        default:
            iterator->has_failed = !test(iterator, instruction);
        }
    }
    return NULL;
}

/* ---- What a member hands down ---- */

/* Makes room for one more on one of the history's stacks. */
static void *grow(sercat_context *context, void *items, size_t nitems, size_t *capacity,
                  size_t item_nbytes)
{
    if (nitems < *capacity)
        return items;
    *capacity = 2 * nitems + 1;
    void *room = sercat_allocate(context, *capacity * item_nbytes);
    return nitems > 0 ? memcpy(room, items, nitems * item_nbytes) : room;
}

/* A value that cannot be worked out is a fault only where it is used. */
static void bind(struct member_iterator *iterator, const struct passed_value *passed)
{
    struct operands operands = iterator_operands(iterator, iterator->slots);
    struct history *history = iterator->history;
    struct binding binding = {.name = passed->name};
    struct failure failure;

    if (!expression_select(passed->expression, &operands, &binding.value, &binding.type, &failure))
        binding.value = node_null();
    history->bindings = grow(history->context, history->bindings, history->nbindings,
                             &history->binding_capacity, sizeof binding);
    history->bindings[history->nbindings++] = binding;
}

/* Whether this is the first time that the object saves a virtual base. */
static bool note_virtual_base(struct member_iterator *iterator, const struct type *base)
{
    struct history *history = iterator->history;

    for (size_t i = iterator->first_base; i < history->nvirtual_bases; i++) {
        if (declaration_same_type(history->virtual_bases[i], base))
            return false;
    }
    history->virtual_bases = grow(history->context, history->virtual_bases, history->nvirtual_bases,
                                  &history->virtual_base_capacity, sizeof(struct type *));
    history->virtual_bases[history->nvirtual_bases++] = base;
    return true;
}

/* For a member of a class that has a program. */
static bool prepare_member(struct member_iterator *iterator, const struct declared_member *member)
{
    static const struct type saved_earlier = {TYPE_RECORD,
                                              .name = "a virtual base that is saved already"};
    const struct type *type = member->type;

    iterator->nsaved++;
    iterator->count = type->kind != TYPE_LOOP;
    iterator->is_merged = member->is_merged && !iterator->is_upgrading;
    for (size_t i = 0; i < member->npassed; i++)
        bind(iterator, &member->passed[i]);
    if (member->is_virtual && !note_virtual_base(iterator, type))
        iterator->type = &saved_earlier;
    if (member->is_base && type->kind == TYPE_RECORD)
        iterator->history->derived_bases = iterator->first_base + 1;
    if (type->kind != TYPE_BYTES || !type->length || iterator->is_guessing)
        return true;
    iterator->sized = *type;
    iterator->type = &iterator->sized;
    const struct path *path = iterator_path(iterator, 0);
    return iterator_size(iterator, type->length, path, &iterator->sized.count) &&
           (iterator->sized.count <= NODE_MAX_LENGTH ||
            iterator_report(iterator, &(struct failure){type->length, "is more than 4 GiB", false},
                            path));
}

/* ---- Members ---- */

static const struct declared_member *next_by_program(struct member_iterator *iterator)
{
    struct history *history = iterator->history;

    history->nbindings = iterator->nbindings;
    history->derived_bases = 0;
    const struct declared_member *member = run_program(iterator);
    if (!member && !iterator->is_base && iterator->nloops == 0)
        history->nvirtual_bases = iterator->first_base;
    return member;
}

bool iterator_next(struct member_iterator *iterator)
{
    const struct type *record = iterator->record;
    const struct declared_member *member = iterator->member;

    if (member && member->name == NAME_NONE)
        iterator->nunnamed += iterator->count;
    if (record->program)
        member = next_by_program(iterator);
    else
        member = iterator->next < record->nmembers ? &record->members[iterator->next++] : NULL;
    iterator->member = member;
    if (!member)
        return false;
    iterator->type = member->type->kind == TYPE_REPEAT ? member->type->item : member->type;
    iterator->count = 1;
    iterator->label = member->is_labelled ? member->label : NAME_NONE;
    if (iterator->is_upgrading)
        iterator->label = member->key;
    if (record->program)
        iterator->has_failed = !prepare_member(iterator, member);
    return !iterator->has_failed;
}

static void begin_loop(struct member_iterator *iterator, struct turn *turn)
{
    const struct expression *count = iterator->member->type->length;

    *turn = (struct turn){iterator->member, UINT64_MAX, .jump = iterator->next,
                          .outer = iterator->parent,
                          .list = path_member(iterator->parent, iterator->label)};
    iterator->nloops++;
    if (count && !iterator_size(iterator, count, &turn->list, &turn->count))
        iterator->has_failed = true;
}

bool iterator_next_turn(struct member_iterator *iterator, struct turn *turn)
{
    if (!turn->loop)
        begin_loop(iterator, turn);
    bool goes_on = !iterator->has_failed && !iterator->has_left_loop && turn->nbegun < turn->count;
    /* A turn may take no bytes, so only its cost ends a loop that never stops. */
    if (goes_on && !context_charge(iterator->context, 1, sizeof(sercat_node))) {
        iterator->has_failed = true;
        goes_on = false;
    }
    iterator->member = NULL;
    iterator->has_left_loop = false;
    iterator->next = turn->jump + goes_on;
    iterator->parent = goes_on ? &turn->step : turn->outer;
    iterator->nloops -= !goes_on;
    if (turn->loop->index_slot > 0)
        iterator->slots[turn->loop->index_slot] = node_unsigned(turn->nbegun);
    turn->step = path_index(&turn->list, turn->nbegun++);
    turn->nsaved = iterator->nsaved;
    return goes_on;
}

bool iterator_count(struct member_iterator *iterator)
{
    const struct type *repeat = iterator->member->type;

    if (repeat->kind != TYPE_REPEAT)
        return true;
    iterator->count = repeat->count;
    return !repeat->length ||
           iterator_size(iterator, repeat->length, iterator_whole_path(iterator), &iterator->count);
}

/* As many of the nwanted as lie in the next part: one value, or a run of scalars. */
static bool take_part(struct member_iterator *iterator, struct picker *stored, uint64_t nwanted,
                      sercat_node *taken)
{
    struct picker_part *part = picker_next(stored);

    if (!part)
        return false;
    uint64_t nitems = MIN(nwanted, part->nitems - part->ntaken);
    if (nitems > 1 && iterator->type->kind == TYPE_SCALAR)
        return picker_take_run(stored, part, nitems, iterator->type->scalar, iterator->parent,
                               taken);
    name_id name = part->label;
    *taken = picker_take(stored, part);
    node_set_name(taken, name);
    return true;
}

bool iterator_take(struct member_iterator *iterator, struct picker *stored, sercat_node *value)
{
    size_t nparts = 0;

    if (iterator->member->type->kind != TYPE_REPEAT)
        return take_part(iterator, stored, 1, value);
    if (!iterator_count(iterator))
        return false;
    uint64_t nleft = iterator->count;
    sercat_node *parts = sercat_allocate_array(
        iterator->context, iterator->type->kind == TYPE_SCALAR ? MIN(nleft, stored->nparts) : nleft,
        sizeof *parts);
    for (; parts && nleft > 0 && take_part(iterator, stored, nleft, &parts[nparts]); nparts++) {
        node_set_name(&parts[nparts], NAME_NONE);
        nleft -= node_width(&parts[nparts]);
    }
    *value = node_container(SERCAT_LIST, parts, nparts);
    return parts && nleft == 0;
}

name_id iterator_label(const struct member_iterator *iterator, uint64_t index)
{
    name_id name = iterator->member->name;

    return name != NAME_NONE ? name : NAME_VALUE0 | (name_id)(iterator->nunnamed + index);
}

static bool is_replaced_by_member(const struct member_iterator *iterator)
{
    return iterator->is_merged || (iterator->member->is_shown && !iterator->has_no_view);
}

const struct path *iterator_path(struct member_iterator *iterator, uint64_t index)
{
    const struct declared_member *member = iterator->member;

    if (iterator->label != NAME_NONE || is_replaced_by_member(iterator)) {
        const struct path *whole = iterator_whole_path(iterator);
        iterator->steps[1] = path_index(whole, index);
        return member->type->kind == TYPE_REPEAT ? &iterator->steps[1] : whole;
    }
    struct member_position position = {
        .label = iterator_label(iterator, index),
        .is_in_list = iterator->is_list,
        .has_namesakes =
            member->has_namesake || (member->name != NAME_NONE && iterator->count != 1),
        .occurrence = member->occurrence + index,
    };
    return path_to_member(iterator->parent, position, iterator->steps);
}

const struct path *iterator_whole_path(struct member_iterator *iterator)
{
    name_id name = iterator->label != NAME_NONE ? iterator->label : iterator->member->name;

    if (is_replaced_by_member(iterator) || name == NAME_NONE)
        return iterator->parent;
    iterator->steps[0] = path_member(iterator->parent, name);
    return &iterator->steps[0];
}

/* ---- Views ---- */

bool iterator_choose_view(struct member_iterator *iterator, const struct view **chosen)
{
    const struct type *record = iterator->record;
    struct operands operands = iterator_operands(iterator, iterator->slots);

    for (size_t k = 0; k < record->nviews && !iterator->is_upgrading; k++) {
        const struct view *view = *chosen = &record->views[k];
        struct failure failure;
        sercat_node holds = node_unsigned(1);
        bool has_parts = true;
        for (size_t i = 0; i < VIEW_NPARTS && view->parts[i]; i++)
            has_parts &= node_kind(&iterator->slots[view->parts[i]->slot]) != SERCAT_NULL;
        if (has_parts && view->condition &&
            !expression_integer(view->condition, &operands, &holds, &failure))
            return iterator_report(iterator, &failure, iterator->parent);
        if (has_parts && node_magnitude(&holds) != 0)
            return true;
    }
    *chosen = NULL;
    return true;
}
