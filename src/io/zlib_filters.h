/* The two filters that are built in. Private to io/. */
#ifndef SERCAT_IO_ZLIB_FILTERS_H
#define SERCAT_IO_ZLIB_FILTERS_H

#include "sercat/filter.h"

/* They never fail for want of memory: as elsewhere in sercat, that ends the program. */
extern const sercat_filter gzip_filter;
extern const sercat_filter zlib_filter;

#endif
