/*
 * A pickle is a program for a stack machine, and is read in two steps:
 *
 *     opcodes.c, machine.c   run it to a graph of objects; a call is only noted
 *     view.c, names.c        turn that graph into a tree
 *
 * globals.c notes the code that it names. numpy.c, torch.c, sets.c and standard.c know what some of
 * the calls would have made. writer.c goes the other way, for PyTorch.
 */
#ifndef SERCAT_ENCODINGS_PICKLE_OBJECTS_H
#define SERCAT_ENCODINGS_PICKLE_OBJECTS_H

#include "base/hash_table.h"
#include "encodings/npy/npy.h"
#include "tree/builder.h"
#include "tree/decoding.h"
#include "tree/form.h"

/* The callee that stands for a reference to something outside the pickle. */
#define PICKLE_PERSISTENT_ID "pickle.persistent_id"

struct pickle;

/* ---- Values ---- */

enum py_kind {
    PY_NONE,
    PY_BOOLEAN,
    PY_INTEGER,
    PY_FLOAT,
    /* These have text. */
    PY_LONG, /* an integer past int64, in decimal */
    PY_STRING,
    PY_BYTES,
    PY_OLD_STRING, /* Python 2's, which is text or bytes */
    PY_GLOBAL,     /* a class or function: "module.name" */
    /* These have an object, which several values may share. */
    PY_TUPLE,
    PY_LIST,
    PY_SET,
    PY_DICT,
    PY_CALL
};

struct py_value {
    enum py_kind kind;
    union {
        int64_t integer; /* of a boolean too */
        double real;
        struct text text;
        struct py_object *object;
    };
};

struct py_values {
    struct py_value *at;
    size_t count;
    size_t capacity;
};

struct py_object {
    struct py_object *previous; /* in the order of making */
    const char *source;
    struct py_values items; /* of a dict: keys and values in turn; of a call: what was appended */
    struct py_call *call;

    /* For view.c. */
    bool is_open;   /* the walk is inside it */
    bool was_shown; /* at path */
    const struct path *path;
    uint64_t cost;           /* of showing it in full, if its places can share nodes; or else 0 */
    size_t height;           /* how many levels that takes */
    const sercat_node *node; /* that its further places share, or NULL */
};

/* callee(*arguments, **keywords), and what was then done to the result. What is absent is None. */
struct py_call {
    struct py_value callee;
    struct py_values arguments; /* borrowed from a tuple */
    struct py_value keywords;
    struct py_value state;
    struct py_values pairs; /* the items that were set: keys and values in turn */

    struct py_value inline_data; /* of a joblib wrapper: the bytes or the array that followed it */
    struct py_dtype *dtype;      /* of a NumPy type, once it has been parsed */
    struct py_storage *storage;  /* of a PyTorch storage, once it has been found */
    bool is_spelled_out;         /* its callee and its arguments have been shown as they are */
};

static inline bool py_has_text(struct py_value value)
{
    return value.kind >= PY_LONG && value.kind <= PY_GLOBAL;
}

static inline bool py_has_object(struct py_value value)
{
    return value.kind >= PY_TUPLE;
}

static inline bool py_is_string(struct py_value value)
{
    return value.kind == PY_STRING || value.kind == PY_OLD_STRING;
}

static inline bool py_equals(struct py_value value, const char *string)
{
    return py_is_string(value) && text_equals(value.text, string);
}

/* None if there is no such item. */
static inline struct py_value py_at(struct py_values values, size_t index)
{
    return index < values.count ? values.at[index] : (struct py_value){.kind = PY_NONE};
}

/* The items of a tuple or list; none for any other value. */
static inline struct py_values py_items(struct py_value value)
{
    return value.kind == PY_TUPLE || value.kind == PY_LIST ? value.object->items
                                                           : (struct py_values){0};
}

/* What showing a value counts against the allowance of view_spend(), without its contents. */
#define VIEW_VALUE_COST 8
static inline uint64_t py_cost(struct py_value value)
{
    return VIEW_VALUE_COST + (py_has_text(value) ? value.text.nbytes : 0);
}

/* NULL unless the value is a call of the global of that name. */
struct py_call *py_call_of(struct py_value value, const char *name);
/* A dict's value for a string. None if there is none, or if it is no dict. */
struct py_value py_lookup(struct pickle *pickle, struct py_value dict, struct text key);
/* These are false unless the value is an integer that is not negative, or a tuple of them. */
bool py_get_size(struct py_value value, uint64_t *size);
bool py_get_sizes(struct py_value tuple, uint64_t sizes[SERCAT_MAX_RANK], size_t *count);

/* Whether nothing was done to the result of a call, except perhaps giving it a state. */
static inline bool py_is_bare_call(const struct py_object *object)
{
    return object->call->keywords.kind == PY_NONE && object->items.count == 0 &&
           object->call->pairs.count == 0;
}

/* ---- Running ---- */

/* The reading of one file. Set the first three members, and zero the rest. */
struct pickle {
    sercat_context *context;
    sercat_builder *builder;
    struct decoding *decoding;
    struct text rest;   /* the bytes that are still to be run */
    bool is_crlf;       /* protocol 0, written to a text file on Windows */
    struct arena arena; /* of the objects; text that the tree may borrow is the context's */
    struct py_object *last_object;
    uint64_t nbytes_in_lists;

    /* For globals.c. */
    struct py_values globals;        /* each once */
    struct hash_table global_states; /* by their names */

    /* For view.c. */
    bool uses_references; /* a shared object is shown only once */
    uint64_t allowance;   /* how much more may be shown */
    size_t depth;
};

void py_append(struct pickle *pickle, struct py_values *list, struct py_values more);
void pickle_free(struct pickle *pickle);

/* Runs from pickle->rest to the next STOP. */
bool machine_run(struct pickle *pickle, struct py_value *result);

/* What an opcode does. Opcodes that differ only in how their operand is written share one. */
enum action {
    DO_NOTHING = 1, /* but take count values */
    DO_PROTOCOL,
    DO_FRAME, /* says how many bytes may be read ahead */
    DO_STOP,
    DO_PUSH, /* the operand */
    DO_POP,
    DO_DUPLICATE,
    DO_MARK,
    DO_GET,
    DO_PUT,
    DO_MEMOIZE,
    DO_COLLECT, /* count values make a container of kind */
    DO_EXTEND,  /* count values go into the one below them */
    DO_STACK_GLOBAL,
    DO_CALL,     /* count values: callee, arguments and perhaps keywords */
    DO_INSTANCE, /* the callee is the operand, or else the first value after the mark */
    DO_BUILD,
    DO_PERSISTENT_ID,
    DO_EXTENSION,
    DO_NEXT_BUFFER
};

/* As a count: all values after the last mark. */
#define TO_MARK (-1)

struct py_instruction {
    const char *source;
    enum action action;
    enum py_kind kind;
    int count;
    struct py_value operand;
};

/* Takes the next instruction from pickle->rest. */
bool opcodes_read(struct pickle *pickle, struct py_instruction *instruction);
/* How sure it is, from the first few instructions, that these bytes are a pickle. */
int opcodes_bid(struct text bytes);

/* ---- Globals ---- */

/* Notes "module.name", and gives it the name that it has in Python 3 and in every NumPy. */
bool globals_make(struct pickle *pickle, struct text module, struct text name,
                  struct py_value *global);
void globals_mark_shown(struct pickle *pickle, struct text name);
/* After the view has been made: notes the calls and the globals that it has left out. */
bool globals_note_hidden(struct pickle *pickle);

/* ---- Showing. A failure is reported, and remembered by pickle->builder. ---- */

/* Sets the allowance for a pickle of that size. Running may already spend some of it. */
void view_allow(struct pickle *pickle, size_t nbytes);
sercat_node *view_make(struct pickle *pickle, struct py_value root);
/* A tree of its own for a call that is no part of the view, with its callee and arguments. */
const sercat_node *view_make_apart(struct pickle *pickle, struct py_value call);

bool view_add(struct pickle *pickle, struct py_value value, const struct path *path);
/* Without the attributes of an array. */
bool view_add_bare(struct pickle *pickle, struct py_value value, const struct path *path);
bool view_add_member(struct pickle *pickle, name_id name, struct py_value value,
                     const struct path *parent);
/* form is FORM_LIST, FORM_TUPLE or FORM_SET. */
bool view_add_sequence(struct pickle *pickle, enum py_form form, struct py_values items,
                       const struct path *path);
/* Keys and values in turn: a record, or a list of pairs if the keys cannot be names. */
bool view_add_dict(struct pickle *pickle, struct py_values pairs, const struct path *path);
/* Adds a placeholder with a warning. Returns true, as a function that has shown a call does. */
bool view_add_unread(struct pickle *pickle, const struct path *path, const char *reason);
/* Opens a record whose first member is $type. */
bool view_begin_object(struct pickle *pickle, struct text type);

/* Counts work, in bytes, against the allowance. */
bool view_spend(struct pickle *pickle, uint64_t cost);
/* A path that lasts as long as an object below it may be referred to. */
const struct path *view_keep_path(struct pickle *pickle, const struct path *path);
/* Reports that an object is invalid. Returns true, as a function that has shown a call does. */
bool view_refuse(struct pickle *pickle, const struct py_object *object, const struct path *path,
                 const char *message);

/* The member's name for each key of pairs, to be freed. NULL if one has none, or two share one. */
name_id *names_of_keys(struct pickle *pickle, struct py_values pairs);

/* These show a call as what it would have made. False, with nothing added, if they do not know. */
bool standard_show(struct pickle *pickle, struct py_object *object, const struct path *path);
bool numpy_show(struct pickle *pickle, struct py_object *object, const struct path *path);
bool torch_show(struct pickle *pickle, struct py_object *object, const struct path *path);

/* False unless the value is a set or a frozenset, in any protocol's spelling. */
bool set_get_items(struct py_value value, struct py_values *items);
/* Adds them as a list, in an order that does not depend on the order in the pickle. */
bool set_add(struct pickle *pickle, struct py_values items, const struct path *path);

/* Whether a PY_CALL's object has nothing but a state, which may be an archive. */
bool standard_may_wrap_archive(const struct py_object *object);
/* Bytes in any protocol's spelling, which live as long as the context. False for other values. */
bool standard_get_bytes(struct pickle *pickle, struct py_value value, struct text *bytes);

/* ---- NumPy and PyTorch ---- */

/* NULL, without a report, unless the value is a NumPy type that sercat has. */
const sercat_element *dtype_of(struct pickle *pickle, struct py_value dtype);
/* These three take any pickled type, also one that holds objects. What it lacks is none or None. */
struct py_values dtype_field_names(struct py_value dtype);
struct py_value dtype_of_field(struct pickle *pickle, struct py_value dtype, struct text name);
struct py_value dtype_metadata(struct py_value dtype);

struct py_dtype {
    const sercat_element *element; /* NULL if sercat lacks the type */
    uint64_t cost;                 /* of describing it */
};

/* The attributes that a program has set on an array's type or on a tensor, or else None. */
struct py_value numpy_attributes(struct pickle *pickle, struct py_value value);
struct py_value torch_attributes(struct py_value value);

/* NULL unless the value is one NumPy scalar. */
const sercat_node *numpy_scalar(struct pickle *pickle, struct py_value value);
/* Called when a call is given its state. If that describes an array of joblib, takes its bytes. */
bool numpy_take_inline_array(struct pickle *pickle, struct py_object *object);

/* For a type's name as PyTorch and ml_dtypes spell it, after a prefix. NULL if it is unknown. */
const sercat_element *torch_element_named(struct text name, const char *prefix);
/* The class of a type's storage in the module torch. NULL if its tensors lie in untyped ones. */
const char *torch_storage_class(enum sercat_type type);

/* The memory of one or more tensors: all or a part of the bytes that are stored under one key. */
struct py_storage {
    const sercat_element *element;
    unsigned nbits; /* of each value, if several share a byte; or else 0 */
    struct storage_block *block;
    size_t offset;
    size_t nbytes;
};

/* NULL if the value is no storage. */
const struct py_storage *torch_storage_of(struct pickle *pickle, struct py_value value);
const char *torch_data(const struct py_storage *storage);
/* Notes that a tensor shows nbytes of a storage. Fails if that passes --max-size. */
bool torch_charge(sercat_context *context, const struct py_storage *storage, uint64_t nbytes);
/* Has the CRC of a tensor's storage checked before the tensor is used. */
bool torch_guard(sercat_context *context, const struct py_storage *storage, sercat_node *tensor);

/* The two layouts of torch.save. Each runs the pickle, and finds the bytes of its storages. */
bool torch_is_zip(const sercat_input *input);
/* part is "data" or "constants". */
bool torch_run_zip(struct pickle *pickle, const sercat_input *input, const char *part,
                   struct py_value *root);
/* Runs any pickle. If it is the first of the older layout, runs the others too. */
bool torch_run_file(struct pickle *pickle, struct py_value *root);

bool torch_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

#endif
