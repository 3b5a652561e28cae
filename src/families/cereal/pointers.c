/* Following smart pointers, for the view. */
#include "families/cereal/cereal.h"

#include "base/memory.h"
#include "declaration/cereal.h"

#include <inttypes.h>
#include <stdlib.h>

struct kept_step {
    struct path path;
    struct kept_step *parent;
    struct text text; /* of the whole path, or of no bytes until it is needed */
};

/* Where an id is defined or used. */
struct mention {
    uint32_t id;
    const char *source;
    struct kept_step *step; /* NULL for the root */
    struct text text;       /* of a definition: the class name, or else the path if it is used */
    bool is_used;
    sercat_node *result; /* of a use: where that text goes, or NULL */
};

static bool is_wrapper(const sercat_node *member)
{
    return node_name(member) == cereal_names()->ptr_wrapper &&
           (node_member(member, "id") || node_member(member, "valid"));
}

static bool is_bare_pointer(const sercat_node *record)
{
    const struct cereal_names *names = cereal_names();
    bool has_mark = false;

    if (node_kind(record) != SERCAT_RECORD || node_has(record, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(record) > 3)
        return false;
    for (sercat_node *member = NULL; node_next_part(record, &member);) {
        if (is_wrapper(member) ||
            (node_name(member) == names->polymorphic_id && node_kind(member) == SERCAT_INTEGER))
            has_mark = true;
        else if (node_name(member) != names->polymorphic_name)
            return false;
    }
    return has_mark;
}

/* A polymorphic weak pointer has one more record around it. */
static bool is_locked_pointer(const sercat_node *record)
{
    return node_kind(record) == SERCAT_RECORD && node_has_nodes(record) &&
           node_length(record) == 1 &&
           node_name(node_part(record, 0)) == cereal_names()->locked_ptr &&
           is_bare_pointer(node_part(record, 0));
}

bool pointers_recognise(const sercat_node *record)
{
    return is_bare_pointer(record) || is_locked_pointer(record);
}

static struct kept_step *keep_step(sercat_context *context, struct path_step *step)
{
    if (step && !step->kept) {
        struct kept_step *parent = keep_step(context, step->parent);
        step->kept = sercat_allocate(context, sizeof *step->kept);
        *step->kept = (struct kept_step){step->path, .parent = parent};
        step->kept->path.parent = parent ? &parent->path : NULL;
    }
    return step ? step->kept : NULL;
}

static struct mention *mention(struct pointers *pointers, struct mentions *list,
                               const sercat_node *id, struct path_step *step)
{
    list->items =
        memory_reserve(list->items, &list->capacity, list->nitems + 1, sizeof *list->items);
    list->items[list->nitems] = (struct mention){
        .id = (uint32_t)node_magnitude(id) & ~CEREAL_NEW_ID,
        .source = node_source(id),
        .step = keep_step(pointers->context, step),
    };
    return &list->items[list->nitems++];
}

static bool fault(const struct pointers *pointers, const sercat_node *node,
                  const struct path_step *step, const char *message)
{
    path_report(pointers->context, SERCAT_INVALID, node_source(node), step ? &step->path : NULL,
                "%s", message);
    return false;
}

static bool get_id(const sercat_node *node, uint64_t *id)
{
    return node_get_unsigned(node, id) && *id <= UINT32_MAX;
}

void pointers_use_class(struct pointers *pointers, const sercat_node *class_id,
                        struct path_step *step, sercat_node *name)
{
    mention(pointers, &pointers->classes.uses, class_id, step)->result = name;
}

/* Reads the polymorphic id and name, if the pointer has them. */
static bool read_class(struct pointers *pointers, const sercat_node *pointer,
                       struct path_step *step, const sercat_node **class_id)
{
    const sercat_node *id_node = node_member(pointer, "polymorphic_id");
    const sercat_node *name_node = node_member(pointer, "polymorphic_name");
    bool has_wrapper = node_member(pointer, "ptr_wrapper") != NULL;
    uint64_t id = CEREAL_DECLARED_CLASS_ID;
    struct text name = {0};

    if (id_node && !get_id(id_node, &id))
        return fault(pointers, id_node, step, "a polymorphic id must be a uint32");
    if (has_wrapper != (id != 0))
        return fault(pointers, pointer, step,
                     "a pointer must have a ptr_wrapper unless its polymorphic id is 0");
    if (id & CEREAL_NEW_ID ? !node_get_string(name_node, &name) : name_node != NULL)
        return fault(pointers, pointer, step,
                     "a polymorphic_name must follow a new polymorphic id, and no other");
    if (id & CEREAL_NEW_ID)
        mention(pointers, &pointers->classes.definitions, id_node, step)->text = name;
    *class_id = id != 0 && id != CEREAL_DECLARED_CLASS_ID ? id_node : NULL;
    return true;
}

static sercat_node make_reference(struct pointers *pointers, const sercat_node *id,
                                  struct path_step *step)
{
    sercat_node *path = sercat_allocate(pointers->context, sizeof *path);

    node_set_name(path, name_of("$ref"));
    mention(pointers, &pointers->targets.uses, id, step)->result = path;
    return node_container(SERCAT_RECORD, path, 1);
}

/* Sets *value to what a ptr_wrapper stands for, and *has_data to whether that is its target. */
static bool read_wrapper(struct pointers *pointers, const sercat_node *wrapper,
                         struct path_step *step, sercat_node *value, bool *has_data)
{
    const sercat_node *shared_id = node_member(wrapper, "id");
    const sercat_node *data = node_member(wrapper, "data");
    uint64_t id;

    if (!get_id(shared_id ? shared_id : node_member(wrapper, "valid"), &id) ||
        (!shared_id && id > 1))
        return fault(pointers, wrapper, step,
                     shared_id ? "a pointer id must be a uint32" : "valid must be 0 or 1");
    *has_data = shared_id ? (id & CEREAL_NEW_ID) != 0 : id == 1;
    if (*has_data != (data != NULL) || node_count(wrapper) != (data ? 2 : 1))
        return fault(pointers, wrapper, step,
                     *has_data ? "this pointer must have its data, and nothing more"
                               : "this pointer is null or was seen before, so it can have no data");
    if (data && shared_id)
        mention(pointers, &pointers->targets.definitions, shared_id, step);
    if (data)
        *value = *data;
    else if (id != 0)
        *value = make_reference(pointers, shared_id, step);
    return true;
}

bool pointers_follow(struct pointers *pointers, sercat_node *pointer, struct path_step *step,
                     const sercat_node **class_id)
{
    const sercat_node *bare = is_locked_pointer(pointer) ? node_part(pointer, 0) : pointer;
    const sercat_node *wrapper = node_member(bare, "ptr_wrapper");
    sercat_node value = node_null();
    bool has_data = false;

    if (!read_class(pointers, bare, step, class_id) ||
        (wrapper && !read_wrapper(pointers, wrapper, step, &value, &has_data)))
        return false;
    if (*class_id && !has_data) {
        pointers_use_class(pointers, *class_id, step, NULL);
        *class_id = NULL;
    }
    node_replace(pointer, value);
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t left_id = ((const struct mention *)left)->id;
    uint32_t right_id = ((const struct mention *)right)->id;

    return (left_id > right_id) - (left_id < right_id);
}

static bool report_id(sercat_context *context, const struct mention *mention, const char *kind,
                      const char *complaint)
{
    return path_report(context, SERCAT_INVALID, mention->source,
                       mention->step ? &mention->step->path : NULL, "%s id %" PRIu32 " is %s", kind,
                       mention->id, complaint);
}

static struct mention *find_definition(const struct mentions *definitions,
                                       const struct mention *use)
{
    return definitions->nitems == 0
               ? NULL
               : bsearch(use, definitions->items, definitions->nitems, sizeof *use, compare_ids);
}

static bool check_use(sercat_context *context, const struct mentions *definitions,
                      const struct mention *use, const char *kind)
{
    struct mention *definition = find_definition(definitions, use);

    if (!definition)
        return report_id(context, use, kind, "not defined");
    if (use->source && (uintptr_t)use->source < (uintptr_t)definition->source)
        return report_id(context, use, kind, "used before it is defined");
    definition->is_used = true;
    return true;
}

/* Appends a step's path, and notes the length of each on the way that has no text yet. */
static void format_steps(struct kept_step *step, struct buffer *text)
{
    if (step->text.bytes) {
        buffer_append(text, step->text.bytes, step->text.nbytes);
        return;
    }
    if (step->parent)
        format_steps(step->parent, text);
    path_format_step(&step->path, text);
    step->text.nbytes = text->nbytes;
}

/* The steps above share the text, so that a chain of targets takes the memory of one path. */
static struct text text_of_step(sercat_context *context, struct kept_step *step)
{
    struct buffer text = {0};

    if (!step)
        return text_of(".");
    if (!step->text.bytes) {
        format_steps(step, &text);
        const char *bytes = context_take(context, &text);
        for (struct kept_step *above = step; above && !above->text.bytes; above = above->parent)
            above->text.bytes = bytes;
    }
    return step->text;
}

/* A target has a higher id than those around it, so going backwards meets long paths first. */
static bool fill_in_uses(sercat_context *context, const struct id_table *table)
{
    for (size_t i = table->definitions.nitems; i-- > 0;) {
        struct mention *definition = &table->definitions.items[i];
        if (definition->is_used && !definition->text.bytes)
            definition->text = text_of_step(context, definition->step);
        if (!context_has_room(context, 0))
            return false;
    }
    for (size_t i = 0; i < table->uses.nitems; i++) {
        const struct mention *use = &table->uses.items[i];
        if (use->result)
            node_replace(use->result, node_string(find_definition(&table->definitions, use)->text));
    }
    return true;
}

static bool resolve_table(sercat_context *context, struct id_table *table, const char *kind)
{
    struct mentions *definitions = &table->definitions;
    bool ok = true;

    if (definitions->nitems > 1)
        qsort(definitions->items, definitions->nitems, sizeof *definitions->items, compare_ids);
    for (size_t i = 1; i < definitions->nitems && context_goes_on(context, ok); i++) {
        if (definitions->items[i].id == definitions->items[i - 1].id)
            ok = report_id(context, &definitions->items[i], kind, "defined twice");
    }
    for (size_t i = 0; i < table->uses.nitems && context_goes_on(context, ok); i++)
        ok = check_use(context, definitions, &table->uses.items[i], kind) && ok;
    return ok && fill_in_uses(context, table);
}

bool pointers_resolve(struct pointers *pointers)
{
    bool ok = resolve_table(pointers->context, &pointers->classes, "polymorphic");

    return context_goes_on(pointers->context, ok) &&
           resolve_table(pointers->context, &pointers->targets, "pointer") && ok;
}

void pointers_free(struct pointers *pointers)
{
    free(pointers->targets.definitions.items);
    free(pointers->targets.uses.items);
    free(pointers->classes.definitions.items);
    free(pointers->classes.uses.items);
}
