#ifndef SERCAT_ENCODINGS_DIRECTORY_DIRECTORY_H
#define SERCAT_ENCODINGS_DIRECTORY_DIRECTORY_H

/* The factory of a sercat_encoding. */
const void *directory_encoding(void);

#endif
