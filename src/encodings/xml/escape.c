/* Escaping what XML or libxml2 cannot hold. */
#include "encodings/xml/private.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

/* ---- Names ---- */

#define ESCAPE_NBYTES (sizeof "_x0020_" - 1)
#define NO_CHARACTER 0xFFFF

/* The bytes at which cereal's loader takes a name to end. */
static const bool ends_name[256] = {
    ['\0'] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true,
    [' '] = true,  ['/'] = true,  ['>'] = true,  ['?'] = true,
};

/* The code of the escape at an index, whatever its last byte is; -1 if there is none. */
static long escape_code(struct text name, size_t index)
{
    const char *escape = name.bytes + index;
    if (escape[0] != '_' || name.nbytes - index < ESCAPE_NBYTES || escape[1] != 'x')
        return -1;
    char digits[5] = {0};
    for (size_t i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)escape[2 + i]))
            return -1;
        digits[i] = escape[2 + i];
    }
    long code = strtol(digits, NULL, 16);
    bool is_ours = code == NO_CHARACTER || code == '_' || code == '!';
    return is_ours || (code < 256 && ends_name[code]) ? code : -1;
}

static inline bool needs_escape(struct text name, size_t index)
{
    unsigned char byte = (unsigned char)name.bytes[index];
    if (byte != '_')
        return ends_name[byte] || (byte == '!' && index == 0);
    if (escape_code(name, index) < 0)
        return false;
    /* The underscore that opens a real escape would close this false one. */
    unsigned char last = (unsigned char)name.bytes[index + ESCAPE_NBYTES - 1];
    return last == '_' || ends_name[last];
}

void xml_name_write(sercat_output *output, struct text name)
{
    if (name.nbytes == 0)
        output_printf(output, "_x%04X_", NO_CHARACTER);
    size_t start = 0;
    for (size_t i = 0; i < name.nbytes; i++) {
        if (!needs_escape(name, i))
            continue;
        output_bytes(output, name.bytes + start, i - start);
        output_printf(output, "_x%04X_", (unsigned char)name.bytes[i]);
        start = i + 1;
    }
    output_bytes(output, name.bytes + start, name.nbytes - start);
}

name_id xml_name_intern(struct text element_name)
{
    if (element_name.nbytes < ESCAPE_NBYTES ||
        !memchr(element_name.bytes, '_', element_name.nbytes) ||
        !memchr(element_name.bytes, 'x', element_name.nbytes))
        return name_intern(element_name);

    struct buffer name = {0};
    for (size_t i = 0; i < element_name.nbytes; i++) {
        char byte = element_name.bytes[i];
        long code = escape_code(element_name, i);
        if (code >= 0 && element_name.bytes[i + ESCAPE_NBYTES - 1] == '_') {
            i += ESCAPE_NBYTES - 1;
            if (code == NO_CHARACTER)
                continue;
            byte = (char)code;
        }
        buffer_append(&name, &byte, 1);
    }
    name_id interned = name_intern((struct text){buffer_string(&name), name.nbytes});
    buffer_free(&name);
    return interned;
}

/* ---- Bytes on their way through libxml2 ---- */

#define ENCODED_BASE 0xF700U
#define ENCODED_LEAD_BYTE 0xEF
#define LAST_CHARACTER 0x10FFFFU

static char *encode_byte(char byte, char *output)
{
    return output + utf8_encode(ENCODED_BASE + (unsigned char)byte, output);
}

/* The character of "&#N;" or "&#xN;" at next, or 0 if there is none. *after becomes its end. */
static uint32_t read_reference(const char *next, const char *end, const char **after)
{
    if (end - next < 4 || next[1] != '#')
        return 0;
    bool is_hexadecimal = next[2] == 'x';
    uint32_t character = 0;
    for (next += 2 + is_hexadecimal; next < end && character <= LAST_CHARACTER; next++) {
        int digit = tolower((unsigned char)*next);
        if (digit == ';') {
            *after = next + 1;
            return character;
        }
        if (!(is_hexadecimal ? isxdigit(digit) : isdigit(digit)))
            break;
        character *= is_hexadecimal ? 16 : 10;
        character += (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return 0;
}

/* libxml2 would refuse these references, or yield what looks like an encoded byte. */
static bool needs_encoding(uint32_t character)
{
    return (character > 0 && character < ' ') || character >> 8 == ENCODED_BASE >> 8 ||
           character == 0xFFFE || character == 0xFFFF;
}

static char *pass_ampersand(struct xml_segment *segment, char *output)
{
    const char *after = NULL;
    uint32_t character = read_reference(segment->next, segment->end, &after);
    if (!needs_encoding(character)) {
        *output = *segment->next++;
        return output + 1;
    }
    char bytes[4];
    size_t nbytes = utf8_encode(character, bytes);
    for (size_t i = 0; i < nbytes; i++)
        output = encode_byte(bytes[i], output);
    segment->next = after;
    return output;
}

static char *pass_odd_byte(struct xml_segment *segment, char *output)
{
    char byte = *segment->next;
    if (byte == '&' && segment->kind == XML_SEGMENT_TEXT)
        return pass_ampersand(segment, output);
    segment->next++;
    bool is_before_lf = segment->next < segment->end && *segment->next == '\n';
    if (byte == '\r' && segment->line_end == XML_LINE_END_CRLF && is_before_lf)
        return output;
    if (byte == '\r' && segment->line_end == XML_LINE_END_CR)
        byte = '\n';
    return encode_byte(byte, output);
}

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '&';
}

/* How many of the segment's next nbytes need no encoding. */
static size_t count_plain(const struct xml_segment *segment, size_t nbytes)
{
    size_t nplain = 0;

    if (segment->kind != XML_SEGMENT_TEXT)
        return segment->kind == XML_SEGMENT_MARKUP ? nbytes : 0;
    while (nplain < nbytes && is_plain((unsigned char)segment->next[nplain]))
        nplain++;
    return nplain;
}

char *xml_encode_bytes(struct xml_segment *segment, char *output, const char *limit)
{
    while (segment->next < segment->end && output < limit) {
        size_t nbytes = (size_t)MIN(segment->end - segment->next, limit - output);
        size_t nplain = count_plain(segment, nbytes);
        output = mempcpy(output, segment->next, nplain);
        segment->next += nplain;
        if (nplain < nbytes)
            output = pass_odd_byte(segment, output);
    }
    return output;
}

size_t xml_decode_bytes(char *bytes, size_t nbytes)
{
    const char *end = bytes + nbytes;
    char *output = memchr(bytes, ENCODED_LEAD_BYTE, nbytes);
    if (!output)
        return nbytes;
    for (const char *next = output; next < end;) {
        uint32_t character = 0;
        size_t length = utf8_decode((struct text){next, (size_t)(end - next)}, &character);
        if (length > 0 && character >> 8 == ENCODED_BASE >> 8) {
            *output++ = (char)(character - ENCODED_BASE);
            next += length;
        } else {
            *output++ = *next++;
        }
    }
    return (size_t)(output - bytes);
}
