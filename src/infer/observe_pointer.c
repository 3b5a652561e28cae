/* Smart pointers, and what their ids tell: that two places hold the same class. */
#include "declaration/cereal.h"
#include "infer/observe.h"

/* The members that are absent are NULL. */
struct pointer_members {
    const char *keyword; /* NULL if the sample does not tell */
    const sercat_node *polymorphic_id;
    const sercat_node *polymorphic_name;
    const sercat_node *id;
    const sercat_node *valid;
    const sercat_node *data;
};

/* A record's members, to be taken in their order. */
struct member_queue {
    const sercat_node *next;
    size_t nleft;
};

static struct member_queue queue_of(const sercat_node *node)
{
    if (!node || node_kind(node) != SERCAT_RECORD || node_has(node, NODE_PACKED | NODE_HAS_RUNS))
        return (struct member_queue){NULL, 0};
    return (struct member_queue){node_parts(node), node_length(node)};
}

static const sercat_node *take(struct member_queue *queue, name_id name)
{
    if (queue->nleft == 0 || node_name(queue->next) != name)
        return NULL;
    queue->nleft--;
    return queue->next++;
}

static bool is_id(const sercat_node *node)
{
    uint64_t id;

    return node_get_unsigned(node, &id) && id <= UINT32_MAX;
}

static bool parse_pointer(const sercat_node *node, struct pointer_members *pointer)
{
    const struct cereal_names *names = cereal_names();
    struct member_queue outer = queue_of(node);
    const sercat_node *locked = outer.nleft == 1 ? take(&outer, names->locked_ptr) : NULL;

    if (locked)
        outer = queue_of(locked);
    *pointer = (struct pointer_members){.keyword = locked ? "weak_ptr" : NULL};
    pointer->polymorphic_id = take(&outer, names->polymorphic_id);
    pointer->polymorphic_name = take(&outer, names->polymorphic_name);
    const sercat_node *wrapper = take(&outer, names->ptr_wrapper);
    if (outer.nleft > 0 || (pointer->polymorphic_id && !is_id(pointer->polymorphic_id)))
        return false;
    if (!wrapper)
        return pointer->polymorphic_id != NULL;
    struct member_queue inner = queue_of(wrapper);
    pointer->id = take(&inner, names->id);
    pointer->valid = pointer->id ? NULL : take(&inner, names->valid);
    pointer->data = take(&inner, names->data);
    if (!locked)
        pointer->keyword = pointer->id ? "shared_ptr" : "unique_ptr";
    return inner.nleft == 0 && is_id(pointer->id ? pointer->id : pointer->valid);
}

bool observe_is_pointer(const sercat_node *node)
{
    struct pointer_members pointer;

    return parse_pointer(node, &pointer);
}

static bool expect_bookkeeping(struct model *model, const struct pointer_members *pointer,
                               const struct path *path)
{
    const struct {
        const sercat_node *node;
        uint32_t storage;
    } members[] = {
        {pointer->polymorphic_id, STORAGE_OF(SERCAT_TYPE_UINT32)},
        {pointer->polymorphic_name, STORAGE_STRING},
        {pointer->id, STORAGE_OF(SERCAT_TYPE_UINT32)},
        {pointer->valid, STORAGE_OF(SERCAT_TYPE_UINT8)},
    };

    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (members[i].node &&
            !model_expect_fixed(model, members[i].storage, members[i].node, path))
            return false;
    return true;
}

static struct subclass *find_registered(struct model *model, const struct pointer_members *pointer,
                                        uint64_t id)
{
    void **by_id = pointer_table_slot(&model->registered, id);
    struct text name;

    if (*by_id || !node_get_string(pointer->polymorphic_name, &name))
        return *by_id;
    void **by_name = pointer_table_slot(&model->classes, name_intern(name));
    if (!*by_name) {
        struct subclass *subclass = arena_allocate(&model->arena, sizeof *subclass);
        *subclass = (struct subclass){.name = name_intern(name), .shape = model_new_shape(model)};
        subclass->shape->class_name = subclass->name;
        subclass->shape->kind = SHAPE_RECORD;
        *by_name = subclass;
    }
    *by_id = *by_name;
    return *by_id;
}

/* Bases that have a derived class in common are taken for one. */
static void add_subclass(struct model *model, struct shape *base, struct subclass *subclass)
{
    if (!subclass->base)
        subclass->base = base;
    model_link(model, subclass->base, base);
    if (!model_is_new_pair(model, base, subclass))
        return;
    model->subclasses = memory_reserve(model->subclasses, &model->subclass_capacity,
                                       model->nsubclasses + 1, sizeof *subclass);
    model->subclasses[model->nsubclasses++] =
        (struct subclass){subclass->name, subclass->shape, base, NULL};
}

/* The shape of the object that a polymorphic pointer holds, or NULL if its id is not defined. */
static struct shape *find_class(struct model *model, struct shape *base,
                                const struct pointer_members *pointer)
{
    uint64_t id = node_magnitude(pointer->polymorphic_id) & ~(uint64_t)CEREAL_NEW_ID;

    base->kind = SHAPE_RECORD;
    base->is_polymorphic = true;
    if (id == 0 || id == CEREAL_DECLARED_CLASS_ID)
        return base;
    struct subclass *subclass = find_registered(model, pointer, id);
    if (!subclass)
        return NULL;
    add_subclass(model, base, subclass);
    /* A class may be registered under another name than its own. */
    if (pointer->data && node_type_name(pointer->data) != NAME_NONE)
        subclass->shape->class_name = node_type_name(pointer->data);
    return subclass->shape;
}

static void note_object(struct model *model, struct shape *object,
                        const struct pointer_members *pointer)
{
    uint64_t id = node_magnitude(pointer->id) & ~(uint64_t)CEREAL_NEW_ID;
    void **first = pointer_table_slot(&model->objects, id);

    if (pointer->data)
        *first = object;
    else if (*first)
        model_link(model, *first, object);
}

bool observe_pointer(struct model *model, struct shape *shape, const sercat_node *node,
                     const struct path *path)
{
    struct shape *object = shape->parts[0].shape;
    struct pointer_members pointer;

    if (!parse_pointer(node, &pointer) ||
        (pointer.polymorphic_id ? object->is_plain_target : object->is_polymorphic))
        return model_report_misfit(model, node, path);
    if (!expect_bookkeeping(model, &pointer, path))
        return false;
    if (!shape->keyword)
        shape->keyword = pointer.keyword;
    object->is_plain_target = !pointer.polymorphic_id;
    if (pointer.polymorphic_id)
        object = find_class(model, object, &pointer);
    if (!object)
        return path_report(model->context, SERCAT_INVALID, node_source(node), path,
                           "this polymorphic id is not defined earlier");
    if (pointer.id)
        note_object(model, object, &pointer);
    return !pointer.data || observe(model, object, pointer.data, path);
}
