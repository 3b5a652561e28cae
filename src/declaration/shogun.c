#include "declaration/shogun.h"

enum sercat_type shogun_primitive_type(int64_t primitive)
{
    static const enum sercat_type types[SHOGUN_LAST_PRIMITIVE + 1] = {
        SERCAT_TYPE_NONE,    SERCAT_TYPE_BOOL,       SERCAT_TYPE_CHAR,       SERCAT_TYPE_INT8,
        SERCAT_TYPE_UINT8,   SERCAT_TYPE_INT16,      SERCAT_TYPE_UINT16,     SERCAT_TYPE_INT32,
        SERCAT_TYPE_UINT32,  SERCAT_TYPE_INT64,      SERCAT_TYPE_UINT64,     SERCAT_TYPE_FLOAT32,
        SERCAT_TYPE_FLOAT64, SERCAT_TYPE_LONGDOUBLE, SERCAT_TYPE_COMPLEX128,
    };

    return primitive >= 0 && primitive <= SHOGUN_LAST_PRIMITIVE ? types[primitive]
                                                                : SERCAT_TYPE_NONE;
}

const char *shogun_dimension_name(size_t rank, size_t axis)
{
    if (rank == 1)
        return "length";
    return axis == 0 ? "num_rows" : "num_cols";
}
