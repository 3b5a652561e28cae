#include "hdf5_plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COPY_NBYTES (64 << 10)

struct hole {
    uint64_t offset;
    const sercat_array *items;
};

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

static bool report_failure(const struct temporary_file *temporary, const char *cause)
{
    return sercat_report(temporary->context, SERCAT_SYSTEM, NULL, NULL,
                         "cannot prepare the HDF5 file in %s (TMPDIR): %s", temporary_directory(),
                         cause);
}

hid_t object_properties(hid_t class)
{
    unsigned order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    hid_t properties = H5Pcreate(class);
    bool has_links = class == H5P_FILE_CREATE || class == H5P_GROUP_CREATE;

    if ((!has_links || H5Pset_link_creation_order(properties, order) >= 0) &&
        H5Pset_attr_creation_order(properties, order) >= 0 &&
        H5Pset_obj_track_times(properties, false) >= 0)
        return properties;
    H5Pclose(properties);
    return H5I_INVALID_HID;
}

static hid_t create_file(const char *name, size_t user_block_nbytes)
{
    hid_t creation = object_properties(H5P_FILE_CREATE);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;

    /* The oldest format in which an attribute may be larger than 64 KB. A newer one is used only
     * for a type that needs it. */
    if (H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST) >= 0 &&
        H5Pset_userblock(creation, user_block_nbytes) >= 0)
        file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
    H5Pclose(access);
    H5Pclose(creation);
    return file;
}

bool temporary_open(sercat_context *context, const sercat_storage *root,
                    struct temporary_file *temporary)
{
    char *name = text_format(context, "%s/sercat-XXXXXX", temporary_directory());
    const size_t *details = storage_details(root, ENCODING_NAME);
    size_t block_nbytes = details ? *details : 0;

    *temporary =
        (struct temporary_file){.context = context, .descriptor = mkostemp(name, O_CLOEXEC)};
    if (temporary->descriptor < 0)
        return report_failure(temporary, strerror(errno));
    temporary->file = create_file(name, block_nbytes);
    unlink(name);
    if (temporary->file >= 0 && (!details || pwrite(temporary->descriptor, root->user_block,
                                                    block_nbytes, 0) == (ssize_t)block_nbytes))
        return true;
    report_failure(temporary, temporary->file < 0 ? library_error() : strerror(errno));
    temporary_close(temporary, NULL);
    return false;
}

void temporary_fill(struct temporary_file *temporary, uint64_t offset, const sercat_array *items)
{
    temporary->holes =
        array_grow(temporary->context, temporary->holes, temporary->nholes, sizeof(struct hole));
    temporary->holes[temporary->nholes++] = (struct hole){offset, items};
}

static int compare_holes(const void *left, const void *right)
{
    uint64_t left_offset = ((const struct hole *)left)->offset;
    uint64_t right_offset = ((const struct hole *)right)->offset;

    return (left_offset > right_offset) - (left_offset < right_offset);
}

/* Stops at end, or at the end of the file. */
static bool copy_part(const struct temporary_file *temporary, uint64_t offset, uint64_t end,
                      sercat_output *output)
{
    char bytes[COPY_NBYTES];

    while (offset < end) {
        size_t nbytes_wanted = end - offset < sizeof bytes ? end - offset : sizeof bytes;
        ssize_t nbytes = pread(temporary->descriptor, bytes, nbytes_wanted, (off_t)offset);

        if (nbytes < 0)
            return report_failure(temporary, strerror(errno));
        if (nbytes == 0)
            return end == UINT64_MAX || report_failure(temporary, "it ends early");
        sercat_write(output, bytes, (size_t)nbytes);
        offset += (uint64_t)nbytes;
    }
    return true;
}

static bool copy_filled(const struct temporary_file *temporary, sercat_output *output)
{
    struct hole *holes = temporary->holes;
    uint64_t offset = 0;

    if (temporary->nholes > 1)
        qsort(holes, temporary->nholes, sizeof *holes, compare_holes);
    for (size_t i = 0; i < temporary->nholes; i++) {
        const sercat_array *items = holes[i].items;
        if (!copy_part(temporary, offset, holes[i].offset, output) ||
            !sercat_write_array(temporary->context, items, output))
            return false;
        offset = holes[i].offset +
                 sercat_shape_product(items->rank, items->shape, items->element->nbytes);
    }
    return copy_part(temporary, offset, UINT64_MAX, output);
}

bool temporary_close(struct temporary_file *temporary, sercat_output *output)
{
    bool ok = H5Fclose(temporary->file) >= 0;

    if (output)
        ok = ok ? copy_filled(temporary, output) : report_failure(temporary, library_error());
    close(temporary->descriptor);
    return ok;
}
