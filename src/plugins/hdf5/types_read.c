/* From HDF5's types to datatypes. Members keep their offsets, and odd sizes are widened. */
#include "hdf5_plugin.h"

#include <string.h>

struct translation {
    sercat_context *context;
    const char *unsupported;
};

static sercat_datatype *translate(struct translation *translation, hid_t type, unsigned depth);

static bool refuse(struct translation *translation, const char *what)
{
    translation->unsupported = what;
    return false;
}

static void use_type(sercat_datatype *datatype, enum sercat_type type)
{
    datatype->type = type;
    datatype->nbytes = sercat_element_of(type)->nbytes;
}

/* Takes over a string from libhdf5. */
static char *keep_string(const struct translation *translation, char *string)
{
    size_t nbytes = string ? strlen(string) + 1 : 0;
    char *copy =
        string ? memcpy(sercat_allocate(translation->context, nbytes), string, nbytes) : NULL;

    H5free_memory(string);
    return copy;
}

static bool translate_integer(struct translation *translation, hid_t type, bool is_signed,
                              sercat_datatype *datatype)
{
    static const enum sercat_type types[][2] = {
        {SERCAT_TYPE_UINT8, SERCAT_TYPE_INT8},
        {SERCAT_TYPE_UINT16, SERCAT_TYPE_INT16},
        {SERCAT_TYPE_UINT32, SERCAT_TYPE_INT32},
        {SERCAT_TYPE_UINT64, SERCAT_TYPE_INT64},
    };

    datatype->is_big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        use_type(datatype, types[i][is_signed]);
        if (datatype->nbytes >= H5Tget_size(type))
            return true;
    }
    return refuse(translation, "integers wider than 64 bits");
}

/* The narrowest float that holds every value. */
static bool translate_float(struct translation *translation, hid_t type, sercat_datatype *datatype)
{
    static const struct {
        enum sercat_type type;
        size_t exponent_nbits;
        size_t mantissa_nbits;
    } floats[] = {
        {SERCAT_TYPE_FLOAT8_E5M2, 5, 2}, {SERCAT_TYPE_FLOAT16, 5, 10},
        {SERCAT_TYPE_BFLOAT16, 8, 7},    {SERCAT_TYPE_FLOAT32, 8, 23},
        {SERCAT_TYPE_FLOAT64, 11, 52},   {SERCAT_TYPE_LONGDOUBLE, 15, 64},
    };
    size_t unused;
    size_t exponent_nbits;
    size_t mantissa_nbits;

    if (H5Tget_fields(type, &unused, &unused, &exponent_nbits, &unused, &mantissa_nbits) < 0)
        return false;
    datatype->is_big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    for (size_t i = 0; i < sizeof floats / sizeof *floats; i++) {
        size_t bias = ((size_t)1 << (floats[i].exponent_nbits - 1)) - 1;
        bool has_range = exponent_nbits == floats[i].exponent_nbits
                             ? H5Tget_ebias(type) == bias
                             : exponent_nbits < floats[i].exponent_nbits &&
                                   H5Tget_ebias(type) + mantissa_nbits < bias;
        use_type(datatype, floats[i].type);
        if (has_range && mantissa_nbits <= floats[i].mantissa_nbits)
            return true;
    }
    return refuse(translation, "floats wider than a long double");
}

static bool read_labels(struct translation *translation, hid_t type, hid_t base,
                        sercat_datatype *datatype)
{
    sercat_enumerator *labels =
        sercat_allocate(translation->context, datatype->count * sizeof *labels);
    hid_t wide = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;

    datatype->labels = labels;
    for (unsigned i = 0; i < datatype->count; i++) {
        labels[i].name = keep_string(translation, H5Tget_member_name(type, i));
        if (!labels[i].name || H5Tget_member_value(type, i, &labels[i].value) < 0 ||
            H5Tconvert(base, wide, 1, &labels[i].value, NULL, H5P_DEFAULT) < 0)
            return false;
    }
    return true;
}

static bool is_label(const sercat_enumerator *label, const char *name, int64_t value)
{
    return strcmp(label->name, name) == 0 && label->value == value;
}

/* h5py's boolean is an enumeration. */
static bool translate_enum(struct translation *translation, hid_t type, sercat_datatype *datatype)
{
    hid_t base = H5Tget_super(type);
    int nlabels = H5Tget_nmembers(type);

    *datatype = (sercat_datatype){SERCAT_FORM_ENUM, .count = (size_t)nlabels};
    bool ok = base >= 0 && nlabels >= 0 &&
              translate_integer(translation, base, H5Tget_sign(base) == H5T_SGN_2, datatype) &&
              read_labels(translation, type, base, datatype);
    H5Tclose(base);
    if (ok && datatype->nbytes == 1 && nlabels == 2 && is_label(&datatype->labels[0], "FALSE", 0) &&
        is_label(&datatype->labels[1], "TRUE", 1))
        *datatype = (sercat_datatype){SERCAT_FORM_NUMBER, SERCAT_TYPE_BOOL, .nbytes = 1};
    return ok;
}

static bool translate_opaque(struct translation *translation, hid_t type, sercat_datatype *datatype)
{
    char *tag = keep_string(translation, H5Tget_tag(type));
    char kind[2];
    char unit[16];
    char end;

    *datatype =
        (sercat_datatype){SERCAT_FORM_OPAQUE, SERCAT_TYPE_BYTES, H5Tget_size(type), .tag = tag};
    if (tag && datatype->nbytes == sizeof(int64_t) &&
        sscanf(tag, NUMPY_TAG "%1[Mm]8[%15[0-9a-zA-Z]%c", kind, unit, &end) == 3 && end == ']') {
        datatype->form = *kind == 'M' ? SERCAT_FORM_DATE : SERCAT_FORM_DURATION;
        datatype->type = SERCAT_TYPE_INT64;
        memcpy(tag, unit, strlen(unit) + 1);
    }
    return tag != NULL;
}

static bool translate_string(hid_t type, sercat_datatype *datatype)
{
    H5T_str_t padding = H5Tget_strpad(type);
    bool is_variable = H5Tis_variable_str(type) > 0;

    datatype->form = is_variable ? SERCAT_FORM_STRING : SERCAT_FORM_TEXT;
    datatype->nbytes = is_variable ? sizeof(char *) : H5Tget_size(type);
    datatype->charset = H5Tget_cset(type) == H5T_CSET_UTF8 ? SERCAT_UTF8 : SERCAT_ASCII;
    datatype->padding = padding == H5T_STR_NULLTERM   ? SERCAT_NUL_ENDED
                        : padding == H5T_STR_SPACEPAD ? SERCAT_SPACE_PADDED
                                                      : SERCAT_NUL_PADDED;
    return true;
}

static sercat_datatype *translate_base(struct translation *translation, hid_t type, unsigned depth)
{
    hid_t base = H5Tget_super(type);
    sercat_datatype *datatype = translate(translation, base, depth);

    H5Tclose(base);
    return datatype;
}

static bool translate_array(struct translation *translation, hid_t type, unsigned depth,
                            sercat_datatype *datatype)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Tget_array_ndims(type);

    if (rank < 1 || rank > H5S_MAX_RANK || H5Tget_array_dims2(type, shape) < 0)
        return false;
    sercat_datatype *item = translate_base(translation, type, depth + (unsigned)rank);
    for (int axis = rank - 1; item && axis >= 0; axis--) {
        sercat_datatype *array =
            axis > 0 ? sercat_allocate(translation->context, sizeof *array) : datatype;
        *array = (sercat_datatype){
            SERCAT_FORM_ARRAY, .nbytes = shape[axis] * item->nbytes, .count = shape[axis],
            .is_nested = axis == rank - 1 && item->form == SERCAT_FORM_ARRAY, .item = item};
        item = array;
    }
    return item != NULL;
}

static bool make_complex(const sercat_datatype *part, sercat_datatype *datatype)
{
    if (part->form != SERCAT_FORM_NUMBER ||
        (part->type != SERCAT_TYPE_FLOAT32 && part->type != SERCAT_TYPE_FLOAT64))
        return false;
    *datatype = *part;
    use_type(datatype,
             part->type == SERCAT_TYPE_FLOAT32 ? SERCAT_TYPE_COMPLEX64 : SERCAT_TYPE_COMPLEX128);
    return true;
}

/* By h5py's convention, a pair of floats named r and i. */
static void recognise_complex(sercat_datatype *record)
{
    const sercat_part *parts = record->parts;

    if (record->count == 2 && strcmp(parts[0].name, "r") == 0 && strcmp(parts[1].name, "i") == 0 &&
        parts[0].offset == 0 && parts[0].datatype->type == parts[1].datatype->type &&
        record->nbytes == 2 * parts[0].datatype->nbytes)
        make_complex(parts[0].datatype, record);
}

/* A member that has been widened no longer fits its place, and goes last. */
static bool translate_compound(struct translation *translation, hid_t type, unsigned depth,
                               sercat_datatype *datatype)
{
    int nparts = H5Tget_nmembers(type);

    if (nparts < 0)
        return false;
    sercat_part *parts = sercat_allocate(translation->context, (size_t)nparts * sizeof *parts);
    *datatype = (sercat_datatype){SERCAT_FORM_RECORD, .nbytes = H5Tget_size(type),
                                  .count = (size_t)nparts, .parts = parts};
    for (unsigned i = 0; i < (unsigned)nparts; i++) {
        hid_t member = H5Tget_member_type(type, i);
        parts[i] =
            (sercat_part){keep_string(translation, H5Tget_member_name(type, i)),
                          H5Tget_member_offset(type, i), translate(translation, member, depth + 1)};
        if (parts[i].datatype && parts[i].datatype->nbytes > H5Tget_size(member)) {
            parts[i].offset = datatype->nbytes;
            datatype->nbytes += parts[i].datatype->nbytes;
        }
        H5Tclose(member);
        if (!parts[i].name || !parts[i].datatype)
            return false;
    }
    recognise_complex(datatype);
    return true;
}

static bool translate_reference(struct translation *translation, hid_t type, unsigned depth,
                                sercat_datatype *datatype)
{
    if (depth == 0 && H5Tequal(type, H5T_STD_REF_DSETREG) > 0)
        *datatype = region_datatype();
    else if (H5Tequal(type, H5T_STD_REF_OBJ) > 0)
        *datatype = (sercat_datatype){SERCAT_FORM_REFERENCE, .nbytes = sizeof(hobj_ref_t)};
    else
        return refuse(translation, "references of this kind");
    return true;
}

static bool translate_class(struct translation *translation, hid_t type, unsigned depth,
                            sercat_datatype *datatype)
{
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        return translate_integer(translation, type, H5Tget_sign(type) == H5T_SGN_2, datatype);
    case H5T_FLOAT:
        return translate_float(translation, type, datatype);
    case H5T_BITFIELD:
        /* Julia and PyTables write booleans as bit fields of one byte. */
        *datatype = (sercat_datatype){SERCAT_FORM_BITS, SERCAT_TYPE_BOOL, .nbytes = 1};
        return H5Tget_size(type) == 1 || translate_integer(translation, type, false, datatype);
    case H5T_ENUM:
        return translate_enum(translation, type, datatype);
    case H5T_OPAQUE:
        return translate_opaque(translation, type, datatype);
    case H5T_STRING:
        return translate_string(type, datatype);
    case H5T_ARRAY:
        return translate_array(translation, type, depth, datatype);
    case H5T_COMPOUND:
        return translate_compound(translation, type, depth, datatype);
    case H5T_REFERENCE:
        return translate_reference(translation, type, depth, datatype);
    case H5T_VLEN:
        *datatype = (sercat_datatype){SERCAT_FORM_SEQUENCE, .nbytes = sizeof(hvl_t),
                                      .item = translate_base(translation, type, depth + 1)};
        return datatype->item != NULL;
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX: {
        const sercat_datatype *part = translate_base(translation, type, depth + 1);
        return part && (make_complex(part, datatype) ||
                        refuse(translation, "complex numbers of this width"));
    }
#endif
    case H5T_NO_CLASS:
        return false;
    default:
        return refuse(translation, "values of the class time");
    }
}

static sercat_datatype *translate(struct translation *translation, hid_t type, unsigned depth)
{
    sercat_datatype *datatype = sercat_allocate(translation->context, sizeof *datatype);
    bool ok = depth < MAX_TYPE_DEPTH ? translate_class(translation, type, depth, datatype)
                                     : refuse(translation, "types that are nested so deeply");

    return ok ? datatype : NULL;
}

const sercat_datatype *datatype_from_type(sercat_context *context, hid_t type,
                                          const char **unsupported)
{
    struct translation translation = {context, NULL};
    const sercat_datatype *datatype = translate(&translation, type, 0);

    *unsupported = translation.unsupported;
    return datatype;
}
