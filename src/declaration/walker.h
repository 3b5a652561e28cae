/*
 * What the parts of apply_declaration() and apply_views() share. Each walk function checks and
 * changes one node in place.
 */
#ifndef SERCAT_DECLARATION_WALKER_H
#define SERCAT_DECLARATION_WALKER_H

#include "declaration/cereal.h"
#include "declaration/walk.h"

/* Beside its "$type", the view of a derived class has this name, unless it is a class's members. */
#define DERIVED_VALUE_NAME "value"

/* The ids that the pointers of a view have been given so far. */
struct pointer_ids {
    struct pointer_table targets; /* by their path, interned as a name: struct pointee */
    uint32_t ntargets;
    struct hash_table classes; /* by registered name */
};

struct walker {
    sercat_context *context;
    struct application application;
    const struct cereal_names *names;
    struct history history;
    size_t depth; /* of the stored tree */
    struct pointer_ids ids;
    bool has_stand_ins;    /* a member that is declared without a name was given one */
    bool is_ahead;         /* it types a piece out of turn, and so fails at a class version */
    bool has_lowered;      /* something was found that only a view has */
    bool is_restoring;     /* the values are hidden ones from the sample, so they are no view */
    bool is_raising;       /* the tree is typed already, and views and labels are applied */
    bool is_sampling;      /* while raising, what views hide is added to sample */
    struct sample *sample; /* NULL until it is needed */
    bool wants_text;       /* while raising, a class that is "binary_only" is a fault */
    bool takes_defaults;   /* the value is a default, which may leave out members that have one */
    struct hash_table *dropped; /* the members that an upgrade has warned of, or NULL */
    bool has_warned_of_boost;
    uint64_t nvalues; /* that were looked at, to tell how far a failed walk came */
};

static inline bool walker_is_in_view(const struct walker *walker)
{
    return walker->application.is_view && !walker->is_restoring;
}

/* Whether raising has nothing to do in the values of a type. */
static inline bool walker_passes_over(const struct walker *walker, const struct type *type)
{
    return walker->is_raising && !type->has_views && !type->has_pointers &&
           !(type->has_versions && (walker->is_sampling || walker->history.is_upgrading));
}

/* ---- apply.c ---- */

/* versions is as for history_start(). */
struct walker walker_start_raising(sercat_context *context, const struct declaration *declaration,
                                   const struct class_version *versions);
bool walker_value(struct walker *walker, const struct type *type, sercat_node *node,
                  const struct path *path);
/* The children of a container, which may become a packed list. */
bool walker_items(struct walker *walker, const struct type *item, sercat_node *node,
                  const struct path *path);
/* Reports that a node is not the record that a type is saved as, and returns false. */
bool walker_report_no_record(const struct walker *walker, const struct type *type,
                             const sercat_node *node, const struct path *path);

/* ---- apply_list.c ---- */

/* May fail where the whole list would pass. */
bool walker_deferred_list(struct walker *walker, const struct type *item, sercat_node *list,
                          const struct path *path);

/* ---- apply_record.c ---- */

/* is_derived: it is the target of a pointer that names its class. */
bool walker_record(struct walker *walker, const struct type *record, sercat_node *node,
                   const struct path *path, bool is_derived);

/* Keeps a member's value, or each in the list of a repeat's. name is that of the first. */
void walker_keep_values(struct picker *output, const struct declared_member *member, name_id name,
                        sercat_node value);

/* ---- apply_member.c ---- */

/* The work on a record whose members are not simply the declared ones in order. */
struct record_walk {
    struct walker *walker;
    const struct type *record;
    const sercat_node *node;
    const struct path *path;
    struct picker *given; /* the record's, a turn's or, for a merged base, the derived class's */
    struct picker output;
    struct hash_table declared_names; /* filled when it is first needed */
    struct member_iterator iterator;
    int64_t nstand_ins; /* named members that were taken for unnamed ones, less the reverse */
    bool is_uncounted;  /* a repeat's count is unknown, so spare members are not reported */
};

/* The name that the current member's value index is expected under. */
name_id record_given_name(const struct record_walk *walk, uint64_t index);
/* Takes the current member's values from those given, types them, and adds them to the output. */
bool record_walk_values(struct record_walk *walk);
/* Reports that the current member has only nfound values, and returns false. */
bool record_report_missing(struct record_walk *walk, uint64_t nfound);
/* Reports the members that were given and not taken. */
bool record_check_all_taken(struct record_walk *walk);

/* ---- enumeration.c ---- */

bool walker_enumeration(struct walker *walker, const struct type *type, sercat_node *node,
                        const struct path *path);

/* ---- upgrade.c ---- */

/* Applies each "set" that the iterator has reached to the members of a class, which have keys. */
bool upgrade_set_members(struct walker *walker, struct member_iterator *iterator,
                         struct picker *members);
/* The "value" of a "set" that a member stands for, or NULL if it is an ordinary member. */
const sercat_node *upgrade_set_value(const sercat_node *member);
/* Whether a key is that of a member which only earlier versions have. Warns that it is dropped. */
bool upgrade_drops(struct walker *walker, const struct type *record, name_id key,
                   const struct path *path);

/* ---- apply_wrapper.c ---- */

bool walker_optional(struct walker *walker, const struct type *optional, sercat_node *node,
                     const struct path *path);
bool walker_variant(struct walker *walker, const struct type *variant, sercat_node *node,
                    const struct path *path);
bool walker_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                    const struct path *path);

/* ---- lower.c: the bookkeeping that a view lacks ---- */

/* Puts cereal's wrappers around the view of a pointer, and walks the result. */
bool lower_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                   const struct path *path);
/*
 * If node is the first value of a versioned class, notes the sample's version or else the current
 * one, and keeps it in output. For a tree that will not be saved, the version is guessed from the
 * names of the members that were given.
 */
bool lower_version(struct walker *walker, const struct type *record, const sercat_node *node,
                   const struct path *path, struct picker *given, struct picker *output);

/* ---- lower_view.c ---- */

/* Whether a value in a view is one of its class's alternatives, and not the class's members. */
bool lower_has_view(const struct type *record, const sercat_node *node);
bool lower_view(struct walker *walker, const struct type *record, sercat_node *node,
                const struct path *path, bool is_derived);

/* ---- view.c ---- */

bool view_raise(struct walker *walker, const struct type *record, sercat_node *node,
                const struct path *path, bool is_derived);

/* Whether a class is always shown as another one, whose members can stand beside a "$type". */
bool view_passes_class_on(const struct type *record);

/* How many stored items lie between two that are neighbours along an axis. */
uint64_t view_stride(const struct view *view, const uint64_t *shape, size_t axis);

/* ---- sample.c ---- */

/* What one of the sample's values hides. NULL and null stand for what is unknown. */
struct hidden {
    const struct view *view;
    sercat_node *slots;
};

void sample_add(struct sample *sample, const struct type *record, const struct view *view,
                const sercat_node *slots, const struct path *path);

/* These fail if there is no sample, or it has no value of the class. They report nothing. */
bool sample_find_version(struct walker *walker, const struct type *record, uint32_t *version);
const struct hidden *sample_find_hidden(struct walker *walker, const struct type *record,
                                        const struct path *path);

#endif
