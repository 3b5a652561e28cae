/* The child's walk over groups, links and attributes. */
#include "hdf5_plugin.h"

#include <search.h>
#include <string.h>

/* Links can make a small file stand for a huge tree. A member takes more room than this. */
#define MIN_MEMBER_NBYTES 8

struct walk {
    struct child *child;
    uint64_t nmembers_left;
    void *seen; /* the names of the objects that have been sent as themselves, by address */
};

/* An object whose members are being sent. */
struct open_object {
    struct walk *walk;
    const struct open_object *parent;
    struct object object;
    hobj_ref_t address;
    bool is_linked; /* it was reached through a link, so it is not where it belongs */
};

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
        child_fail(child, name, SERCAT_SYSTEM, "out of memory");
    return (*first)->name;
}

static herr_t remember_target(hid_t root, const char *name, const H5L_info_t *info, void *state)
{
    struct child *child = state;
    hobj_ref_t address;

    child_allow_time(child, 0);
    if ((!info || info->type == H5L_TYPE_HARD) &&
        H5Rcreate(&address, root, info ? name : "/", H5R_OBJECT, -1) >= 0)
        remember(child, &child->targets, address,
                 join_names(child->channel.context, "/", '/', name));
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

static void send_message(const struct open_object *level, enum message message)
{
    pass_number(&level->walk->child->channel, message, UINT64_MAX);
}

static void send_member(const struct open_object *parent, const char *name, enum sercat_role role,
                        sercat_storage *storage)
{
    struct child *child = parent->walk->child;

    if (parent->walk->nmembers_left-- == 0)
        child_fail(child, parent->object.name, SERCAT_LIMIT,
                   "links lead to the same objects too many times");
    child_allow_time(child, 0);
    send_message(parent, MESSAGE_MEMBER);
    pass_string(&child->channel, name);
    pass_number(&child->channel, role, UINT64_MAX);
    pass_storage(&child->channel, storage);
}

static void send_placeholder(const struct open_object *parent, const char *name,
                             enum sercat_role role, sercat_storage *storage)
{
    send_member(parent, name, role, storage);
    if (role == SERCAT_DATASET)
        send_message(parent, MESSAGE_END);
    send_message(parent, MESSAGE_PLACEHOLDER);
}

/* These tie a dataset to its dimension scales and back, as in every NetCDF-4 file. */
static bool ties_scales(const char *name, hid_t attribute)
{
    if (strcmp(name, "DIMENSION_LIST") != 0 && strcmp(name, "REFERENCE_LIST") != 0)
        return false;
    hid_t type = H5Aget_type(attribute);
    bool has_references = H5Tdetect_class(type, H5T_REFERENCE) > 0;
    H5Tclose(type);
    return has_references;
}

static herr_t send_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *state)
{
    const struct open_object *level = state;
    struct child *child = level->walk->child;
    struct object attribute = {join_names(child->channel.context, level->object.name, '@', name),
                               0};
    struct value value = {0};

    (void)info;
    attribute.id = child_check(child, attribute.name, H5Aopen(owner, name, H5P_DEFAULT));
    value.storage.is_hidden = ties_scales(name, attribute.id);
    value_read(child, &attribute, &value);
    send_member(level, name, SERCAT_ATTRIBUTE, &value.storage);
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
static void send_attributes(struct open_object *level, hid_t creation)
{
    struct child *child = level->walk->child;
    unsigned flags;

    child_check(child, level->object.name, H5Pget_attr_creation_order(creation, &flags));
    H5Pclose(creation);
    if (H5Aiterate2(level->object.id, order_of(flags), H5_ITER_INC, NULL, send_attribute, level) <
        0)
        send_placeholder(level, "$attributes", SERCAT_ATTRIBUTE,
                         &(sercat_storage){.unread = child_excuse(child, level->object.name)});
}

static herr_t send_link(hid_t group, const char *name, const H5L_info_t *info, void *state);

static void send_group(struct open_object *level)
{
    struct child *child = level->walk->child;
    const struct object *group = &level->object;
    hid_t creation = H5Gget_create_plist(group->id);
    unsigned flags;

    child_check(child, group->name, H5Pget_link_creation_order(creation, &flags));
    send_attributes(level, creation);
    child_check(child, group->name,
                H5Literate(group->id, order_of(flags), H5_ITER_INC, NULL, send_link, level));
    send_message(level, MESSAGE_END);
}

/* Also a named type. */
static void send_dataset(struct open_object *level, const char *name, const sercat_storage *link)
{
    struct child *child = level->walk->child;
    hid_t id = level->object.id;
    struct value value = {.storage = *link};

    value_read(child, &level->object, &value);
    send_member(level->parent, name, SERCAT_DATASET, &value.storage);
    send_attributes(level, H5Iget_type(id) == H5I_DATASET ? H5Dget_create_plist(id)
                                                          : H5Tget_create_plist(id));
    send_message(level, MESSAGE_END);
    value_send(child, &value);
}

static void send_object(struct open_object *level, const char *name, sercat_storage *link)
{
    struct walk *walk = level->walk;
    const struct open_object *outer = level->parent;

    child_check(walk->child, level->object.name,
                H5Rcreate(&level->address, level->object.id, ".", H5R_OBJECT, -1));
    if (!link->link && !level->parent->is_linked) {
        const char *first = remember(walk->child, &walk->seen, level->address, level->object.name);
        if (first != level->object.name)
            *link = (sercat_storage){.link = SERCAT_HARD_LINK, .target = first};
    }
    level->is_linked = link->link || level->parent->is_linked;
    while (outer && outer->address != level->address)
        outer = outer->parent;
    if (outer) {
        if (!link->link)
            *link = (sercat_storage){.link = SERCAT_HARD_LINK, .target = outer->object.name};
        send_member(level->parent, name, SERCAT_DATASET, link);
        send_message(level, MESSAGE_END);
        send_message(level, MESSAGE_CYCLE);
        pass_string(&walk->child->channel, outer->object.name);
    } else if (H5Iget_type(level->object.id) == H5I_GROUP) {
        send_member(level->parent, name, SERCAT_GROUP, link);
        send_group(level);
    } else {
        send_dataset(level, name, link);
    }
}

static sercat_storage read_link(const struct open_object *level, const char *name,
                                const H5L_info_t *info)
{
    struct child *child = level->walk->child;
    sercat_storage link = {0};

    if (info->type == H5L_TYPE_HARD)
        return link;
    if (info->type != H5L_TYPE_SOFT && info->type != H5L_TYPE_EXTERNAL)
        return (sercat_storage){.unread = "a link of a kind that only its writer knows"};
    size_t nbytes = info->u.val_size;
    child_check(child, level->object.name, nbytes <= child->file_nbytes ? 0 : -1);
    char *text = sercat_allocate(child->channel.context, nbytes + 1);
    child_check(child, level->object.name,
                H5Lget_val(level->parent->object.id, name, text, nbytes, H5P_DEFAULT));
    if (info->type == H5L_TYPE_SOFT)
        return (sercat_storage){.link = SERCAT_SOFT_LINK, .target = text};
    link.link = SERCAT_EXTERNAL_LINK;
    child_check(child, level->object.name,
                H5Lunpack_elink_val(text, nbytes, NULL, &link.target_file, &link.target));
    return link;
}

static herr_t send_link(hid_t group, const char *name, const H5L_info_t *info, void *state)
{
    const struct open_object *parent = state;
    struct child *child = parent->walk->child;
    struct open_object level = {
        parent->walk, parent,
        .object.name = join_names(child->channel.context, parent->object.name, '/', name)};
    sercat_storage link = read_link(&level, name, info);

    level.object.id = open_object(group, name);
    if (level.object.id >= 0) {
        send_object(&level, name, &link);
        return H5Oclose(level.object.id);
    }
    if (info->type == H5L_TYPE_HARD)
        link.unread = child_excuse(child, level.object.name);
    library_forget_error();
    send_placeholder(parent, name, SERCAT_DATASET, &link);
    return 0;
}

void child_describe(struct child *child)
{
    struct walk walk = {child, child->file_nbytes / MIN_MEMBER_NBYTES, NULL};
    struct open_object root = {&walk, .object.name = "/"};

    root.object.id = child_check(child, "/", H5Gopen2(child->file, "/", H5P_DEFAULT));
    child_check(child, "/", H5Rcreate(&root.address, root.object.id, ".", H5R_OBJECT, -1));
    send_group(&root);
}
