/* HDF5 files as groups of attributes and datasets. */
#include "hdf5_plugin.h"

#include <string.h>

#define SIGNATURE "\211HDF\r\n\032\n"
#define SIGNATURE_NBYTES (sizeof SIGNATURE - 1)
#define MIN_USER_BLOCK_NBYTES 512

static char first_error[200];

/* The innermost error comes first, and is the one that names the cause. */
static herr_t note_cause(unsigned position, const H5E_error2_t *error, void *unused)
{
    (void)unused;
    if (position == 0 && error->desc)
        snprintf(first_error, sizeof first_error, "%.*s", (int)strcspn(error->desc, "\n"),
                 error->desc);
    return 0;
}

/* Every call into libhdf5 clears its errors, even one that only closes something. */
static herr_t note_error(hid_t stack, void *unused)
{
    return *first_error ? 0 : H5Ewalk2(stack, H5E_WALK_UPWARD, note_cause, unused);
}

void library_start(void)
{
    /* Its exit handler crashes if a file could not be closed. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, note_error, NULL);
    H5PLset_loading_state(0);
    *first_error = '\0';
}

const char *library_error(void)
{
    return *first_error ? first_error : "libhdf5 gives no reason";
}

const char *join_names(sercat_context *context, const char *parent, char separator,
                       const char *name)
{
    size_t nbytes = strlen(parent) + strlen(name) + 2;
    char *joined = sercat_allocate(context, nbytes);

    snprintf(joined, nbytes, "%s%c%s", parent, separator, name);
    return joined;
}

/* A user block, whose size is a power of two, may come before the signature. */
static int bid(const sercat_input *input)
{
    size_t nbytes;
    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);

    for (size_t offset = 0; bytes && offset + SIGNATURE_NBYTES <= nbytes;
         offset = offset ? 2 * offset : MIN_USER_BLOCK_NBYTES) {
        if (memcmp(bytes + offset, SIGNATURE, SIGNATURE_NBYTES) == 0)
            return SERCAT_BID_CERTAIN;
    }
    return SERCAT_BID_NO;
}

static const void *hdf5_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "HDF5 groups, attributes and datasets",
        .extensions = ".h5 .hdf5",
        .model = SERCAT_MODEL_GROUPS,
        .bid = bid,
        .read = hdf5_read,
        .write = hdf5_write,
    };

    return &encoding;
}

SERCAT_BEGIN_MANIFEST("HDF5 files, through libhdf5")
SERCAT_EXPORT("hdf5", SERCAT_ENCODING, hdf5_encoding)
SERCAT_END_MANIFEST
