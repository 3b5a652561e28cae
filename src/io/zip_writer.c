#include "io/writing.h"
#include "io/zip.h"

#include <stdlib.h>
#include <zlib.h>

#define DATA_DESCRIPTOR "PK\7\10"
#define FLAG_DESCRIPTOR 0x8 /* the CRC and the sizes follow the data */
#define FLAG_UTF8 0x800
#define VERSION_DEFLATE 20
#define VERSION_ZIP64 45
#define MADE_ON_UNIX 0x300
#define FILE_MODE 0100644U
/* 1 January 1980, the earliest that ZIP has. */
#define FIXED_DATE (1 << 5 | 1)
/* A member this large gets sizes of 64 bits. Deflate cannot double a smaller one. */
#define MIN_WIDE_NBYTES INT32_MAX

struct zip_writer {
    sercat_output output; /* drains into target, so that the bytes are counted */
    sercat_output *target;
    uint64_t nbytes_drained;
    sercat_output *directory; /* the central directory, which is written last */
    uint64_t nmembers;
};

static int drain(void *sink, const char *bytes, size_t nbytes)
{
    struct zip_writer *writer = sink;

    writer->nbytes_drained += nbytes;
    sercat_write(writer->target, bytes, nbytes);
    return writer->target->error_number;
}

static void free_output(void *output)
{
    output_free(output);
}

struct zip_writer *zip_writer_new(sercat_context *context, sercat_output *output)
{
    struct zip_writer *writer = sercat_allocate(context, sizeof *writer);

    writer->target = output;
    writer->directory = sercat_output_to_memory(context);
    output_init(&writer->output, drain, writer);
    writer->output.threads = context->settings.threads;
    arena_defer(&context->arena, free_output, &writer->output);
    return writer;
}

static uint64_t position(const struct zip_writer *writer)
{
    return writer->nbytes_drained + (uint64_t)(writer->output.next - writer->output.start);
}

/* A number that is too large for its field leaves all bits set there. */
static void put(sercat_output *output, uint64_t number, size_t nbytes)
{
    if (nbytes < sizeof number && number >> 8 * nbytes != 0)
        number = UINT64_MAX;
    output_bytes(output, &number, nbytes);
}

static bool is_wide(const struct zip_member *member)
{
    return member->nbytes >= MIN_WIDE_NBYTES || member->offset >= MIN_WIDE_NBYTES;
}

/* The central header repeats the local one, with more around it. */
static void write_header(sercat_output *output, const struct zip_member *member, bool is_central)
{
    const uint64_t wide[] = {member->nbytes, member->packed_nbytes, member->offset};
    size_t wide_nbytes = is_central ? sizeof wide : sizeof wide - sizeof *wide;

    output_string(output, is_central ? ZIP_CENTRAL_HEADER : ZIP_LOCAL_HEADER);
    if (is_central)
        put(output, MADE_ON_UNIX | VERSION_ZIP64, 2);
    put(output, is_wide(member) ? VERSION_ZIP64 : VERSION_DEFLATE, 2);
    put(output, member->flags, 2);
    put(output, member->method, 2);
    put(output, 0, 2); /* the time of day */
    put(output, FIXED_DATE, 2);
    put(output, member->crc, 4);
    put(output, is_wide(member) ? UINT32_MAX : member->packed_nbytes, 4);
    put(output, is_wide(member) ? UINT32_MAX : member->nbytes, 4);
    put(output, strlen(member->name), 2);
    put(output, is_wide(member) ? 4 + wide_nbytes : 0, 2);
    if (is_central) {
        put(output, 0, 6); /* no comment, the first disk, not text */
        put(output, FILE_MODE << 16, 4);
        put(output, is_wide(member) ? UINT32_MAX : member->offset, 4);
    }
    output_string(output, member->name);
    if (is_wide(member)) {
        put(output, ZIP64_EXTRA_ID, 2);
        put(output, wide_nbytes, 2);
        output_bytes(output, wide, wide_nbytes);
    }
}

static void write_deflated(struct zip_writer *writer, struct zip_member *member, int level,
                           struct text head, struct text body)
{
    sercat_output *output = &writer->output;
    uint64_t start = position(writer);

    deflate_write(output, head, level);
    deflate_write(output, body, level);
    deflate_finish(output);
    member->packed_nbytes = position(writer) - start;
    output_string(output, DATA_DESCRIPTOR);
    put(output, member->crc, 4);
    put(output, member->packed_nbytes, is_wide(member) ? 8 : 4);
    put(output, member->nbytes, is_wide(member) ? 8 : 4);
}

void zip_writer_add(struct zip_writer *writer, const char *name, int level, struct text head,
                    struct text body)
{
    uLong crc = crc32_z(0, (const Bytef *)head.bytes, head.nbytes);
    struct zip_member member = {
        .name = name,
        .offset = position(writer),
        .nbytes = head.nbytes + body.nbytes,
        .packed_nbytes = level == 0 ? head.nbytes + body.nbytes : 0,
        /* zlib takes NULL as a request to start again. */
        .crc = (uint32_t)(body.nbytes ? crc32_z(crc, (const Bytef *)body.bytes, body.nbytes) : crc),
        .method = level == 0 ? ZIP_STORED : ZIP_DEFLATED,
        .flags = FLAG_UTF8 | (level == 0 ? 0 : FLAG_DESCRIPTOR),
    };

    write_header(&writer->output, &member, false);
    if (level == 0) {
        sercat_write(&writer->output, head.bytes, head.nbytes);
        sercat_write(&writer->output, body.bytes, body.nbytes);
    } else {
        write_deflated(writer, &member, level, head, body);
    }
    write_header(writer->directory, &member, true);
    writer->nmembers++;
}

static void write_wide_end(struct zip_writer *writer, uint64_t offset, uint64_t nbytes)
{
    sercat_output *output = &writer->output;

    output_string(output, ZIP64_END);
    put(output, 44, 8); /* the size of the rest */
    put(output, MADE_ON_UNIX | VERSION_ZIP64, 2);
    put(output, VERSION_ZIP64, 2);
    put(output, 0, 8); /* disk numbers */
    put(output, writer->nmembers, 8);
    put(output, writer->nmembers, 8);
    put(output, nbytes, 8);
    put(output, offset, 8);

    output_string(output, ZIP64_LOCATOR);
    put(output, 0, 4);
    put(output, offset + nbytes, 8);
    put(output, 1, 4); /* the number of disks */
}

void zip_writer_finish(struct zip_writer *writer)
{
    sercat_output *output = &writer->output;
    uint64_t offset = position(writer);
    size_t nbytes;
    const uint8_t *directory = sercat_output_bytes(writer->directory, &nbytes);

    sercat_write(output, directory, nbytes);
    if (writer->nmembers >= UINT16_MAX || position(writer) >= UINT32_MAX)
        write_wide_end(writer, offset, nbytes);
    output_string(output, ZIP_END);
    put(output, 0, 4); /* disk numbers */
    put(output, writer->nmembers, 2);
    put(output, writer->nmembers, 2);
    put(output, nbytes, 4);
    put(output, offset, 4);
    put(output, 0, 2); /* no comment */
    output_flush(output);
}
