#include "encodings/foreign.h"

#include "base/memory.h"

#include <ctype.h>
#include <sys/param.h>

#define SURVEYED_NBYTES ((size_t)16 << 10)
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
    SIGNATURE(0, "7z\xBC\xAF\x27\x1C", "this is a 7-Zip archive; unpack it first"),
    SIGNATURE(257, "ustar", "this is a tar archive; unpack it first"),
    SIGNATURE(0, "version https://git-lfs",
              "this is a Git LFS pointer, not the file itself; fetch that with git lfs pull"),
    SIGNATURE(0, "PAR1", "this is a Parquet file" NOT_READ),
    SIGNATURE(0, "ARROW1", "this is an Arrow file" NOT_READ),
    SIGNATURE(0, "SQLite format 3", "this is an SQLite database" NOT_READ),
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

/* Takes the next line of text without NUL, and returns it without the blanks at its start. */
static struct text take_line(struct text *rest)
{
    struct text line = text_before(*rest, "\n");

    *rest = text_skip(*rest, MIN(line.nbytes + 1, rest->nbytes));
    return text_trim_start(line);
}

/* The third line begins with the matrix's type, such as RUA, and the fourth with a format. */
static bool is_harwell_boeing(struct text start)
{
    static const char *const letters[] = {"RCPIQ", "SUHZR", "AE"};

    take_line(&start);
    take_line(&start);
    struct text type = take_line(&start);
    for (size_t i = 0; i < COUNT_OF(letters); i++) {
        if (type.nbytes <= i || !strchr(letters[i], toupper((uint8_t)type.bytes[i])))
            return false;
    }
    return text_starts_with(take_line(&start), "(");
}

static bool is_cxx_source(struct text start)
{
    static const char *const openings[] = {"#include",  "#pragma ",   "#ifndef ",  "struct ",
                                           "template<", "template <", "namespace "};

    while (start.nbytes > 0) {
        struct text line = take_line(&start);
        for (size_t i = 0; i < COUNT_OF(openings); i++) {
            if (text_starts_with(line, openings[i]))
                return true;
        }
    }
    return false;
}

/* These formats are text without a signature. */
static const char *describe_text(struct text content)
{
    struct text start = text_skip_byte_order_mark(content);

    start.nbytes = MIN(start.nbytes, SURVEYED_NBYTES);
    if (start.nbytes == 0 || memchr(start.bytes, '\0', start.nbytes))
        return NULL;
    if (is_harwell_boeing(start))
        return "this is a Harwell-Boeing matrix" NOT_READ "; SciPy's hb_read and mmwrite turn it "
               "into Matrix Market";
    if (is_cxx_source(start))
        return "this is C++ source, not an archive; sercat types FILE --root TYPE makes a "
               "declaration of it";
    return NULL;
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
    return describe_text(content);
}
