/* The child's walk over groups, links and attributes. */
#include "hdf5_plugin.h"

#include <search.h>

/* Links can make a small file stand for a huge tree. A member takes more room than this. */
#define MIN_MEMBER_NBYTES 8

/* The name from the root of a group's member. */
static const char *member_name(const struct child *child, const char *group, const char *name)
{
    return text_format(child->channel.context, "%s/%s", text_is(group, "/") ? "" : group, name);
}

/* ---- Names by address ---- */

struct known_object {
    hobj_ref_t address;
    const char *name;
};

static int compare_addresses(const void *left, const void *right)
{
    hobj_ref_t left_address = ((const struct known_object *)left)->address;
    hobj_ref_t right_address = ((const struct known_object *)right)->address;

    return (left_address > right_address) - (left_address < right_address);
}

/* Returns the name that the address was first given. */
static const char *remember(struct child *child, void **table, hobj_ref_t address, const char *name)
{
    struct known_object *entry = sercat_allocate(child->channel.context, sizeof *entry);

    *entry = (struct known_object){address, name};
    struct known_object **first = tsearch(entry, table, compare_addresses);
    if (!first)
        object_fail(&(struct object){child, .name = name}, SERCAT_SYSTEM, "out of memory");
    return (*first)->name;
}

static herr_t remember_target(hid_t root, const char *name, const H5L_info_t *info, void *state)
{
    struct child *child = state;
    hobj_ref_t address;

    child_allow_time(child, 0);
    if ((!info || info->type == H5L_TYPE_HARD) &&
        H5Rcreate(&address, root, info ? name : "/", H5R_OBJECT, -1) >= 0)
        remember(child, &child->targets, address, member_name(child, "/", name));
    return 0;
}

/*
 * libhdf5 would search the whole file again for each reference. It visits a group that keeps no
 * order of creation by name, as the walk does, so both find the same name first.
 */
const char *child_find_target(struct child *child, hobj_ref_t address)
{
    if (!child->targets) {
        remember_target(child->file, "", NULL, child);
        H5Lvisit(child->file, H5_INDEX_CRT_ORDER, H5_ITER_INC, remember_target, child);
        library_forget_error();
    }
    struct known_object **found =
        tfind(&(struct known_object){address, NULL}, &child->targets, compare_addresses);
    return found ? (*found)->name : NULL;
}

/* ---- Members ---- */

static void send_message(const struct object *object, enum message message)
{
    pass_number(&object->child->channel, message, UINT64_MAX);
}

static void send_member(const struct object *parent, const char *name, enum sercat_role role,
                        sercat_storage *storage)
{
    struct child *child = parent->child;

    if (child->nmembers_left-- == 0)
        object_fail(parent, SERCAT_LIMIT, "links lead to the same objects too many times");
    child_allow_time(child, 0);
    send_message(parent, MESSAGE_MEMBER);
    pass_string(&child->channel, name);
    pass_number(&child->channel, role, UINT64_MAX);
    pass_storage(&child->channel, storage);
}

static void send_placeholder(const struct object *parent, const char *name, enum sercat_role role,
                             sercat_storage *storage)
{
    send_member(parent, name, role, storage);
    if (role == SERCAT_DATASET)
        send_message(parent, MESSAGE_END);
    send_message(parent, MESSAGE_PLACEHOLDER);
}

/* These tie a dataset to its dimension scales and back, as in every NetCDF-4 file. */
static bool ties_scales(const char *name, hid_t attribute)
{
    if (!text_among(name, "DIMENSION_LIST REFERENCE_LIST"))
        return false;
    hid_t type = H5Aget_type(attribute);
    bool has_references = H5Tdetect_class(type, H5T_REFERENCE) > 0;
    H5Tclose(type);
    return has_references;
}

static herr_t send_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *state)
{
    const struct object *object = state;
    struct child *child = object->child;
    struct object attribute = {
        child, .name = text_format(child->channel.context, "%s@%s", object->name, name)};
    struct value value = {0};

    (void)info;
    attribute.id = object_check(&attribute, H5Aopen(owner, name, H5P_DEFAULT));
    value.storage.is_hidden = ties_scales(name, attribute.id);
    value_read(&attribute, &value);
    send_member(object, name, SERCAT_ATTRIBUTE, &value.storage);
    value_send(child, &value);
    return H5Aclose(attribute.id);
}

static H5_index_t order_of(unsigned flags)
{
    return flags & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
}

/*
 * Closes creation, which is the object's property list. libhdf5 cannot even name the attributes if
 * one is too new for it.
 */
static void send_attributes(struct object *object, hid_t creation)
{
    unsigned flags;

    object_check(object, H5Pget_attr_creation_order(creation, &flags));
    H5Pclose(creation);
    if (H5Aiterate2(object->id, order_of(flags), H5_ITER_INC, NULL, send_attribute, object) < 0)
        send_placeholder(object, "$attributes", SERCAT_ATTRIBUTE,
                         &(sercat_storage){.unread = object_excuse(object)});
}

static herr_t send_link(hid_t group, const char *name, const H5L_info_t *info, void *state);

static void send_group(struct object *group)
{
    hid_t creation = H5Gget_create_plist(group->id);
    unsigned flags;

    object_check(group, H5Pget_link_creation_order(creation, &flags));
    send_attributes(group, creation);
    object_check(group,
                 H5Literate(group->id, order_of(flags), H5_ITER_INC, NULL, send_link, group));
    send_message(group, MESSAGE_END);
}

/* Also a named type. */
static void send_dataset(struct object *object, const char *name, const sercat_storage *link)
{
    hid_t id = object->id;
    struct value value = {.storage = *link};

    value_read(object, &value);
    send_member(object->parent, name, SERCAT_DATASET, &value.storage);
    send_attributes(object, H5Iget_type(id) == H5I_DATASET ? H5Dget_create_plist(id)
                                                           : H5Tget_create_plist(id));
    send_message(object, MESSAGE_END);
    value_send(object->child, &value);
}

static void send_object(struct object *object, const char *name, sercat_storage *link)
{
    struct child *child = object->child;
    const struct object *outer = object->parent;

    object_check(object, H5Rcreate(&object->address, object->id, ".", H5R_OBJECT, -1));
    if (!link->link && !object->parent->is_linked) {
        const char *first = remember(child, &child->seen, object->address, object->name);
        if (first != object->name)
            *link = (sercat_storage){.link = SERCAT_HARD_LINK, .target = first};
    }
    object->is_linked = link->link || object->parent->is_linked;
    while (outer && outer->address != object->address)
        outer = outer->parent;
    if (outer) {
        if (!link->link)
            *link = (sercat_storage){.link = SERCAT_HARD_LINK, .target = outer->name};
        send_member(object->parent, name, SERCAT_DATASET, link);
        send_message(object, MESSAGE_END);
        send_message(object, MESSAGE_CYCLE);
        pass_string(&child->channel, outer->name);
    } else if (H5Iget_type(object->id) == H5I_GROUP) {
        send_member(object->parent, name, SERCAT_GROUP, link);
        send_group(object);
    } else {
        send_dataset(object, name, link);
    }
}

static sercat_storage read_link(const struct object *object, const char *name,
                                const H5L_info_t *info)
{
    struct child *child = object->child;
    sercat_storage link = {0};

    if (info->type == H5L_TYPE_HARD)
        return link;
    if (info->type != H5L_TYPE_SOFT && info->type != H5L_TYPE_EXTERNAL)
        return (sercat_storage){.unread = "a link of a kind that only its writer knows"};
    size_t nbytes = info->u.val_size;
    object_check(object, nbytes <= child->file_nbytes ? 0 : -1);
    char *text = sercat_allocate(child->channel.context, nbytes + 1);
    object_check(object, H5Lget_val(object->parent->id, name, text, nbytes, H5P_DEFAULT));
    if (info->type == H5L_TYPE_SOFT)
        return (sercat_storage){.link = SERCAT_SOFT_LINK, .target = text};
    link.link = SERCAT_EXTERNAL_LINK;
    object_check(object, H5Lunpack_elink_val(text, nbytes, NULL, &link.target_file, &link.target));
    return link;
}

static herr_t send_link(hid_t group, const char *name, const H5L_info_t *info, void *state)
{
    const struct object *parent = state;
    struct object object = {parent->child, member_name(parent->child, parent->name, name),
                            .parent = parent};
    sercat_storage link = read_link(&object, name, info);

    object.id = open_object(group, name);
    if (object.id >= 0) {
        send_object(&object, name, &link);
        return H5Oclose(object.id);
    }
    if (info->type == H5L_TYPE_HARD)
        link.unread = object_excuse(&object);
    library_forget_error();
    send_placeholder(parent, name, SERCAT_DATASET, &link);
    return 0;
}

void child_describe(struct child *child)
{
    struct object root = {child, .name = "/"};

    child->nmembers_left = child->file_nbytes / MIN_MEMBER_NBYTES;
    root.id = object_check(&root, H5Gopen2(child->file, "/", H5P_DEFAULT));
    object_check(&root, H5Rcreate(&root.address, root.id, ".", H5R_OBJECT, -1));
    send_group(&root);
}
