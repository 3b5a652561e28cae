/* Values that cereal's JSON holds exactly, and that cereal itself does not load back. */
#ifndef SERCAT_PIPELINE_LOADABLE_H
#define SERCAT_PIPELINE_LOADABLE_H

#include "pipeline/archive.h"

/* Warns of the first of each kind in a typed archive. Fails only if that has no view. */
bool loadable_check_json(struct archive *archive);

#endif
