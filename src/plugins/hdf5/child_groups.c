/* The child's walk over groups, links and attributes. */
#include "hdf5_plugin.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No such file can exist; libhdf5 refuses an image that is named like one that does. */
#define IMAGE_NAME "/dev/null/image"

/* Links can make a small file stand for a huge tree. A member takes more room than this. */
#define MIN_MEMBER_NBYTES 8

struct walk {
    const struct child *child;
    hid_t link_access;
    uint64_t nmembers_left;
    const struct object *link; /* the one that is being followed */
};

/* A group or dataset whose members are being sent. */
struct level {
    struct walk *walk;
    const struct level *parent;
    const struct object *object;
    unsigned long address[2];
};

static void send_group(struct walk *walk, const struct level *parent, const struct object *object);

static void send_member(struct walk *walk, const struct object *object, enum sercat_role role,
                        const char *name)
{
    if (walk->nmembers_left-- == 0) {
        child_fail(walk->child, object, SERCAT_LIMIT,
                   "links lead to the same objects too many times");
    }
    child_allow_time(walk->child, 0);
    send_number(walk->child, MESSAGE_MEMBER);
    send_number(walk->child, role);
    send_text(walk->child, name, strlen(name));
}

/* These tie a dataset to its dimension scales and back, as in every NetCDF-4 file. */
static bool is_scale_bookkeeping(const struct object *attribute)
{
    if (strcmp(attribute->name, "DIMENSION_LIST") != 0 &&
        strcmp(attribute->name, "REFERENCE_LIST") != 0)
        return false;

    hid_t type = H5Aget_type(attribute->id);
    bool has_references = H5Tdetect_class(type, H5T_REFERENCE) > 0;
    H5Tclose(type);
    return has_references;
}

/* A dataset has no members in the tree, so its attributes follow it, as "dataset@name". */
static herr_t send_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *state)
{
    const struct level *level = state;
    const struct child *child = level->walk->child;
    struct object object = {level->object, name, .is_attribute = true};

    (void)info;
    object.id = child_check(child, &object, H5Aopen(owner, name, H5P_DEFAULT));
    if (is_scale_bookkeeping(&object))
        return H5Aclose(object.id);
    if (H5Iget_type(owner) != H5I_GROUP)
        name = join_names(child->context, level->object->name, '@', name);
    send_member(level->walk, &object, SERCAT_ATTRIBUTE, name);
    send_value(child, &object);
    return H5Aclose(object.id);
}

static H5_index_t order_of(unsigned flags)
{
    return flags & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
}

/* Closes creation, which is the object's property list. */
static void send_attributes(struct level *level, hid_t creation)
{
    const struct child *child = level->walk->child;
    unsigned flags;

    child_check(child, level->object, H5Pget_attr_creation_order(creation, &flags));
    H5Pclose(creation);
    child_check(
        child, level->object,
        H5Aiterate2(level->object->id, order_of(flags), H5_ITER_INC, NULL, send_attribute, level));
}

static herr_t send_link(hid_t group, const char *name, const H5L_info_t *info, void *state)
{
    const struct level *parent = state;
    struct walk *walk = parent->walk;
    struct object object = {.parent = parent->object, .name = name};
    struct level level = {.walk = walk, .object = &object};

    walk->link = &object;
    object.id = H5Oopen(group, name, walk->link_access);
    walk->link = NULL;
    if (object.id < 0 && info->type == H5L_TYPE_SOFT)
        child_fail(walk->child, &object, SERCAT_INVALID, "this soft link leads nowhere");

    H5I_type_t type = H5Iget_type(child_check(walk->child, &object, object.id));
    if (type == H5I_GROUP) {
        send_member(walk, &object, SERCAT_GROUP, name);
        send_group(walk, parent, &object);
    } else if (type == H5I_DATASET) {
        send_member(walk, &object, SERCAT_DATASET, name);
        send_value(walk->child, &object);
        send_attributes(&level, H5Dget_create_plist(object.id));
    } else {
        /* A named type has no values of its own. */
        send_attributes(&level, H5Tget_create_plist(object.id));
    }
    return H5Oclose(object.id);
}

static void check_for_cycle(struct level *level)
{
    const struct child *child = level->walk->child;
    H5G_stat_t status;

    child_check(child, level->object, H5Gget_objinfo(level->object->id, ".", true, &status));
    memcpy(level->address, status.objno, sizeof level->address);
    for (const struct level *outer = level->parent; outer; outer = outer->parent) {
        if (memcmp(outer->address, level->address, sizeof level->address) == 0) {
            child_fail(child, level->object, SERCAT_UNSUPPORTED,
                       "this link makes a cycle: it leads to a group that contains it");
        }
    }
}

static void send_group(struct walk *walk, const struct level *parent, const struct object *object)
{
    struct level level = {.walk = walk, .parent = parent, .object = object};
    hid_t creation = H5Gget_create_plist(object->id);
    unsigned flags;

    child_check(walk->child, object, H5Pget_link_creation_order(creation, &flags));
    check_for_cycle(&level);
    send_number(walk->child, MESSAGE_GROUP);
    send_attributes(&level, creation);
    child_check(walk->child, object,
                H5Literate(object->id, order_of(flags), H5_ITER_INC, NULL, send_link, &level));
    send_number(walk->child, MESSAGE_END);
}

/* Also reached through a soft link to an external one. */
static herr_t refuse_external_link(const char *parent_file, const char *parent_group,
                                   const char *file, const char *object, unsigned *flags,
                                   hid_t access, void *state)
{
    const struct walk *walk = state;

    (void)parent_file, (void)parent_group, (void)object, (void)flags, (void)access;
    child_fail(walk->child, walk->link, SERCAT_UNSUPPORTED,
               "this is an external link to %s, and other files are never opened", file);
}

/* These make libhdf5 take the image as its "copy", over and over. */
static void *lend_image(size_t nbytes, H5FD_file_image_op_t operation, void *image)
{
    (void)nbytes, (void)operation;
    return image;
}

static void *skip_copy(void *to, const void *from, size_t nbytes, H5FD_file_image_op_t operation,
                       void *image)
{
    (void)from, (void)nbytes, (void)operation, (void)image;
    return to;
}

static herr_t skip_free(void *memory, H5FD_file_image_op_t operation, void *image)
{
    (void)memory, (void)operation, (void)image;
    return 0;
}

static void *share_state(void *image)
{
    return image;
}

static herr_t keep_state(void *image)
{
    (void)image;
    return 0;
}

static hid_t open_image(const struct child *child, void *image)
{
    H5FD_file_image_callbacks_t callbacks = {
        lend_image, skip_copy, NULL, skip_free, share_state, keep_state, image,
    };
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    child_check(child, NULL, H5Pset_fapl_core(access, 1, false));
    child_check(child, NULL, H5Pset_file_image_callbacks(access, &callbacks));
    child_check(child, NULL, H5Pset_file_image(access, image, child->file_nbytes));
    return child_check(child, NULL, H5Fopen(IMAGE_NAME, H5F_ACC_RDONLY, access));
}

void child_run(sercat_context *context, const uint8_t *image, size_t nbytes, FILE *pipe)
{
    const struct child child = {context, pipe, nbytes};
    struct walk walk = {.child = &child, .nmembers_left = nbytes / MIN_MEMBER_NBYTES};
    struct object root = {0};

    child_allow_time(&child, 0);
    library_start();
    walk.link_access = H5Pcreate(H5P_LINK_ACCESS);
    child_check(&child, NULL, H5Pset_elink_cb(walk.link_access, refuse_external_link, &walk));

    hid_t file = open_image(&child, (void *)image);
    root.id = child_check(&child, &root, H5Gopen2(file, "/", H5P_DEFAULT));
    send_group(&walk, NULL, &root);
    fflush(pipe);
    _exit(EXIT_SUCCESS);
}
