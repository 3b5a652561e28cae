/* What the plugins that come with sercat share. Every result belongs to the context. */
#ifndef SERCAT_PLUGINS_COMMON_H
#define SERCAT_PLUGINS_COMMON_H

#include <sercat/container.h>
#include <stdarg.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Memory ---- */

void *keep_copy(sercat_context *context, const void *bytes, size_t nbytes);
/* Returns items, or a larger copy of it, with room for one more than nitems. */
void *array_grow(sercat_context *context, void *items, size_t nitems, size_t item_nbytes);
bool are_zeros(const uint8_t *bytes, size_t nbytes);

/* ---- Text that ends with NUL ---- */

/* As with printf(), the text must be shorter than INT_MAX. */
char *text_format(sercat_context *context, const char *format, ...) SERCAT_PRINTF(2, 3);
char *text_vformat(sercat_context *context, const char *format, va_list arguments)
    SERCAT_PRINTF(2, 0);
/* Either may be NULL, which equals only NULL. */
bool text_is(const char *text, const char *other);
bool text_begins(const char *text, const char *prefix);
/* Whether a list of words with spaces between them, such as "begin end", has this one. */
bool text_among(const char *word, const char *words);

/* Empty for NULL and for anything but a string. */
const char *text_of_node(sercat_context *context, const sercat_node *node);
const char *text_of_member(sercat_context *context, const sercat_node *record, const char *name);

void set_name(sercat_builder *builder, const char *name);
void add_text(sercat_builder *builder, const char *text);
/* NULL on failure. */
const sercat_node *node_of_text(sercat_context *context, const char *text);

/* ---- Containers ---- */

/* The element of strings of any length. */
const sercat_element *string_element(enum sercat_charset charset);
/* The details of a storage that the reader of that encoding has made. Otherwise NULL. */
const void *storage_details(const sercat_storage *storage, const char *encoding);
/* Moves a corner to the next chunk inside a region. False after the last. */
bool next_chunk(const sercat_region *region, const uint64_t *chunks, uint64_t *corner);

#endif
