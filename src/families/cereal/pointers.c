/* Following smart pointers, for the view. */
#include "families/cereal/cereal.h"

#include "tree/references.h"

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
    bool is_definition;
    bool is_used;
    const char *source;
    struct kept_step *step; /* NULL for the root */
    struct text text;       /* of a definition: the class name, or else the path if it is used */
    sercat_node *result;    /* of a use: where that text goes, or NULL */
};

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

static struct mention *mention(struct pointers *pointers, struct id_table *table,
                               const sercat_node *id, bool is_definition, struct path_step *step)
{
    table->mentions = memory_reserve(table->mentions, &table->capacity, table->nmentions + 1,
                                     sizeof *table->mentions);
    table->mentions[table->nmentions] = (struct mention){
        .id = (uint32_t)node_magnitude(id) & ~CEREAL_NEW_ID,
        .is_definition = is_definition,
        .source = node_source(id),
        .step = keep_step(pointers->context, step),
    };
    return &table->mentions[table->nmentions++];
}

static bool fault(const struct pointers *pointers, const sercat_node *node,
                  const struct path_step *step, const char *message)
{
    path_report(pointers->context, SERCAT_INVALID, node_source(node), step ? &step->path : NULL,
                "%s", message);
    return false;
}

void pointers_use_class(struct pointers *pointers, const sercat_node *class_id,
                        struct path_step *step, sercat_node *name)
{
    mention(pointers, &pointers->classes, class_id, false, step)->result = name;
}

/* Reads the polymorphic id and name, if the pointer has them. */
static bool read_class(struct pointers *pointers, const struct cereal_pointer *pointer,
                       struct path_step *step, const sercat_node **class_id)
{
    const sercat_node *id_node = pointer->polymorphic_id;
    uint64_t id = id_node ? node_magnitude(id_node) : CEREAL_DECLARED_CLASS_ID;
    struct text name = {0};

    if (id_node && !cereal_is_id(id_node))
        return fault(pointers, id_node, step, "a polymorphic id must be a uint32");
    if ((pointer->wrapper != NULL) != (id != 0))
        return fault(pointers, pointer->record, step,
                     "a pointer must have a ptr_wrapper unless its polymorphic id is 0");
    if (id & CEREAL_NEW_ID ? !node_get_string(pointer->polymorphic_name, &name)
                           : pointer->polymorphic_name != NULL)
        return fault(pointers, pointer->record, step,
                     "a polymorphic_name must follow a new polymorphic id, and no other");
    if (id & CEREAL_NEW_ID)
        mention(pointers, &pointers->classes, id_node, true, step)->text = name;
    *class_id = id != 0 && id != CEREAL_DECLARED_CLASS_ID ? id_node : NULL;
    return true;
}

/* Sets *value to the target or to a reference, unless the pointer is null. */
static bool read_wrapper(struct pointers *pointers, const struct cereal_pointer *pointer,
                         struct path_step *step, sercat_node *value)
{
    const sercat_node *number = pointer->id ? pointer->id : pointer->valid;
    uint64_t id = node_magnitude(number);
    bool has_data = pointer->id ? (id & CEREAL_NEW_ID) != 0 : id == 1;

    if (!cereal_is_id(number) || (!pointer->id && id > 1))
        return fault(pointers, pointer->wrapper, step,
                     pointer->id ? "a pointer id must be a uint32" : "valid must be 0 or 1");
    if (has_data != (pointer->data != NULL) || node_count(pointer->wrapper) != (has_data ? 2 : 1))
        return fault(pointers, pointer->wrapper, step,
                     has_data ? "this pointer must have its data, and nothing more"
                              : "this pointer is null or was seen before, so it can have no data");
    if (id == 0)
        return true;
    *value = has_data ? *pointer->data : reference_to(pointers->context, "");
    if (pointer->id)
        mention(pointers, &pointers->targets, pointer->id, has_data, step)->result =
            has_data ? NULL : node_parts(value);
    return true;
}

bool pointers_follow(struct pointers *pointers, const struct cereal_pointer *pointer,
                     sercat_node *node, struct path_step *step, const sercat_node **class_id)
{
    sercat_node value = node_null();

    if (!read_class(pointers, pointer, step, class_id) ||
        (pointer->wrapper && !read_wrapper(pointers, pointer, step, &value)))
        return false;
    if (*class_id && !pointer->data) {
        pointers_use_class(pointers, *class_id, step, NULL);
        *class_id = NULL;
    }
    node_replace(node, value);
    return true;
}

static bool report_id(sercat_context *context, const struct mention *mention, const char *kind,
                      const char *complaint)
{
    return path_report(context, SERCAT_INVALID, mention->source,
                       mention->step ? &mention->step->path : NULL, "%s id %" PRIu32 " is %s", kind,
                       mention->id, complaint);
}

static bool check_use(sercat_context *context, struct mention *definition,
                      const struct mention *use, const char *kind)
{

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

/* A target is visited after those around it, so going backwards meets long paths first. */
static bool fill_in_uses(sercat_context *context, const struct id_table *table,
                         const struct pointer_table *definitions)
{
    for (size_t i = definitions->nvalues; i-- > 0;) {
        struct mention *definition = definitions->values[i];
        if (definition->is_used && !definition->text.bytes)
            definition->text = text_of_step(context, definition->step);
        if (!context_has_room(context, 0))
            return false;
    }
    for (size_t i = 0; i < table->nmentions; i++) {
        const struct mention *use = &table->mentions[i];
        const struct mention *definition = pointer_table_get(definitions, use->id);
        if (use->result)
            node_replace(use->result, node_string(definition->text));
    }
    return true;
}

static bool resolve_table(sercat_context *context, const struct id_table *table, const char *kind)
{
    struct pointer_table definitions = {0};
    bool ok = true;

    for (size_t i = 0; i < table->nmentions && context_goes_on(context, ok); i++) {
        struct mention *mention = &table->mentions[i];
        if (mention->is_definition && pointer_table_get(&definitions, mention->id))
            ok = report_id(context, mention, kind, "defined twice");
        else if (mention->is_definition)
            *pointer_table_slot(&definitions, mention->id) = mention;
    }
    for (size_t i = 0; i < table->nmentions && context_goes_on(context, ok); i++) {
        const struct mention *use = &table->mentions[i];
        if (!use->is_definition)
            ok = check_use(context, pointer_table_get(&definitions, use->id), use, kind) && ok;
    }
    ok = ok && fill_in_uses(context, table, &definitions);
    pointer_table_free(&definitions);
    return ok;
}

bool pointers_resolve(struct pointers *pointers)
{
    bool ok = resolve_table(pointers->context, &pointers->classes, "polymorphic");

    return context_goes_on(pointers->context, ok) &&
           resolve_table(pointers->context, &pointers->targets, "pointer") && ok;
}

void pointers_free(struct pointers *pointers)
{
    free(pointers->targets.mentions);
    free(pointers->classes.mentions);
}
