/* From HDF5's types to elements. Members keep their offsets, and odd sizes are widened. */
#include "hdf5_plugin.h"

#include <limits.h>
#include <string.h>

struct translation {
    sercat_context *context;
    const char *unsupported;
};

static sercat_element *translate(struct translation *translation, hid_t type, unsigned depth);

static bool refuse(struct translation *translation, const char *what)
{
    translation->unsupported = what;
    return false;
}

static void use_type(sercat_element *element, enum sercat_type type)
{
    element->type = type;
    element->nbytes = sercat_element_of(type)->nbytes;
}

/* Takes over a string from libhdf5. */
static char *keep_string(const struct translation *translation, char *string)
{
    char *copy = string ? text_format(translation->context, "%s", string) : NULL;

    H5free_memory(string);
    return copy;
}

static bool translate_integer(struct translation *translation, hid_t type, bool is_signed,
                              sercat_element *element)
{
    static const enum sercat_type types[][2] = {
        {SERCAT_TYPE_UINT8, SERCAT_TYPE_INT8},
        {SERCAT_TYPE_UINT16, SERCAT_TYPE_INT16},
        {SERCAT_TYPE_UINT32, SERCAT_TYPE_INT32},
        {SERCAT_TYPE_UINT64, SERCAT_TYPE_INT64},
    };

    element->is_big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        use_type(element, types[i][is_signed]);
        if (element->nbytes >= H5Tget_size(type))
            return true;
    }
    return refuse(translation, "integers wider than 64 bits");
}

/*
 * Floats of one byte or less differ in what their highest exponent means, and HDF5 does not say.
 * Only the two that libhdf5 defines are known.
 */
static bool translate_float8(struct translation *translation, hid_t type, sercat_element *element)
{
    static const enum sercat_type types[] = {SERCAT_TYPE_FLOAT8_E4M3, SERCAT_TYPE_FLOAT8_E5M2};

    element->tag = NATIVE_TAG;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        use_type(element, types[i]);
        hid_t known = type_from_element(element, TYPE_IN_FILE);
        bool is_known = H5Tequal(type, known) > 0;
        H5Tclose(known);
        if (is_known)
            return true;
    }
    return refuse(translation, "floats of 8 bits or less, other than float8_e4m3 and float8_e5m2");
}

/* The narrowest float that holds every value. */
static bool translate_float(struct translation *translation, hid_t type, sercat_element *element)
{
    static const enum sercat_type floats[] = {SERCAT_TYPE_FLOAT16, SERCAT_TYPE_BFLOAT16,
                                              SERCAT_TYPE_FLOAT32, SERCAT_TYPE_FLOAT64,
                                              SERCAT_TYPE_LONGDOUBLE};
    size_t unused;
    size_t exponent_nbits;
    size_t mantissa_nbits;

    if (H5Tget_fields(type, &unused, &unused, &exponent_nbits, &unused, &mantissa_nbits) < 0)
        return false;
    element->is_big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    if (1 + exponent_nbits + mantissa_nbits <= CHAR_BIT)
        return translate_float8(translation, type, element);
    for (size_t i = 0; i < COUNT_OF(floats); i++) {
        const sercat_traits *traits = sercat_traits_of(floats[i]);
        size_t bias = ((size_t)1 << (traits->format.exponent_nbits - 1)) - 1;
        bool has_range = exponent_nbits == traits->format.exponent_nbits
                             ? H5Tget_ebias(type) == bias
                             : exponent_nbits < traits->format.exponent_nbits &&
                                   H5Tget_ebias(type) + mantissa_nbits < bias;
        use_type(element, floats[i]);
        if (has_range && mantissa_nbits <= count_mantissa_bits(traits))
            return true;
    }
    return refuse(translation,
                  "floats wider than the 80 bits of x86, such as the long doubles of ARM");
}

static bool read_labels(struct translation *translation, hid_t type, hid_t base,
                        sercat_element *element)
{
    sercat_enumerator *labels =
        sercat_allocate(translation->context, element->nlabels * sizeof *labels);
    hid_t wide = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;

    element->labels = labels;
    for (unsigned i = 0; i < element->nlabels; i++) {
        labels[i].name = keep_string(translation, H5Tget_member_name(type, i));
        if (!labels[i].name || H5Tget_member_value(type, i, &labels[i].value) < 0 ||
            H5Tconvert(base, wide, 1, &labels[i].value, NULL, H5P_DEFAULT) < 0)
            return false;
    }
    return true;
}

static bool is_label(const sercat_enumerator *label, const char *name, int64_t value)
{
    return text_is(label->name, name) && label->value == value;
}

/* h5py's boolean is an enumeration. */
static bool translate_enum(struct translation *translation, hid_t type, sercat_element *element)
{
    hid_t base = H5Tget_super(type);
    int nlabels = H5Tget_nmembers(type);

    *element = (sercat_element){.form = SERCAT_FORM_ENUM, .nlabels = (size_t)nlabels};
    bool ok = base >= 0 && nlabels >= 0 &&
              translate_integer(translation, base, H5Tget_sign(base) == H5T_SGN_2, element) &&
              read_labels(translation, type, base, element);
    H5Tclose(base);
    if (ok && element->nbytes == 1 && nlabels == 2 && is_label(&element->labels[0], "FALSE", 0) &&
        is_label(&element->labels[1], "TRUE", 1))
        *element = (sercat_element){SERCAT_TYPE_BOOL, .form = SERCAT_FORM_NUMBER, .nbytes = 1};
    return ok;
}

static bool translate_opaque(struct translation *translation, hid_t type, sercat_element *element)
{
    char *tag = keep_string(translation, H5Tget_tag(type));
    char kind[2];
    char unit[16];
    char end;

    *element = (sercat_element){SERCAT_TYPE_BYTES, .form = SERCAT_FORM_OPAQUE,
                                .nbytes = H5Tget_size(type), .tag = tag};
    if (tag && element->nbytes == sizeof(int64_t) &&
        sscanf(tag, NUMPY_TAG "%1[Mm]8[%15[0-9a-zA-Z]%c", kind, unit, &end) == 3 && end == ']') {
        element->form = *kind == 'M' ? SERCAT_FORM_DATE : SERCAT_FORM_DURATION;
        element->type = SERCAT_TYPE_INT64;
        memcpy(tag, unit, strlen(unit) + 1);
    }
    return tag != NULL;
}

static bool translate_string(hid_t type, sercat_element *element)
{
    H5T_str_t padding = H5Tget_strpad(type);
    bool is_variable = H5Tis_variable_str(type) > 0;

    element->form = is_variable ? SERCAT_FORM_STRING : SERCAT_FORM_TEXT;
    element->type = is_variable ? SERCAT_TYPE_NONE : SERCAT_TYPE_BYTES;
    element->nbytes = is_variable ? sizeof(char *) : H5Tget_size(type);
    element->charset = H5Tget_cset(type) == H5T_CSET_UTF8 ? SERCAT_UTF8 : SERCAT_ASCII;
    element->padding = padding == H5T_STR_NULLTERM   ? SERCAT_NUL_ENDED
                       : padding == H5T_STR_SPACEPAD ? SERCAT_SPACE_PADDED
                                                     : SERCAT_NUL_PADDED;
    return true;
}

static sercat_element *translate_base(struct translation *translation, hid_t type, unsigned depth)
{
    hid_t base = H5Tget_super(type);
    sercat_element *element = translate(translation, base, depth);

    H5Tclose(base);
    return element;
}

static bool translate_array(struct translation *translation, hid_t type, unsigned depth,
                            sercat_element *element)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Tget_array_ndims(type);

    if (rank < 1 || rank > H5S_MAX_RANK || H5Tget_array_dims2(type, shape) < 0)
        return false;
    sercat_element *item = translate_base(translation, type, depth + (unsigned)rank);
    for (int axis = rank - 1; item && axis >= 0; axis--) {
        bool is_nested = axis == rank - 1 && item->form == SERCAT_FORM_ARRAY;
        item = item->nbytes > 0 && shape[axis] <= UINT32_MAX / item->nbytes
                   ? sercat_element_repeat(translation->context, item, shape[axis])
                   : NULL;
        if (item)
            item->is_nested = is_nested;
    }
    if (item)
        *element = *item;
    return item != NULL;
}

static bool make_complex(const sercat_element *part, sercat_element *element)
{
    if (part->form != SERCAT_FORM_NUMBER ||
        (part->type != SERCAT_TYPE_FLOAT32 && part->type != SERCAT_TYPE_FLOAT64))
        return false;
    *element = *part;
    use_type(element,
             part->type == SERCAT_TYPE_FLOAT32 ? SERCAT_TYPE_COMPLEX64 : SERCAT_TYPE_COMPLEX128);
    return true;
}

#if H5_VERSION_GE(2, 0, 0)
static bool translate_complex(struct translation *translation, hid_t type, unsigned depth,
                              sercat_element *element)
{
    const sercat_element *part = translate_base(translation, type, depth + 1);

    if (!part ||
        !(make_complex(part, element) || refuse(translation, "complex numbers of this width")))
        return false;
    element->tag = NATIVE_TAG;
    return true;
}
#endif

/* By h5py's convention, a pair of floats named r and i. */
static void recognise_complex(sercat_element *record)
{
    const sercat_field *fields = record->fields;

    if (record->nfields == 2 && text_is(fields[0].name, "r") && text_is(fields[1].name, "i") &&
        fields[0].offset == 0 && fields[0].element->type == fields[1].element->type &&
        record->nbytes == 2 * fields[0].element->nbytes)
        make_complex(fields[0].element, record);
}

/* A member that has been widened no longer fits its place, and goes last. */
static bool translate_compound(struct translation *translation, hid_t type, unsigned depth,
                               sercat_element *element)
{
    int nfields = H5Tget_nmembers(type);

    if (nfields < 0)
        return false;
    sercat_field *fields = sercat_allocate(translation->context, (size_t)nfields * sizeof *fields);
    *element =
        (sercat_element){SERCAT_TYPE_RECORD, .form = SERCAT_FORM_RECORD,
                         .nbytes = H5Tget_size(type), .nfields = (size_t)nfields, .fields = fields};
    for (unsigned i = 0; i < (unsigned)nfields; i++) {
        hid_t member = H5Tget_member_type(type, i);
        fields[i] = (sercat_field){keep_string(translation, H5Tget_member_name(type, i)),
                                   H5Tget_member_offset(type, i),
                                   translate(translation, member, depth + 1)};
        if (fields[i].element && fields[i].element->nbytes > H5Tget_size(member)) {
            fields[i].offset = element->nbytes;
            element->nbytes += fields[i].element->nbytes;
        }
        H5Tclose(member);
        if (!fields[i].name || !fields[i].element)
            return false;
    }
    recognise_complex(element);
    return true;
}

static bool translate_reference(struct translation *translation, hid_t type, unsigned depth,
                                sercat_element *element)
{
    if (depth == 0 && H5Tequal(type, H5T_STD_REF_DSETREG) > 0)
        *element = region_element();
    else if (H5Tequal(type, H5T_STD_REF_OBJ) > 0)
        *element = (sercat_element){.form = SERCAT_FORM_REFERENCE, .nbytes = sizeof(hobj_ref_t)};
    else
        return refuse(translation, "references of this kind");
    return true;
}

static bool translate_class(struct translation *translation, hid_t type, unsigned depth,
                            sercat_element *element)
{
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        return translate_integer(translation, type, H5Tget_sign(type) == H5T_SGN_2, element);
    case H5T_FLOAT:
        return translate_float(translation, type, element);
    case H5T_BITFIELD:
        /* Julia and PyTables write booleans as bit fields of one byte. */
        *element = (sercat_element){SERCAT_TYPE_BOOL, .form = SERCAT_FORM_BITS, .nbytes = 1};
        return H5Tget_size(type) == 1 || translate_integer(translation, type, false, element);
    case H5T_ENUM:
        return translate_enum(translation, type, element);
    case H5T_OPAQUE:
        return translate_opaque(translation, type, element);
    case H5T_STRING:
        return translate_string(type, element);
    case H5T_ARRAY:
        return translate_array(translation, type, depth, element);
    case H5T_COMPOUND:
        return translate_compound(translation, type, depth, element);
    case H5T_REFERENCE:
        return translate_reference(translation, type, depth, element);
    case H5T_VLEN:
        *element = (sercat_element){.form = SERCAT_FORM_SEQUENCE,
                                    .nbytes = sizeof(hvl_t),
                                    .item = translate_base(translation, type, depth + 1)};
        return element->item != NULL;
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX:
        return translate_complex(translation, type, depth, element);
#endif
    case H5T_NO_CLASS:
        return false;
    default:
        return refuse(translation, "values of the class time");
    }
}

static sercat_element *translate(struct translation *translation, hid_t type, unsigned depth)
{
    sercat_element *element = sercat_allocate(translation->context, sizeof *element);
    bool ok = depth < MAX_TYPE_DEPTH ? translate_class(translation, type, depth, element)
                                     : refuse(translation, "types that are nested so deeply");

    return ok ? element : NULL;
}

const sercat_element *element_from_type(sercat_context *context, hid_t type,
                                        const char **unsupported)
{
    struct translation translation = {context, NULL};
    const sercat_element *element = translate(&translation, type, 0);

    *unsupported = translation.unsupported;
    return element;
}
