#include "base/thresholds.h"

#define TINY                                                              \
    {                                                                     \
        .block_nbytes = 24, .list_piece_nbytes = 4, .list_min_nitems = 2, \
        .endless_nbytes = 1 << 20                                         \
    }

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
struct thresholds thresholds = TINY;
#else
/* A block lets several threads decompress a chunk each. The nodes of a piece fit in the cache. */
struct thresholds thresholds = {
    .block_nbytes = 4 << 20,
    .list_piece_nbytes = 16 << 10,
    .list_min_nitems = 64,
    .endless_nbytes = UINT64_C(1) << 40,
};
#endif

void thresholds_make_tiny(void)
{
    thresholds = (struct thresholds)TINY;
}
