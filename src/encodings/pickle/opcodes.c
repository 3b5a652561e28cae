/* Splitting a pickle into instructions, and decoding their operands. */
#include "encodings/pickle/objects.h"

#include <ctype.h>
#include <stdlib.h>

/* Spelling an integer in decimal takes quadratic time. This allows nearly 20,000 digits. */
#define MAX_INTEGER_NBYTES 8192
#define BILLION 1000000000

/* How many instructions a bid looks at, and how many a file that is cut short must have. */
#define BID_MAX_VALUE_NBYTES (1 << 20)
#define BID_MAX_NINSTRUCTIONS 64
#define BID_MIN_NINSTRUCTIONS 6
/* A little more than usual, to win a tie with an encoding that has looked at fewer bytes. */
#define BID_WHOLE (SERCAT_BID_LIKELY + 1)
#define BID_CUT_SHORT (SERCAT_BID_POSSIBLE + 1)

enum spelling {
    AS_IS,
    UNSIGNED,
    SIGNED, /* in two's complement, and of any length */
    DECIMAL,
    BIG_ENDIAN_DOUBLE,
    DECIMAL_DOUBLE,
    QUOTED, /* as by Python 2's repr() */
    LATIN1, /* with \uXXXX for other characters */
    MODULE_AND_NAME
};

enum operand_form {
    FIXED,   /* width bytes */
    COUNTED, /* a length of width bytes, and that many */
    LINES    /* width lines */
};

static const struct opcode {
    enum action action;
    enum py_kind kind; /* of the operand, or of the container that is made */
    int count;         /* of values taken; the value of True */
    enum operand_form framing;
    unsigned width;
    enum spelling spelling;
} opcodes[256] = {
    [0x80] = {.action = DO_PROTOCOL, PY_INTEGER, 0, FIXED, 1, UNSIGNED},
    [0x95] = {.action = DO_FRAME, PY_INTEGER, 0, FIXED, 8, UNSIGNED},
    [0x98] = {.action = DO_NOTHING}, /* READONLY_BUFFER */
    ['.'] = {.action = DO_STOP},

    ['N'] = {.action = DO_PUSH, PY_NONE},
    [0x88] = {.action = DO_PUSH, PY_BOOLEAN, 1},
    [0x89] = {.action = DO_PUSH, PY_BOOLEAN, 0},
    ['I'] = {.action = DO_PUSH, PY_INTEGER, 0, LINES, 1, DECIMAL},
    ['L'] = {.action = DO_PUSH, PY_INTEGER, 0, LINES, 1, DECIMAL},
    ['K'] = {.action = DO_PUSH, PY_INTEGER, 0, FIXED, 1, UNSIGNED},
    ['M'] = {.action = DO_PUSH, PY_INTEGER, 0, FIXED, 2, UNSIGNED},
    ['J'] = {.action = DO_PUSH, PY_INTEGER, 0, FIXED, 4, SIGNED},
    [0x8A] = {.action = DO_PUSH, PY_INTEGER, 0, COUNTED, 1, SIGNED},
    [0x8B] = {.action = DO_PUSH, PY_INTEGER, 0, COUNTED, 4, SIGNED},
    ['F'] = {.action = DO_PUSH, PY_FLOAT, 0, LINES, 1, DECIMAL_DOUBLE},
    ['G'] = {.action = DO_PUSH, PY_FLOAT, 0, FIXED, 8, BIG_ENDIAN_DOUBLE},
    ['S'] = {.action = DO_PUSH, PY_OLD_STRING, 0, LINES, 1, QUOTED},
    ['U'] = {.action = DO_PUSH, PY_OLD_STRING, 0, COUNTED, 1},
    ['T'] = {.action = DO_PUSH, PY_OLD_STRING, 0, COUNTED, 4},
    ['V'] = {.action = DO_PUSH, PY_STRING, 0, LINES, 1, LATIN1},
    [0x8C] = {.action = DO_PUSH, PY_STRING, 0, COUNTED, 1},
    ['X'] = {.action = DO_PUSH, PY_STRING, 0, COUNTED, 4},
    [0x8D] = {.action = DO_PUSH, PY_STRING, 0, COUNTED, 8},
    ['C'] = {.action = DO_PUSH, PY_BYTES, 0, COUNTED, 1},
    ['B'] = {.action = DO_PUSH, PY_BYTES, 0, COUNTED, 4},
    [0x8E] = {.action = DO_PUSH, PY_BYTES, 0, COUNTED, 8},
    [0x96] = {.action = DO_PUSH, PY_BYTES, 0, COUNTED, 8}, /* BYTEARRAY8 */
    ['c'] = {.action = DO_PUSH, PY_GLOBAL, 0, LINES, 2, MODULE_AND_NAME},
    [0x93] = {.action = DO_STACK_GLOBAL, .count = 2},

    ['0'] = {.action = DO_POP, .count = 1},
    ['2'] = {.action = DO_DUPLICATE},
    ['('] = {.action = DO_MARK},
    ['1'] = {.action = DO_NOTHING, .count = TO_MARK},
    ['g'] = {.action = DO_GET, PY_INTEGER, 0, LINES, 1, DECIMAL},
    ['h'] = {.action = DO_GET, PY_INTEGER, 0, FIXED, 1, UNSIGNED},
    ['j'] = {.action = DO_GET, PY_INTEGER, 0, FIXED, 4, UNSIGNED},
    ['p'] = {.action = DO_PUT, PY_INTEGER, 0, LINES, 1, DECIMAL},
    ['q'] = {.action = DO_PUT, PY_INTEGER, 0, FIXED, 1, UNSIGNED},
    ['r'] = {.action = DO_PUT, PY_INTEGER, 0, FIXED, 4, UNSIGNED},
    [0x94] = {.action = DO_MEMOIZE},

    [')'] = {.action = DO_COLLECT, PY_TUPLE, 0},
    [0x85] = {.action = DO_COLLECT, PY_TUPLE, 1},
    [0x86] = {.action = DO_COLLECT, PY_TUPLE, 2},
    [0x87] = {.action = DO_COLLECT, PY_TUPLE, 3},
    ['t'] = {.action = DO_COLLECT, PY_TUPLE, TO_MARK},
    [']'] = {.action = DO_COLLECT, PY_LIST, 0},
    ['l'] = {.action = DO_COLLECT, PY_LIST, TO_MARK},
    ['}'] = {.action = DO_COLLECT, PY_DICT, 0},
    ['d'] = {.action = DO_COLLECT, PY_DICT, TO_MARK},
    [0x8F] = {.action = DO_COLLECT, PY_SET, 0},
    [0x91] = {.action = DO_COLLECT, PY_SET, TO_MARK},
    ['a'] = {.action = DO_EXTEND, PY_LIST, 1},
    ['e'] = {.action = DO_EXTEND, PY_LIST, TO_MARK},
    [0x90] = {.action = DO_EXTEND, PY_SET, TO_MARK},
    ['s'] = {.action = DO_EXTEND, PY_DICT, 2},
    ['u'] = {.action = DO_EXTEND, PY_DICT, TO_MARK},

    ['R'] = {.action = DO_CALL, .count = 2},
    [0x81] = {.action = DO_CALL, .count = 2}, /* NEWOBJ */
    [0x92] = {.action = DO_CALL, .count = 3}, /* NEWOBJ_EX */
    ['i'] = {.action = DO_INSTANCE, PY_GLOBAL, TO_MARK, LINES, 2, MODULE_AND_NAME},
    ['o'] = {.action = DO_INSTANCE, .count = TO_MARK},
    ['b'] = {.action = DO_BUILD, .count = 1},
    ['P'] = {.action = DO_PERSISTENT_ID, PY_STRING, 0, LINES, 1},
    ['Q'] = {.action = DO_PERSISTENT_ID, .count = 1},
    [0x82] = {.action = DO_EXTENSION, PY_INTEGER, 0, FIXED, 1, UNSIGNED},
    [0x83] = {.action = DO_EXTENSION, PY_INTEGER, 0, FIXED, 2, UNSIGNED},
    [0x84] = {.action = DO_EXTENSION, PY_INTEGER, 0, FIXED, 4, UNSIGNED},
    [0x97] = {.action = DO_NEXT_BUFFER},
};

/* ---- Operands ---- */

/* Up to eight bytes, least significant first. */
static uint64_t operand_unsigned(struct text bytes)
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
    text_take_suffix(&text, "L");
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
        return letter || literal_take_digits(text, 16, 2, 2, byte);
    }
    if (!literal_take_digits(text, 8, 1, 3, byte))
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
        if (ndigits > 0 && !literal_take_digits(&text, 16, ndigits, ndigits, &character))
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

    text_take_suffix(&module, "\r");
    return globals_make(pickle, module, name, global);
}

/* value has the kind that the opcode promises. False, perhaps unreported, if it is malformed. */
static bool operand_decode(struct pickle *pickle, enum spelling spelling, struct text bytes,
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

/* ---- Instructions ---- */

/* Takes an opcode and its operand, without the last newline. False if the bytes end first. */
static bool take_operand(struct text *rest, const struct opcode *opcode, struct text *operand)
{
    struct text after = text_skip(*rest, 1);
    uint64_t nbytes = opcode->framing == LINES ? 0 : opcode->width;

    if (opcode->framing == COUNTED && nbytes <= after.nbytes) {
        nbytes = operand_unsigned((struct text){after.bytes, opcode->width});
        after = text_skip(after, opcode->width);
    }
    for (unsigned line = 0; opcode->framing == LINES && line < opcode->width; line++) {
        const char *newline = memchr(after.bytes + nbytes, '\n', after.nbytes - nbytes);
        if (!newline)
            return false;
        nbytes = (size_t)(newline + 1 - after.bytes);
    }
    if (nbytes > after.nbytes)
        return false;
    *operand = (struct text){after.bytes, nbytes - (opcode->framing == LINES ? 1 : 0)};
    *rest = text_skip(after, nbytes);
    return true;
}

/* Old Pythons leave a carriage return in a string as it is, so only other lines show CRLF. */
static struct text without_carriage_return(struct pickle *pickle, const struct opcode *opcode,
                                           struct text line)
{
    bool has_one = line.nbytes > 0 && line.bytes[line.nbytes - 1] == '\r';

    if (opcode->spelling != LATIN1)
        pickle->is_crlf = has_one;
    line.nbytes -= has_one && pickle->is_crlf ? 1 : 0;
    return line;
}

bool opcodes_read(struct pickle *pickle, struct py_instruction *instruction)
{
    sercat_context *context = pickle->context;
    const char *source = pickle->rest.bytes;
    const struct opcode *opcode = pickle->rest.nbytes > 0 ? &opcodes[(uint8_t)*source] : NULL;
    struct text bytes;

    if (opcode && !opcode->action)
        return sercat_report(context, SERCAT_INVALID, source, NULL,
                             "0x%02X is no opcode of a pickle", (uint8_t)*source);
    if (!opcode || !take_operand(&pickle->rest, opcode, &bytes))
        return sercat_report(context, SERCAT_INVALID, source, NULL, "the pickle ends too soon");
    if (opcode->framing == LINES)
        bytes = without_carriage_return(pickle, opcode, bytes);
    *instruction =
        (struct py_instruction){source, opcode->action, opcode->kind, .count = opcode->count};
    if (opcode->action == DO_PUSH) {
        instruction->operand = (struct py_value){opcode->kind, .integer = opcode->count};
        instruction->count = 0;
    } else if (opcode->width > 0) {
        instruction->operand.kind = opcode->kind;
    }

    size_t nproblems = context->nproblems;
    return operand_decode(pickle, opcode->spelling, bytes, &instruction->operand) ||
           (context->nproblems == nproblems &&
            sercat_report(context, SERCAT_INVALID, source, NULL,
                          "the operand of the opcode '%c' is malformed", *source));
}

/*
 * Protocols 0 and 1 have no signature, and the two bytes of the later ones may as well begin a
 * binary archive. But other data soon has a byte that is no opcode.
 */
int opcodes_bid(struct text bytes)
{
    bool has_protocol = bytes.nbytes >= 2 && bytes.bytes[0] == '\x80' && bytes.bytes[1] >= 2;
    bool opens_container = bytes.nbytes > 0 && bytes.bytes[0] && strchr("(c]})", bytes.bytes[0]);
    struct text operand;
    int count = 0;

    /* Anything else could only be a lone value, whose end might be at the end of the file. */
    if (!has_protocol && !opens_container && bytes.nbytes > BID_MAX_VALUE_NBYTES)
        return SERCAT_BID_NO;
    for (; count < BID_MAX_NINSTRUCTIONS && bytes.nbytes > 0; count++) {
        const struct opcode *opcode = &opcodes[(uint8_t)bytes.bytes[0]];
        if (!opcode->action)
            return SERCAT_BID_NO;
        if (opcode->action == DO_STOP && count > 0 &&
            (has_protocol || text_trim_start(text_skip(bytes, 1)).nbytes == 0))
            return BID_WHOLE;
        /* joblib puts the bytes of an array, which are no opcodes, after the state of an object. */
        if (opcode->action == DO_BUILD && has_protocol && count >= BID_MIN_NINSTRUCTIONS)
            return BID_WHOLE;
        if (opcode->action == DO_STOP || !take_operand(&bytes, opcode, &operand))
            break;
    }
    if (has_protocol && count == BID_MAX_NINSTRUCTIONS)
        return BID_WHOLE;
    return (has_protocol && count > 1) || (opens_container && count >= BID_MIN_NINSTRUCTIONS)
               ? BID_CUT_SHORT
               : SERCAT_BID_NO;
}
