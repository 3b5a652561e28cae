/* Between HDF5's types and elements. The caller closes the types that these return. */
#ifndef SERCAT_PLUGINS_HDF5_TYPES_H
#define SERCAT_PLUGINS_HDF5_TYPES_H

#include "hdf5_plugin.h"

struct translation {
    sercat_element element;
    hid_t memory_type;       /* makes libhdf5 deliver that element */
    const char *unsupported; /* after a failure: what cannot be read, or NULL if libhdf5 failed */
};

/* Numbers get the machine's byte order, float16 is widened, and members keep their offsets. */
bool type_to_element(sercat_context *context, hid_t stored, struct translation *translation);

/* Negative on failure. */
hid_t type_from_element(const sercat_element *element);
/* UTF-8 of variable length, which is what h5py takes for a str. */
hid_t type_for_strings(void);

#endif
