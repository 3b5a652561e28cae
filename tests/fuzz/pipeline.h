/* Takes bytes through the same stages as the commands do. A broken promise aborts. */
#ifndef SERCAT_FUZZ_PIPELINE_H
#define SERCAT_FUZZ_PIPELINE_H

#include "diff/diff.h"
#include "pipeline/archive.h"

/* One thread, and a --max-size that keeps each run short. */
extern const struct settings pipeline_settings;

void pipeline_start(void);

/* Prepares an archive whose file holds these bytes, until the next call. */
void pipeline_open(struct archive *archive, const struct reading *reading, struct text bytes);

/* Demands that a stage which failed has said why, and returns ok. */
bool pipeline_check(sercat_context *context, bool ok);

/* 1 if they differ, 0 if not, and -1 after a problem. */
int pipeline_compare(struct archive *old_archive, struct archive *new_archive,
                     struct diff_rules rules);

/* Whether the bytes are valid. */
bool pipeline_validate(struct reading reading, struct text bytes);

/*
 * Validates the bytes; then loads them, writes them in every format and, if layout is not NULL, in
 * that layout; and demands that they read the same after being written in their own format.
 */
void pipeline_run(const struct reading *reading, struct text bytes, const char *layout);

/* Demands that the bytes load unless they pass a limit, and are the same when written as binary. */
void pipeline_write_back(const struct reading *reading, struct text bytes);

/* Demands that the view of the bytes, with them as its sample, is refused or stays the same. */
void pipeline_lower(const struct reading *reading, struct text bytes);

/* What an upgrade gives can be written, and reads the same again. */
void pipeline_upgrade(const struct reading *reading, struct text bytes);

#endif
