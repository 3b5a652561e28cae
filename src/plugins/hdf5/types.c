#include "hdf5_plugin.h"

#include <string.h>

static hid_t native_type(enum sercat_type type)
{
    const hid_t types[] = {
        [SERCAT_TYPE_CHAR] = H5T_NATIVE_INT8,        [SERCAT_TYPE_INT8] = H5T_NATIVE_INT8,
        [SERCAT_TYPE_UINT8] = H5T_NATIVE_UINT8,      [SERCAT_TYPE_INT16] = H5T_NATIVE_INT16,
        [SERCAT_TYPE_UINT16] = H5T_NATIVE_UINT16,    [SERCAT_TYPE_INT32] = H5T_NATIVE_INT32,
        [SERCAT_TYPE_UINT32] = H5T_NATIVE_UINT32,    [SERCAT_TYPE_INT64] = H5T_NATIVE_INT64,
        [SERCAT_TYPE_UINT64] = H5T_NATIVE_UINT64,    [SERCAT_TYPE_LONGLONG] = H5T_NATIVE_INT64,
        [SERCAT_TYPE_ULONGLONG] = H5T_NATIVE_UINT64, [SERCAT_TYPE_FLOAT32] = H5T_NATIVE_FLOAT,
        [SERCAT_TYPE_FLOAT64] = H5T_NATIVE_DOUBLE,   [SERCAT_TYPE_LONGDOUBLE] = H5T_NATIVE_LDOUBLE,
    };

    return types[type];
}

/* ---- Reading ---- */

static bool translate(sercat_context *context, hid_t stored, unsigned depth,
                      struct translation *result);

static bool refuse(struct translation *result, const char *what)
{
    result->unsupported = what;
    return false;
}

static bool use(struct translation *result, enum sercat_type type, hid_t memory_type)
{
    result->element = *sercat_element_of(type);
    result->memory_type = H5Tcopy(memory_type);
    return result->memory_type >= 0;
}

/* The narrowest type that is wide enough, or SERCAT_TYPE_NONE. */
static enum sercat_type integer_type(size_t nbytes, bool is_signed)
{
    if (nbytes <= 1)
        return is_signed ? SERCAT_TYPE_INT8 : SERCAT_TYPE_UINT8;
    if (nbytes <= 2)
        return is_signed ? SERCAT_TYPE_INT16 : SERCAT_TYPE_UINT16;
    if (nbytes <= 4)
        return is_signed ? SERCAT_TYPE_INT32 : SERCAT_TYPE_UINT32;
    if (nbytes <= 8)
        return is_signed ? SERCAT_TYPE_INT64 : SERCAT_TYPE_UINT64;
    return SERCAT_TYPE_NONE;
}

static bool translate_integer(hid_t stored, struct translation *result)
{
    enum sercat_type type = integer_type(H5Tget_size(stored), H5Tget_sign(stored) == H5T_SGN_2);

    return type ? use(result, type, native_type(type))
                : refuse(result, "integers wider than 64 bits");
}

/* Julia and PyTables write booleans as bitfields of one byte. */
static bool translate_bitfield(hid_t stored, struct translation *result)
{
    size_t nbytes = H5Tget_size(stored);

    if (nbytes == 1)
        return use(result, SERCAT_TYPE_BOOL, H5T_NATIVE_B8);
    if (nbytes > sizeof(uint64_t))
        return refuse(result, "bitfields wider than 64 bits");
    return use(result, integer_type(nbytes, false),
               nbytes == 2   ? H5T_NATIVE_B16
               : nbytes <= 4 ? H5T_NATIVE_B32
                             : H5T_NATIVE_B64);
}

static bool translate_float(hid_t stored, struct translation *result)
{
    size_t unused;
    size_t exponent_nbits;
    size_t mantissa_nbits;

    if (H5Tget_fields(stored, &unused, &unused, &exponent_nbits, &unused, &mantissa_nbits) < 0)
        return false;
    for (enum sercat_type type = SERCAT_TYPE_FLOAT32; type <= SERCAT_TYPE_LONGDOUBLE; type++) {
        size_t max_exponent_nbits = 0;
        size_t max_mantissa_nbits = 0;

        H5Tget_fields(native_type(type), &unused, &unused, &max_exponent_nbits, &unused,
                      &max_mantissa_nbits);
        if (exponent_nbits <= max_exponent_nbits && mantissa_nbits <= max_mantissa_nbits)
            return use(result, type, native_type(type));
    }
    return refuse(result, "floats wider than a long double");
}

static bool member_is_named(hid_t type, unsigned index, const char *wanted)
{
    char *name = H5Tget_member_name(type, index);
    bool is_named = name && strcmp(name, wanted) == 0;

    H5free_memory(name);
    return is_named;
}

/* h5py's boolean is an enumeration. Any other is read as its numbers. */
static bool translate_enumeration(hid_t stored, struct translation *result)
{
    if (H5Tget_size(stored) == 1 && H5Tget_nmembers(stored) == 2 &&
        member_is_named(stored, 0, "FALSE") && member_is_named(stored, 1, "TRUE"))
        return use(result, SERCAT_TYPE_BOOL, stored);

    hid_t base = H5Tget_super(stored);
    bool ok = base >= 0 && translate_integer(base, result);
    H5Tclose(base);
    return ok;
}

static bool translate_bytes(hid_t stored, struct translation *result)
{
    if (H5Tget_class(stored) == H5T_STRING && H5Tis_variable_str(stored))
        return refuse(result, "strings of variable length inside another type");
    result->element = (sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = H5Tget_size(stored)};
    result->memory_type = H5Tcopy(stored);
    return result->memory_type >= 0;
}

static bool wrap_in_tuple(sercat_context *context, hsize_t extent, sercat_element *element)
{
    sercat_element *item = sercat_allocate(context, sizeof *item);
    sercat_field *fields = sercat_allocate_array(context, extent, sizeof *fields);

    *item = *element;
    for (size_t i = 0; fields && i < extent; i++)
        fields[i] = (sercat_field){.offset = i * item->nbytes, .element = item};
    *element = (sercat_element){SERCAT_TYPE_TUPLE, extent * item->nbytes, extent, fields};
    return fields != NULL;
}

static bool translate_array(sercat_context *context, hid_t stored, unsigned depth,
                            struct translation *result)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Tget_array_ndims(stored);

    if (rank < 1 || rank > H5S_MAX_RANK || H5Tget_array_dims2(stored, shape) < 0)
        return false;

    hid_t base = H5Tget_super(stored);
    bool ok = base >= 0 && translate(context, base, depth + (unsigned)rank, result);
    H5Tclose(base);
    if (!ok)
        return false;

    hid_t item_type = result->memory_type;
    result->memory_type = H5Tarray_create2(item_type, (unsigned)rank, shape);
    H5Tclose(item_type);
    while (rank-- > 0) {
        if (!wrap_in_tuple(context, shape[rank], &result->element))
            return refuse(result, "an array type that passes --max-size");
    }
    return result->memory_type >= 0;
}

/* By h5py's convention, a pair of floats named r and i. */
static void recognise_complex(sercat_element *element)
{
    const sercat_field *fields = element->fields;

    if (element->nfields != 2 || strcmp(fields[0].name, "r") != 0 ||
        strcmp(fields[1].name, "i") != 0 || fields[0].offset != 0 ||
        fields[0].element->type != fields[1].element->type ||
        element->nbytes != 2 * fields[0].element->nbytes)
        return;
    if (fields[0].element->type == SERCAT_TYPE_FLOAT32)
        *element = *sercat_element_of(SERCAT_TYPE_COMPLEX64);
    else if (fields[0].element->type == SERCAT_TYPE_FLOAT64)
        *element = *sercat_element_of(SERCAT_TYPE_COMPLEX128);
}

/* Adds a member to result. One that has been widened no longer fits its place, and goes last. */
static bool translate_member(sercat_context *context, hid_t compound, unsigned index,
                             unsigned depth, sercat_field *field, struct translation *result)
{
    struct translation *member = sercat_allocate(context, sizeof *member);
    hid_t stored = H5Tget_member_type(compound, index);
    bool ok = stored >= 0 && translate(context, stored, depth + 1, member);
    bool has_grown = ok && member->element.nbytes > H5Tget_size(stored);

    H5Tclose(stored);
    if (!ok)
        return refuse(result, member->unsupported);

    char *name = H5Tget_member_name(compound, index);
    if (!name)
        return false;
    *field = (sercat_field){
        .name = memcpy(sercat_allocate(context, strlen(name) + 1), name, strlen(name) + 1),
        .offset = has_grown ? result->element.nbytes : H5Tget_member_offset(compound, index),
        .element = &member->element,
    };
    H5free_memory(name);
    result->element.nbytes += has_grown ? member->element.nbytes : 0;
    ok = H5Tset_size(result->memory_type, result->element.nbytes) >= 0 &&
         H5Tinsert(result->memory_type, field->name, field->offset, member->memory_type) >= 0;
    H5Tclose(member->memory_type);
    return ok;
}

static bool translate_compound(sercat_context *context, hid_t stored, unsigned depth,
                               struct translation *result)
{
    int nfields = H5Tget_nmembers(stored);

    if (nfields < 0)
        return false;

    sercat_field *fields = sercat_allocate(context, (size_t)nfields * sizeof *fields);
    result->element =
        (sercat_element){SERCAT_TYPE_RECORD, H5Tget_size(stored), (size_t)nfields, fields};
    result->memory_type = H5Tcreate(H5T_COMPOUND, result->element.nbytes);
    for (unsigned i = 0; i < (unsigned)nfields; i++) {
        if (!translate_member(context, stored, i, depth, &fields[i], result))
            return false;
    }
    recognise_complex(&result->element);
    return result->memory_type >= 0;
}

static bool translate(sercat_context *context, hid_t stored, unsigned depth,
                      struct translation *result)
{
    if (depth >= MAX_TYPE_DEPTH)
        return refuse(result, "types that are nested so deeply");
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
        return translate_integer(stored, result);
    case H5T_FLOAT:
        return translate_float(stored, result);
    case H5T_BITFIELD:
        return translate_bitfield(stored, result);
    case H5T_ENUM:
        return translate_enumeration(stored, result);
    case H5T_OPAQUE:
    case H5T_STRING:
        return translate_bytes(stored, result);
    case H5T_ARRAY:
        return translate_array(context, stored, depth, result);
    case H5T_COMPOUND:
        return translate_compound(context, stored, depth, result);
    case H5T_REFERENCE:
        return refuse(result, "references");
    case H5T_VLEN:
        return refuse(result, "sequences of variable length");
    default:
        return refuse(result, "values of this class");
    }
}

bool type_to_element(sercat_context *context, hid_t stored, struct translation *translation)
{
    *translation = (struct translation){0};
    return translate(context, stored, 0, translation);
}

/* ---- Writing ---- */

static hid_t keep_if(bool ok, hid_t type)
{
    if (!ok)
        H5Tclose(type);
    return ok ? type : H5I_INVALID_HID;
}

static hid_t boolean_type(void)
{
    hid_t type = H5Tenum_create(H5T_NATIVE_INT8);

    return keep_if(H5Tenum_insert(type, "FALSE", &(int8_t){0}) >= 0 &&
                       H5Tenum_insert(type, "TRUE", &(int8_t){1}) >= 0,
                   type);
}

static hid_t complex_type(hid_t part, size_t nbytes)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, nbytes);

    return keep_if(
        H5Tinsert(type, "r", 0, part) >= 0 && H5Tinsert(type, "i", nbytes / 2, part) >= 0, type);
}

static hid_t compound_type(const sercat_element *element)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, element->nbytes);
    bool ok = type >= 0;

    for (size_t i = 0; ok && i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];
        hid_t member = type_from_element(field->element);
        char numbered[32];

        snprintf(numbered, sizeof numbered, "value%zu", i);
        ok = H5Tinsert(type, field->name ? field->name : numbered, field->offset, member) >= 0;
        H5Tclose(member);
    }
    return keep_if(ok, type);
}

/* A tuple of equal items without gaps is an array type. */
static hid_t tuple_type(const sercat_element *element)
{
    hid_t item = element->nfields ? type_from_element(element->fields[0].element) : H5I_INVALID_HID;
    bool is_array = item >= 0 && element->nbytes == element->nfields * H5Tget_size(item);

    for (size_t i = 0; is_array && i < element->nfields; i++) {
        hid_t other = type_from_element(element->fields[i].element);

        is_array = element->fields[i].offset == i * H5Tget_size(item) && H5Tequal(item, other) > 0;
        H5Tclose(other);
    }

    hid_t type =
        is_array ? H5Tarray_create2(item, 1, &(hsize_t){element->nfields}) : compound_type(element);
    H5Tclose(item);
    return type;
}

hid_t type_from_element(const sercat_element *element)
{
    switch (element->type) {
    case SERCAT_TYPE_BOOL:
        return boolean_type();
    case SERCAT_TYPE_COMPLEX64:
        return complex_type(H5T_NATIVE_FLOAT, element->nbytes);
    case SERCAT_TYPE_COMPLEX128:
        return complex_type(H5T_NATIVE_DOUBLE, element->nbytes);
    case SERCAT_TYPE_BYTES:
        return H5Tcreate(H5T_OPAQUE, element->nbytes);
    case SERCAT_TYPE_RECORD:
        return compound_type(element);
    case SERCAT_TYPE_TUPLE:
        return tuple_type(element);
    default:
        return H5Tcopy(native_type(element->type));
    }
}

hid_t type_for_strings(void)
{
    hid_t type = H5Tcopy(H5T_C_S1);

    return keep_if(H5Tset_size(type, H5T_VARIABLE) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0,
                   type);
}
