/*
 * Working out a declaration from samples. It takes four steps:
 *
 *     observe   walk the stored tree, and give a shape (model.h) to each place in it
 *     solve     with a binary twin: rule out widths, and search among the rest
 *     unify     merge the shapes that may be one class
 *     emit      name the classes and spell the types
 */
#ifndef SERCAT_INFER_INFER_H
#define SERCAT_INFER_INFER_H

#include "tree/node.h"

/* What the samples can leave open. */
enum doubt {
    DOUBT_UNSEEN,  /* an empty list's items, a null pointer's target */
    DOUBT_CHOICES, /* a variant or a base class may have more */
    DOUBT_WIDTH,
    DOUBT_SIGN,
    DOUBT_COUNT
};

enum framing {
    FRAMING_PLAIN = 1 << 0,
    FRAMING_PORTABLE = 1 << 1
};

struct twin {
    const char *file; /* for messages */
    struct text bytes;
    unsigned framings; /* those that may be tried */
};

/* The context owns all of it. */
struct inference {
    const sercat_node *document;
    const char *doubts[DOUBT_COUNT]; /* the members concerned, as "A.x, B.y"; or NULL */
    enum framing framing;            /* of the twin */
};

/* From a tree in which every value has its stored type. */
bool infer_exact(sercat_context *context, const sercat_node *stored, struct inference *inference);

/* From an untyped text archive and a binary of the same object. If not, says where they differ. */
bool infer_from_twins(sercat_context *context, const sercat_node *stored, const struct twin *twin,
                      struct inference *inference);

/* From an untyped text archive alone. */
bool infer_from_text(sercat_context *context, const sercat_node *stored,
                     struct inference *inference);

#endif
