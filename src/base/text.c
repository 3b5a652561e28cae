#include "base/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool text_starts_with(struct text text, const char *prefix)
{
    size_t nbytes = strlen(prefix);

    return nbytes == 0 || (text.nbytes >= nbytes && memcmp(text.bytes, prefix, nbytes) == 0);
}

bool text_equals(struct text text, const char *string)
{
    return text_same(text, text_of(string));
}

struct text text_skip_byte_order_mark(struct text text)
{
    return text_starts_with(text, BYTE_ORDER_MARK) ? text_skip(text, strlen(BYTE_ORDER_MARK))
                                                   : text;
}

bool text_is_utf8(struct text text)
{
    while (text.nbytes > 0) {
        uint32_t character;
        size_t nbytes = (uint8_t)text.bytes[0] < 0x80 ? 1 : utf8_decode(text, &character);
        if (nbytes == 0)
            return false;
        text = text_skip(text, nbytes);
    }
    return true;
}

static size_t sequence_nbytes(uint8_t lead)
{
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    if (lead < 0xE0)
        return 2;
    return lead < 0xF0 ? 3 : 4;
}

size_t utf8_decode(struct text text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    size_t nbytes = sequence_nbytes(bytes[0]);

    if (nbytes == 0 || nbytes > text.nbytes)
        return 0;
    uint32_t value = nbytes == 1 ? bytes[0] : bytes[0] & (0x7FU >> nbytes);
    for (size_t i = 1; i < nbytes; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < smallest[nbytes] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *character = value;
    return nbytes;
}

size_t utf8_encode(uint32_t character, char *bytes)
{
    static const uint8_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t nbytes = 1U + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

    for (size_t i = nbytes - 1; i > 0; i--) {
        bytes[i] = (char)(0x80 | (character & 0x3F));
        character >>= 6;
    }
    bytes[0] = (char)(lead[nbytes] | character);
    return nbytes;
}
