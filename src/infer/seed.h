/* What a C++ type's name tells of a shape, also where a sample has no value. */
#ifndef SERCAT_INFER_SEED_H
#define SERCAT_INFER_SEED_H

#include "infer/model.h"

/* Fills in an unknown shape. That of a class only gets its name. */
void seed_shape(struct model *model, struct shape *shape, name_id type_name);

#endif
