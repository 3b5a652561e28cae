/* cereal's XML archives. */
#ifndef SERCAT_ENCODINGS_XML_XML_H
#define SERCAT_ENCODINGS_XML_XML_H

#include "sercat/plugin.h"

/* The factory of a sercat_encoding. */
const void *xml_encoding(void);

#endif
