/* Turning a unified model into a declaration document. */
#ifndef SERCAT_INFER_EMIT_H
#define SERCAT_INFER_EMIT_H

#include "infer/infer.h"
#include "infer/model.h"

/* Fills in the document and the doubts. */
void emit_declaration(struct model *model, struct inference *inference);

#endif
