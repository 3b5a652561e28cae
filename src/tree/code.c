#include "tree/code.h"

#include <stdlib.h>
#include <sys/param.h>

void code_note(sercat_context *context, enum code_kind kind, sercat_node value)
{
    struct code_note *note = sercat_allocate(context, sizeof *note);

    *note = (struct code_note){context->code, kind, value, context->file};
    context->code = note;
}

static int compare_names(const void *left_note, const void *right_note)
{
    struct text left = node_text(&(*(const struct code_note *const *)left_note)->value);
    struct text right = node_text(&(*(const struct code_note *const *)right_note)->value);
    int order = memcmp(left.bytes, right.bytes, MIN(left.nbytes, right.nbytes));

    return order != 0 ? order : (left.nbytes > right.nbytes) - (left.nbytes < right.nbytes);
}

/* In the order in which they were noted. */
static const struct code_note **list_notes(sercat_context *context, unsigned kinds, size_t *count)
{
    *count = 0;
    for (const struct code_note *note = context->code; note; note = note->previous)
        *count += (note->kind & kinds) != 0;

    const struct code_note **notes = sercat_allocate(context, (*count + 1) * sizeof(void *));
    size_t position = *count;
    for (const struct code_note *note = context->code; note; note = note->previous) {
        if (note->kind & kinds)
            notes[--position] = note;
    }
    return notes;
}

const struct code_note **code_globals(sercat_context *context)
{
    size_t count;
    size_t nkept = 0;
    const struct code_note **notes = list_notes(context, CODE_ANY_GLOBAL, &count);

    qsort(notes, count, sizeof(void *), compare_names);
    for (size_t i = 0; i < count; i++) {
        if (nkept == 0 || compare_names(&notes[nkept - 1], &notes[i]) != 0)
            notes[nkept++] = notes[i];
    }
    notes[nkept] = NULL;
    return notes;
}

void code_report_other_globals(sercat_context *context)
{
    const char *file = context->file;
    size_t count;

    for (const struct code_note **note = list_notes(context, CODE_OTHER_GLOBAL, &count); *note;
         note++) {
        struct text name = node_text(&(*note)->value);

        context->file = (*note)->file;
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "the pickle names %.*s, which PyTorch's weights_only refuses",
                      (int)name.nbytes, name.bytes);
    }
    context->file = file;
}
