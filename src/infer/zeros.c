#include "infer/zeros.h"

#include "infer/variable.h"

#define MIN_STRETCH 256

static bool is_zero(const struct event *event)
{
    return event->shape->kind != SHAPE_BITSET && variable_is_zero(&event->value);
}

static void fold_stretch(struct event *start, const struct event *end)
{
    struct event *last_kept = start;

    for (struct event *event = start; event < end; event++) {
        struct shape *shape = event->shape;
        if (shape->first_zero && shape->first_zero >= start) {
            shape->first_zero->ncopies++;
            last_kept->nskipped++;
        } else {
            shape->first_zero = event;
            last_kept = event;
        }
    }
}

void zeros_fold(struct model *model)
{
    for (size_t start = 0; start < model->nevents;) {
        size_t end = start;
        while (end < model->nevents && end - start < UINT32_MAX && is_zero(&model->events[end]))
            end++;
        if (end - start >= MIN_STRETCH)
            fold_stretch(&model->events[start], &model->events[end]);
        start = end + 1;
    }
}

bool zeros_match_copies(struct reader *reader, const struct event *event, size_t nbytes)
{
    const char *bytes = reader->rest.bytes;

    if (event->ncopies == 0 || nbytes == 0)
        return true;
    if (event->ncopies > reader->rest.nbytes / nbytes)
        return false;
    nbytes *= event->ncopies;
    reader->rest = text_skip(reader->rest, nbytes);
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, nbytes - 1) == 0;
}
