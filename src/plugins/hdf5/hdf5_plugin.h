/* What the parts of the HDF5 plugin share. */
#ifndef SERCAT_PLUGINS_HDF5_PLUGIN_H
#define SERCAT_PLUGINS_HDF5_PLUGIN_H

#include "plugins/common.h"

#include <hdf5.h>
#include <stdio.h>
#include <sys/types.h>

/* Shapes and indices are handed to libhdf5 as they are, with a cast. */
_Static_assert(sizeof(hsize_t) == sizeof(uint64_t), "libhdf5 counts in 64 bits");

/* Begins a string attribute that stands for another value: its JSON text follows. */
#define JSON_MARK "$json:"

/*
 * In a sercat_storage. Its details are a struct filter. Those of the root are the size_t that gives
 * the whole size of its user block, also if that is a mere signature, such as MATLAB's header.
 */
#define ENCODING_NAME "hdf5"

sercat_node *hdf5_read(sercat_context *context, const sercat_input *input);
bool hdf5_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* Where the signature is, which is the size of the user block; SIZE_MAX if there is none. */
size_t superblock_find(const uint8_t *image, size_t nbytes);
/* Where the superblock says that the file ends, or nbytes if that is no earlier. */
size_t superblock_find_end(const uint8_t *image, size_t nbytes);
/* For a file that has one: whether it says that the file is open for writing. */
bool superblock_is_open(const uint8_t *image, size_t nbytes);
/* Makes it say, in this process's memory, that the file is closed and ends where it does. */
void superblock_close(uint8_t *image, size_t nbytes);

/* Call it before libhdf5, which then prints nothing and loads nothing. */
void library_start(void);
/* The cause of the first failure in libhdf5 since the last library_forget_error(). */
const char *library_error(void);
void library_forget_error(void);
/* As H5Oopen(), but it fails where a link leads to another file. */
hid_t open_object(hid_t group, const char *name);

/* ---- Elements. The caller closes the types that these return, which are negative on failure. */

#define MAX_TYPE_DEPTH 64
/* Begins the tag of the opaque type in which h5py keeps dates ("M8") and durations ("m8"). */
#define NUMPY_TAG "NUMPY:<"

/* The tag of a number that the file held in a type of libhdf5 2, which is then written again. */
#define NATIVE_TAG "native"
bool is_native(const sercat_element *element);

/* On failure, *unsupported says what cannot be read, or is NULL if libhdf5 failed. */
const sercat_element *element_from_type(sercat_context *context, hid_t type,
                                        const char **unsupported);

enum element_use {
    TYPE_IN_FILE,
    TYPE_IN_MEMORY,
    TYPE_WITHOUT_LABELS /* in memory; libhdf5 spoils an enum's unlabelled values if it converts */
};

hid_t type_from_element(const sercat_element *element, enum element_use use);

/* As HDF5 counts them, with the bit before the point if the float stores that. */
size_t count_mantissa_bits(const sercat_traits *traits);

bool has_booleans(const sercat_element *element);

struct visitor {
    unsigned forms;
    bool (*visit)(const sercat_element *element, uint8_t *items, size_t nitems, void *state);
    void *state;
};

/* Visits all parts of the items that have those forms: a sequence first, and then its items. */
bool visit_items(const struct visitor *visitor, const sercat_element *element, uint8_t *items,
                 size_t nitems);

/* References to regions, as records. The conversions work in place; a dataset is its address. */
sercat_element region_element(void);
bool is_region(const sercat_element *element);
bool regions_from_references(sercat_context *context, hid_t file, uint8_t *items, size_t nitems);
bool regions_to_references(hid_t file, uint8_t *items, size_t nitems);

/* ---- Filters and chunks ---- */

#define FILTER_MAX_NVALUES 8

struct filter {
    H5Z_filter_t id;
    size_t nvalues;
    unsigned values[FILTER_MAX_NVALUES];
};

/* Adds to libhdf5 the filters that it lacks. */
void filters_register(void);
/* The id is negative on failure. */
struct filter filter_at(hid_t creation, unsigned index);
/* Notes a filter in a storage. Returns whether it is the one that compresses. */
bool filter_describe(const struct filter *filter, sercat_storage *storage);
/* Gives a dataset's creation properties the filters for a storage. */
bool filters_set(hid_t creation, const sercat_storage *storage);
/* Whether filter_run() knows it. */
bool filter_can_run(const struct filter *filter);
/* Returns as codec_decode() does. Any thread may call it. */
size_t filter_run(const struct filter *filter, bool decodes, const uint8_t *in, size_t nbytes,
                  uint8_t *out, size_t capacity);

/*
 * Reads or writes a region of whole chunks, as far as the dataset has them. Where it can, this
 * filters chunks on all threads, since libhdf5 would use only one.
 */
bool region_transfer(sercat_context *context, hid_t dataset, const sercat_element *element,
                     hid_t memory_type, bool writes, const sercat_region *region, void *items);

/* ---- Reading ---- */

/*
 * A damaged file can crash or stall libhdf5, so only a child process lets it read one. The child
 * describes the file through a socket, in document order, and the parent builds the tree. Then the
 * child answers requests for regions of large datasets. It also does so right after a
 * dataset that may_be_read_at_once(), until a request has no address.
 */
enum message {
    MESSAGE_PROBLEM = 1, /* an enum sercat_problem and a string; the child has ended */
    MESSAGE_MEMBER,      /* a name, a role and a storage; see below */
    MESSAGE_END,
    MESSAGE_DAMAGE, /* a string about one chunk; any number may come before the answer to a request
                     */

    /* A group goes on with members and MESSAGE_END, a dataset with those and a value, and an
     * attribute with a value, which is one of these: */
    MESSAGE_NULL,
    MESSAGE_PLACEHOLDER,
    MESSAGE_CYCLE,   /* the name of the group that a link leads back to */
    MESSAGE_ITEMS,   /* the items; also the answer to a request */
    MESSAGE_OFFSET,  /* where the items are in the file */
    MESSAGE_DEFERRED /* the address for requests */
};

struct request {
    hobj_ref_t address;
    sercat_region region;
};

/* One end of the socket. */
struct channel {
    sercat_context *context;
    const sercat_input *input;
    FILE *stream;
    pid_t child; /* 0 in the child, which sends */
    bool has_failed;
    bool is_explained; /* the failure has been reported */
};

/*
 * The child passes a value by giving it; the parent gives zeros and takes the result. The child's
 * memory may be corrupt long before it crashes, so the parent checks all that it takes. After a
 * failure, results are zero.
 */
uint64_t pass_number(struct channel *channel, uint64_t number, uint64_t max);
const char *pass_string(struct channel *channel, const char *string);
bool pass_storage(struct channel *channel, sercat_storage *storage);
/* With all that they point to. */
uint8_t *pass_items(struct channel *channel, const sercat_storage *storage, uint8_t *items);
/* The same where the parent has room for them. */
bool pass_items_into(struct channel *channel, const sercat_element *element, uint8_t *items,
                     size_t nitems);
/* Makes the channel fail unless the condition holds. Returns whether it is still sound. */
bool channel_expect(struct channel *channel, bool condition);
/* Whether the host may ask for the items of a deferred dataset while it is being added. */
bool may_be_read_at_once(sercat_context *context, const sercat_storage *storage);

static inline uint64_t count_items(const sercat_storage *storage)
{
    return sercat_shape_product(storage->rank, storage->shape, 1);
}

/* Forks a child that runs child_describe() and then answers requests. */
bool process_start(struct channel *channel);
/* Ends the child. If the channel has failed without a report, says why. */
void process_stop(struct channel *channel);

/* The child ends at the first sign of damage, so its functions return no errors. */
struct child {
    struct channel channel;
    hid_t file;
    size_t file_nbytes;
    uint64_t nmembers_left; /* that may yet be sent */
    void *seen;    /* the names of the objects that have been sent as themselves, by address */
    void *targets; /* the names of all objects by address, once a reference has been read */
};

/* An open group, dataset, named type or attribute. */
struct object {
    struct child *child;
    const char *name; /* from the root, as h5dump has it, with "@" before an attribute; or NULL */
    hid_t id;

    /* For the walk over the groups. */
    const struct object *parent;
    hobj_ref_t address;
    bool is_linked; /* it was reached through a link, so it is not where it belongs */
};

/* Sends "NAME: message" and ends the process. */
_Noreturn void object_fail(const struct object *object, enum sercat_problem problem,
                           const char *format, ...) SERCAT_PRINTF(3, 4);
/* Returns the result of a call into libhdf5, unless it is negative. */
int64_t object_check(const struct object *object, int64_t result);
/* After a call has failed: says that libhdf5 is too old, if so, and otherwise ends the process. */
const char *object_excuse(const struct object *object);
/* Grants the processor time for a step that yields nbytes. Past it, the system ends the child. */
void child_allow_time(const struct child *child, uint64_t nbytes);

/* Answers requests until the parent has no more. */
void child_serve(struct child *child);

void child_describe(struct child *child);
/* The name of the object that a reference leads to, or NULL. */
const char *child_find_target(struct child *child, hobj_ref_t address);

/* The value of a dataset or an attribute, ready to be sent. */
struct value {
    sercat_storage storage;
    enum message message;
    uint8_t *items;
    uint64_t position; /* the offset or the address */
};

void value_read(const struct object *object, struct value *value);
/* Also frees it. */
void value_send(struct child *child, struct value *value);
void value_send_region(struct child *child, const struct request *request);

/* ---- Writing ---- */

/*
 * libhdf5 can write only to a file or to memory, so it writes a temporary file without a name. That
 * has holes where uncompressed datasets belong, which are filled on the way to the output: bulk
 * data is neither held nor written twice.
 */
struct temporary_file {
    sercat_context *context;
    hid_t file;
    int descriptor;
    struct hole *holes;
    size_t nholes;
};

/* Properties that keep the order of members and leave out times; negative on failure. */
hid_t object_properties(hid_t class);

bool temporary_open(sercat_context *context, const sercat_storage *root,
                    struct temporary_file *temporary);
/* Says which items belong at an offset. They are read when the file is written. */
void temporary_fill(struct temporary_file *temporary, uint64_t offset, const sercat_array *items);
/* Writes the finished file, unless output is NULL. */
bool temporary_close(struct temporary_file *temporary, sercat_output *output);

/* Reports the failure of libhdf5 at a member, unless ok. */
bool writer_check(sercat_context *context, const sercat_storage *storage, bool ok);
/* The storage with the nearest element that HDF5 has. */
sercat_storage writer_adapt(sercat_context *context, const sercat_storage *storage);
/* Gives a dataset or an attribute all its items at once. What they refer to must exist. */
bool writer_fill(const struct temporary_file *temporary, hid_t id, const sercat_node *node,
                 const sercat_storage *storage);
hid_t writer_space(const sercat_storage *storage, bool may_grow);

/* naming is a link's creation properties. The dataset is filled too, unless it holds references. */
hid_t dataset_create(struct temporary_file *temporary, hid_t group, const sercat_child *member,
                     hid_t naming);

#endif
