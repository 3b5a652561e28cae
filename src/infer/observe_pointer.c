/* Smart pointers, and what their ids tell: that two places hold the same class. */
#include "infer/observe.h"

bool observe_find_pointer(const sercat_node *node, struct cereal_pointer *pointer)
{
    if (!cereal_find_pointer(node, pointer) ||
        (pointer->polymorphic_id && !cereal_is_id(pointer->polymorphic_id)))
        return false;
    return !pointer->wrapper || (cereal_is_id(pointer->id ? pointer->id : pointer->valid) &&
                                 node_count(pointer->wrapper) == (pointer->data ? 2 : 1));
}

static bool expect_bookkeeping(struct model *model, const struct cereal_pointer *pointer,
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

static struct subclass *find_registered(struct model *model, const struct cereal_pointer *pointer,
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
                                const struct cereal_pointer *pointer)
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
                        const struct cereal_pointer *pointer)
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
    struct cereal_pointer pointer;

    if (!observe_find_pointer(node, &pointer) ||
        (pointer.polymorphic_id ? object->is_plain_target : object->is_polymorphic))
        return model_report_misfit(model, node, path);
    if (!expect_bookkeeping(model, &pointer, path))
        return false;
    if (!shape->keyword && (pointer.is_locked || pointer.wrapper))
        shape->keyword = pointer.is_locked ? "weak_ptr" : pointer.id ? "shared_ptr" : "unique_ptr";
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
