/*
 * Working out a declaration. From samples in text, that takes four steps:
 *
 *     observe   walk the stored trees, and give a shape (model.h) to each place in them
 *     solve     with binary twins: rule out widths, and search among the rest
 *     unify     merge the shapes that may be one class
 *     emit      name the classes and spell the types
 */
#ifndef SERCAT_INFER_INFER_H
#define SERCAT_INFER_INFER_H

#include "tree/node.h"

/* What the samples can leave open. */
enum doubt {
    DOUBT_UNSEEN,    /* an empty list's items, a null pointer's target */
    DOUBT_CHOICES,   /* a variant or a base class may have more */
    DOUBT_FROZEN,    /* a loop whose count no earlier member gives */
    DOUBT_CONDITION, /* a member that is declared under an "if" */
    DOUBT_FLAG,      /* a flag such as hasLeft that never changes */
    DOUBT_WIDTH,
    DOUBT_SIGN,
    DOUBT_CHAR,
    DOUBT_COUNT
};

enum framing {
    FRAMING_PLAIN = 1 << 0,
    FRAMING_PORTABLE = 1 << 1
};

/* A text archive, and perhaps its twin: a binary of the same object. */
struct text_sample {
    sercat_context *context; /* gets the problems that are found in it */
    const sercat_node *stored;
    const char *twin_file; /* for messages */
    struct text twin;
};

struct text_samples {
    const struct text_sample *items;
    size_t nitems;
    bool is_typed;     /* every value has its stored type */
    unsigned framings; /* those that the twins may have; 0 without twins */
};

/* The context of the first sample owns all of it. */
struct inference {
    const sercat_node *document;
    const char *doubts[DOUBT_COUNT]; /* the members concerned, as "A.x, B.y"; or NULL */
    unsigned framings;               /* those that fit the twins. If both do, plain is taken. */
};

/* Finds one declaration for all the samples. If twins do not agree, says where they differ. */
bool infer_declaration(const struct text_samples *samples, struct inference *inference);

/* The document for one tree in which every value has its stored type, or NULL. */
const sercat_node *infer_exact(sercat_context *context, const sercat_node *stored);

/* ---- A first look at a binary that has no twin ---- */

/* FRAMING_PORTABLE if the bytes make much more sense as big-endian, or else FRAMING_PLAIN. */
enum framing guess_framing(const sercat_input *input);

/*
 * A document that reads these bytes and writes them back unchanged, or NULL. It takes linear time,
 * and its size grows with the logarithm of theirs at most. Sets *nbytes_claimed to how many bytes
 * were given a type.
 */
const sercat_node *guess_declaration(sercat_context *context, const sercat_input *input,
                                     enum framing framing, size_t *nbytes_claimed);

/* The registered names of the polymorphic classes in the first megabytes, as "A, B"; or "". */
const char *guess_class_names(sercat_context *context, const sercat_input *input);

#endif
