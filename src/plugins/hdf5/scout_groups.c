/* The scout's walk over groups, links and attributes. */
#include "scout.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No such file can exist; libhdf5 refuses an image that is named like one that does. */
#define IMAGE_NAME "/dev/null/image"

/* Links can make a small file stand for a huge tree. A member takes more room than this. */
#define MIN_MEMBER_NBYTES 8

struct walk {
    const struct scout *scout;
    hid_t link_access;
    uint64_t nmembers_left;
    const struct place *link; /* the one that is being followed */
};

/* A group or dataset whose members are being sent. */
struct level {
    struct walk *walk;
    const struct level *parent;
    const struct place *place;
    unsigned long address[2];
};

static void send_group(struct walk *walk, const struct level *parent, const struct place *place);

static void send_member(struct walk *walk, const struct place *place, enum sercat_role role,
                        const char *name)
{
    if (walk->nmembers_left-- == 0) {
        scout_fail(walk->scout, place, SERCAT_LIMIT,
                   "links lead to the same objects too many times");
    }
    scout_allow_time(walk->scout, 0);
    send_number(walk->scout, MESSAGE_MEMBER);
    send_number(walk->scout, role);
    send_text(walk->scout, name, strlen(name));
}

/* These tie a dataset to its dimension scales and back, as in every NetCDF-4 file. */
static bool is_scale_bookkeeping(const struct place *attribute)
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
static herr_t send_attribute(hid_t object, const char *name, const H5A_info_t *info, void *state)
{
    const struct level *level = state;
    const struct scout *scout = level->walk->scout;
    struct place place = {level->place, name, .is_attribute = true};

    (void)info;
    place.id = scout_check(scout, &place, H5Aopen(object, name, H5P_DEFAULT));
    if (is_scale_bookkeeping(&place))
        return H5Aclose(place.id);
    if (H5Iget_type(object) != H5I_GROUP)
        name = join_names(scout->context, level->place->name, '@', name);
    send_member(level->walk, &place, SERCAT_ATTRIBUTE, name);
    send_value(scout, &place);
    return H5Aclose(place.id);
}

static H5_index_t order_of(unsigned flags)
{
    return flags & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
}

/* Closes creation, which is the object's property list. */
static void send_attributes(struct level *level, hid_t creation)
{
    const struct scout *scout = level->walk->scout;
    unsigned flags;

    scout_check(scout, level->place, H5Pget_attr_creation_order(creation, &flags));
    H5Pclose(creation);
    scout_check(
        scout, level->place,
        H5Aiterate2(level->place->id, order_of(flags), H5_ITER_INC, NULL, send_attribute, level));
}

static herr_t send_link(hid_t group, const char *name, const H5L_info_t *info, void *state)
{
    const struct level *parent = state;
    struct walk *walk = parent->walk;
    struct place place = {.parent = parent->place, .name = name};
    struct level level = {.walk = walk, .place = &place};

    walk->link = &place;
    place.id = H5Oopen(group, name, walk->link_access);
    walk->link = NULL;
    if (place.id < 0 && info->type == H5L_TYPE_SOFT)
        scout_fail(walk->scout, &place, SERCAT_INVALID, "this soft link leads nowhere");

    H5I_type_t type = H5Iget_type(scout_check(walk->scout, &place, place.id));
    if (type == H5I_GROUP) {
        send_member(walk, &place, SERCAT_GROUP, name);
        send_group(walk, parent, &place);
    } else if (type == H5I_DATASET) {
        send_member(walk, &place, SERCAT_DATASET, name);
        send_value(walk->scout, &place);
        send_attributes(&level, H5Dget_create_plist(place.id));
    } else {
        /* A named type has no values of its own. */
        send_attributes(&level, H5Tget_create_plist(place.id));
    }
    return H5Oclose(place.id);
}

static void check_for_cycle(struct level *level)
{
    const struct scout *scout = level->walk->scout;
    H5G_stat_t status;

    scout_check(scout, level->place, H5Gget_objinfo(level->place->id, ".", true, &status));
    memcpy(level->address, status.objno, sizeof level->address);
    for (const struct level *outer = level->parent; outer; outer = outer->parent) {
        if (memcmp(outer->address, level->address, sizeof level->address) == 0) {
            scout_fail(scout, level->place, SERCAT_UNSUPPORTED,
                       "this link makes a cycle: it leads to a group that contains it");
        }
    }
}

static void send_group(struct walk *walk, const struct level *parent, const struct place *place)
{
    struct level level = {.walk = walk, .parent = parent, .place = place};
    hid_t creation = H5Gget_create_plist(place->id);
    unsigned flags;

    scout_check(walk->scout, place, H5Pget_link_creation_order(creation, &flags));
    check_for_cycle(&level);
    send_number(walk->scout, MESSAGE_GROUP);
    send_attributes(&level, creation);
    scout_check(walk->scout, place,
                H5Literate(place->id, order_of(flags), H5_ITER_INC, NULL, send_link, &level));
    send_number(walk->scout, MESSAGE_END);
}

/* Also reached through a soft link to an external one. */
static herr_t refuse_external_link(const char *parent_file, const char *parent_group,
                                   const char *file, const char *object, unsigned *flags,
                                   hid_t access, void *state)
{
    const struct walk *walk = state;

    (void)parent_file, (void)parent_group, (void)object, (void)flags, (void)access;
    scout_fail(walk->scout, walk->link, SERCAT_UNSUPPORTED,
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

static hid_t open_image(const struct scout *scout, void *image)
{
    H5FD_file_image_callbacks_t callbacks = {
        lend_image, skip_copy, NULL, skip_free, share_state, keep_state, image,
    };
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    scout_check(scout, NULL, H5Pset_fapl_core(access, 1, false));
    scout_check(scout, NULL, H5Pset_file_image_callbacks(access, &callbacks));
    scout_check(scout, NULL, H5Pset_file_image(access, image, scout->file_nbytes));
    return scout_check(scout, NULL, H5Fopen(IMAGE_NAME, H5F_ACC_RDONLY, access));
}

void scout_run(sercat_context *context, const uint8_t *image, size_t nbytes, FILE *pipe)
{
    const struct scout scout = {context, pipe, nbytes};
    struct walk walk = {.scout = &scout, .nmembers_left = nbytes / MIN_MEMBER_NBYTES};
    struct place root = {0};

    scout_allow_time(&scout, 0);
    library_start();
    walk.link_access = H5Pcreate(H5P_LINK_ACCESS);
    scout_check(&scout, NULL, H5Pset_elink_cb(walk.link_access, refuse_external_link, &walk));

    hid_t file = open_image(&scout, (void *)image);
    root.id = scout_check(&scout, &root, H5Gopen2(file, "/", H5P_DEFAULT));
    send_group(&walk, NULL, &root);
    fflush(pipe);
    _exit(EXIT_SUCCESS);
}
