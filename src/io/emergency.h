/* Leaving no temporary file behind when the program cannot return through its callers. */
#ifndef SERCAT_IO_EMERGENCY_H
#define SERCAT_IO_EMERGENCY_H

/*
 * Handles the signals that end a program: each removes the unfinished output and then kills as it
 * would have. A file size limit becomes a failed write. If a mapped input shrinks, on_input_shrunk
 * runs inside the signal handler with the input's name, and must not return.
 */
void emergency_install(void (*on_input_shrunk)(const char *file));

/* Wipes the terminal and removes the unfinished output. Safe in a signal handler. */
void emergency_clean_up(void);

/* Says how to wipe an unfinished line from the terminal inside a signal handler; NULL for none. */
void emergency_set_wiper(void (*wiper)(void));

/* Names the unfinished output, a file or a directory, or NULL for none. Borrows the path. */
void emergency_set_unfinished(const char *path);

#endif
