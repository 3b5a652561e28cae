/* Finding the superblock, and reading a file whose writer has not closed it, as under SWMR. */
#include "hdf5_plugin.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIGNATURE "\211HDF\r\n\032\n"
#define SIGNATURE_NBYTES (sizeof SIGNATURE - 1)
#define MIN_USER_BLOCK_NBYTES 512

/* Version 3 is the first whose status counts. This is its layout if addresses have 64 bits. */
enum {
    AT_VERSION = 8,
    AT_ADDRESS_NBYTES = 9,
    AT_STATUS = 11,
    AT_FILE_NBYTES = 28,
    AT_CHECKSUM = 44,
    SUPERBLOCK_NBYTES = 48
};

/* Versions 0 and 1 have the width of an address here. Any version has its end within 52 bytes. */
#define AT_OLD_ADDRESS_NBYTES 13
#define MAX_START_NBYTES 52

/* A user block, whose size is a power of two, may come before the signature. */
size_t superblock_find(const uint8_t *image, size_t nbytes)
{
    for (size_t offset = 0; image && offset + SIGNATURE_NBYTES <= nbytes;
         offset = offset ? 2 * offset : MIN_USER_BLOCK_NBYTES) {
        if (memcmp(image + offset, SIGNATURE, SIGNATURE_NBYTES) == 0)
            return offset;
    }
    return SIZE_MAX;
}

/* Three addresses stand in a row. The first is that of the superblock, and the third the end. */
size_t superblock_find_end(const uint8_t *image, size_t nbytes)
{
    static const size_t at_addresses[] = {24, 28, 12, 12};
    size_t offset = superblock_find(image, nbytes);
    const uint8_t *superblock = image + offset;
    uint64_t base = 0;
    uint64_t end = 0;

    if (nbytes - offset < MAX_START_NBYTES || superblock[AT_VERSION] > 3 ||
        superblock_is_open(image, nbytes))
        return nbytes;
    const uint8_t *addresses = superblock + at_addresses[superblock[AT_VERSION]];
    size_t width =
        superblock[superblock[AT_VERSION] < 2 ? AT_OLD_ADDRESS_NBYTES : AT_ADDRESS_NBYTES];
    if (width > sizeof end)
        return nbytes;
    memcpy(&base, addresses, width);
    memcpy(&end, addresses + 2 * width, width);
    return end - base < nbytes - offset ? offset + (size_t)(end - base) : nbytes;
}

static uint32_t rotate(uint32_t word, unsigned nbits)
{
    return word << nbits | word >> (32 - nbits);
}

/* Bob Jenkins's lookup3, for the four rounds of three words that a superblock takes. */
static uint32_t checksum(const uint8_t *superblock)
{
    static const unsigned mixing[] = {4, 6, 8, 16, 19, 4};
    static const unsigned ending[] = {14, 11, 25, 16, 4, 14, 24};
    const uint32_t seed = 0xDEADBEEF + AT_CHECKSUM;
    uint32_t state[3] = {seed, seed, seed};
    uint32_t words[4][3] = {{0}};

    memcpy(words, superblock, AT_CHECKSUM);
    for (size_t round = 0; round < 4; round++) {
        for (size_t i = 0; i < 3; i++)
            state[i] += words[round][i];
        for (size_t i = 0; round < 3 && i < COUNT_OF(mixing); i++) {
            uint32_t previous = state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - previous) ^ rotate(previous, mixing[i]);
            state[(i + 2) % 3] += state[(i + 1) % 3];
        }
    }
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        uint32_t previous = state[(i + 1) % 3];
        state[(i + 2) % 3] = (state[(i + 2) % 3] ^ previous) - rotate(previous, ending[i]);
    }
    return state[2];
}

bool superblock_is_open(const uint8_t *image, size_t nbytes)
{
    size_t offset = superblock_find(image, nbytes);
    const uint8_t *superblock = image + offset;

    return nbytes - offset >= SUPERBLOCK_NBYTES && superblock[AT_VERSION] == 3 &&
           superblock[AT_ADDRESS_NBYTES] == sizeof(uint64_t) && superblock[AT_STATUS] != 0 &&
           memcmp(superblock + AT_CHECKSUM, &(uint32_t){checksum(superblock)}, sizeof(uint32_t)) ==
               0;
}

/* An input is mapped privately, so the file does not change. */
void superblock_close(uint8_t *image, size_t nbytes)
{
    uint8_t *superblock = image + superblock_find(image, nbytes);
    size_t into_page = (uintptr_t)superblock % (size_t)sysconf(_SC_PAGESIZE);

    if (mprotect(superblock - into_page, into_page + SUPERBLOCK_NBYTES, PROT_READ | PROT_WRITE) !=
        0)
        return;
    superblock[AT_STATUS] = 0;
    memcpy(superblock + AT_FILE_NBYTES, &(uint64_t){nbytes}, sizeof(uint64_t));
    memcpy(superblock + AT_CHECKSUM, &(uint32_t){checksum(superblock)}, sizeof(uint32_t));
}
