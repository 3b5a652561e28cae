/* GGUF, the format of llama.cpp's models: metadata, and then arrays that may be quantised. */
#ifndef SERCAT_ENCODINGS_GGUF_GGUF_H
#define SERCAT_ENCODINGS_GGUF_GGUF_H

/* The factory of a sercat_encoding. */
const void *gguf_encoding(void);

#endif
