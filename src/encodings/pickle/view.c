/*
 * From the graph of objects to a tree.
 *
 * An object that several others share is shown wherever it is used, as Python would print it, and
 * only a cycle becomes a $ref. Those places share its nodes. But sharing can make a tree
 * exponentially larger than its pickle. If the tree would be too large to go through, each object
 * is shown once and is a $ref thereafter.
 */
#include "container/container.h"
#include "encodings/pickle/objects.h"

#include <stdlib.h>
#include <sys/param.h>

#define BASE_ALLOWANCE (UINT64_C(48) << 20)
#define ALLOWANCE_PER_BYTE 100
/* What a tree may cost beyond the allowance, in the nodes that it shares. */
#define MAX_SHARED_COST (UINT64_C(1) << 30)
/* A smaller object is quicker to make again. */
#define MIN_SHARED_COST 256

/* ---- The allowance ---- */

void view_allow(struct pickle *pickle, size_t nbytes)
{
    pickle->allowance = BASE_ALLOWANCE + ALLOWANCE_PER_BYTE * (uint64_t)nbytes;
}

/* What a tree would take with all that it shares shown in full. */
struct estimate {
    uint64_t allowance;   /* that is left for making nodes */
    uint64_t shared_cost; /* of the repeats of objects whose nodes are made once */
    uint64_t ncycles;
    size_t max_depth;
};

static bool fits(struct estimate *estimate, struct py_value value, size_t depth);

static bool all_fit(struct estimate *estimate, struct py_values values, size_t depth)
{
    for (size_t i = 0; i < values.count; i++) {
        if (!fits(estimate, values.at[i], depth))
            return false;
    }
    return true;
}

static bool contents_fit(struct estimate *estimate, const struct py_object *object, size_t depth)
{
    const struct py_call *call = object->call;

    return all_fit(estimate, object->items, depth) &&
           (!call ||
            (fits(estimate, call->callee, depth) && all_fit(estimate, call->arguments, depth) &&
             fits(estimate, call->keywords, depth) && fits(estimate, call->state, depth) &&
             all_fit(estimate, call->pairs, depth)));
}

static bool fits(struct estimate *estimate, struct py_value value, size_t depth)
{
    struct py_object *object = py_has_object(value) ? value.object : NULL;

    if (py_cost(value) > estimate->allowance || depth + (object ? object->height : 0) >= MAX_DEPTH)
        return false;
    estimate->allowance -= py_cost(value);
    estimate->max_depth = MAX(estimate->max_depth, depth + (object ? object->height : 0));
    estimate->shared_cost += object ? object->cost : 0;
    estimate->ncycles += object && object->is_open;
    if (!object || object->is_open || object->cost > 0)
        return estimate->shared_cost <= MAX_SHARED_COST;

    const struct estimate before = *estimate;
    estimate->max_depth = depth;
    object->is_open = true;
    bool ok = contents_fit(estimate, object, depth + 1);
    object->is_open = false;
    uint64_t cost =
        before.allowance - estimate->allowance + estimate->shared_cost - before.shared_cost;
    /* An object that leads into a cycle looks different from each place. */
    if (ok && estimate->ncycles == before.ncycles && cost >= MIN_SHARED_COST) {
        object->cost = cost;
        object->height = estimate->max_depth - depth;
    }
    estimate->max_depth = MAX(estimate->max_depth, before.max_depth);
    return ok;
}

bool view_spend(struct pickle *pickle, uint64_t cost)
{
    if (builder_has_failed(pickle->builder))
        return false;
    if (cost <= pickle->allowance) {
        pickle->allowance -= cost;
        return true;
    }
    sercat_report(pickle->context, SERCAT_LIMIT, NULL, NULL,
                  "the pickle repeats its values so often that it would grow more than %d-fold",
                  ALLOWANCE_PER_BYTE);
    return builder_fail(pickle->builder);
}

/* ---- Containers ---- */

static bool begin(struct pickle *pickle, enum sercat_kind kind, enum py_form form)
{
    sercat_node model = node_empty(kind, form_source(form));

    return builder_begin(pickle->builder, &model);
}

bool view_add_unread(struct pickle *pickle, const struct path *path, const char *reason)
{
    path_report(pickle->context, SERCAT_WARNING, NULL, path, "not read: %s", reason);
    sercat_add_placeholder(pickle->builder, &(sercat_storage){.unread = reason});
    return true;
}

bool view_refuse(struct pickle *pickle, const struct py_object *object, const struct path *path,
                 const char *message)
{
    path_report(pickle->context, SERCAT_INVALID, object->source, path, "%s", message);
    builder_fail(pickle->builder);
    return true;
}

const struct path *view_keep_path(struct pickle *pickle, const struct path *path)
{
    if (!path || !pickle->uses_references)
        return path;
    return memcpy(arena_allocate(&pickle->arena, sizeof *path), path, sizeof *path);
}

/* Names the next value, and returns its path. */
static struct path begin_member(struct pickle *pickle, name_id name, const struct path *parent)
{
    builder_set_name(pickle->builder, name);
    return path_member(parent, name);
}

/* False unless the value is an array on which a program has set attributes. */
static bool get_attributes(struct pickle *pickle, struct py_value value,
                           struct py_value *attributes)
{
    if (value.kind != PY_CALL)
        return false;
    *attributes = torch_attributes(value);
    if (attributes->kind == PY_NONE)
        *attributes = numpy_attributes(pickle, value);
    return attributes->kind != PY_NONE &&
           (attributes->kind != PY_DICT || attributes->object->items.count > 0);
}

static bool add_named(struct pickle *pickle, name_id name, struct py_value value,
                      const struct path *parent)
{
    struct path path = begin_member(pickle, name, parent);

    return view_add_bare(pickle, value, &path);
}

/* The attributes of an array follow it, as those of a container's dataset do. */
bool view_add_member(struct pickle *pickle, name_id name, struct py_value value,
                     const struct path *parent)
{
    struct py_value attributes;

    return add_named(pickle, name, value, parent) &&
           (!get_attributes(pickle, value, &attributes) ||
            add_named(pickle, attribute_name(pickle->context, name, name_of("attributes")),
                      attributes, parent));
}

/* An array that has attributes but is no member of a record gets a record of its own. */
bool view_add(struct pickle *pickle, struct py_value value, const struct path *path)
{
    struct py_value attributes;

    if (!get_attributes(pickle, value, &attributes))
        return view_add_bare(pickle, value, path);
    return sercat_begin_record(pickle->builder) &&
           view_add_member(pickle, name_of(CONTAINER_VALUE), value, view_keep_path(pickle, path)) &&
           sercat_end(pickle->builder);
}

bool view_add_sequence(struct pickle *pickle, enum py_form form, struct py_values items,
                       const struct path *path)
{
    bool ok = begin(pickle, SERCAT_LIST, form);

    for (size_t i = 0; ok && i < items.count; i++) {
        struct path item_path = path_index(path, i);
        ok = view_add(pickle, items.at[i], &item_path);
    }
    return ok && sercat_end(pickle->builder);
}

static bool add_list(struct pickle *pickle, struct py_values items, const struct path *path)
{
    return view_add_sequence(pickle, FORM_LIST, items, path);
}

static bool add_members(struct pickle *pickle, struct py_values pairs, const name_id *names,
                        const struct path *path)
{
    for (size_t i = 0; i < pairs.count / 2; i++) {
        if (!view_add_member(pickle, names[i], pairs.at[2 * i + 1], path))
            return false;
    }
    return true;
}

static bool add_pairs(struct pickle *pickle, struct py_values pairs, const struct path *path)
{
    bool ok = begin(pickle, SERCAT_LIST, FORM_OTHER_KEYS);

    for (size_t i = 0; ok && i < pairs.count; i += 2) {
        struct path step = path_index(path, i / 2);
        const struct path *pair = view_keep_path(pickle, &step);
        ok = sercat_begin_record(pickle->builder) &&
             view_add_member(pickle, name_of("key"), pairs.at[i], pair) &&
             view_add_member(pickle, name_of("value"), pairs.at[i + 1], pair) &&
             sercat_end(pickle->builder);
    }
    return ok && sercat_end(pickle->builder);
}

static enum py_form form_of_keys(struct py_values pairs)
{
    size_t nstrings = 0;
    size_t nintegers = 0;

    for (size_t i = 0; i < pairs.count; i += 2) {
        nstrings += py_is_string(pairs.at[i]);
        nintegers += pairs.at[i].kind == PY_INTEGER;
    }
    if (2 * nstrings == pairs.count)
        return FORM_OTHER;
    return 2 * nintegers == pairs.count ? FORM_INTEGER_KEYS : FORM_OTHER_KEYS;
}

bool view_add_dict(struct pickle *pickle, struct py_values pairs, const struct path *path)
{
    name_id *names = names_of_keys(pickle, pairs);
    bool ok = names ? begin(pickle, SERCAT_RECORD, form_of_keys(pairs)) &&
                          add_members(pickle, pairs, names, path) && sercat_end(pickle->builder)
                    : add_pairs(pickle, pairs, path);

    free(names);
    return ok;
}

/* ---- Instances ---- */

static bool add_text(struct pickle *pickle, struct text text, bool is_string)
{
    if (text.nbytes > NODE_MAX_LENGTH) {
        sercat_report(pickle->context, SERCAT_LIMIT, text.bytes, NULL,
                      "a string is longer than the limit of 4 GiB");
        return builder_fail(pickle->builder);
    }
    sercat_node node = is_string ? node_string(text) : node_bytes(text);
    return builder_add(pickle->builder, &node);
}

static bool add_text_member(struct pickle *pickle, const char *name, struct text text)
{
    builder_set_name(pickle->builder, name_of(name));
    return view_spend(pickle, text.nbytes) && add_text(pickle, text, true);
}

bool view_begin_object(struct pickle *pickle, struct text type)
{
    return begin(pickle, SERCAT_RECORD, FORM_INSTANCE) && add_text_member(pickle, "$type", type);
}

/* Adds a member that holds a list or a dict, unless that is empty. */
static bool add_part(struct pickle *pickle, const char *name, struct py_values values,
                     bool (*add)(struct pickle *, struct py_values, const struct path *),
                     const struct path *parent)
{
    if (values.count == 0)
        return true;
    struct path path = begin_member(pickle, name_of(name), parent);
    return add(pickle, values, view_keep_path(pickle, &path));
}

/* Appends the keys and values of attributes. False unless they are strings that start without $. */
static bool gather(struct pickle *pickle, struct py_values *attributes, struct py_values pairs)
{
    if (!view_spend(pickle, pairs.count))
        return false;
    attributes->at = memory_reserve(attributes->at, &attributes->capacity,
                                    attributes->count + pairs.count, sizeof *pairs.at);
    for (size_t i = 0; i < pairs.count; i++) {
        if (i % 2 == 0 && (!py_is_string(pairs.at[i]) || text_starts_with(pairs.at[i].text, "$")))
            return false;
        attributes->at[attributes->count++] = pairs.at[i];
    }
    return true;
}

/* The usual state is a dict. A class with __slots__ has a pair of them, or None for the first. */
static bool gather_state(struct pickle *pickle, struct py_values *attributes, struct py_value state)
{
    struct py_values parts = py_items(state);

    if (state.kind == PY_TUPLE && parts.count == 2 && parts.at[1].kind == PY_DICT &&
        parts.at[0].kind != PY_TUPLE)
        return gather_state(pickle, attributes, parts.at[0]) &&
               gather_state(pickle, attributes, parts.at[1]);
    return state.kind == PY_NONE ||
           (state.kind == PY_DICT && gather(pickle, attributes, state.object->items));
}

/* The state, and the items of a dict's subclass: as members if they can be, or else each in one. */
static bool add_contents(struct pickle *pickle, const struct py_call *call, const struct path *path)
{
    struct py_values attributes = {0};
    name_id *names = NULL;
    bool ok;

    if (gather_state(pickle, &attributes, call->state) && gather(pickle, &attributes, call->pairs))
        names = names_of_keys(pickle, attributes);
    if (names)
        ok = add_members(pickle, attributes, names, path);
    else
        ok = add_part(pickle, "$dict", call->pairs, view_add_dict, path) &&
             (call->state.kind == PY_NONE ||
              view_add_member(pickle, name_of("$state"), call->state, path));
    free(names);
    free(attributes.at);
    return ok;
}

static bool add_instance(struct pickle *pickle, const struct py_object *object,
                         const struct path *path)
{
    struct py_call *call = object->call;
    bool has_name = call->callee.kind == PY_GLOBAL;
    sercat_node record = node_empty(SERCAT_RECORD, form_source(FORM_INSTANCE));

    /* The archive in a wrapper will take its place, and so hide the call. */
    call->is_spelled_out = !pickle->decoding->may_wrap || !standard_may_wrap_archive(object);
    if (call->is_spelled_out && has_name)
        globals_mark_shown(pickle, call->callee.text);
    if (!call->is_spelled_out) {
        node_mark(&record, NODE_GUESSED);
        pickle->decoding->has_wrappers = true;
    }
    return builder_begin(pickle->builder, &record) &&
           add_text_member(pickle, "$type", has_name ? call->callee.text : text_of("call")) &&
           (has_name || view_add_member(pickle, name_of("$callee"), call->callee, path)) &&
           add_part(pickle, "$args", call->arguments, add_list, path) &&
           (call->keywords.kind == PY_NONE ||
            view_add_member(pickle, name_of("$kwargs"), call->keywords, path)) &&
           add_part(pickle, "$items", object->items, add_list, path) &&
           add_contents(pickle, call, path) && sercat_end(pickle->builder);
}

/* ---- Any value ---- */

static bool add_by_kind(struct pickle *pickle, struct py_value value, const struct path *path)
{
    struct py_object *object = value.object;

    if (value.kind == PY_DICT)
        return view_add_dict(pickle, object->items, path);
    if (value.kind == PY_SET)
        return set_add(pickle, object->items, path);
    if (value.kind != PY_CALL)
        return view_add_sequence(pickle, value.kind == PY_TUPLE ? FORM_TUPLE : FORM_LIST,
                                 object->items, path);
    if (torch_show(pickle, object, path) || numpy_show(pickle, object, path) ||
        standard_show(pickle, object, path))
        return !builder_has_failed(pickle->builder);
    return add_instance(pickle, object, path);
}

/* Adds an object, and keeps its node for the places that are still to come. */
static bool add_to_share(struct pickle *pickle, struct py_value value, const struct path *path)
{
    sercat_builder *own_builder = pickle->builder;

    pickle->builder = sercat_builder_new(pickle->context);
    const sercat_node *node =
        add_by_kind(pickle, value, path) ? sercat_builder_finish(pickle->builder) : NULL;
    pickle->builder = own_builder;
    if (!node)
        return builder_fail(own_builder);
    /* Each wrapper (tree/decoding.h) is opened on its own, so it must pay for each place. */
    if (!node_has(node, NODE_GUESSED))
        value.object->node = node;
    return builder_add(own_builder, node);
}

static bool add_object(struct pickle *pickle, struct py_value value, const struct path *path)
{
    struct py_object *object = value.object;

    if (object->is_open || (pickle->uses_references && object->was_shown))
        return begin(pickle, SERCAT_RECORD, FORM_INSTANCE) &&
               add_text_member(pickle, "$ref",
                               text_of(path_string(pickle->context, object->path))) &&
               sercat_end(pickle->builder);
    if (object->node)
        return builder_add(pickle->builder, object->node);
    if (pickle->depth == MAX_DEPTH) {
        context_report_too_deep(pickle->context, object->source);
        return builder_fail(pickle->builder);
    }
    bool is_shared = object->was_shown && object->cost > 0;
    object->path = view_keep_path(pickle, path);
    object->was_shown = object->call || object->items.count > 0;
    object->is_open = true;
    pickle->depth++;
    bool ok = (is_shared ? add_to_share : add_by_kind)(pickle, value, object->path);
    pickle->depth--;
    object->is_open = false;
    return ok;
}

bool view_add_bare(struct pickle *pickle, struct py_value value, const struct path *path)
{
    sercat_node node = node_null();

    if (!view_spend(pickle, py_cost(value)))
        return false;
    if (py_has_object(value))
        return add_object(pickle, value, path);
    if (value.kind == PY_GLOBAL) {
        globals_mark_shown(pickle, value.text);
        return view_begin_object(pickle, text_of("global")) &&
               add_text_member(pickle, "name", value.text) && sercat_end(pickle->builder);
    }
    if (value.kind == PY_BYTES || py_is_string(value))
        return add_text(pickle, value.text,
                        value.kind == PY_STRING ||
                            (value.kind == PY_OLD_STRING && text_is_utf8(value.text)));
    if (value.kind == PY_BOOLEAN)
        node = node_boolean(value.integer);
    else if (value.kind == PY_INTEGER)
        node = node_integer(value.integer);
    else if (value.kind == PY_FLOAT)
        node = node_float(value.real);
    else if (value.kind == PY_LONG)
        node = node_number(number_parse(value.text), value.text);
    return builder_add(pickle->builder, &node);
}

sercat_node *view_make(struct pickle *pickle, struct py_value root)
{
    /* fits() sees neither the paths of cycles nor what is read twice, so it is given a third. */
    struct estimate estimate = {.allowance = pickle->allowance / 3};

    pickle->uses_references = !fits(&estimate, root, 0);
    return view_add(pickle, root, NULL) && globals_note_hidden(pickle)
               ? sercat_builder_finish(pickle->builder)
               : NULL;
}

const sercat_node *view_make_apart(struct pickle *pickle, struct py_value call)
{
    sercat_builder *own_builder = pickle->builder;
    struct py_object *object = call.object;

    /* The state of a wrapper is in the view. */
    if (object->was_shown && standard_may_wrap_archive(object))
        object->call->state = (struct py_value){.kind = PY_NONE};
    pickle->builder = sercat_builder_new(pickle->context);

    const sercat_node *node =
        add_instance(pickle, object, NULL) ? sercat_builder_finish(pickle->builder) : NULL;
    pickle->builder = own_builder;
    return node;
}
