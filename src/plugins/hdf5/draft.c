#include "draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COPY_NBYTES (64 << 10)

struct hole {
    struct hole *next;
    uint64_t offset;
    const void *bytes;
    size_t nbytes;
};

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

static bool report_failure(const struct draft *draft, const char *cause)
{
    return sercat_report(draft->context, SERCAT_SYSTEM, NULL, NULL,
                         "cannot prepare the HDF5 file in %s (TMPDIR): %s", temporary_directory(),
                         cause);
}

hid_t draft_group_properties(hid_t class)
{
    hid_t properties = H5Pcreate(class);

    if (H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED) >=
            0 &&
        H5Pset_attr_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED) >=
            0 &&
        H5Pset_obj_track_times(properties, false) >= 0)
        return properties;
    H5Pclose(properties);
    return H5I_INVALID_HID;
}

static hid_t create_file(const char *name)
{
    hid_t creation = draft_group_properties(H5P_FILE_CREATE);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;

    /* The oldest format in which an attribute may be larger than 64 KB. */
    if (H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18) >= 0)
        file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
    H5Pclose(access);
    H5Pclose(creation);
    return file;
}

bool draft_open(sercat_context *context, struct draft *draft)
{
    char *name = (char *)join_names(context, temporary_directory(), '/', "sercat-XXXXXX");

    *draft = (struct draft){.context = context, .descriptor = mkostemp(name, O_CLOEXEC)};
    if (draft->descriptor < 0)
        return report_failure(draft, strerror(errno));
    draft->file = create_file(name);
    unlink(name);
    if (draft->file >= 0)
        return true;
    close(draft->descriptor);
    return report_failure(draft, library_error());
}

void draft_fill(struct draft *draft, uint64_t offset, const void *bytes, size_t nbytes)
{
    struct hole *hole = sercat_allocate(draft->context, sizeof *hole);

    *hole = (struct hole){draft->holes, offset, bytes, nbytes};
    draft->holes = hole;
    draft->nholes++;
}

static int compare_holes(const void *left, const void *right)
{
    uint64_t left_offset = ((const struct hole *)left)->offset;
    uint64_t right_offset = ((const struct hole *)right)->offset;

    return (left_offset > right_offset) - (left_offset < right_offset);
}

static const struct hole *sort_holes(const struct draft *draft)
{
    struct hole *sorted = sercat_allocate(draft->context, draft->nholes * sizeof *sorted);
    struct hole *next = sorted;

    for (const struct hole *hole = draft->holes; hole; hole = hole->next)
        *next++ = *hole;
    qsort(sorted, draft->nholes, sizeof *sorted, compare_holes);
    return sorted;
}

/* Stops at end, or at the end of the draft. */
static bool copy_part(const struct draft *draft, uint64_t offset, uint64_t end,
                      sercat_output *output)
{
    char bytes[COPY_NBYTES];

    while (offset < end) {
        size_t nbytes_wanted = end - offset < sizeof bytes ? end - offset : sizeof bytes;
        ssize_t nbytes = pread(draft->descriptor, bytes, nbytes_wanted, (off_t)offset);

        if (nbytes < 0)
            return report_failure(draft, strerror(errno));
        if (nbytes == 0)
            return end == UINT64_MAX || report_failure(draft, "it ends early");
        sercat_write(output, bytes, (size_t)nbytes);
        offset += (uint64_t)nbytes;
    }
    return true;
}

static bool copy_filled(const struct draft *draft, sercat_output *output)
{
    const struct hole *holes = sort_holes(draft);
    uint64_t offset = 0;

    for (size_t i = 0; i < draft->nholes; i++) {
        if (!copy_part(draft, offset, holes[i].offset, output))
            return false;
        sercat_write(output, holes[i].bytes, holes[i].nbytes);
        offset = holes[i].offset + holes[i].nbytes;
    }
    return copy_part(draft, offset, UINT64_MAX, output);
}

bool draft_close(struct draft *draft, sercat_output *output)
{
    bool ok = H5Fclose(draft->file) >= 0;

    if (output)
        ok = ok ? copy_filled(draft, output) : report_failure(draft, library_error());
    close(draft->descriptor);
    return ok;
}
