#include "encodings/xml/names.h"

#include <ctype.h>
#include <stdlib.h>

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
