/*
 * ZIP archives, which hold NPZ files, Zarr stores and the checkpoints of PyTorch and Keras. Most
 * readers need only sercat_input_has(), _open() and _list(), which treat one as a directory.
 *
 * The layout is read here because libzip cannot say where a member's bytes lie, so that they could
 * not be borrowed from the mapped file, and because it writes only where it can seek.
 */
#ifndef SERCAT_IO_ZIP_H
#define SERCAT_IO_ZIP_H

#include "io/input.h"

#define ZIP_LOCAL_HEADER "PK\3\4"
#define ZIP_CENTRAL_HEADER "PK\1\2"
#define ZIP_END "PK\5\6"
#define ZIP64_END "PK\6\6"
#define ZIP64_LOCATOR "PK\6\7"
#define ZIP64_EXTRA_ID 1
#define ZIP_LOCAL_HEADER_NBYTES 30
#define ZIP_FLAG_DESCRIPTOR 0x8 /* the CRC and the sizes follow the data */

enum zip_method {
    ZIP_STORED = 0,
    ZIP_DEFLATED = 8
};

struct zip_member {
    const char *name;
    uint64_t offset; /* of its local header */
    uint64_t nbytes;
    uint64_t packed_nbytes;
    uint32_t crc;
    uint16_t method;
    uint16_t flags;
    bool is_verified; /* its CRC has been found right */
};

/* ---- Reading ---- */

struct zip {
    const sercat_input *file;
    const char *fault; /* why the list of members cannot be read, or NULL */
    size_t nmembers;
    struct zip_member *members;       /* in the archive's order */
    const struct zip_member **sorted; /* by name; of several with one name, the latest first */
    const char *folder;               /* the one that holds all members, without a slash; or "" */
    size_t directory_offset;          /* where the list of members begins */
    struct text comment;
    size_t end_offset; /* where the comment ends */
};

/* NULL if the input does not begin as a ZIP archive. Reports nothing. */
const struct zip *zip_index(sercat_context *context, const sercat_input *file);
/* Reports the fault, if there is one. */
bool zip_check(sercat_context *context, const struct zip *zip);

/* False for a folder, and for what macOS adds. */
bool zip_is_file(const struct zip_member *member);

/* NULL if there is none of that name. */
const struct zip_member *zip_find(const struct zip *zip, const char *name);
/* These three take a path without a final slash. The names are as from sercat_input_list(). */
bool zip_has_folder(const struct zip *zip, const char *path);
bool zip_has_file_below(const struct zip *zip, const char *path);
const char *const *zip_list(sercat_context *context, const struct zip *zip, const char *path);

/* Checks the member's CRC. Its bytes are borrowed from the file unless they are compressed. */
sercat_input *zip_open(sercat_context *context, const struct zip *zip,
                       const struct zip_member *member);
/* Up to nbytes from a member's start, perhaps without that check. bytes is NULL on failure. */
struct text zip_peek(sercat_context *context, const struct zip *zip,
                     const struct zip_member *member, size_t nbytes);

/* Checks the CRC of a stored member, on all threads. Only the first call takes time. */
bool zip_verify(sercat_context *context, const struct zip *zip, const struct zip_member *member);

/* Reads parts of a compressed member in bounded memory. The context owns it. */
struct zip_stream *zip_stream_new(sercat_context *context, const struct zip *zip,
                                  const struct zip_member *member);
/* It is quickest in order. The read that reaches the member's end checks the CRC. */
bool zip_stream_read(sercat_context *context, struct zip_stream *stream, uint64_t offset,
                     size_t nbytes, void *bytes);

/*
 * All of a compressed member, for reading in any order. A large one goes to a temporary file. The
 * stream's context owns the bytes, which are NULL on failure.
 */
const char *zip_stream_spool(sercat_context *context, struct zip_stream *stream);

/* Where a member's packed bytes begin in the file, or 0 if its local header is not there. */
size_t zip_data_offset(const struct zip *zip, const struct zip_member *member);

#endif
