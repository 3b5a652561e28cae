/* The factories of the sercat_encodings that belong to no family. */
#ifndef SERCAT_ENCODINGS_ENCODINGS_H
#define SERCAT_ENCODINGS_ENCODINGS_H

const void *directory_encoding(void);
const void *distributed_encoding(void);
const void *gguf_encoding(void);
const void *json_encoding(void);
const void *json_plain_encoding(void);
const void *keras_encoding(void);
const void *mtx_encoding(void);
const void *npy_encoding(void);
const void *npz_encoding(void);
const void *pickle_encoding(void);
const void *pickle_torch_encoding(void);
const void *safetensors_encoding(void);
const void *safetensors_shards_encoding(void);
const void *xml_encoding(void);
const void *xml_boost_encoding(void);

#endif
