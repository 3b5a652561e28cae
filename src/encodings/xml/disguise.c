#include "encodings/xml/disguise.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define DISGUISE_BASE 0xF700U
#define DISGUISE_LEAD_BYTE 0xEF
#define LAST_CHARACTER 0x10FFFFU

static char *disguise_byte(char byte, char *output)
{
    return output + utf8_encode(DISGUISE_BASE + (unsigned char)byte, output);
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

/* libxml2 would refuse these references, or yield what looks like a disguise. */
static bool is_awkward(uint32_t character)
{
    return (character > 0 && character < ' ') || character >> 8 == DISGUISE_BASE >> 8 ||
           character == 0xFFFE || character == 0xFFFF;
}

static char *pass_ampersand(struct xml_passage *passage, char *output)
{
    const char *after = NULL;
    uint32_t character = read_reference(passage->next, passage->end, &after);
    if (!is_awkward(character)) {
        *output = *passage->next++;
        return output + 1;
    }
    char bytes[4];
    size_t nbytes = utf8_encode(character, bytes);
    for (size_t i = 0; i < nbytes; i++)
        output = disguise_byte(bytes[i], output);
    passage->next = after;
    return output;
}

static char *pass_odd_byte(struct xml_passage *passage, char *output)
{
    char byte = *passage->next;
    if (byte == '&' && passage->kind == XML_PASSAGE_TEXT)
        return pass_ampersand(passage, output);
    passage->next++;
    bool is_before_lf = passage->next < passage->end && *passage->next == '\n';
    if (byte == '\r' && passage->line_end == XML_LINE_END_CRLF && is_before_lf)
        return output;
    if (byte == '\r' && passage->line_end == XML_LINE_END_CR)
        byte = '\n';
    return disguise_byte(byte, output);
}

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '&';
}

/* How many of the passage's next nbytes need no disguise. */
static size_t count_plain(const struct xml_passage *passage, size_t nbytes)
{
    size_t nplain = 0;

    if (passage->kind != XML_PASSAGE_TEXT)
        return passage->kind == XML_PASSAGE_MARKUP ? nbytes : 0;
    while (nplain < nbytes && is_plain((unsigned char)passage->next[nplain]))
        nplain++;
    return nplain;
}

char *xml_disguise(struct xml_passage *passage, char *output, const char *limit)
{
    while (passage->next < passage->end && output < limit) {
        size_t nbytes = (size_t)MIN(passage->end - passage->next, limit - output);
        size_t nplain = count_plain(passage, nbytes);
        output = mempcpy(output, passage->next, nplain);
        passage->next += nplain;
        if (nplain < nbytes)
            output = pass_odd_byte(passage, output);
    }
    return output;
}

size_t xml_reveal(char *bytes, size_t nbytes)
{
    const char *end = bytes + nbytes;
    char *output = memchr(bytes, DISGUISE_LEAD_BYTE, nbytes);
    if (!output)
        return nbytes;
    for (const char *next = output; next < end;) {
        uint32_t character = 0;
        size_t length = utf8_decode((struct text){next, (size_t)(end - next)}, &character);
        if (length > 0 && character >> 8 == DISGUISE_BASE >> 8) {
            *output++ = (char)(character - DISGUISE_BASE);
            next += length;
        } else {
            *output++ = *next++;
        }
    }
    return (size_t)(output - bytes);
}
