/*
 * What the samples show of the types behind them. Places that must have one C++ type share a shape
 * from the start: the items of a list, and the objects of one registered class. Others that merely
 * look alike are merged last, when widths and class versions can tell them apart.
 */
#ifndef SERCAT_INFER_MODEL_H
#define SERCAT_INFER_MODEL_H

#include "declaration/cpp_type.h"
#include "infer/map.h"
#include "infer/storage.h"
#include "tree/path.h"

enum shape_kind {
    SHAPE_UNKNOWN,
    SHAPE_SCALAR, /* also a string or bytes */
    SHAPE_BITSET,
    SHAPE_LIST, /* one part; an array if its count is STORAGE_ABSENT */
    SHAPE_RECORD,
    SHAPE_OPTIONAL, /* one part */
    SHAPE_VARIANT,  /* a part for each alternative */
    SHAPE_POINTER   /* one part */
};

#define LENGTH_UNKNOWN UINT64_MAX
#define LENGTH_VARIES (UINT64_MAX - 1)

struct part {
    name_id name;
    bool is_factor; /* an integer that a later repeat could count by */
    bool is_repeat;
    struct shape *shape;
    uint64_t products; /* those that give a repeat's count: see repeats.h */
    uint64_t count;    /* of a repeat, or LENGTH_VARIES */
};

/* A list that is never changed, so that its tail may be shared. */
struct subclass {
    name_id name;
    struct shape *shape;
    const struct subclass *next;
};

struct shape {
    enum shape_kind kind;
    name_id class_name;  /* from typed XML, or as registered */
    const char *keyword; /* of a list or a pointer, if known */
    struct part *parts;
    size_t nparts;

    /* A scalar, a bitset, or the count of a list. */
    uint32_t storages; /* those that are still possible */
    uint64_t length;   /* of bytes, a bitset or a list */
    bool has_nonzero;
    bool looks_single; /* it had digits that only a widened float32 has */
    bool is_pinned;    /* the values next to it leave it one width */

    /* A record. */
    bool has_members; /* an instance was seen */
    bool is_versioned;
    bool is_polymorphic;
    bool is_plain_target; /* of a pointer that is not polymorphic */
    bool is_array;
    uint64_t first_seen;
    const struct subclass *subclasses;

    struct shape *merged; /* the shape that stands for it now, or NULL */
    struct shape *next;   /* in the order of creation */

    /* Each step's own notes. */
    uint64_t likeness;
    struct variable *variable;
    struct event *first_zero;
    struct shape *next_alike;
    const char *name;
    bool is_being_spelled;
};

/* Text that has two readings. Each is tried both ways if need be. */
enum guess {
    GUESS_STRINGS = 1 << 0,  /* an empty XML element is no NUL char */
    GUESS_ARRAYS = 1 << 1,   /* a few unnamed numbers have one type */
    GUESS_VARIANTS = 1 << 2, /* {index, data} */
    GUESS_BITSETS = 1 << 3,  /* {type, data} */
    GUESS_REPEATS = 1 << 4,  /* members that share a name, or have none, come from a loop */
    GUESS_LISTS = 1 << 5     /* XML without size attributes: unnamed members are a list's items */
};

/* A value that the binary twin must hold, or a packed vector of them. */
struct event {
    sercat_node value;
    struct shape *shape;
    uint32_t ncopies;  /* later zeros of its shape that it stands for: see zeros.h */
    uint32_t nskipped; /* events right after it that earlier ones stand for */
};

/* Two shapes that the same object had. */
struct link {
    struct shape *left;
    struct shape *right;
    struct link *next;
};

struct model {
    sercat_context *context;
    struct arena arena;
    bool is_typed;
    bool has_type_names;
    enum cpp_compiler compiler;
    unsigned guesses;      /* those that are allowed */
    unsigned guesses_made; /* those that mattered */
    bool has_lists;
    bool has_xml_text;

    struct shape *root;
    struct shape *last;
    size_t nshapes;
    uint64_t nrecords_seen;
    struct link *links;

    struct map objects;      /* by pointer id: struct shape */
    struct map registered;   /* by polymorphic id: struct subclass */
    struct map bases;        /* by polymorphic id: the first struct shape that it derived from */
    struct hash_table known; /* pairs of shapes that are already linked */
    struct shape *fixed[SERCAT_TYPE_TUPLE + 2];

    bool wants_events;
    struct event *events;
    size_t nevents;
    size_t event_capacity;
    size_t watched_event; /* whose path is wanted, or SIZE_MAX */
    const char *watched_path;
};

void model_free(struct model *model);

struct shape *model_new_shape(struct model *model);

/* Gives a shape a kind, and new unknown parts until it has nparts. */
void model_extend(struct model *model, struct shape *shape, enum shape_kind kind, size_t nparts);

/* Whether a guess is allowed. If so, it counts as made. */
bool model_may_guess(struct model *model, unsigned guess);

/* Notes that two shapes are probably one type. */
void model_link(struct model *model, struct shape *left, struct shape *right);

/* Notes what the twin holds next. */
void model_expect(struct model *model, struct shape *shape, const sercat_node *value,
                  const struct path *path);
/* The same for bookkeeping, whose storage is known. False if that cannot hold the value. */
bool model_expect_fixed(struct model *model, uint32_t storage, const sercat_node *value,
                        const struct path *path);

/* Reports a value that does not fit the shape of its place, and returns false. */
bool model_report_misfit(struct model *model, const sercat_node *value, const struct path *path);

/* The shape that stands for one after merging. */
struct shape *shape_resolve(struct shape *shape);

/* Takes in another length, and drops the storages that need a constant one if it differs. */
void shape_meet_length(struct shape *shape, uint64_t length);

/* Whether a record's members have just these names, which are separated by spaces. */
bool shape_has_names(const struct shape *record, const char *names);

/* Whether it is one of the records that cereal makes of a pair, tuple, complex or map item. */
bool shape_is_tuple(const struct shape *record);
bool shape_is_standard(const struct shape *record);

/* Equal for records with the same member names. */
uint64_t shape_signature(const struct shape *record);

#endif
