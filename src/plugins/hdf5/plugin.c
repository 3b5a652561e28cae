/* HDF5 files as groups of attributes and datasets. */
#include "hdf5_plugin.h"

#include <string.h>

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
    filters_register();
    library_forget_error();
}

void library_forget_error(void)
{
    *first_error = '\0';
}

static herr_t refuse_external_link(const char *parent_file, const char *parent_group,
                                   const char *file, const char *object, unsigned *flags,
                                   hid_t access, void *state)
{
    (void)parent_file, (void)parent_group, (void)file, (void)object;
    (void)flags, (void)access, (void)state;
    return -1;
}

hid_t open_object(hid_t group, const char *name)
{
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    hid_t object = H5Pset_elink_cb(access, refuse_external_link, NULL) < 0
                       ? H5I_INVALID_HID
                       : H5Oopen(group, name, access);

    H5Pclose(access);
    return object;
}

const char *library_error(void)
{
    /* Some functions, such as H5Aiterate2(), fail without calling the handler. */
    note_error(H5E_DEFAULT, NULL);
    return *first_error ? first_error : "libhdf5 gives no reason";
}

static int bid(const sercat_input *input)
{
    size_t nbytes;
    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);

    return superblock_find(bytes, nbytes) != SIZE_MAX ? SERCAT_BID_CERTAIN : SERCAT_BID_NO;
}

static const void *hdf5_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "HDF5 groups, attributes and datasets",
        .extensions = ".h5 .hdf5",
        .model = SERCAT_MODEL_GROUPS,
        .flags = SERCAT_KEEPS_STORAGE,
        .bid = bid,
        .read = hdf5_read,
        .write = hdf5_write,
        .kept_details = SERCAT_UNITS | SERCAT_LABELS | SERCAT_USER_BLOCK | SERCAT_TYPED_ATTRIBUTES,
    };

    return &encoding;
}

SERCAT_BEGIN_MANIFEST("HDF5 files, through libhdf5")
SERCAT_EXPORT(ENCODING_NAME, SERCAT_ENCODING, hdf5_encoding)
SERCAT_END_MANIFEST
