/* What the parts of the HDF5 plugin share. */
#ifndef SERCAT_PLUGINS_HDF5_PLUGIN_H
#define SERCAT_PLUGINS_HDF5_PLUGIN_H

#include <hdf5.h>
#include <sercat/plugin.h>
#include <stdio.h>

/* Begins a string attribute that stands for another value: its JSON text follows. */
#define JSON_MARK "$json:"
#define JSON_MARK_NBYTES (sizeof JSON_MARK - 1)

#define MAX_TYPE_DEPTH 64

sercat_node *hdf5_read(sercat_context *context, const sercat_input *input);
bool hdf5_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* Call it before libhdf5, which then prints nothing and loads nothing. */
void library_start(void);
/* The cause of the first failure in libhdf5 since then. */
const char *library_error(void);

/* "parent/name" or "parent@name", owned by the context. */
const char *join_names(sercat_context *context, const char *parent, char separator,
                       const char *name);

/* ---- Types. The caller closes those that these return. ---- */

struct translation {
    sercat_element element;
    hid_t memory_type;       /* makes libhdf5 deliver that element */
    const char *unsupported; /* after a failure: what cannot be read, or NULL if libhdf5 failed */
};

/* Numbers get the machine's byte order, float16 is widened, and members keep their offsets. */
bool type_to_element(sercat_context *context, hid_t stored, struct translation *translation);

/* Negative on failure. */
hid_t type_from_element(const sercat_element *element);
/* UTF-8 of variable length, which is what h5py takes for a str. */
hid_t type_for_strings(void);

/* ---- Reading ---- */

/*
 * A damaged file can crash or stall libhdf5, so only a child process lets it read one.
 * The child describes the file through a pipe, in document order, and the parent builds the tree.
 *
 * Everything on the pipe is a number (uint64_t), a text (a number, then so many bytes) or an
 * element (type, nbytes, nfields, then for each field whether it has a name, its name, its offset
 * and its element). A message is the number of its kind, then:
 */
enum message {
    MESSAGE_PROBLEM = 1, /* an enum sercat_problem and a text; nothing follows */
    MESSAGE_MEMBER,      /* a role and a name, for the value that comes next */
    MESSAGE_GROUP,       /* members until MESSAGE_END */
    MESSAGE_END,
    MESSAGE_NULL,
    MESSAGE_STRINGS, /* a rank and its extents, then a MESSAGE_DATA for each string */
    MESSAGE_ARRAY,   /* a rank, its extents and an element, then the items in one of two ways: */
    MESSAGE_OFFSET,  /* where they are in the file */
    MESSAGE_DATA     /* a text; as many as it takes */
};

/* The child ends at its first problem, so its functions return no errors. */
/* An open group, dataset or attribute, and the objects above it. */
struct object {
    const struct object *parent;
    const char *name;
    hid_t id;
    bool is_attribute;
};

struct child {
    sercat_context *context;
    FILE *pipe;
    size_t file_nbytes;
};

void send_number(const struct child *child, uint64_t number);
void send_text(const struct child *child, const void *bytes, size_t nbytes);

/* Sends "NAME: message" and ends the process. */
_Noreturn void child_fail(const struct child *child, const struct object *object,
                          enum sercat_problem problem, const char *format, ...) SERCAT_PRINTF(4, 5);
/* Returns the result of a call into libhdf5, unless it is negative. */
int64_t child_check(const struct child *child, const struct object *object, int64_t result);

/* Grants the processor time for a step that yields nbytes. Past it, the system ends the child. */
void child_allow_time(const struct child *child, uint64_t nbytes);

/* Sends the value of a dataset or an attribute. */
void send_value(const struct child *child, const struct object *object);

/* Describes the file and ends the process. */
_Noreturn void child_run(sercat_context *context, const uint8_t *image, size_t nbytes, FILE *pipe);

/* ---- Writing ---- */

/*
 * libhdf5 can write only to a file or to memory, so it writes a temporary file without
 * a name. That has holes where uncompressed datasets belong, which are filled on the way to
 * the output: bulk data is neither held nor written twice.
 */
struct temporary_file {
    sercat_context *context;
    hid_t file;
    int descriptor;
    struct hole *holes;
    size_t nholes;
};

/* Properties that keep the order of a group's members and leave out times; negative on failure. */
hid_t group_properties(hid_t class);

bool temporary_open(sercat_context *context, struct temporary_file *temporary);
/* Says what belongs at an offset. The bytes are borrowed. */
void temporary_fill(struct temporary_file *temporary, uint64_t offset, const void *bytes,
                    size_t nbytes);
/* Writes the finished file, unless output is NULL. */
bool temporary_close(struct temporary_file *temporary, sercat_output *output);

struct chunks {
    size_t rank;
    const uint64_t *shape; /* of the dataset */
    size_t item_nbytes;
    hsize_t extents[H5S_MAX_RANK]; /* of a chunk */
};

/* For a dataset of rank 1 or more that is not empty. */
struct chunks chunks_plan(size_t rank, const uint64_t *shape, size_t item_nbytes);

/* Fills a dataset that has those chunks and the deflate filter alone, from row-major items. */
bool chunks_write(sercat_context *context, const struct chunks *chunks, hid_t dataset,
                  const void *items);

#endif
