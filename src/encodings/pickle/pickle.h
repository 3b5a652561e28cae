/* Python's pickles, and the files of torch.save, as data. Nothing in them is run. */
#ifndef SERCAT_ENCODINGS_PICKLE_PICKLE_H
#define SERCAT_ENCODINGS_PICKLE_PICKLE_H

/* The factories of two sercat_encodings: one that reads any pickle, and one that also writes. */
const void *pickle_encoding(void);
const void *pickle_torch_encoding(void);

#endif
