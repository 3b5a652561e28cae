/*
 * The files of a directory or a ZIP archive that its reader has not accounted for. They join the
 * view here, whatever the encoding, so a reader cannot lose one. Each is an archive of its own,
 * text, bytes, a $link or $unread, and is opened only if the view needs it.
 */
#ifndef SERCAT_PIPELINE_FILES_H
#define SERCAT_PIPELINE_FILES_H

#include "io/folder.h"
#include "pipeline/archive.h"

/* The member that holds them under SERCAT_LEFTOVERS_APART. */
#define FILES_MEMBER "$files"

/* ---- files.c ---- */

/* Sets the archive's leftovers, once it has been read. */
bool files_find(struct archive *archive);

/* Whether the archive is nothing but its files, so that types are meant for them. */
bool files_are_everything(const struct archive *archive);
/* Whether it has files that accompany its data, and that its view leaves out. */
bool files_are_left_out(const struct archive *archive);
/* Whether a path leads into those files. */
bool files_would_reach(const struct archive *archive, struct selector selector);

/*
 * Of two archives that will be compared: leaves out the $files of one if the other has none, also
 * from a view that has been made already.
 */
void files_pair(struct archive *first, struct archive *second);

/* For a target that holds only the stored tree: reports the files as a loss. */
bool files_report_dropped(const struct archive *archive);

/* The view with the files in it, or NULL after a report. */
const sercat_node *files_add(struct archive *archive, const sercat_node *view);

/* The view without the members that files_add() gives it under names with a $. */
const sercat_node *files_drop(const struct archive *archive, const sercat_node *view);

/* ---- file_view.c ---- */

/*
 * Reads an entry of a folder into an archive that has only its context and its reading, and no
 * problems yet. Only the view is set if the entry is no archive. False, after a report, if it is
 * damaged or cannot be read.
 */
bool file_view(struct archive *archive, const sercat_input *folder, const char *name);

/* A string if the bytes are text, and otherwise bytes. */
sercat_node file_as_it_is(sercat_context *context, struct text content);

/* ---- files_copy.c ---- */

/* Writes in slices, so that the pages of a mapped input are released on the way. */
void files_write_bytes(sercat_output *output, struct text bytes);

/*
 * For an archive whose files are left out of its view: copies them into an output that is a
 * directory with such files, and warns of those that stay behind.
 */
bool files_copy(const struct archive *archive, const sercat_encoding *target,
                sercat_output *output);

#endif
