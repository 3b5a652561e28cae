/*
 * What a view holds, in one pass. The result is a tree of places, each of which stands for one
 * value, such as .epoch, or for many, such as .records[].id.
 */
#ifndef SERCAT_CLI_INFO_SURVEY_H
#define SERCAT_CLI_INFO_SURVEY_H

#include "cli/info/statistics.h"

enum place_step {
    PLACE_MEMBER, /* .name */
    PLACE_INDEX,  /* [index] */
    PLACE_EVERY,  /* [] */
    PLACE_BELOW   /* ..: everything deeper than an outline goes */
};

struct place {
    enum place_step step;
    name_id name;
    uint64_t index;
    bool is_shared; /* by the items of a list above */

    uint64_t nvalues;
    uint32_t types; /* a bit for each enum sercat_type among the values that have one */
    uint32_t kinds; /* a bit for each enum sercat_kind among the others */
    uint64_t nlists;
    uint64_t min_length; /* of the lists */
    uint64_t max_length;
    struct statistics numbers;
    struct statistics booleans;
    const sercat_node *first;    /* the first value that is no list or record, or NULL */
    const sercat_node *tensor;   /* or NULL */
    const sercat_node *spn_node; /* or NULL */

    struct place *children; /* members and single items, in order */
    struct place *last_child;
    struct place *next;
    size_t nchildren;
    struct place *rest; /* PLACE_EVERY or PLACE_BELOW: the children that are not listed */
};

const struct place *survey_view(sercat_context *context, const sercat_node *view, bool is_spn);

#endif
