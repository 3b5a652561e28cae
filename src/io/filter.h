/* The compression formats that an input or an output may be wrapped in. */
#ifndef SERCAT_IO_FILTER_H
#define SERCAT_IO_FILTER_H

#include "base/context.h"
#include "sercat/filter.h"

struct filter {
    const char *name;
    const char *extensions[2]; /* the second may be NULL */
    bool (*has_signature)(struct text bytes);
    /* Passes over what may come before and after a stream and holds no data. It may be NULL. */
    struct text (*skip_padding)(struct text bytes);
    const sercat_filter *built_in; /* NULL if a plugin has its functions */
    /* A weaker signature, which is enough if the file has the extension. It may be NULL. */
    bool (*may_be)(struct text bytes);
};

/* These return NULL if there is none. extension has its dot, and may be in any case. */
const struct filter *filter_for_extension(struct text extension);
const struct filter *filter_for_input(const sercat_input *input);

struct text filter_skip_padding(const struct filter *filter, struct text bytes);

/* Finds a filter that a plugin exports, or reports that there is none. */
typedef const sercat_filter *filter_finder(sercat_context *context, const char *name);
/* The registry, which is a layer above, says here how plugins are found. */
void filter_set_finder(filter_finder *finder);
/* Loads the plugin if one is needed. */
const sercat_filter *filter_operations(sercat_context *context, const struct filter *filter);

#endif
