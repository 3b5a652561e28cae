/* The XML archives of cereal and of Boost.Serialization. */
#ifndef SERCAT_ENCODINGS_XML_XML_H
#define SERCAT_ENCODINGS_XML_XML_H

#include "sercat/plugin.h"

/* The factories of two encodings. */
const void *xml_encoding(void);
const void *xml_boost_encoding(void);

#endif
