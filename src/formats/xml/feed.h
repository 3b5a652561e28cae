/* A parser's batches in order. For a large input, a second thread keeps a few of them ready. */
#ifndef SERCAT_FORMATS_XML_FEED_H
#define SERCAT_FORMATS_XML_FEED_H

#include "formats/xml/parser.h"

struct xml_feed;

struct xml_feed *xml_feed_new(struct text input, bool may_use_thread);
/* At any time, also before the last batch. */
void xml_feed_free(struct xml_feed *feed);

/* The batch lasts until the next call. There is none after the last. */
const struct xml_batch *xml_feed_next(struct xml_feed *feed);

#endif
