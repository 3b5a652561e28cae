/* Decoding the operand of an instruction. */
#include "encodings/pickle/objects.h"

#include <ctype.h>
#include <stdlib.h>

/* Spelling an integer in decimal takes quadratic time. This allows nearly 20,000 digits. */
#define MAX_INTEGER_NBYTES 8192
#define MAX_CHARACTER 0x10FFFF
#define BILLION 1000000000

uint64_t operand_unsigned(struct text bytes)
{
    uint64_t value = 0;

    memcpy(&value, bytes.bytes, bytes.nbytes);
    return value;
}

/* Divides a number, whose most significant word is last, by a billion. Returns the remainder. */
static uint32_t divide(uint32_t *words, size_t *nwords)
{
    uint64_t remainder = 0;

    for (size_t i = *nwords; i-- > 0;) {
        remainder = remainder << 32 | words[i];
        words[i] = (uint32_t)(remainder / BILLION);
        remainder %= BILLION;
    }
    while (*nwords > 0 && words[*nwords - 1] == 0)
        --*nwords;
    return (uint32_t)remainder;
}

static struct text spell_integer(sercat_context *context, struct text bytes, bool is_negative)
{
    size_t nwords = bytes.nbytes / sizeof(uint32_t) + 1;
    uint32_t *words = memory_allocate(nwords, sizeof *words);
    size_t room = 3 * bytes.nbytes + 16;
    char *end = (char *)sercat_allocate(context, room) + room;
    char *digits = end;

    memset(words, is_negative ? 0xFF : 0, nwords * sizeof *words);
    memcpy(words, bytes.bytes, bytes.nbytes);
    for (size_t i = 0, carry = 1; is_negative && i < nwords; i++) {
        words[i] = ~words[i] + (uint32_t)carry;
        carry &= words[i] == 0;
    }
    while (nwords > 0) {
        uint32_t group = divide(words, &nwords);
        for (int i = 0; i < 9; i++, group /= 10)
            *--digits = (char)('0' + group % 10);
    }
    while (digits + 1 < end && *digits == '0')
        digits++;
    if (is_negative)
        *--digits = '-';
    free(words);
    return (struct text){digits, (size_t)(end - digits)};
}

static bool decode_signed(sercat_context *context, struct text bytes, struct py_value *value)
{
    bool is_negative = bytes.nbytes > 0 && (bytes.bytes[bytes.nbytes - 1] & 0x80);

    if (bytes.nbytes > MAX_INTEGER_NBYTES)
        return sercat_report(context, SERCAT_LIMIT, bytes.bytes, NULL,
                             "an integer is longer than the limit of %d bytes", MAX_INTEGER_NBYTES);
    if (bytes.nbytes > sizeof value->integer) {
        *value = (struct py_value){PY_LONG, .text = spell_integer(context, bytes, is_negative)};
        return true;
    }
    value->integer = is_negative ? -1 : 0;
    memcpy(&value->integer, bytes.bytes, bytes.nbytes);
    return true;
}

/* Protocols 0 and 1 spell the booleans as 00 and 01. Python 2 ends a long integer with L. */
static bool decode_decimal(struct text text, struct py_value *value)
{
    if (text_equals(text, "00") || text_equals(text, "01")) {
        *value = (struct py_value){PY_BOOLEAN, .integer = text.bytes[1] - '0'};
        return true;
    }
    if (text.nbytes > 0 && text.bytes[text.nbytes - 1] == 'L')
        text.nbytes--;
    for (size_t i = text_starts_with(text, "-") ? 1 : 0; i < text.nbytes; i++) {
        if (!isdigit((uint8_t)text.bytes[i]))
            return false;
    }
    struct number number = number_parse(text);
    if (number.kind == NUMBER_INTEGER && number.magnitude <= (uint64_t)INT64_MAX + number.negative)
        value->integer = (int64_t)(number.negative ? -number.magnitude : number.magnitude);
    else
        *value = (struct py_value){PY_LONG, .text = text};
    return number.kind != NUMBER_NONE && text.nbytes <= NODE_MAX_LENGTH;
}

/* Takes from least to most digits of a base. */
static bool take_digits(struct text *text, int base, size_t least, size_t most, uint32_t *value)
{
    char digits[sizeof "0010FFFF"] = "";

    memcpy(digits, text->bytes, text->nbytes < most ? text->nbytes : most);
    size_t ndigits = strspn(digits, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    digits[ndigits] = '\0';
    *value = (uint32_t)strtoul(digits, NULL, base);
    *text = text_skip(*text, ndigits);
    return ndigits >= least;
}

/* Takes what follows a backslash in Python 2's repr(). An unknown escape stands for itself. */
static bool take_byte_escape(struct text *text, uint32_t *byte)
{
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";

    if (text->nbytes == 0)
        return false;
    const char *letter = memchr(letters, text->bytes[0], sizeof letters - 1);
    if (letter || text->bytes[0] == 'x') {
        *text = text_skip(*text, 1);
        *byte = letter ? (uint32_t)meanings[letter - letters] : 0;
        return letter || take_digits(text, 16, 2, 2, byte);
    }
    if (!take_digits(text, 8, 1, 3, byte))
        *byte = '\\';
    return true;
}

static bool decode_quoted(sercat_context *context, struct text text, struct text *result)
{
    if (text.nbytes < 2 || (text.bytes[0] != '\'' && text.bytes[0] != '"') ||
        text.bytes[text.nbytes - 1] != text.bytes[0])
        return false;
    text = (struct text){text.bytes + 1, text.nbytes - 2};

    char *bytes = sercat_allocate(context, text.nbytes);
    *result = (struct text){bytes, 0};
    while (text.nbytes > 0) {
        uint32_t byte = (uint8_t)text.bytes[0];
        text = text_skip(text, 1);
        if (byte == '\\' && !take_byte_escape(&text, &byte))
            return false;
        bytes[result->nbytes++] = (char)byte;
    }
    return true;
}

static bool decode_latin1(sercat_context *context, struct text text, struct text *result)
{
    char *bytes = sercat_allocate(context, 2 * text.nbytes);

    *result = (struct text){bytes, 0};
    while (text.nbytes > 0) {
        uint32_t character = (uint8_t)text.bytes[0];
        size_t ndigits = text_starts_with(text, "\\u") ? 4 : text_starts_with(text, "\\U") ? 8 : 0;
        text = text_skip(text, ndigits > 0 ? 2 : 1);
        if (ndigits > 0 &&
            (!take_digits(&text, 16, ndigits, ndigits, &character) || character > MAX_CHARACTER))
            return false;
        result->nbytes += utf8_encode(character, bytes + result->nbytes);
    }
    return true;
}

static bool decode_global(struct pickle *pickle, struct text lines, struct py_value *global)
{
    const char *newline = memchr(lines.bytes, '\n', lines.nbytes);
    struct text module = {lines.bytes, (size_t)(newline - lines.bytes)};
    struct text name = text_skip(lines, module.nbytes + 1);

    if (module.nbytes > 0 && newline[-1] == '\r')
        module.nbytes--;
    return globals_make(pickle, module, name, global);
}

bool operand_decode(struct pickle *pickle, enum spelling spelling, struct text bytes,
                    struct py_value *value)
{
    switch (spelling) {
    case UNSIGNED:
        value->integer = (int64_t)operand_unsigned(bytes);
        return true;
    case SIGNED:
        return decode_signed(pickle->context, bytes, value);
    case DECIMAL:
        return decode_decimal(bytes, value);
    case BIG_ENDIAN_DOUBLE:
        memcpy(&value->real, &(uint64_t){__builtin_bswap64(operand_unsigned(bytes))},
               sizeof(double));
        return true;
    case DECIMAL_DOUBLE:
        return number_parse_double(bytes, &value->real);
    case QUOTED:
        return decode_quoted(pickle->context, bytes, &value->text);
    case LATIN1:
        return decode_latin1(pickle->context, bytes, &value->text);
    case MODULE_AND_NAME:
        return decode_global(pickle, bytes, value);
    default:
        if (py_has_text(*value))
            value->text = bytes;
        return true;
    }
}
