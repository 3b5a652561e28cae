/* Binsparse tensors, in a container or in their text form. */
#ifndef SERCAT_FAMILIES_BINSPARSE_BINSPARSE_H
#define SERCAT_FAMILIES_BINSPARSE_BINSPARSE_H

/* The factory of a sercat_schema. */
const void *binsparse_schema(void);

#endif
