/*
 * The interface between sercat and its plugins. See sercat-plugin(7). It includes context.h and
 * tree.h. The other headers add to it: array.h for large arrays, container.h for formats like HDF5,
 * filter.h and frontend.h.
 *
 * Ownership: the context owns every node, array, string and input that these functions return, and
 * frees them together when the archive is closed. Other pointers are borrowed.
 *
 * Errors: a function that can fail returns false or NULL, after sercat_report() has said why.
 *
 * Threads: call these functions only from the thread that called the plugin.
 */
#ifndef SERCAT_PLUGIN_H
#define SERCAT_PLUGIN_H

#include "tree.h"

#ifdef __cplusplus
extern "C" {
#endif

/* sercat loads only plugins that were built for its own version. */
#define SERCAT_ABI_VERSION 3

/* ---- Input and output ---- */

typedef struct sercat_input sercat_input;
typedef struct sercat_output sercat_output;

/* The whole input, already decompressed; NULL for a directory. */
SERCAT_API const uint8_t *sercat_input_bytes(const sercat_input *input, size_t *nbytes);
/* The name under which it was opened: "" for memory, and no real name for standard input. */
SERCAT_API const char *sercat_input_name(const sercat_input *input);
/* Lets the system drop an input's pages from memory. They come back if they are read again. */
SERCAT_API void sercat_input_release(const sercat_input *input);
/* An input over borrowed bytes, to hand to another encoding. */
SERCAT_API const sercat_input *sercat_input_from_memory(sercat_context *context, const void *bytes,
                                                        size_t nbytes);
/*
 * Whether a directory has an entry. name is relative, and may have several components. With a slash
 * at its end, it finds no plain file. For this function and the next two, a ZIP archive is a
 * directory too: if all its members are in one folder, it is that folder.
 */
SERCAT_API bool sercat_input_has(const sercat_input *directory, const char *name);
/* A file or directory inside a directory. ".." is refused, and so is a link that leads out. */
SERCAT_API const sercat_input *sercat_input_open(sercat_context *context,
                                                 const sercat_input *directory, const char *name);
/* The names in a directory, sorted, with NULL after the last. */
SERCAT_API const char *const *sercat_input_list(sercat_context *context,
                                                const sercat_input *directory);

/*
 * Says that the reader shows an entry and all that is below it, or that they need no showing. name
 * is "" for the directory itself. A file that the reader opens needs no such call, unless it is
 * opened on demand. The host adds all other entries to the view: see enum sercat_leftovers.
 */
SERCAT_API void sercat_input_account(sercat_context *context, const sercat_input *directory,
                                     const char *name);

/* A failed write is remembered, and reported when the host commits the output. */
SERCAT_API void sercat_write(sercat_output *output, const void *bytes, size_t nbytes);
/* Makes a file, and the directories above it, in an output directory. ".." is refused. */
SERCAT_API bool sercat_write_file(sercat_output *directory, const char *name, const void *bytes,
                                  size_t nbytes);
/* An output that collects its bytes, to hand to another encoding. */
SERCAT_API sercat_output *sercat_output_to_memory(sercat_context *context);
/* What a memory output holds, until it is next written to. */
SERCAT_API const uint8_t *sercat_output_bytes(const sercat_output *memory, size_t *nbytes);
/* A zlib stream at the level of --compress, made by all threads. Lasts until the next call. */
SERCAT_API const uint8_t *sercat_compress(sercat_context *context, const void *bytes, size_t nbytes,
                                          size_t *compressed_nbytes);

/* ---- Encodings ---- */

/* The tree that an encoding reads and writes. The host reshapes a tree to fit. */
enum sercat_model {
    SERCAT_MODEL_ARCHIVE, /* any tree, as stored, with its bookkeeping */
    SERCAT_MODEL_TYPED,   /* the same, and every value has a stored type */
    SERCAT_MODEL_VIEW,    /* the plain view */
    SERCAT_MODEL_GROUPS,  /* nested groups of attributes and datasets: see enum sercat_role */
    SERCAT_MODEL_GROUP,   /* one such group, with no groups inside */
    SERCAT_MODEL_TENSOR,  /* one Binsparse tensor in its text form */
    SERCAT_MODEL_ARRAY    /* one packed array */
};

enum sercat_encoding_flag {
    SERCAT_TEXT = 1,      /* may go to a terminal; positions are lines and columns */
    SERCAT_DIRECTORY = 2, /* written as a directory */
    SERCAT_BY_NAME = 4,   /* load-params goes by names, as in a container, and not by order */
    SERCAT_OWN_TREE = 8,  /* other encodings get its view; only its writer gets the stored tree */
    SERCAT_ARRAYS_ONLY = 16,  /* SERCAT_MODEL_GROUP without tensors; write may get a lone array */
    SERCAT_KEEPS_STORAGE = 32 /* a container whose writer uses sercat/container.h */
};

/* Where the view has the entries of a directory or ZIP archive that are not accounted for. */
enum sercat_leftovers {
    SERCAT_LEFTOVERS_MARKED, /* beside the reader's members, with a $ before their names */
    SERCAT_LEFTOVERS_NAMED,  /* the same, under their own names */
    SERCAT_LEFTOVERS_APART   /* under $files: they go along only into another such directory */
};

/* What a container may say beside a value. Each that a target does not keep is a loss. */
enum sercat_detail {
    SERCAT_UNITS = 1,  /* of durations */
    SERCAT_LABELS = 2, /* of enums */
    SERCAT_TITLES = 4, /* of fields */
    SERCAT_USER_BLOCK = 8,
    SERCAT_TYPED_ATTRIBUTES = 16 /* the target keeps for attributes what it does for datasets */
};

/* How sure an encoding or a schema is that something is its own. The highest bid wins. */
enum sercat_bid {
    SERCAT_BID_NO = 0,
    SERCAT_BID_POSSIBLE = 10,
    SERCAT_BID_LIKELY = 50,
    SERCAT_BID_CERTAIN = 100
};

/* The options for read_with, and what it returns beside the tree. */
typedef struct sercat_reading {
    bool many;     /* --many: other documents may follow the first, and are not to be read */
    bool is_named; /* by --from, so the reader need not doubt that the input is its format */

    size_t nbytes_left;   /* under --many, the reader sets it to the size of those documents */
    sercat_node *partial; /* the reader may set it to what it read before a fault */
} sercat_reading;

/* A stretch of a file that holds one value, for info --offsets. */
typedef struct sercat_range {
    uint64_t start;
    uint64_t end;
    const char *path;
    const char *type;
    const char *role;         /* what bookkeeping is for; NULL for data */
    const sercat_node *value; /* or NULL */
} sercat_range;

/* Every function may be NULL. */
typedef struct sercat_encoding {
    const char *description;
    const char *extensions; /* in lower case, separated by spaces: ".h5 .hdf5" */
    enum sercat_model model;
    unsigned flags;
    int (*bid)(const sercat_input *input);
    sercat_node *(*read)(sercat_context *context, const sercat_input *input);
    bool (*write)(sercat_context *context, const sercat_node *tree, sercat_output *output);
    /* Called in place of read for a whole file, and for a part too if there is no read. */
    sercat_node *(*read_with)(sercat_context *context, const sercat_input *input,
                              sercat_reading *reading);
    /* Visits the ranges of what read_with returned, or of reading->partial, in the file's order. */
    void (*offsets)(sercat_context *context, const sercat_input *input,
                    const sercat_reading *reading, const sercat_node *stored,
                    void (*visit)(const sercat_range *range, void *state), void *state);
    /* What joins nested names, as in "a/b", or 0. diff then pairs such names with nested ones. */
    char separator;
    /*
     * Whether an entry, at any depth, of a directory that it bids on is a part of the format. The
     * path of a directory ends with a slash. The other entries are kept when the directory is
     * replaced; without this function, none is.
     */
    bool (*owns)(const sercat_input *directory, const char *path);
    enum sercat_leftovers leftovers;
    unsigned kept_details; /* the set of enum sercat_detail that write keeps */
} sercat_encoding;

/*
 * These use another encoding, such as "json" or "npy", for a part of a file. The tree is not
 * reshaped, and may borrow the input. Messages begin with the name of the part.
 */
SERCAT_API sercat_node *sercat_read_as(sercat_context *context, const char *encoding,
                                       const char *part, const sercat_input *input);
SERCAT_API bool sercat_write_as(sercat_context *context, const char *encoding, const char *part,
                                const sercat_node *tree, sercat_output *output);

/*
 * The plain view of a part that may be an archive of any format. NULL, without a report, if no
 * encoding recognises it.
 */
SERCAT_API const sercat_node *sercat_read_view(sercat_context *context, const char *part,
                                               const sercat_input *input);

/* ---- Schemas ---- */

enum sercat_schema_flag {
    SERCAT_ARCHIVES_ONLY = 1,  /* bids only on trees of SERCAT_MODEL_ARCHIVE and _TYPED */
    SERCAT_RAISES_IN_PLACE = 2 /* raise changes the stored tree, or a copy if that is needed */
};

/* A value in a stored tree, and the way to it from the root. */
typedef struct sercat_trail {
    const struct sercat_trail *parent;
    const sercat_node *node;
    const char *name; /* NULL if it has none */
    uint64_t index;
    size_t depth; /* 0 for the root */
} sercat_trail;

enum sercat_meaning_flag {
    SERCAT_NO_STEP = 1,    /* in a path of the view, it and its parent are one place */
    SERCAT_AS_LIST = 2,    /* a record that the view shows as a list */
    SERCAT_POSITIONAL = 4, /* a record whose members count by their order, not by their names */
    SERCAT_STRUCTURAL = 8, /* load-params needs it to be the same in both archives */
    SERCAT_KEPT = 16       /* load-params leaves it as it is */
};

/* How a stored value appears in the view. All zero for ordinary data. */
typedef struct sercat_meaning {
    unsigned flags;
    const char *role;    /* of bookkeeping: its name for info --offsets */
    const char *subject; /* of bookkeeping that diff --strict compares: its name there */
} sercat_meaning;

/* The name by which people know a record of the view, such as a node of a graph. */
typedef struct sercat_label {
    const sercat_node *name; /* a string */
    const sercat_node *type; /* a string, or NULL */
    const char *member;      /* the only one that info lists, or NULL for all */
    bool is_logarithmic;     /* -Infinity is a healthy value in it */
} sercat_label;

/*
 * A schema needs bid, raise or layout; without bid, only --schema chooses it. Without raise, it has
 * the raise and explain of the schema that a tree gets if none bids, and likewise without
 * check_output.
 */
typedef struct sercat_schema {
    const char *description;
    int (*bid)(const sercat_node *stored);
    /* Checks the rules, and returns the stored tree or one like it whose values have types. */
    sercat_node *(*check)(sercat_context *context, sercat_node *stored);
    /* The plain view of a checked tree. */
    const sercat_node *(*raise)(sercat_context *context, const sercat_node *stored);
    /* A stored tree with the view's values, and the types and bookkeeping of sample (--like). */
    sercat_node *(*lower)(sercat_context *context, const sercat_node *view,
                          const sercat_node *sample);
    unsigned flags;
    sercat_meaning (*explain)(const sercat_trail *value);
    /* False if the record has no label. */
    bool (*label)(const sercat_node *record, sercat_label *label);
    /* Gives a tree without names those of sample (--like). False, unreported, if it has names. */
    bool (*take_names)(sercat_context *context, sercat_node *stored, const sercat_node *sample);
    /* Does load-params between two stored trees of this schema, by changing target. */
    bool (*load_params)(sercat_context *context, sercat_node *target,
                        sercat_context *source_context, const sercat_node *source);
    /* Reports what the schema's own program would not load from a typed tree in that encoding. */
    bool (*check_output)(sercat_context *context, const sercat_node *stored, const char *encoding);
    /*
     * These two are asked about the groups of any container, whichever schema it has. layout names
     * how a group stores a sparse matrix, or is NULL if it stores none. to_tensor returns that
     * matrix in Binsparse's text form, and reports with paths from the group.
     */
    const char *(*layout)(const sercat_node *group);
    sercat_node *(*to_tensor)(sercat_context *context, const sercat_node *group);
} sercat_schema;

/* ---- The manifest ---- */

enum sercat_interface {
    SERCAT_ENCODING = 1,
    SERCAT_SCHEMA,
    SERCAT_FILTER,  /* see sercat/filter.h */
    SERCAT_FRONTEND /* see sercat/frontend.h */
};

/* A factory returns the interface's struct, such as a sercat_encoding, which must be static. */
typedef struct sercat_export {
    const char *name;
    enum sercat_interface interface;
    const void *(*factory)(void);
} sercat_export;

typedef struct sercat_manifest {
    uint32_t abi_version; /* stays first, so that any version can be refused */
    const char *description;
    const sercat_export *exports; /* ended by one without a name */
} sercat_manifest;

/* The function that the macros below define, and that the host looks for. */
SERCAT_API const sercat_manifest *sercat_plugin_manifest(void);

/*
 *     SERCAT_BEGIN_MANIFEST("Comma-separated values")
 *     SERCAT_EXPORT("csv", SERCAT_ENCODING, csv_encoding)
 *     SERCAT_END_MANIFEST
 */
/* clang-format off */
#define SERCAT_BEGIN_MANIFEST(description)                     \
    const sercat_manifest *sercat_plugin_manifest(void)        \
    {                                                          \
        static const char text[] = description;                \
        static const sercat_export exports[] = {
#define SERCAT_EXPORT(name, interface, factory)                \
            {name, interface, factory},
#define SERCAT_END_MANIFEST                                    \
            {NULL, SERCAT_ENCODING, NULL}};                    \
        static const sercat_manifest manifest = {SERCAT_ABI_VERSION, text, exports}; \
        return &manifest;                                      \
    }
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
