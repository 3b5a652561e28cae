/*
 * Member names as element names. A name stays as it is if cereal can load it, well-formed or not.
 * A byte that cereal cannot load is written as _xHHHH_, and the empty name as _xFFFF_. Nothing else
 * is taken for an escape, so that a member called reg_x1000_low keeps its name.
 */
#ifndef SERCAT_ENCODINGS_XML_NAMES_H
#define SERCAT_ENCODINGS_XML_NAMES_H

#include "base/name.h"
#include "io/output.h"

void xml_name_write(sercat_output *output, struct text name);

name_id xml_name_intern(struct text element_name);

#endif
