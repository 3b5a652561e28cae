/*
 * Carrying any bytes through libxml2, which refuses control characters and what is not UTF-8, and
 * turns CR into LF. Such a byte travels as the private-use character U+F700 + byte.
 */
#ifndef SERCAT_ENCODINGS_XML_DISGUISE_H
#define SERCAT_ENCODINGS_XML_DISGUISE_H

#include "base/text.h"

/* The most bytes that one byte or one character reference becomes. */
#define XML_DISGUISE_MAX_NBYTES 12

enum xml_passage_kind {
    XML_PASSAGE_TEXT,   /* with references */
    XML_PASSAGE_CDATA,  /* every byte stands for itself */
    XML_PASSAGE_MARKUP, /* copied as it is */
};

/* What stands for LF in a file. */
enum xml_line_end {
    XML_LINE_END_UNKNOWN,
    XML_LINE_END_LF,
    XML_LINE_END_CRLF,
    XML_LINE_END_CR
};

/* A stretch of the input that is on its way to libxml2. */
struct xml_passage {
    enum xml_passage_kind kind;
    const char *next;
    const char *end;
    enum xml_line_end line_end;
};

/*
 * Moves the passage to output until it ends or output reaches limit, which may be passed by
 * XML_DISGUISE_MAX_NBYTES. Returns the end of what was written.
 */
char *xml_disguise(struct xml_passage *passage, char *output, const char *limit);

/* Restores, in place, the bytes of text that libxml2 has decoded. Returns their number. */
size_t xml_reveal(char *bytes, size_t nbytes);

#endif
