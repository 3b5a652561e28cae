/* Narrowing the options before any search, in one pass over a pair of twins. */
#ifndef SERCAT_INFER_ANCHORS_H
#define SERCAT_INFER_ANCHORS_H

#include "infer/variable.h"

/* Sets every variable's likely options. They are all of them if the pass loses its way. */
void anchors_narrow(struct model *model, struct reader reader);

#endif
