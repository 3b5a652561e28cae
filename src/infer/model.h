/*
 * What the samples show of the types behind them. Places that must have one C++ type share a shape
 * from the start: the items of a list, and the objects of one registered class. Others that merely
 * look alike are merged last, when widths and class versions can tell them apart.
 */
#ifndef SERCAT_INFER_MODEL_H
#define SERCAT_INFER_MODEL_H

#include "base/hash_table.h"
#include "declaration/cereal.h"
#include "declaration/cpp_type.h"
#include "infer/infer.h"
#include "tree/path.h"

/* ---- Storages: the ways in which a binary may hold a value that text shows ---- */

/* A set of storages has a bit for each scalar type, one for bytes, and these. */
#define STORAGE_OF(type) (UINT32_C(1) << (type))
#define STORAGE_STRING STORAGE_OF(ELEMENT_FIRST_BLOCK)
#define STORAGE_BITSET STORAGE_OF(ELEMENT_FIRST_BLOCK + 1)
#define STORAGE_ABSENT STORAGE_OF(ELEMENT_FIRST_BLOCK + 2) /* the count of an array */

#define STORAGE_BYTES STORAGE_OF(SERCAT_TYPE_BYTES)
#define STORAGE_COUNT STORAGE_OF(SERCAT_TYPE_UINT64)
#define STORAGE_8 (STORAGE_OF(SERCAT_TYPE_INT8) | STORAGE_OF(SERCAT_TYPE_UINT8))
#define STORAGE_16 (STORAGE_OF(SERCAT_TYPE_INT16) | STORAGE_OF(SERCAT_TYPE_UINT16))
#define STORAGE_32 (STORAGE_OF(SERCAT_TYPE_INT32) | STORAGE_OF(SERCAT_TYPE_UINT32))
#define STORAGE_64 (STORAGE_OF(SERCAT_TYPE_INT64) | STORAGE_OF(SERCAT_TYPE_UINT64))
#define STORAGE_LONGLONG (STORAGE_OF(SERCAT_TYPE_LONGLONG) | STORAGE_OF(SERCAT_TYPE_ULONGLONG))
#define STORAGE_INTEGERS (STORAGE_8 | STORAGE_16 | STORAGE_32 | STORAGE_64)
#define STORAGE_FLOATS (STORAGE_OF(SERCAT_TYPE_FLOAT32) | STORAGE_OF(SERCAT_TYPE_FLOAT64))
#define STORAGE_ANY UINT32_MAX

static inline bool storage_is_settled(uint32_t storages)
{
    return (storages & (storages - 1)) == 0;
}

/* The subset of storages that can hold a value, as its archive spells it. */
uint32_t storage_narrow(uint32_t storages, const sercat_node *value);

/* The length of bytes, or of what base64 text stands for. */
uint64_t storage_nbytes(const sercat_node *value);

/* The likeliest of the storages. prefers_single puts float32 before float64. */
uint32_t storage_choose(uint32_t storages, bool prefers_single);

/* Of the usual widths that a zero has in the storages, the one nearest to nbytes. */
size_t storage_nearest_width(uint32_t storages, size_t nbytes);

/* The type of one of the storages, for a caller to whom it makes no difference which. */
enum sercat_type storage_type(uint32_t storages);

/* A position in a binary. */
struct twin_reader {
    struct text rest;
    bool is_big_endian;
};

/* Steps past a value if the binary has it next. The storages differ only in sign. */
bool storage_match(struct twin_reader *reader, uint32_t storages, const sercat_node *value);

/* The same for the data of a bitset, an integer or a string of digits, held in nbytes. */
bool storage_match_bitset(struct twin_reader *reader, uint64_t nbytes, const sercat_node *data);

/* ---- Shapes ---- */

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

#define MAX_FACTORS 5

enum rule_kind {
    RULE_PRODUCT,
    RULE_TWICE,    /* the product, as for complex numbers */
    RULE_ONE_MORE, /* than the factor, as for the column pointers of a sparse matrix */
    RULE_EQUALS,   /* once if the factor has the value, and otherwise never */
    RULE_DIFFERS
};

/* How often a member occurs, by its factors: earlier integers or flags of its record. */
struct rule {
    enum rule_kind kind;
    name_id factors[MAX_FACTORS];
    size_t nfactors;
    uint64_t value;
};

static inline bool rule_is_test(const struct rule *rule)
{
    return rule->kind == RULE_EQUALS || rule->kind == RULE_DIFFERS;
}

/* A list that is never changed, so that it may be shared. */
struct rules {
    const struct rule *items;
    size_t nitems;
};

struct shape_part {
    struct shape *shape;

    /* Of a record. */
    name_id name;
    name_id first_leaf;      /* without a name: that of the first scalar inside, if known */
    uint64_t count;          /* of its members in each instance, or LENGTH_VARIES */
    struct rules rules;      /* those that have always given the count */
    const struct rule *rule; /* the one that is declared, or NULL */
    bool is_repeat;

    /* A member that the rule of a later one may use. */
    bool is_factor;
    bool is_flag;
    uint64_t least;
    uint64_t greatest;
};

/* Whether a part of a record is always just one member. */
static inline bool part_is_single(const struct shape_part *part)
{
    return !part->is_repeat && part->count != LENGTH_VARIES;
}

/* The first instance of a record in one sample. Only that can have the version of its class. */
struct sighting {
    uint64_t order; /* among all records, from 1; 0 if there is none */
    bool has_version;
};

/* A class that a polymorphic pointer to base held, under its registered name. */
struct subclass {
    name_id name;
    struct shape *shape;
    struct shape *base;
    const struct subclass *next; /* of the same base, after unifying */
};

struct shape {
    enum shape_kind kind;
    name_id class_name;  /* from typed XML, or as registered */
    const char *keyword; /* of a list or a pointer, if known */
    struct shape_part *parts;
    size_t nparts;

    /* A scalar, a bitset, or the count of a list. */
    uint32_t storages; /* those that are still possible */
    uint64_t length;   /* of bytes, a bitset or a list */
    bool has_nonzero;
    bool looks_single;    /* it had digits that only a widened float32 has */
    bool is_pinned;       /* the values next to it leave it one width */
    bool may_be_narrower; /* the twins also fit a narrower integer than the chosen one */

    /* A record. */
    bool has_members; /* an instance was seen */
    bool is_versioned;
    bool is_polymorphic;
    bool is_plain_target; /* of a pointer that is not polymorphic */
    bool is_array;
    uint64_t first_seen;
    struct sighting *sightings; /* by sample */

    struct shape *merged; /* the shape that stands for it now, or NULL */
    struct shape *next;   /* in the order of creation */

    /* For solving. */
    uint64_t likeness; /* equal for the same member of records that look alike */
    struct variable *variable;
    struct event *first_zero;

    struct shape *next_alike; /* for unifying */

    /* For emitting. */
    const char *name;
    const struct subclass *subclasses;
    bool is_being_spelled;
};

/* How to read text that is ambiguous. Inference is repeated without those that fail. */
enum assumption {
    ASSUME_RECURSION = 1 << 0, /* a record that begins like one around it is of that class */
    ASSUME_STRINGS = 1 << 1,   /* an empty XML element is no NUL char */
    ASSUME_ARRAYS = 1 << 2,    /* a few unnamed numbers have one type */
    ASSUME_VARIANTS = 1 << 3,  /* {index, data} */
    ASSUME_BITSETS = 1 << 4,   /* {type, data} */
    ASSUME_REPEATS = 1 << 5,   /* members that share a name, or have none, come from a loop */

    /* These are made only when all else has failed. */
    ASSUME_ANY_COUNT = 1 << 6, /* an integer may be a count or a flag, whatever its name */
    ASSUME_LISTS = 1 << 7      /* XML without size attributes: unnamed members are a list's items */
};

/* A value that the binary twin must hold, or a packed vector of them. */
struct event {
    sercat_node value;
    struct shape *shape;
    uint32_t ncopies;  /* later zeros of its shape that it stands for */
    uint32_t nskipped; /* events right after it that earlier ones stand for */

    /* In a long run of zeros: the least and the most bytes that the rest of it usually takes. */
    uint64_t min_run_nbytes;
    uint64_t max_run_nbytes;
};

/* Two shapes that the same object had. */
struct shape_link {
    struct shape *left;
    struct shape *right;
    struct shape_link *next;
};

/* A record whose members are being observed. */
struct open_record {
    struct shape *shape;
    size_t nindirections; /* lists and pointers that are open around it */
    const struct open_record *outer;
};

struct model {
    sercat_context *context; /* of the sample that is being observed, and afterwards of the first */
    size_t sample;
    size_t nsamples;
    struct arena arena;
    bool is_typed;
    bool has_type_names;
    enum cpp_compiler compiler;
    unsigned assumptions;      /* those that are allowed */
    unsigned assumptions_made; /* those that mattered */
    bool has_lists;
    bool has_xml_text;

    struct shape *root;
    struct shape *last;
    size_t nshapes;
    uint64_t nrecords_seen;
    const struct open_record *innermost;
    size_t nindirections;
    struct shape_link *links;
    struct subclass *subclasses; /* of all bases */
    size_t nsubclasses;
    size_t subclass_capacity;

    struct pointer_table objects;    /* by pointer id in this sample: struct shape */
    struct pointer_table registered; /* by polymorphic id in this sample: struct subclass */
    struct pointer_table classes;    /* by registered name: struct subclass */
    struct hash_table known;         /* pairs that model_is_new_pair() has seen */
    struct shape *fixed[ELEMENT_FIRST_BLOCK + 1];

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

/* Whether an assumption is allowed. If so, it counts as made. */
bool model_may_assume(struct model *model, unsigned assumption);

/* True only the first time that it is asked about these two. */
bool model_is_new_pair(struct model *model, const void *left, const void *right);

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

/* Notes the length of an instance. If lengths differ, storages of constant length drop out. */
void shape_meet_length(struct shape *shape, uint64_t length);

/* Whether a record's members have just these names, which are separated by spaces. */
bool shape_has_names(const struct shape *record, const char *names);

/* Whether it is one of the records that cereal makes of a pair, tuple, complex or map item. */
bool shape_is_tuple(const struct shape *record);
bool shape_is_standard(const struct shape *record);

/* Equal for records with the same member names. */
uint64_t shape_signature(const struct shape *record);

/* ---- The last steps ---- */

/*
 * Merges the shapes that may be one class, which is also how recursive types are found. Whatever
 * fitted a shape before fits the one that stands for it afterwards.
 */
void unify_model(struct model *model);

/* Where a class is first used. */
struct first_use {
    const char *owner; /* the class that has the member; NULL for the root */
    name_id member;
    size_t position;
    bool is_item; /* of a list, so that the member's name is a plural */
};

/*
 * A new name for a class, from its own if that is known. taken has those given so far, each with
 * the last number that was appended to it.
 */
const char *naming_choose(struct model *model, struct hash_table *taken, const struct shape *shape,
                          const struct first_use *site);

/* Fills in the doubts and the document, which is NULL if it would pass --max-size. */
void emit_declaration(struct model *model, struct inference *inference);

#endif
