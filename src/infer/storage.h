/* The ways in which a binary may hold a value that text shows. */
#ifndef SERCAT_INFER_STORAGE_H
#define SERCAT_INFER_STORAGE_H

#include "tree/node.h"

/* A set of storages has a bit for each scalar type, one for bytes, and these. */
#define STORAGE_OF(type) (UINT32_C(1) << (type))
#define STORAGE_STRING STORAGE_OF(SERCAT_TYPE_TUPLE + 1)
#define STORAGE_BITSET STORAGE_OF(SERCAT_TYPE_TUPLE + 2)
#define STORAGE_ABSENT STORAGE_OF(SERCAT_TYPE_TUPLE + 3) /* the count of an array */

#define STORAGE_BYTES STORAGE_OF(SERCAT_TYPE_BYTES)
#define STORAGE_COUNT STORAGE_OF(SERCAT_TYPE_UINT64)
#define STORAGE_8 (STORAGE_OF(SERCAT_TYPE_INT8) | STORAGE_OF(SERCAT_TYPE_UINT8))
#define STORAGE_16 (STORAGE_OF(SERCAT_TYPE_INT16) | STORAGE_OF(SERCAT_TYPE_UINT16))
#define STORAGE_32 (STORAGE_OF(SERCAT_TYPE_INT32) | STORAGE_OF(SERCAT_TYPE_UINT32))
#define STORAGE_64 (STORAGE_OF(SERCAT_TYPE_INT64) | STORAGE_OF(SERCAT_TYPE_UINT64))
#define STORAGE_LONGLONG (STORAGE_OF(SERCAT_TYPE_LONGLONG) | STORAGE_OF(SERCAT_TYPE_ULONGLONG))
#define STORAGE_INTEGERS (STORAGE_8 | STORAGE_16 | STORAGE_32 | STORAGE_64)
#define STORAGE_FLOATS (STORAGE_OF(SERCAT_TYPE_FLOAT32) | STORAGE_OF(SERCAT_TYPE_FLOAT64))
#define STORAGE_ANY UINT32_MAX

static inline bool storage_is_settled(uint32_t storages)
{
    return (storages & (storages - 1)) == 0;
}

/* Those of some storages that can hold a value, as its archive spells it. */
uint32_t storage_narrow(uint32_t storages, const sercat_node *value);

/* The length of bytes, or of what base64 text stands for. */
uint64_t storage_nbytes(const sercat_node *value);

/* The likeliest of some storages. prefers_single puts float32 before float64. */
uint32_t storage_choose(uint32_t storages, bool prefers_single);

/* The scalar type of the lowest bit. */
enum sercat_type storage_type(uint32_t storages);

/* A place in a binary. */
struct reader {
    struct text rest;
    bool is_big_endian;
};

/* Steps past a value if the binary has it next, in one of some storages that differ only in sign.
 */
bool storage_match(struct reader *reader, uint32_t storages, const sercat_node *value);

/* The same for the data of a bitset, an integer or a string of digits, held in nbytes. */
bool storage_match_bitset(struct reader *reader, uint64_t nbytes, const sercat_node *data);

#endif
