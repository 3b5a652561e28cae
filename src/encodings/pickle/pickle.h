/* Python's pickles, and the files of torch.save, as data. Nothing in them is run. */
#ifndef SERCAT_ENCODINGS_PICKLE_PICKLE_H
#define SERCAT_ENCODINGS_PICKLE_PICKLE_H

/* The factory of a sercat_encoding. */
const void *pickle_encoding(void);

#endif
