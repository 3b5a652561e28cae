/* What the reader and the writer agree on. */
#ifndef SERCAT_ENCODINGS_XML_SYNTAX_H
#define SERCAT_ENCODINGS_XML_SYNTAX_H

#include <stdbool.h>

#define XML_ROOT_NAME "cereal"

static inline bool xml_is_blank(char byte)
{
    return byte == '\t' || byte == '\n' || byte == ' ' || byte == '\r';
}

static inline const char *xml_skip_blanks(const char *next, const char *end)
{
    while (next < end && xml_is_blank(*next))
        next++;
    return next;
}

#endif
