#include "tree/element.h"

#include "tree/private.h"
#include "tree/quantised.h"

#include <assert.h>
#include <math.h>

#define ROW(id, name, size, ...) \
    [id] = {name, {.type = id, .nbytes = (size)}, .type_class = __VA_ARGS__}
#define BLOCK_ROW(id, name, nvalues, size) \
    ROW(id, #name, size, SERCAT_CLASS_BLOCK, .block_nvalues = (nvalues), .decode = quantised_##name)

const sercat_traits element_traits[ELEMENT_NTYPES] = {
    ROW(SERCAT_TYPE_NONE, "", 0, 0),
    ROW(SERCAT_TYPE_BOOL, "bool", 1, SERCAT_CLASS_BOOLEAN),
    ROW(SERCAT_TYPE_CHAR, "char", 1, SERCAT_CLASS_SIGNED, .same_as = SERCAT_TYPE_INT8),
    ROW(SERCAT_TYPE_INT8, "int8", 1, SERCAT_CLASS_SIGNED),
    ROW(SERCAT_TYPE_UINT8, "uint8", 1, SERCAT_CLASS_UNSIGNED),
    ROW(SERCAT_TYPE_INT16, "int16", 2, SERCAT_CLASS_SIGNED),
    ROW(SERCAT_TYPE_UINT16, "uint16", 2, SERCAT_CLASS_UNSIGNED),
    ROW(SERCAT_TYPE_INT32, "int32", 4, SERCAT_CLASS_SIGNED),
    ROW(SERCAT_TYPE_UINT32, "uint32", 4, SERCAT_CLASS_UNSIGNED),
    ROW(SERCAT_TYPE_INT64, "int64", 8, SERCAT_CLASS_SIGNED),
    ROW(SERCAT_TYPE_UINT64, "uint64", 8, SERCAT_CLASS_UNSIGNED),
    ROW(SERCAT_TYPE_LONGLONG, "longlong", 8, SERCAT_CLASS_SIGNED, .same_as = SERCAT_TYPE_INT64),
    ROW(SERCAT_TYPE_ULONGLONG, "ulonglong", 8, SERCAT_CLASS_UNSIGNED,
        .same_as = SERCAT_TYPE_UINT64),
    ROW(SERCAT_TYPE_FLOAT8_E4M3, "float8_e4m3", 1, SERCAT_CLASS_FLOAT,
        .format = {4, 3, SERCAT_FLOAT_FINITE}),
    ROW(SERCAT_TYPE_FLOAT8_E5M2, "float8_e5m2", 1, SERCAT_CLASS_FLOAT,
        .format = {5, 2, SERCAT_FLOAT_IEEE}),
    ROW(SERCAT_TYPE_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz", 1, SERCAT_CLASS_FLOAT,
        .format = {4, 3, SERCAT_FLOAT_UNSIGNED_ZERO}),
    ROW(SERCAT_TYPE_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz", 1, SERCAT_CLASS_FLOAT,
        .format = {5, 2, SERCAT_FLOAT_UNSIGNED_ZERO}),
    ROW(SERCAT_TYPE_FLOAT8_E8M0, "float8_e8m0", 1, SERCAT_CLASS_FLOAT,
        .format = {8, 0, SERCAT_FLOAT_EXPONENT}),
    ROW(SERCAT_TYPE_FLOAT16, "float16", 2, SERCAT_CLASS_FLOAT,
        .format = {5, 10, SERCAT_FLOAT_IEEE}),
    ROW(SERCAT_TYPE_BFLOAT16, "bfloat16", 2, SERCAT_CLASS_FLOAT,
        .format = {8, 7, SERCAT_FLOAT_IEEE}),
    ROW(SERCAT_TYPE_FLOAT32, "float32", 4, SERCAT_CLASS_FLOAT,
        .format = {8, 23, SERCAT_FLOAT_IEEE}),
    ROW(SERCAT_TYPE_FLOAT64, "float64", 8, SERCAT_CLASS_FLOAT,
        .format = {11, 52, SERCAT_FLOAT_IEEE}),
    ROW(SERCAT_TYPE_LONGDOUBLE, "longdouble", LONG_DOUBLE_NBYTES, SERCAT_CLASS_FLOAT,
        .format = {15, 63, SERCAT_FLOAT_IEEE}),
    ROW(SERCAT_TYPE_COMPLEX64, "complex[float32]", 8, SERCAT_CLASS_COMPLEX,
        .part = SERCAT_TYPE_FLOAT32),
    ROW(SERCAT_TYPE_COMPLEX128, "complex[float64]", 16, SERCAT_CLASS_COMPLEX,
        .part = SERCAT_TYPE_FLOAT64),
    ROW(SERCAT_TYPE_BYTES, "bytes", 0, 0),
    ROW(SERCAT_TYPE_RECORD, "record", 0, 0),
    ROW(SERCAT_TYPE_TUPLE, "tuple", 0, 0),
    BLOCK_ROW(SERCAT_TYPE_Q4_0, q4_0, 32, 18),
    BLOCK_ROW(SERCAT_TYPE_Q4_1, q4_1, 32, 20),
    BLOCK_ROW(SERCAT_TYPE_Q5_0, q5_0, 32, 22),
    BLOCK_ROW(SERCAT_TYPE_Q5_1, q5_1, 32, 24),
    BLOCK_ROW(SERCAT_TYPE_Q8_0, q8_0, 32, 34),
    BLOCK_ROW(SERCAT_TYPE_Q2_K, q2_k, 256, 84),
    BLOCK_ROW(SERCAT_TYPE_Q3_K, q3_k, 256, 110),
    BLOCK_ROW(SERCAT_TYPE_Q4_K, q4_k, 256, 144),
    BLOCK_ROW(SERCAT_TYPE_Q5_K, q5_k, 256, 176),
    BLOCK_ROW(SERCAT_TYPE_Q6_K, q6_k, 256, 210),
    BLOCK_ROW(SERCAT_TYPE_Q8_K, q8_k, 256, 292),
};

const char *element_python_name(enum sercat_type type)
{
    static const char *const other_names[ELEMENT_NTYPES] = {
        [SERCAT_TYPE_FLOAT8_E4M3] = "float8_e4m3fn",
        [SERCAT_TYPE_FLOAT8_E8M0] = "float8_e8m0fnu",
        [SERCAT_TYPE_COMPLEX64] = "complex64",
        [SERCAT_TYPE_COMPLEX128] = "complex128",
    };

    if (other_names[type])
        return other_names[type];
    if (!element_is_scalar(type) || type == SERCAT_TYPE_LONGDOUBLE)
        return NULL;
    return element_type_name(element_usual_type(type));
}

const sercat_element *sercat_element_named(const char *name, size_t nbytes)
{
    for (enum sercat_type type = 0; type < ELEMENT_NTYPES; type++) {
        const char *own = element_traits[type].same_as ? NULL : element_python_name(type);

        if (own && text_equals((struct text){name, nbytes}, own))
            return sercat_element_of(type);
    }
    return NULL;
}

const sercat_element *sercat_element_of(enum sercat_type type)
{
    assert(type == SERCAT_TYPE_NONE || element_traits[type].type_class != 0);
    return &element_traits[type].element;
}

const sercat_traits *sercat_traits_of(enum sercat_type type)
{
    return (unsigned)type < ELEMENT_NTYPES ? &element_traits[type] : NULL;
}

sercat_element *sercat_element_repeat(sercat_context *context, const sercat_element *item,
                                      size_t count)
{
    sercat_element *tuple = sercat_allocate(context, sizeof *tuple);
    sercat_field *fields = sercat_allocate_array(context, count, sizeof *fields);

    if (!fields)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fields[i] = (sercat_field){NULL, i * item->nbytes, item};
    *tuple = (sercat_element){SERCAT_TYPE_TUPLE,         count * item->nbytes, count, fields,
                              .form = SERCAT_FORM_ARRAY, .item = item};
    return tuple;
}

bool sercat_element_any(const sercat_element *element, bool (*test)(const sercat_element *element))
{
    if (test(element))
        return true;
    if (element->item)
        return sercat_element_any(element->item, test);
    for (size_t i = 0; i < element->nfields; i++) {
        if (sercat_element_any(element->fields[i].element, test))
            return true;
    }
    return false;
}

bool element_holds_integer(enum sercat_type type, const sercat_node *integer)
{
    uint64_t largest = UINT64_MAX >> (64 - 8 * element_traits[type].element.nbytes);

    if (!element_is_signed(type))
        return !node_has(integer, NODE_NEGATIVE) && integer->value.magnitude <= largest;
    return integer->value.magnitude <= largest / 2 + (node_has(integer, NODE_NEGATIVE) ? 1 : 0);
}

static bool field_equals(const sercat_field *left, const sercat_field *right)
{
    bool same_name = left->name && right->name ? strcmp(left->name, right->name) == 0
                                               : left->name == right->name;

    return same_name && left->offset == right->offset &&
           element_equals(left->element, right->element);
}

bool element_is_array(const sercat_element *tuple)
{
    for (size_t i = 0; i < tuple->nfields; i++) {
        const sercat_field *field = &tuple->fields[i];
        if (!element_equals(field->element, tuple->fields[0].element) ||
            field->offset != i * field->element->nbytes ||
            tuple->nbytes != tuple->nfields * field->element->nbytes)
            return false;
    }
    return tuple->type == SERCAT_TYPE_TUPLE && tuple->nfields > 0;
}

bool element_equals(const sercat_element *left, const sercat_element *right)
{
    if (left == right)
        return true;
    if (left->type != right->type || left->nbytes != right->nbytes ||
        left->nfields != right->nfields)
        return false;
    for (size_t i = 0; i < left->nfields; i++) {
        if (!field_equals(&left->fields[i], &right->fields[i]))
            return false;
    }
    return true;
}

/* The machine is little-endian. Constant sizes let the compiler turn each memcpy into one move. */
static uint64_t load_bits(const void *bytes, size_t nbytes)
{
    uint64_t wide;
    uint32_t middle;
    uint16_t narrow;

    if (nbytes == sizeof wide)
        return *(uint64_t *)memcpy(&wide, bytes, sizeof wide);
    if (nbytes == sizeof middle)
        return *(uint32_t *)memcpy(&middle, bytes, sizeof middle);
    if (nbytes == sizeof narrow)
        return *(uint16_t *)memcpy(&narrow, bytes, sizeof narrow);
    return *(const uint8_t *)bytes;
}

static void store_bits(void *bytes, uint64_t bits, size_t nbytes)
{
    if (nbytes == sizeof(uint64_t))
        memcpy(bytes, &bits, sizeof(uint64_t));
    else if (nbytes == sizeof(uint32_t))
        memcpy(bytes, &bits, sizeof(uint32_t));
    else if (nbytes == sizeof(uint16_t))
        memcpy(bytes, &bits, sizeof(uint16_t));
    else
        memcpy(bytes, &bits, sizeof(uint8_t));
}

/* Each node is made in one piece: copying one that was just changed stalls the processor. */
static inline sercat_node load_integer(enum sercat_type type, const void *bytes)
{
    size_t nbytes = element_traits[type].element.nbytes;
    uint64_t sign = UINT64_C(1) << (8 * nbytes - 1);
    uint64_t bits = load_bits(bytes, nbytes);
    bool is_negative = element_is_signed(type) && (bits & sign);

    return (sercat_node){
        .kind = SERCAT_INTEGER,
        .type = (uint8_t)type,
        .flags = is_negative ? NODE_NEGATIVE : 0,
        .value.magnitude = is_negative ? 2 * sign - bits : bits,
    };
}

/* The processor would make a signalling NaN quiet, so it is not given a float32 that is NaN. */
static inline double load_real(enum sercat_type type, const void *bytes)
{
    const sercat_traits *traits = &element_traits[type];
    float narrow;
    double wide;

    if (type == SERCAT_TYPE_FLOAT64)
        return *(double *)memcpy(&wide, bytes, sizeof wide);
    if (type == SERCAT_TYPE_FLOAT32 && !isnan(*(float *)memcpy(&narrow, bytes, sizeof narrow)))
        return narrow;
    return number_decode_float(&traits->format, (uint32_t)load_bits(bytes, traits->element.nbytes));
}

static void store_real(enum sercat_type type, double value, void *bytes)
{
    const sercat_traits *traits = &element_traits[type];

    if (type == SERCAT_TYPE_FLOAT64)
        memcpy(bytes, &value, sizeof value);
    else if (type == SERCAT_TYPE_FLOAT32 && !isnan(value))
        memcpy(bytes, &(float){(float)value}, sizeof(float));
    else
        store_bits(bytes, number_encode_float(&traits->format, value), traits->element.nbytes);
}

sercat_node element_load(enum sercat_type type, const void *bytes)
{
    if (element_is_integer(type))
        return load_integer(type, bytes);
    if (type == SERCAT_TYPE_BOOL)
        return (sercat_node){
            .kind = SERCAT_BOOLEAN, (uint8_t)type, .value.boolean = *(const uint8_t *)bytes};
    if (type == SERCAT_TYPE_LONGDOUBLE)
        return (sercat_node){.kind = SERCAT_FLOAT, (uint8_t)type, .value.bytes = bytes};
    return (sercat_node){.kind = SERCAT_FLOAT, (uint8_t)type, .value.real = load_real(type, bytes)};
}

void element_load_into(enum sercat_type type, const void *bytes, sercat_node *node)
{
    if (element_is_integer(type)) {
        sercat_node integer = load_integer(type, bytes);
        *node = (sercat_node){.kind = SERCAT_INTEGER, (uint8_t)type, .flags = integer.flags};
        node->value.magnitude = integer.value.magnitude;
    } else if (type == SERCAT_TYPE_FLOAT32 || type == SERCAT_TYPE_FLOAT64) {
        *node = (sercat_node){.kind = SERCAT_FLOAT, (uint8_t)type};
        node->value.real = load_real(type, bytes);
    } else {
        *node = element_load(type, bytes);
    }
}

void element_store(enum sercat_type type, const sercat_node *scalar, void *bytes)
{
    if (type == SERCAT_TYPE_LONGDOUBLE && scalar->type == type) {
        memmove(bytes, scalar->value.bytes, LONG_DOUBLE_NBYTES);
    } else if (type == SERCAT_TYPE_LONGDOUBLE) {
        number_store_long_double(bytes, node_as_long_double(scalar));
    } else if (element_is_float(type)) {
        store_real(type, node_as_double(scalar), bytes);
    } else {
        bool is_boolean = scalar->kind == SERCAT_BOOLEAN;
        uint64_t bits = is_boolean ? scalar->value.boolean : node_integer_bits(scalar);
        store_bits(bytes, bits, element_traits[type].element.nbytes);
    }
}

long double sercat_load_number(enum sercat_type type, const void *bytes)
{
    sercat_node value = element_load(type, bytes);

    return type == SERCAT_TYPE_BOOL ? value.value.boolean : node_as_long_double(&value);
}

bool sercat_store_number(enum sercat_type type, long double value, void *bytes)
{
    size_t nbytes = element_traits[type].element.nbytes;

    if (type == SERCAT_TYPE_LONGDOUBLE) {
        number_store_long_double(bytes, value);
    } else if (element_is_float(type)) {
        /* Going through a double would round twice. */
        store_real(type, type == SERCAT_TYPE_FLOAT32 ? (float)value : (double)value, bytes);
    } else {
        long double limit = ldexpl(1, 8 * (int)nbytes - element_is_signed(type));

        value = truncl(value);
        if (!(value < limit && value >= (element_is_signed(type) ? -limit : 0)))
            return false;
        store_bits(bytes, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value, nbytes);
    }
    return true;
}

static void reverse_each(uint8_t *bytes, size_t nbytes, uint64_t nitems)
{
    for (; nitems > 0; nitems--, bytes += nbytes) {
        for (size_t i = 0; i < nbytes / 2; i++) {
            uint8_t byte = bytes[i];
            bytes[i] = bytes[nbytes - 1 - i];
            bytes[nbytes - 1 - i] = byte;
        }
    }
}

void element_swap_bytes(const sercat_element *element, void *items, uint64_t nitems)
{
    uint8_t *item = items;

    if (element_is_scalar(element->type))
        reverse_each(item, element->nbytes, nitems);
    else if (element_is_complex(element->type))
        reverse_each(item, element->nbytes / 2, 2 * nitems);
    if (element->nfields == 0 || element->nbytes == 0)
        return;
    for (; nitems > 0; nitems--, item += element->nbytes) {
        for (size_t i = 0; i < element->nfields; i++)
            element_swap_bytes(element->fields[i].element, item + element->fields[i].offset, 1);
    }
}
