/* Keeping tied arrays (tree/ties.h) together when one of them is edited. */
#ifndef SERCAT_PIPELINE_TIED_H
#define SERCAT_PIPELINE_TIED_H

#include "tree/node.h"

/*
 * Gives the new value of an array to those that are tied to it in original, and returns how many
 * took it. Warns of those that got other values of their own. after is an edited copy of before,
 * which is original or an earlier edit of it.
 */
size_t tied_follow_edit(sercat_context *context, const sercat_node *original,
                        const sercat_node *before, sercat_node *after);

#endif
