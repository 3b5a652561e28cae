#include "encodings/foreign.h"

#include "base/memory.h"

#include <ctype.h>

#define NOT_READ ", which sercat does not read"
#define SIGNATURE(offset, bytes, message)           \
    {                                               \
        offset, {bytes, sizeof(bytes) - 1}, message \
    }

static const struct {
    size_t offset;
    struct text bytes;
    const char *message;
} signatures[] = {
    SIGNATURE(0, "MATLAB 5.0 MAT-file", "this is a MATLAB 5 file" NOT_READ "; save it with -v7.3"),
    SIGNATURE(0, "CDF\1", "this is classic NetCDF" NOT_READ "; convert it with nccopy -k nc4"),
    SIGNATURE(0, "CDF\2", "this is classic NetCDF" NOT_READ "; convert it with nccopy -k nc4"),
    SIGNATURE(0, "CDF\5", "this is classic NetCDF" NOT_READ "; convert it with nccopy -k nc4"),
    SIGNATURE(0, "\16\3\23\1", "this is HDF4" NOT_READ "; convert it with h4toh5"),
    SIGNATURE(4, "1AY&SY", "this is compressed with bzip2; pipe it through bzip2 -dc"),
    SIGNATURE(0, "\3757zXZ\0", "this is compressed with xz; pipe it through xz -dc"),
    SIGNATURE(0, "\x28\xB5\x2F\xFD", "this is compressed with zstd; pipe it through zstd -dc"),
    SIGNATURE(0, "\x04\x22\x4D\x18", "this is compressed with LZ4; pipe it through lz4 -dc"),
    SIGNATURE(0, "7z\xBC\xAF\x27\x1C", "this is a 7-Zip archive; unpack it first"),
    SIGNATURE(257, "ustar", "this is a tar archive; unpack it first"),
    SIGNATURE(0, "PAR1", "this is a Parquet file" NOT_READ),
    SIGNATURE(0, "ARROW1", "this is an Arrow file" NOT_READ),
    SIGNATURE(0, "SQLite format 3", "this is an SQLite database" NOT_READ),
    SIGNATURE(0, "GGUF", "this is a GGUF model" NOT_READ),
    SIGNATURE(3, "serialization::archive", "this is a Boost.Serialization archive" NOT_READ),
    SIGNATURE(8, "serialization::archive", "this is a Boost.Serialization archive" NOT_READ),
};

/* A byte order mark and then an ASCII character, in either byte order. */
static bool is_utf16(struct text content)
{
    const char *bytes = content.bytes;

    return content.nbytes >= 4 &&
           ((text_starts_with(content, "\xFF\xFE") && bytes[2] && !bytes[3]) ||
            (text_starts_with(content, "\xFE\xFF") && !bytes[2] && bytes[3]));
}

/* Takes a line, and counts its separators outside quotes. A line that is not text has none. */
static size_t count_separators(struct text *rest, char separator)
{
    size_t count = 0;
    bool is_quoted = false;

    while (rest->nbytes > 0) {
        uint8_t byte = (uint8_t)rest->bytes[0];
        *rest = text_skip(*rest, 1);
        if (byte == '\n' && !is_quoted)
            break;
        if (iscntrl(byte) && !isspace(byte))
            return 0;
        is_quoted ^= byte == '"';
        count += byte == (uint8_t)separator && !is_quoted;
    }
    return count;
}

/* Whether the first two lines have the same number of fields, and do not begin like JSON or XML. */
static bool is_table(struct text content, char separator)
{
    struct text rest = text_skip_byte_order_mark(content);

    while (rest.nbytes > 0 && isspace((uint8_t)rest.bytes[0]))
        rest = text_skip(rest, 1);
    if (rest.nbytes == 0 || strchr("{[</%", rest.bytes[0]))
        return false;
    size_t count = count_separators(&rest, separator);
    return count > 0 && count_separators(&rest, separator) == count;
}

const char *foreign_describe(struct text content)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct text bytes = signatures[i].bytes;
        if (content.nbytes >= signatures[i].offset + bytes.nbytes &&
            memcmp(content.bytes + signatures[i].offset, bytes.bytes, bytes.nbytes) == 0)
            return signatures[i].message;
    }
    if (is_utf16(content))
        return "the text is UTF-16; turn it into UTF-8 with iconv -f UTF-16 -t UTF-8";
    if (is_table(content, ',') || is_table(content, ';') || is_table(content, '\t'))
        return "this looks like CSV" NOT_READ;
    return NULL;
}
