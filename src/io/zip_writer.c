#include "io/zip_writer.h"

#include "io/writing.h"
#include "io/zip.h"

#include <libdeflate.h>
#include <zlib.h>

#define DATA_DESCRIPTOR "PK\7\10"
#define FLAG_UTF8 0x800
/* The extra field that PyTorch pads with. Readers skip those that they do not know. */
#define PADDING_EXTRA_ID 0x4246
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

    sercat_output content; /* takes the bytes of a member, for its CRC and to deflate them */
    int level;
    uint64_t nbytes_left; /* from the position in the member to its end */
    uint32_t crc;         /* of the bytes since the last move */
    uint32_t moved_crc;   /* what those before it add to the member's */
};

static int drain(void *sink, const char *bytes, size_t nbytes)
{
    struct zip_writer *writer = sink;

    writer->nbytes_drained += nbytes;
    sercat_write(writer->target, bytes, nbytes);
    return writer->target->error_number;
}

static int move(void *sink, int64_t nbytes)
{
    struct zip_writer *writer = sink;

    writer->nbytes_drained += (uint64_t)nbytes;
    output_move(writer->target, nbytes);
    return writer->target->error_number;
}

/* A CRC is the sum of what each stretch gives in its place, so they may come in any order. */
static int move_content(void *sink, int64_t nbytes)
{
    struct zip_writer *writer = sink;

    writer->moved_crc ^= (uint32_t)crc32_combine(writer->crc, 0, (z_off_t)writer->nbytes_left);
    writer->crc = 0;
    writer->nbytes_left -= (uint64_t)nbytes;
    return 0;
}

static int drain_content(void *sink, const char *bytes, size_t nbytes)
{
    struct zip_writer *writer = sink;

    writer->crc = libdeflate_crc32(writer->crc, bytes, nbytes);
    writer->nbytes_left -= nbytes;
    if (writer->level != 0)
        deflate_write(&writer->output, (struct text){bytes, nbytes}, writer->level);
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
    writer->output.move = output->move ? move : NULL;
    arena_defer(&context->arena, free_output, &writer->output);
    output_init(&writer->content, drain_content, writer);
    arena_defer(&context->arena, free_output, &writer->content);
    writer->output.threads = writer->content.threads = context->settings.threads;
    writer->output.can_drain_behind = writer->content.can_drain_behind = true;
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

/* The size of an extra field that makes a member's bytes begin at a multiple of alignment. */
static size_t measure_padding(const struct zip_member *member, size_t alignment)
{
    uint64_t end = member->offset + ZIP_LOCAL_HEADER_NBYTES + strlen(member->name) +
                   (is_wide(member) ? 4 + 2 * sizeof(uint64_t) : 0);

    return alignment > 0 ? 4 + (alignment - (end + 4) % alignment) % alignment : 0;
}

/* The central header repeats the local one, with more around it. */
static void write_header(sercat_output *output, const struct zip_member *member, bool is_central,
                         size_t padding_nbytes)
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
    put(output, (is_wide(member) ? 4 + wide_nbytes : 0) + padding_nbytes, 2);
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
    if (padding_nbytes > 0) {
        put(output, PADDING_EXTRA_ID, 2);
        put(output, padding_nbytes - 4, 2);
    }
    for (size_t i = 4; i < padding_nbytes; i++)
        output_byte(output, 0);
}

/* Has the content written to the writer's own output for it, and notes its CRC. */
static bool take_content(struct zip_writer *writer, const struct zip_content *content,
                         struct zip_member *member)
{
    writer->crc = writer->moved_crc = 0;
    writer->level = content->level;
    writer->nbytes_left = content->nbytes;
    writer->content.move = content->level == 0 ? move_content : NULL;
    bool ok = content->write(&writer->content, content->state);
    output_flush(&writer->content);
    member->crc = writer->crc ^ writer->moved_crc;
    return ok;
}

static bool write_stored(struct zip_writer *writer, const struct zip_content *content)
{
    bool ok = content->write(&writer->output, content->state);

    /* No other thread may still be writing when the target is closed, or the position is read. */
    output_flush(&writer->output);
    return ok;
}

static bool write_deflated(struct zip_writer *writer, const struct zip_content *content,
                           struct zip_member *member)
{
    sercat_output *output = &writer->output;
    uint64_t start = position(writer);

    if (!take_content(writer, content, member))
        return false;
    deflate_finish(output);
    member->packed_nbytes = position(writer) - start;
    output_string(output, DATA_DESCRIPTOR);
    put(output, member->crc, 4);
    put(output, member->packed_nbytes, is_wide(member) ? 8 : 4);
    put(output, member->nbytes, is_wide(member) ? 8 : 4);
    return true;
}

bool zip_writer_add(struct zip_writer *writer, const struct zip_content *content)
{
    bool is_stored = content->level == 0;
    struct zip_member member = {
        .name = content->name,
        .offset = position(writer),
        .nbytes = content->nbytes,
        .packed_nbytes = is_stored ? content->nbytes : 0,
        .method = is_stored ? ZIP_STORED : ZIP_DEFLATED,
        .flags = FLAG_UTF8 | (is_stored ? 0 : ZIP_FLAG_DESCRIPTOR),
    };

    if (is_stored && !take_content(writer, content, &member))
        return false;
    write_header(&writer->output, &member, false, measure_padding(&member, content->alignment));
    if (!(is_stored ? write_stored(writer, content) : write_deflated(writer, content, &member)))
        return false;
    write_header(writer->directory, &member, true, 0);
    writer->nmembers++;
    return true;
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
