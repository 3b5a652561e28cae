/*
 * Long stretches of zeros, such as a list of blank records. Their order does not matter to the
 * bytes, so the first zero of each shape can stand for the others, and a search that passes them
 * many times stays quick. That is wrong only if XML's 0 is a char or a string.
 */
#ifndef SERCAT_INFER_ZEROS_H
#define SERCAT_INFER_ZEROS_H

#include "infer/model.h"

/* Sets ncopies and nskipped in the events. */
void zeros_fold(struct model *model);

/* Steps past the copies of an event, whose own value took nbytes. */
bool zeros_match_copies(struct reader *reader, const struct event *event, size_t nbytes);

#endif
