/* What the parts of the HDF5 plugin share. */
#ifndef SERCAT_PLUGINS_HDF5_PLUGIN_H
#define SERCAT_PLUGINS_HDF5_PLUGIN_H

#include <hdf5.h>
#include <sercat/plugin.h>

/* Begins a string attribute that stands for another value: its JSON text follows. */
#define JSON_MARK "$json:"
#define JSON_MARK_NBYTES (sizeof JSON_MARK - 1)

#define MAX_TYPE_DEPTH 64

sercat_node *hdf5_read(sercat_context *context, const sercat_input *input);
bool hdf5_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* Call it before libhdf5, which then prints nothing and loads nothing. */
void library_start(void);
/* The cause of the first failure in libhdf5 since then. */
const char *library_error(void);

/* "parent/name" or "parent@name", owned by the context. */
const char *join_names(sercat_context *context, const char *parent, char separator,
                       const char *name);

#endif
