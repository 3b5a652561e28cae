/* From elements to HDF5's types, and the walk over items that have them. */
#include "hdf5_plugin.h"

#include <string.h>

_Static_assert(sizeof(hvl_t) == sizeof(sercat_sequence), "libhdf5 takes sequences as they are");

static hid_t keep_if(bool ok, hid_t type)
{
    if (!ok)
        H5Tclose(type);
    return ok ? type : H5I_INVALID_HID;
}

size_t count_mantissa_bits(const sercat_traits *traits)
{
    return traits->format.fraction_nbits + (traits->element.type == SERCAT_TYPE_LONGDOUBLE);
}

/* From the type's traits, so that the layout does not depend on the machine's C types. */
static hid_t float_type(const sercat_traits *traits)
{
    bool is_x87 = traits->element.type == SERCAT_TYPE_LONGDOUBLE;
    size_t exponent_nbits = traits->format.exponent_nbits;
    size_t mantissa_nbits = count_mantissa_bits(traits);
    size_t nbits = 1 + exponent_nbits + mantissa_nbits;
    hid_t type = H5Tcopy(H5T_IEEE_F64LE);
    bool ok =
        !is_x87 || (H5Tset_size(type, traits->element.nbytes) >= 0 &&
                    H5Tset_precision(type, nbits) >= 0 && H5Tset_norm(type, H5T_NORM_NONE) >= 0);

    return keep_if(ok &&
                       H5Tset_fields(type, nbits - 1, mantissa_nbits, exponent_nbits, 0,
                                     mantissa_nbits) >= 0 &&
                       H5Tset_size(type, traits->element.nbytes) >= 0 &&
                       H5Tset_ebias(type, ((size_t)1 << (exponent_nbits - 1)) - 1) >= 0,
                   type);
}

static hid_t scalar_type(enum sercat_type type)
{
    const hid_t types[] = {
        [SERCAT_TYPE_BOOL] = H5T_NATIVE_INT8,      [SERCAT_TYPE_CHAR] = H5T_NATIVE_INT8,
        [SERCAT_TYPE_INT8] = H5T_NATIVE_INT8,      [SERCAT_TYPE_UINT8] = H5T_NATIVE_UINT8,
        [SERCAT_TYPE_INT16] = H5T_NATIVE_INT16,    [SERCAT_TYPE_UINT16] = H5T_NATIVE_UINT16,
        [SERCAT_TYPE_INT32] = H5T_NATIVE_INT32,    [SERCAT_TYPE_UINT32] = H5T_NATIVE_UINT32,
        [SERCAT_TYPE_INT64] = H5T_NATIVE_INT64,    [SERCAT_TYPE_UINT64] = H5T_NATIVE_UINT64,
        [SERCAT_TYPE_LONGLONG] = H5T_NATIVE_INT64, [SERCAT_TYPE_ULONGLONG] = H5T_NATIVE_UINT64,
    };

    if (sercat_traits_of(type)->type_class & SERCAT_CLASS_FLOAT)
        return float_type(sercat_traits_of(type));
    return type < COUNT_OF(types) ? H5Tcopy(types[type]) : H5I_INVALID_HID;
}

static hid_t in_order(hid_t type, const sercat_element *element, enum element_use use)
{
    /* A single byte keeps its order in memory too, so that libhdf5 does not convert it. */
    bool swaps = element->is_big_endian && (use == TYPE_IN_FILE || element->nbytes == 1);

    return keep_if(!swaps || H5Tset_order(type, H5T_ORDER_BE) >= 0, type);
}

/* Always in the machine's byte order, so that libhdf5 does not convert it. */
static hid_t enum_type(const sercat_element *element, const sercat_enumerator *labels,
                       size_t nlabels, enum element_use use)
{
    hid_t base = scalar_type(element->type);
    hid_t wide = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;

    if (use == TYPE_WITHOUT_LABELS || nlabels == 0)
        return base;
    hid_t type = H5Tenum_create(base);
    bool ok = type >= 0;
    for (size_t i = 0; ok && i < nlabels; i++) {
        int64_t value = labels[i].value;
        ok = H5Tconvert(wide, base, 1, &value, NULL, H5P_DEFAULT) >= 0 &&
             H5Tenum_insert(type, labels[i].name, &value) >= 0;
    }
    H5Tclose(base);
    return keep_if(ok, type);
}

static hid_t compound_type(const sercat_field *fields, size_t nfields, size_t nbytes,
                           enum element_use use)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, nbytes);
    bool ok = type >= 0;

    for (size_t i = 0; ok && i < nfields; i++) {
        hid_t member = type_from_element(fields[i].element, use);
        ok = H5Tinsert(type, fields[i].name, fields[i].offset, member) >= 0;
        H5Tclose(member);
    }
    return keep_if(ok, type);
}

bool is_native(const sercat_element *element)
{
    return element->form == SERCAT_FORM_NUMBER && text_is(element->tag, NATIVE_TAG);
}

/* Booleans and complex numbers are as h5py has them, unless they were native. */
static hid_t number_type(const sercat_element *element, enum element_use use)
{
    static const sercat_enumerator booleans[] = {{"FALSE", 0}, {"TRUE", 1}};
    sercat_element part = *element;

    if (element->type == SERCAT_TYPE_BOOL)
        return enum_type(element, booleans, 2, use);
    part.type = sercat_traits_of(element->type)->part;
    if (part.type == SERCAT_TYPE_NONE)
        return in_order(scalar_type(element->type), element, use);
    part.nbytes /= 2;
#if H5_VERSION_GE(2, 0, 0)
    if (is_native(element)) {
        hid_t base = number_type(&part, use);
        hid_t type = H5Tcomplex_create(base);
        H5Tclose(base);
        return type;
    }
#endif
    return compound_type((sercat_field[]){{"r", 0, &part}, {"i", part.nbytes, &part}}, 2,
                         element->nbytes, use);
}

static hid_t bits_type(size_t nbytes)
{
    return H5Tcopy(nbytes == 1   ? H5T_NATIVE_B8
                   : nbytes == 2 ? H5T_NATIVE_B16
                   : nbytes == 4 ? H5T_NATIVE_B32
                                 : H5T_NATIVE_B64);
}

static hid_t opaque_type(const sercat_element *element)
{
    hid_t type = H5Tcreate(H5T_OPAQUE, element->nbytes);
    const char *tag = element->tag ? element->tag : "";
    char text[H5T_OPAQUE_TAG_MAX];

    if (element->form == SERCAT_FORM_OPAQUE)
        snprintf(text, sizeof text, "%s", tag);
    else
        snprintf(text, sizeof text, NUMPY_TAG "%c8%s%s%s",
                 element->form == SERCAT_FORM_DATE ? 'M' : 'm', *tag ? "[" : "", tag,
                 *tag ? "]" : "");
    return keep_if(H5Tset_tag(type, text) >= 0, type);
}

static hid_t string_type(const sercat_element *element)
{
    static const H5T_str_t paddings[] = {[SERCAT_NUL_PADDED] = H5T_STR_NULLPAD,
                                         [SERCAT_NUL_ENDED] = H5T_STR_NULLTERM,
                                         [SERCAT_SPACE_PADDED] = H5T_STR_SPACEPAD};
    hid_t type = H5Tcopy(H5T_C_S1);
    size_t nbytes = element->form == SERCAT_FORM_STRING ? H5T_VARIABLE : element->nbytes;
    H5T_cset_t charset = element->charset == SERCAT_ASCII ? H5T_CSET_ASCII : H5T_CSET_UTF8;

    return keep_if(H5Tset_size(type, nbytes) >= 0 && H5Tset_cset(type, charset) >= 0 &&
                       H5Tset_strpad(type, paddings[element->padding]) >= 0,
                   type);
}

static hid_t list_type(const sercat_element *element, enum element_use use)
{
    hsize_t shape[H5S_MAX_RANK] = {element->nfields};
    bool is_array = element->form == SERCAT_FORM_ARRAY;
    unsigned rank = 1;

    while (is_array && rank < H5S_MAX_RANK && !element->is_nested &&
           element->item->form == SERCAT_FORM_ARRAY) {
        element = element->item;
        shape[rank++] = element->nfields;
    }
    hid_t item = type_from_element(element->item, use);
    hid_t type = is_array ? H5Tarray_create2(item, rank, shape) : H5Tvlen_create(item);
    H5Tclose(item);
    return type;
}

hid_t type_from_element(const sercat_element *element, enum element_use use)
{
    switch (element->form) {
    case SERCAT_FORM_NUMBER:
        return number_type(element, use);
    case SERCAT_FORM_ENUM:
        return enum_type(element, element->labels, element->nlabels, use);
    case SERCAT_FORM_BITS:
        return in_order(bits_type(element->nbytes), element, use);
    case SERCAT_FORM_TEXT:
    case SERCAT_FORM_STRING:
        return string_type(element);
    case SERCAT_FORM_REFERENCE:
        return H5Tcopy(H5T_STD_REF_OBJ);
    case SERCAT_FORM_SEQUENCE:
    case SERCAT_FORM_ARRAY:
        return list_type(element, use);
    case SERCAT_FORM_RECORD:
        if (is_region(element))
            return H5Tcopy(H5T_STD_REF_DSETREG);
        return compound_type(element->fields, element->nfields, element->nbytes, use);
    default:
        return opaque_type(element);
    }
}

static bool is_boolean(const sercat_element *element)
{
    return element->type == SERCAT_TYPE_BOOL;
}

bool has_booleans(const sercat_element *element)
{
    return sercat_element_any(element, is_boolean);
}

static bool visit_inside(const struct visitor *visitor, const sercat_element *element,
                         uint8_t *item)
{
    sercat_sequence sequence = {element->nfields, item};

    if (element->form == SERCAT_FORM_SEQUENCE)
        memcpy(&sequence, item, sizeof sequence);
    if (element->item)
        return visit_items(visitor, element->item, (uint8_t *)sequence.items, sequence.nitems);
    for (size_t i = 0; i < element->nfields; i++) {
        if (!visit_items(visitor, element->fields[i].element, item + element->fields[i].offset, 1))
            return false;
    }
    return true;
}

bool visit_items(const struct visitor *visitor, const sercat_element *element, uint8_t *items,
                 size_t nitems)
{
    if (!sercat_has_forms(element, visitor->forms))
        return true;
    if ((visitor->forms & 1U << element->form) &&
        !visitor->visit(element, items, nitems, visitor->state))
        return false;
    for (size_t i = 0; (element->item || element->fields) && i < nitems; i++) {
        if (!visit_inside(visitor, element, items + i * element->nbytes))
            return false;
    }
    return true;
}
