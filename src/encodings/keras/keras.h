/* The .keras files of Keras 3: a ZIP archive, or a directory, of a model's parts. */
#ifndef SERCAT_ENCODINGS_KERAS_KERAS_H
#define SERCAT_ENCODINGS_KERAS_KERAS_H

/* The factory of a sercat_encoding. */
const void *keras_encoding(void);

#endif
