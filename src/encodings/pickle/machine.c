/* The stack machine that runs a pickle, and the objects that it makes. */
#include "base/hash_table.h"
#include "encodings/pickle/objects.h"

#include <stdlib.h>

#define LATEST_PROTOCOL 5
/* --max-size is looked at after this many instructions. */
#define LIMIT_CHECK_INTERVAL 1024

struct machine {
    struct pickle *pickle;
    struct py_instruction instruction;
    struct py_values taken; /* from the stack for this instruction; valid until the next push */
    struct py_values stack;
    struct py_values marks; /* the stack's height at each */
    struct py_values memo;
    struct hash_table memo_positions; /* from 1 */
};

/* ---- Values ---- */

struct py_call *py_call_of(struct py_value value, const char *name)
{
    struct py_call *call = value.kind == PY_CALL ? value.object->call : NULL;

    return call && call->callee.kind == PY_GLOBAL && text_equals(call->callee.text, name) ? call
                                                                                          : NULL;
}

struct py_value py_lookup(struct pickle *pickle, struct py_value dict, struct text key)
{
    struct py_values pairs = dict.kind == PY_DICT ? dict.object->items : (struct py_values){0};

    for (size_t i = 0; i < pairs.count && view_spend(pickle, 1 + key.nbytes / 64); i += 2) {
        if (py_is_string(pairs.at[i]) && text_same(pairs.at[i].text, key))
            return pairs.at[i + 1];
    }
    return (struct py_value){.kind = PY_NONE};
}

bool py_get_size(struct py_value value, uint64_t *size)
{
    *size = value.kind == PY_INTEGER ? (uint64_t)value.integer : UINT64_MAX;
    return *size <= INT64_MAX;
}

bool py_get_sizes(struct py_value tuple, uint64_t sizes[SERCAT_MAX_RANK], size_t *count)
{
    struct py_values items = py_items(tuple);

    if (tuple.kind != PY_TUPLE || items.count > SERCAT_MAX_RANK)
        return false;
    for (*count = 0; *count < items.count; ++*count) {
        if (!py_get_size(items.at[*count], &sizes[*count]))
            return false;
    }
    return true;
}

static struct py_values only(struct py_value *value)
{
    return (struct py_values){value, 1, 0};
}

/* The first values get just the room that they need, since most containers never grow. */
void py_append(struct pickle *pickle, struct py_values *list, struct py_values more)
{
    size_t count = list->count + more.count;

    if (count > list->capacity) {
        size_t capacity = count > 2 * list->capacity ? count : 2 * list->capacity;
        list->at = memory_resize(list->at, capacity, sizeof *list->at);
        pickle->nbytes_in_lists += (capacity - list->capacity) * sizeof *list->at;
        list->capacity = capacity;
    }
    for (size_t i = 0; i < more.count; i++)
        list->at[list->count++] = more.at[i];
}

static struct py_value new_object(struct machine *machine, enum py_kind kind,
                                  struct py_values items)
{
    struct pickle *pickle = machine->pickle;
    struct py_object *object = arena_allocate(&pickle->arena, sizeof *object);

    object->previous = pickle->last_object;
    object->source = machine->instruction.source;
    py_append(pickle, &object->items, items);
    pickle->last_object = object;
    return (struct py_value){kind, .object = object};
}

void pickle_free(struct pickle *pickle)
{
    for (struct py_object *object = pickle->last_object; object; object = object->previous) {
        free(object->items.at);
        if (object->call)
            free(object->call->pairs.at);
    }
    free(pickle->globals.at);
    hash_table_free(&pickle->global_states);
    arena_free(&pickle->arena);
}

/* ---- The stack ---- */

static bool report(const struct machine *machine, enum sercat_problem problem, const char *message)
{
    sercat_report(machine->pickle->context, problem, machine->instruction.source, NULL, "%s",
                  message);
    return false;
}

static bool report_misplaced(const struct machine *machine)
{
    return report(machine, SERCAT_INVALID, "this opcode does not fit the values before it");
}

/* How many values lie above the last mark. */
static size_t count_values(const struct machine *machine)
{
    const struct py_values *marks = &machine->marks;

    return machine->stack.count - (marks->count > 0 ? marks->at[marks->count - 1].integer : 0);
}

/* None if there is no value above the last mark. */
static struct py_value top(const struct machine *machine)
{
    return py_at(machine->stack, count_values(machine) > 0 ? machine->stack.count - 1 : SIZE_MAX);
}

static bool push(struct machine *machine, struct py_value value)
{
    py_append(machine->pickle, &machine->stack, only(&value));
    return true;
}

static bool take_values(struct machine *machine)
{
    const struct py_instruction *instruction = &machine->instruction;
    size_t count = count_values(machine);

    /* POP also removes a mark that has nothing above it. */
    if (instruction->count == TO_MARK || (instruction->action == DO_POP && count == 0)) {
        if (machine->marks.count == 0)
            return report_misplaced(machine);
        machine->marks.count--;
    } else if ((size_t)instruction->count > count) {
        return report_misplaced(machine);
    } else {
        count = (size_t)instruction->count;
    }
    machine->stack.count -= count;
    machine->taken =
        (struct py_values){count > 0 ? machine->stack.at + machine->stack.count : NULL, count, 0};
    return true;
}

/* ---- Instructions ---- */

static bool put(struct machine *machine, struct py_value index)
{
    struct py_value value = top(machine);

    if (count_values(machine) == 0 || index.kind != PY_INTEGER)
        return report_misplaced(machine);
    py_append(machine->pickle, &machine->memo, only(&value));
    hash_table_put(&machine->memo_positions, (uint64_t)index.integer, machine->memo.count);
    return true;
}

static bool get(struct machine *machine, struct py_value index)
{
    size_t position = index.kind == PY_INTEGER
                          ? hash_table_get(&machine->memo_positions, (uint64_t)index.integer)
                          : 0;

    return position > 0 ? push(machine, machine->memo.at[position - 1])
                        : report(machine, SERCAT_INVALID, "this refers to no earlier value");
}

/* Adds the values taken to a container, or to an instance of a subclass of one. */
static bool extend(struct machine *machine)
{
    enum py_kind kind = machine->instruction.kind;
    struct py_value target = top(machine);

    if (target.kind != kind && target.kind != PY_CALL)
        return report_misplaced(machine);
    py_append(machine->pickle,
              target.kind == PY_CALL && kind == PY_DICT ? &target.object->call->pairs
                                                        : &target.object->items,
              machine->taken);
    return true;
}

static bool stack_global(struct machine *machine)
{
    struct py_value module = py_at(machine->taken, 0);
    struct py_value name = py_at(machine->taken, 1);
    struct py_value global;

    if (!py_is_string(module) || !py_is_string(name))
        return report_misplaced(machine);
    return globals_make(machine->pickle, module.text, name.text, &global) && push(machine, global);
}

static struct py_values skip(struct py_values values, size_t count)
{
    return (struct py_values){values.at + count, values.count - count, 0};
}

/* Before protocol 2, an instance of a subclass of tuple, list or dict is made from a plain one. */
static bool take_contents(struct pickle *pickle, struct py_object *object, struct py_value base)
{
    struct py_call *call = object->call;

    call->arguments = base.kind == PY_TUPLE ? py_items(base) : (struct py_values){0};
    if (base.kind != PY_LIST && base.kind != PY_DICT)
        return true;
    if (!view_spend(pickle, base.object->items.count * sizeof base))
        return false;
    py_append(pickle, base.kind == PY_LIST ? &object->items : &call->pairs, base.object->items);
    return true;
}

/* A call of one of these helpers stands for a call of the class that is its first argument. */
static bool unwrap(struct pickle *pickle, struct py_value value)
{
    struct py_call *call = value.object->call;
    struct py_values arguments = call->arguments;
    bool has_base = arguments.count == 3 && py_call_of(value, "copyreg._reconstructor");

    if (!has_base && !(arguments.count > 0 && py_call_of(value, "copyreg.__newobj__")))
        return true;
    call->callee = arguments.at[0];
    call->arguments = skip(arguments, has_base ? 2 : 1);

    struct py_value base = py_at(arguments, 2);
    bool is_plain = base.kind == PY_NONE ||
                    (py_has_object(base) && base.kind != PY_CALL && base.kind != PY_SET);
    return !has_base || !is_plain || take_contents(pickle, value.object, base);
}

static bool push_call(struct machine *machine, struct py_value callee, struct py_value arguments,
                      struct py_value keywords)
{
    if (arguments.kind != PY_TUPLE)
        return report_misplaced(machine);

    struct py_value value = new_object(machine, PY_CALL, (struct py_values){0});
    struct py_call *call = arena_allocate(&machine->pickle->arena, sizeof *call);
    *call = (struct py_call){.callee = callee, py_items(arguments), keywords};
    value.object->call = call;
    return unwrap(machine->pickle, value) && push(machine, value);
}

static bool push_instance(struct machine *machine, struct py_value callee, struct py_values items)
{
    return push_call(machine, callee, new_object(machine, PY_TUPLE, items),
                     (struct py_value){.kind = PY_NONE});
}

static bool instantiate(struct machine *machine)
{
    if (machine->instruction.operand.kind == PY_GLOBAL)
        return push_instance(machine, machine->instruction.operand, machine->taken);
    return machine->taken.count > 0
               ? push_instance(machine, machine->taken.at[0], skip(machine->taken, 1))
               : report_misplaced(machine);
}

/* What only the program that wrote the pickle can look up is noted as a call too. */
static bool push_external(struct machine *machine, struct py_value callee, struct py_value key)
{
    struct py_values parts = key.kind == PY_TUPLE ? py_items(key) : only(&key);

    /* torch.save's first layout gives a class as ("module", class, file, source). */
    if (py_equals(py_at(parts, 0), "module") && py_at(parts, 1).kind == PY_GLOBAL)
        return push(machine, parts.at[1]);
    return key.kind == PY_TUPLE
               ? push_call(machine, callee, key, (struct py_value){.kind = PY_NONE})
               : push_instance(machine, callee, parts);
}

/* A global that the writing program has registered under a number. */
static bool push_extension(struct machine *machine)
{
    struct py_value callee;

    return globals_make(machine->pickle, text_of("copyreg"), text_of("extension"), &callee) &&
           push_external(machine, callee, machine->instruction.operand);
}

static bool build(struct machine *machine)
{
    struct py_value target = top(machine);

    if (target.kind != PY_CALL || target.object->call->state.kind != PY_NONE)
        return report_misplaced(machine);
    target.object->call->state = py_at(machine->taken, 0);
    return numpy_take_inline_array(machine->pickle, target.object);
}

static bool execute(struct machine *machine)
{
    const struct py_instruction *instruction = &machine->instruction;
    struct py_value operand = instruction->operand;
    struct py_values taken = machine->taken;

    if (instruction->kind == PY_DICT && taken.count % 2 != 0)
        return report_misplaced(machine);
    switch (instruction->action) {
    case DO_PROTOCOL:
        return operand.integer <= LATEST_PROTOCOL ||
               report(machine, SERCAT_UNSUPPORTED, "pickle protocols after 5 are not supported");
    case DO_FRAME:
        return (uint64_t)operand.integer <= machine->pickle->rest.nbytes ||
               report(machine, SERCAT_INVALID, "the pickle ends too soon for this frame");
    case DO_PUSH:
        return push(machine, operand);
    case DO_DUPLICATE:
        return count_values(machine) > 0 ? push(machine, top(machine)) : report_misplaced(machine);
    case DO_MARK:
        operand = (struct py_value){PY_INTEGER, .integer = (int64_t)machine->stack.count};
        py_append(machine->pickle, &machine->marks, only(&operand));
        return true;
    case DO_GET:
        return get(machine, operand);
    case DO_PUT:
        return put(machine, operand);
    case DO_MEMOIZE:
        operand = (struct py_value){PY_INTEGER, .integer = (int64_t)machine->memo_positions.nitems};
        return put(machine, operand);
    case DO_COLLECT:
        return push(machine, new_object(machine, instruction->kind, taken));
    case DO_EXTEND:
        return extend(machine);
    case DO_STACK_GLOBAL:
        return stack_global(machine);
    case DO_CALL:
        return push_call(machine, py_at(taken, 0), py_at(taken, 1), py_at(taken, 2));
    case DO_INSTANCE:
        return instantiate(machine);
    case DO_BUILD:
        return build(machine);
    case DO_PERSISTENT_ID:
        return push_external(machine,
                             (struct py_value){PY_GLOBAL, .text = text_of(PICKLE_PERSISTENT_ID)},
                             taken.count > 0 ? *taken.at : operand);
    case DO_EXTENSION:
        return push_extension(machine);
    case DO_NEXT_BUFFER:
        return report(machine, SERCAT_UNSUPPORTED,
                      "the pickle's buffers were saved out of band, and are not in this file");
    default:
        return true;
    }
}

static bool run(struct machine *machine, struct py_value *result)
{
    struct pickle *pickle = machine->pickle;

    for (uint64_t count = 0; machine->instruction.action != DO_STOP; count++) {
        if (!opcodes_read(pickle, &machine->instruction) || !take_values(machine) ||
            !execute(machine))
            return false;
        if (count % LIMIT_CHECK_INTERVAL == 0 &&
            !context_has_room(pickle->context, pickle->arena.nbytes_used + pickle->nbytes_in_lists))
            return false;
    }
    if (machine->stack.count != 1 || machine->marks.count > 0)
        return report(machine, SERCAT_INVALID, "the pickle does not end with exactly one value");
    *result = top(machine);
    return true;
}

bool machine_run(struct pickle *pickle, struct py_value *result)
{
    struct machine machine = {.pickle = pickle};

    if (pickle->depth == MAX_DEPTH)
        return context_report_too_deep(pickle->context, pickle->rest.bytes);
    pickle->depth++;
    bool ok = run(&machine, result);
    pickle->depth--;
    pickle->nbytes_in_lists -=
        (machine.stack.capacity + machine.marks.capacity + machine.memo.capacity) *
        sizeof(struct py_value);
    free(machine.stack.at);
    free(machine.marks.at);
    free(machine.memo.at);
    hash_table_free(&machine.memo_positions);
    return ok;
}
