/*
 * Each decoder unpacks a block's integers into bytes, and then scales them in groups. The loops
 * have fixed lengths and no branches, so that the compiler turns them into vector instructions. The
 * products are taken in ggml's order, which decides how they are rounded.
 */
#include "tree/quantised.h"

#include "base/vectors.h"
#include "tree/blocks.h"

#include <stdlib.h>

#define SMALL 32  /* values in a block of the older types */
#define LARGE 256 /* and of the K-quants */

/* ---- Parts of a block ---- */

VECTOR_PART float load_half(const uint8_t *bytes)
{
    return widen_float16((uint32_t)bytes[1] << 8 | bytes[0]);
}

/* Takes nbits from each of count bytes, starting at a bit, and adds them at bit place. */
VECTOR_PART void take_bits(uint8_t *restrict integers, const uint8_t *restrict bytes, size_t count,
                           unsigned first_bit, unsigned nbits, unsigned place)
{
    for (size_t i = 0; i < count; i++)
        integers[i] |= (uint8_t)((bytes[i] >> first_bit & ((1U << nbits) - 1)) << place);
}

/* Gives 2 * count integers: the low halves of the bytes, and then their high halves. */
VECTOR_PART void take_nibbles(uint8_t *restrict integers, const uint8_t *restrict bytes,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        integers[i] = bytes[i] & 15;
        integers[count + i] = bytes[i] >> 4;
    }
}

/* Adds two bits to each of a large block's integers. Each 32 bytes serve 128 of them. */
VECTOR_PART void take_pairs(uint8_t *restrict integers, const uint8_t *restrict bytes,
                            unsigned place)
{
#pragma GCC unroll 8
    for (size_t group = 0; group < 8; group++)
        take_bits(integers + 32 * group, bytes + group / 4 * 32, 32, group % 4 * 2, 2, place);
}

/* Adds one bit to each of a large block's integers, from 32 bytes. */
VECTOR_PART void take_singles(uint8_t *restrict integers, const uint8_t *restrict bytes,
                              unsigned place)
{
#pragma GCC unroll 8
    for (unsigned group = 0; group < 8; group++)
        take_bits(integers + (size_t)32 * group, bytes, 32, group, 1, place);
}

/* Adds a fifth bit to each of a small block's integers, from 4 bytes. */
VECTOR_PART void take_fifth_bits(uint8_t *restrict integers, const uint8_t *restrict bytes)
{
    for (size_t byte = 0; byte < 4; byte++) {
        /* Copies the byte eight times, keeps another bit of each copy, and moves that to bit 4. */
        uint64_t kept = bytes[byte] * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);
        uint64_t fifth = (kept + UINT64_C(0x7F7F7F7F7F7F7F7F)) >> 3 & UINT64_C(0x1010101010101010);
        uint64_t word;

        memcpy(&word, integers + 8 * byte, sizeof word);
        word |= fifth;
        memcpy(integers + 8 * byte, &word, sizeof word);
    }
}

VECTOR_PART void scale_centred(float *restrict values, const uint8_t *restrict integers,
                               size_t count, float scale, int centre)
{
    for (size_t i = 0; i < count; i++)
        values[i] = scale * (float)(integers[i] - centre);
}

VECTOR_PART void scale_shifted(float *restrict values, const uint8_t *restrict integers,
                               size_t count, float scale, float shift)
{
    for (size_t i = 0; i < count; i++)
        values[i] = scale * (float)integers[i] + shift;
}

VECTOR_PART void scale_signed(float *restrict values, const uint8_t *restrict integers,
                              size_t count, float scale)
{
    for (size_t i = 0; i < count; i++)
        values[i] = scale * (float)(int8_t)integers[i];
}

/* ---- One block of each type. The comments give the parts of the block, and their bytes. ---- */

/* scale (2), nibbles (16) */
VECTOR_PART void decode_q4_0(const uint8_t *block, float *values)
{
    uint8_t integers[SMALL];

    take_nibbles(integers, block + 2, SMALL / 2);
    scale_centred(values, integers, SMALL, load_half(block), 8);
}

/* scale (2), minimum (2), nibbles (16) */
VECTOR_PART void decode_q4_1(const uint8_t *block, float *values)
{
    uint8_t integers[SMALL];

    take_nibbles(integers, block + 4, SMALL / 2);
    scale_shifted(values, integers, SMALL, load_half(block), load_half(block + 2));
}

/* scale (2), fifth bits (4), nibbles (16) */
VECTOR_PART void decode_q5_0(const uint8_t *block, float *values)
{
    uint8_t integers[SMALL];

    take_nibbles(integers, block + 6, SMALL / 2);
    take_fifth_bits(integers, block + 2);
    scale_centred(values, integers, SMALL, load_half(block), 16);
}

/* scale (2), minimum (2), fifth bits (4), nibbles (16) */
VECTOR_PART void decode_q5_1(const uint8_t *block, float *values)
{
    uint8_t integers[SMALL];

    take_nibbles(integers, block + 8, SMALL / 2);
    take_fifth_bits(integers, block + 4);
    scale_shifted(values, integers, SMALL, load_half(block), load_half(block + 2));
}

/* scale (2), signed bytes (32) */
VECTOR_PART void decode_q8_0(const uint8_t *block, float *values)
{
    scale_signed(values, block + 2, SMALL, load_half(block));
}

/* a scale and a minimum of 4 bits for each group (16), pairs of bits (64), their units (2 and 2) */
VECTOR_PART void decode_q2_k(const uint8_t *block, float *values)
{
    float scale_unit = load_half(block + 80);
    float minimum_unit = load_half(block + 82);
    uint8_t integers[LARGE] = {0};

    take_pairs(integers, block + 16, 0);
    for (size_t group = 0; group < 16; group++)
        scale_shifted(values + 16 * group, integers + 16 * group, 16,
                      scale_unit * (float)(block[group] & 15),
                      -minimum_unit * (float)(block[group] >> 4));
}

/* third bits (32), pairs of bits (64), a scale of 6 bits for each group (12), their unit (2) */
VECTOR_PART void decode_q3_k(const uint8_t *block, float *values)
{
    float unit = load_half(block + 108);
    uint8_t integers[LARGE] = {0};

    take_pairs(integers, block + 32, 0);
    take_singles(integers, block, 2);
    for (size_t group = 0; group < 16; group++) {
        int low = block[96 + group % 8] >> group / 8 * 4 & 15;
        int high = block[104 + group % 4] >> group / 4 * 2 & 3;
        scale_centred(values + 16 * group, integers + 16 * group, 16,
                      unit * (float)((high << 4 | low) - 32), 4);
    }
}

/* Q4_K and Q5_K begin with two units (2 and 2), and a scale and a minimum of 6 bits for each group
 * (12). */
VECTOR_PART void scale_by_sixes(float *values, const uint8_t *integers, const uint8_t *block)
{
    float scale_unit = load_half(block);
    float minimum_unit = load_half(block + 2);

    for (size_t group = 0; group < 8; group++) {
        const uint8_t *sixes = block + 4 + group % 4;
        int scale = group < 4 ? sixes[0] & 63 : (sixes[8] & 15) | sixes[0] >> 6 << 4;
        int minimum = group < 4 ? sixes[4] & 63 : sixes[8] >> 4 | sixes[4] >> 6 << 4;
        scale_shifted(values + 32 * group, integers + 32 * group, 32, scale_unit * (float)scale,
                      -minimum_unit * (float)minimum);
    }
}

/* scales (16), nibbles (128) */
VECTOR_PART void decode_q4_k(const uint8_t *block, float *values)
{
    uint8_t integers[LARGE];

    for (size_t part = 0; part < 4; part++)
        take_nibbles(integers + 64 * part, block + 16 + 32 * part, 32);
    scale_by_sixes(values, integers, block);
}

/* scales (16), fifth bits (32), nibbles (128) */
VECTOR_PART void decode_q5_k(const uint8_t *block, float *values)
{
    uint8_t integers[LARGE];

    for (size_t part = 0; part < 4; part++)
        take_nibbles(integers + 64 * part, block + 48 + 32 * part, 32);
    take_singles(integers, block + 16, 4);
    scale_by_sixes(values, integers, block);
}

/* nibbles (128), pairs of high bits (64), a signed scale for each group (16), their unit (2) */
VECTOR_PART void decode_q6_k(const uint8_t *block, float *values)
{
    float unit = load_half(block + 208);
    uint8_t integers[LARGE];

    for (size_t part = 0; part < 2; part++)
        take_nibbles(integers + 128 * part, block + 64 * part, 64);
    take_pairs(integers, block + 128, 4);
    for (size_t group = 0; group < 16; group++)
        scale_centred(values + 16 * group, integers + 16 * group, 16,
                      unit * (float)(int8_t)block[192 + group], 32);
}

/* a float32 scale (4), signed bytes (256), sums of them that speed up products (32) */
VECTOR_PART void decode_q8_k(const uint8_t *block, float *values)
{
    float scale;

    memcpy(&scale, block, sizeof scale);
    scale_signed(values, block + sizeof scale, LARGE, scale);
}

#define DEFINE_DECODER(name, type)                                                   \
    VECTOR_LOOP static void decode_all_##name(const uint8_t *blocks, size_t nblocks, \
                                              float *values)                         \
    {                                                                                \
        const sercat_traits *traits = &element_traits[type];                         \
        for (size_t i = 0; i < nblocks; i++)                                         \
            decode_##name(blocks + i * traits->element.nbytes,                       \
                          values + i * traits->block_nvalues);                       \
    }                                                                                \
    void quantised_##name(const void *blocks, size_t nblocks, float *values)         \
    {                                                                                \
        decode_all_##name(blocks, nblocks, values);                                  \
    }

DEFINE_DECODER(q4_0, SERCAT_TYPE_Q4_0)
DEFINE_DECODER(q4_1, SERCAT_TYPE_Q4_1)
DEFINE_DECODER(q5_0, SERCAT_TYPE_Q5_0)
DEFINE_DECODER(q5_1, SERCAT_TYPE_Q5_1)
DEFINE_DECODER(q8_0, SERCAT_TYPE_Q8_0)
DEFINE_DECODER(q2_k, SERCAT_TYPE_Q2_K)
DEFINE_DECODER(q3_k, SERCAT_TYPE_Q3_K)
DEFINE_DECODER(q4_k, SERCAT_TYPE_Q4_K)
DEFINE_DECODER(q5_k, SERCAT_TYPE_Q5_K)
DEFINE_DECODER(q6_k, SERCAT_TYPE_Q6_K)
DEFINE_DECODER(q8_k, SERCAT_TYPE_Q8_K)

/* ---- The source ---- */

static bool read_values(sercat_context *context, void *state, const sercat_region *region,
                        void *values)
{
    const sercat_array *blocks = state;
    const sercat_traits *traits = &element_traits[blocks->element->type];
    sercat_region stored = *region;

    stored.start[stored.rank - 1] /= traits->block_nvalues;
    stored.shape[stored.rank - 1] /= traits->block_nvalues;

    size_t nblocks = (size_t)region_nitems(&stored);
    void *bytes = memory_resize(NULL, nblocks, traits->element.nbytes);
    bool ok = sercat_read_region(context, blocks, &stored, bytes);
    if (ok)
        traits->decode(bytes, nblocks, values);
    free(bytes);
    return ok;
}

const sercat_array *quantised_values(sercat_context *context, const sercat_array *blocks)
{
    sercat_element *element = sercat_allocate(context, sizeof *element);
    uint64_t shape[SERCAT_MAX_RANK];
    uint64_t chunks[SERCAT_MAX_RANK];

    *element = *sercat_element_of(SERCAT_TYPE_FLOAT32);
    element->block = blocks->element->type;
    for (size_t axis = 0; axis < blocks->rank; axis++) {
        chunks[axis] = axis + 1 < blocks->rank ? 1 : element_traits[element->block].block_nvalues;
        shape[axis] = blocks->shape[axis] * chunks[axis];
    }
    return sercat_defer_array(context, element, blocks->rank, shape,
                              &(sercat_region_source){read_values, (void *)blocks, chunks});
}
