/*
 * The host's side of sercat/container.h. A member of a container keeps its storage in the view, so
 * whatever selects or replaces values there keeps the structure for the next writer.
 */
#ifndef SERCAT_CONTAINER_CONTAINER_H
#define SERCAT_CONTAINER_CONTAINER_H

#include "sercat/container.h"
#include "tree/references.h"

/* The only member of a record that stands for something else. */
#define CONTAINER_LINK "$link"
#define CONTAINER_UNREAD "$unread"

/* The one member of the root, when the view is a value that cannot be a group. */
#define CONTAINER_VALUE "$value"
/* An attribute that lists the names of its group's members in their order. No view shows it. */
#define CONTAINER_ORDER "$order"
/* An attribute that makes a list of a group whose members are called 0, 1 and so on. */
#define CONTAINER_LIST "$list"

/* ---- Members ---- */

/* Where a node came from. container_raise() fills in what follows the storage. */
struct origin {
    sercat_storage storage;
    enum sercat_role role;
    name_id name;  /* as stored, which the view may have changed */
    name_id owner; /* of an attribute: the dataset that has it, or NAME_NONE for its group */
    const sercat_node *stored; /* a group's members or a dataset's attributes, hidden ones too */
};

/* Gives a node a copy of origin, which origin_of() returns. */
void origin_set(sercat_context *context, sercat_node *node, const struct origin *origin);

/*
 * A container's root as the view has it: without hidden members, and with a dataset's attributes
 * after it, as "dataset@name". Follows CONTAINER_ORDER, _LIST and _VALUE, and warns of every
 * member that could not be read. The result is flagged NODE_GROUP even if it is no record.
 */
sercat_node *container_raise(sercat_context *context, const sercat_node *root);

/*
 * The reverse, for a group whose members have their roles: gives them the names, owners and storage
 * that sercat_storage_of() promises a writer. root is the group's path in the view.
 */
bool container_lower(sercat_context *context, sercat_node *group, const struct path *root);

/* What the view calls an attribute of a dataset, or of its group if owner is NAME_NONE. */
name_id attribute_name(sercat_context *context, name_id owner, name_id name);

/* A record whose members with names such as "a/b" are in groups of their own, if splits agrees. */
sercat_node container_nest(sercat_context *context, const sercat_node *record,
                           bool (*splits)(const sercat_node *member));
/* A list as a record whose members are called 0, 1 and so on. */
sercat_node container_number(sercat_context *context, const sercat_node *list);

/*
 * The view with the origins of its members named as it names them. original is NULL if it is only a
 * part of a view, and otherwise what it was before members were renamed or left out.
 */
const sercat_node *container_follow_edits(sercat_context *context, const sercat_node *view,
                                          const sercat_node *original);

/* ---- Losses ---- */

/* The value that sercat_add_placeholder() adds, with its storage. */
sercat_node container_placeholder(sercat_context *context, const sercat_storage *storage);

/* Reports each member of a view that could not be read. The result is as for sercat_report(). */
bool container_report_unread(sercat_context *context, enum sercat_problem problem,
                             const sercat_node *view, const struct path *path);

/* That of a node's storage, or else of its packed array, or NULL. */
const sercat_element *container_element_of(const sercat_node *node);
/* What a node has beside its value, as a set of enum sercat_detail. */
unsigned container_details_of(const sercat_node *node);
/* Reports each detail of a set as a loss. place is a path. */
bool container_report_details(sercat_context *context, unsigned lost, const char *place);
/* Reports as losses the details in a tree that is about to be written, but for those kept. */
bool container_check_details(sercat_context *context, const sercat_node *tree, unsigned kept,
                             const struct path *path);

/*
 * For what an edit has left of the value at a path of the original view: returns the details that
 * were parted from their values. A single item takes its element along instead.
 */
unsigned container_follow_details(sercat_context *context, const sercat_node **edited,
                                  const sercat_node *original, const struct path *path);

/* ---- References ---- */

/* {"$ref": PATH} for a member's name from the root, "/a/b". */
sercat_node reference_make(sercat_context *context, const char *target);
/* The reverse. NULL, without a report, for any other node. */
const char *reference_target(sercat_context *context, const sercat_node *node);

/* Gives the new name of a member, or NULL if it has none. */
typedef const char *reference_renamer(const char *target, const void *state);
/* Replaces each reference in a value. One without a new target becomes null, and makes this false.
 */
bool reference_rename_all(sercat_context *context, sercat_node *value, reference_renamer *rename,
                          const void *state);

/* The group or dataset of a view with a stored name such as "a/b". NULL if there is none. */
const sercat_node *container_find(const sercat_node *group, const char *target);

/* For a view whose values have been replaced: a link that differs from its target is a loss. */
bool container_check_links(sercat_context *context, const sercat_node *view);

/* ---- Items ---- */

/* Whether a number or text means the same in two elements: they have one form, unit and labels. */
bool elements_agree(const sercat_element *left, const sercat_element *right);
/* The label of that name, or NULL. The search begins at the position guess. */
const sercat_enumerator *element_find_label(const sercat_element *element, const char *name,
                                            size_t guess);
/* The same for a name and its value. */
bool element_has_label(const sercat_element *element, const sercat_enumerator *label, size_t guess);

/*
 * How many rows to hold at a time, of an array whose items cannot be packed. It is a number of
 * whole chunks, which may be NULL; or 0 if even one row is too much, and must be divided in its
 * turn.
 */
uint64_t items_count_rows(const sercat_element *element, size_t rank, const uint64_t *shape,
                          const uint64_t *chunks);
/* Adds items in row-major order as sercat_add_items() does, but defers nothing. */
bool items_add_nodes(sercat_builder *builder, const sercat_element *element, const void *items,
                     size_t rank, const uint64_t *shape);
/* The reverse for one item, which starts as zeros. Reports a value that does not fit. */
bool items_store(sercat_context *context, const sercat_node *node, const sercat_element *element,
                 char *item, const struct path *path);
/* As sercat_get_items(), with the items as an array in memory, adjacent in that order. */
const sercat_array *items_as_array(sercat_context *context, const sercat_node *node,
                                   const sercat_storage *storage, enum sercat_order order);
/* The items of a list of sercat_add_deferred_items(), if they hold no pointers. Otherwise NULL. */
const sercat_array *items_behind(sercat_context *context, const sercat_node *node);

/* ---- Dates ---- */

#define DATE_MAX_NBYTES 96
#define NOT_A_TIME INT64_MIN

/* ISO 8601 as NumPy prints it, or "NaT". False if there is no such unit. */
bool date_format(int64_t count, const char *unit, char text[DATE_MAX_NBYTES]);
/* The reverse, for exactly that spelling. */
bool date_parse(struct text text, const char *unit, int64_t *count);
/* What turns a count of one unit into one of another. False if nothing does: months into days. */
bool date_find_ratio(const char *from_name, const char *to_name, int64_t *multiplier,
                     int64_t *divisor);

#endif
