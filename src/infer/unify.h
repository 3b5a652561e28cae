/* Merging the shapes that may be one class, which is also how recursive types are found. */
#ifndef SERCAT_INFER_UNIFY_H
#define SERCAT_INFER_UNIFY_H

#include "infer/model.h"

/* Whatever fitted a shape before fits the one that stands for it afterwards. */
void unify_model(struct model *model);

#endif
