#include "io/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_write(sercat_output *output, struct text bytes)
{
    while (bytes.nbytes > 0) {
        size_t nbytes = bytes.nbytes < 3 ? bytes.nbytes : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < nbytes; i++)
            group |= (uint32_t)(uint8_t)bytes.bytes[i] << (16 - 8 * i);
        char *next = output_reserve(output, 4);
        memset(next, '=', 4);
        for (size_t i = 0; i <= nbytes; i++)
            next[i] = alphabet[group >> (18 - 6 * i) & 0x3F];
        output->next += 4;
        bytes = text_skip(bytes, nbytes);
    }
}

/* Decodes the ndigits that a group of four has before its padding. */
static bool decode_group(const char *digits, size_t ndigits, char *bytes)
{
    uint32_t group = 0;

    for (size_t i = 0; i < ndigits; i++) {
        const char *digit = memchr(alphabet, digits[i], sizeof alphabet - 1);
        if (!digit)
            return false;
        group |= (uint32_t)(digit - alphabet) << (18 - 6 * i);
    }
    for (size_t i = 0; i + 1 < ndigits; i++)
        bytes[i] = (char)(group >> (16 - 8 * i));
    return true;
}

bool base64_decode(struct text text, char *bytes, size_t *nbytes)
{
    if (text.nbytes % 4 != 0)
        return false;
    for (*nbytes = 0; text.nbytes > 0; text = text_skip(text, 4)) {
        size_t ndigits = 4;
        while (text.nbytes == 4 && ndigits > 2 && text.bytes[ndigits - 1] == '=')
            ndigits--;
        if (!decode_group(text.bytes, ndigits, bytes + *nbytes))
            return false;
        *nbytes += ndigits - 1;
    }
    return true;
}
