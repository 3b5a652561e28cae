/* Turning a unified model into a declaration document. */
#ifndef SERCAT_TYPES_INFER_EMIT_H
#define SERCAT_TYPES_INFER_EMIT_H

#include "types/infer/infer.h"
#include "types/infer/model.h"

/* Fills in the document and the doubts. */
void emit_declaration(struct model *model, struct inference *inference);

#endif
