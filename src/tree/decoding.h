/* What the pipeline and sercat's own readers tell each other, beyond what a plugin sees. */
#ifndef SERCAT_TREE_DECODING_H
#define SERCAT_TREE_DECODING_H

#include "sercat/plugin.h"

struct decoding {
    sercat_reading reading; /* first, so that decoding_of() can find the rest */

    /* For readers of binaries. */
    const struct declaration *declaration; /* of --types, or NULL */
    uint64_t progress; /* of several readers that fail, the one with the most is reported */

    /* For readers of text, which can leave long lists unparsed. */
    bool may_defer;
    bool has_deferred;
    bool is_untyped; /* as in XML, a list may look like a record, and an empty one like text */

    /*
     * A wrapper is a record whose last value may hold the bytes of another archive. If may_wrap is
     * set, a reader marks such records NODE_GUESSED, and the pipeline puts that archive in their
     * place.
     */
    bool may_wrap;
    bool has_wrappers;
};

/* Every sercat_reading that the host passes to a reader is part of a decoding. */
static inline struct decoding *decoding_of(const sercat_reading *reading)
{
    return (struct decoding *)reading;
}

#endif
