#include "tree/picker.h"

#include "base/memory.h"
#include "tree/convert.h"
#include "tree/members.h"

#include <stdlib.h>

/* In a record of more parts than this, those that are out of order are found through a table. */
#define MAX_PARTS_SEARCHED 32

bool picker_begin(struct picker *picker, sercat_context *context, sercat_node *container)
{
    bool is_vector = array_as_vector(container) != NULL;
    name_id unnamed = NAME_VALUE0;

    if (!is_vector && node_has(container, NODE_PACKED) && !members_unpack(context, container))
        return false;
    *picker = (struct picker){.context = context, .nparts = is_vector ? 1 : node_length(container)};
    picker->parts = memory_allocate(picker->nparts, sizeof *picker->parts);
    for (size_t i = 0; i < picker->nparts; i++) {
        struct picker_part *part = &picker->parts[i];
        part->node = is_vector ? *container : node_parts(container)[i];
        bool is_named = !is_vector && node_name(&part->node) != NAME_NONE;
        part->label = is_named ? node_name(&part->node) : unnamed;
        part->is_spread = is_vector || node_has(&part->node, NODE_RUN);
        part->counts_up = part->is_spread && name_is_numbered(part->label);
        picker->has_counting |= part->counts_up;
        part->nitems = part->is_spread ? node_count(&part->node) : 1;
        unnamed += is_named ? 0 : (name_id)part->nitems;
    }
    return true;
}

void picker_end(struct picker *picker, sercat_node *record)
{
    if (record) {
        bool fits = node_has_nodes(record) && picker->nkept <= node_length(record);
        sercat_node *members =
            fits ? node_parts(record)
                 : sercat_allocate(picker->context, picker->nkept * sizeof *members);
        for (size_t i = 0; i < picker->nkept; i++)
            members[i] = picker->kept[i];
        node_replace(record, node_container(SERCAT_RECORD, members, picker->nkept));
    }
    hash_table_free(&picker->by_label);
    free(picker->parts);
    free(picker->kept);
}

struct picker_part *picker_next(const struct picker *picker)
{
    struct picker_part *part = picker->next < picker->nparts ? &picker->parts[picker->next] : NULL;

    return part && part->ntaken < part->nitems ? part : NULL;
}

static bool offers(const struct picker_part *part, name_id label)
{
    return part->label == label && part->ntaken < part->nitems;
}

/* The position, plus one, of the first part that had the label when the table was made; or 0. */
static size_t look_up(struct picker *picker, name_id label)
{
    if (picker->by_label.nitems == 0) {
        for (size_t i = picker->nparts; i > 0; i--)
            hash_table_put(&picker->by_label, picker->parts[i - 1].label, i);
    }
    return hash_table_get(&picker->by_label, label);
}

struct picker_part *picker_find(struct picker *picker, name_id label)
{
    struct picker_part *part = picker_next(picker);

    if (part && part->label == label)
        return part;
    if (picker->nparts > MAX_PARTS_SEARCHED) {
        size_t found = look_up(picker, label);
        if (found && offers(&picker->parts[found - 1], label))
            return &picker->parts[found - 1];
        if (!found && !(picker->has_counting && name_is_numbered(label)))
            return NULL;
    }
    for (size_t i = 0; i < picker->nparts; i++) {
        size_t position = (picker->next + i) % picker->nparts;
        if (offers(&picker->parts[position], label))
            return &picker->parts[position];
    }
    return NULL;
}

bool picker_spread(struct picker *picker, struct picker_part *part)
{
    if (part->is_spread || node_kind(&part->node) != SERCAT_LIST)
        return false;
    for (size_t i = 0; i < picker->nparts; i++) {
        if (picker->parts[i].label == part->label && &picker->parts[i] != part)
            return false;
    }
    part->is_spread = true;
    part->nitems = node_count(&part->node);
    return true;
}

static void advance(struct picker *picker, struct picker_part *part, uint64_t nitems)
{
    part->ntaken += nitems;
    if (part->counts_up)
        part->label += (name_id)nitems;
    picker->next = (size_t)(part - picker->parts) + (part->ntaken == part->nitems ? 1 : 0);
}

sercat_node picker_take(struct picker *picker, struct picker_part *part)
{
    struct cursor *cursor = &picker->cursor;
    uint64_t index = part->ntaken;

    advance(picker, part, 1);
    if (!part->is_spread)
        return part->node;
    if (cursor->container != &part->node || cursor->index + 1 != index)
        *cursor = cursor_start_spelled(&part->node, index);
    cursor_next(cursor);
    return node_lasting(picker->context, cursor->item);
}

bool picker_take_run(struct picker *picker, struct picker_part *part, uint64_t nitems,
                     enum sercat_type type, const struct path *path, sercat_node *run)
{
    uint64_t first = part->ntaken;

    advance(picker, part, nitems);
    if (!convert_items(picker->context, &part->node, first, nitems, type, path, run))
        return false;
    node_mark(run, NODE_RUN);
    node_set_source(run, node_source(&part->node));
    return true;
}

void picker_keep(struct picker *picker, name_id label, sercat_node value)
{
    node_set_name(&value, label);
    if (label == NAME_VALUE0 + picker->nunnamed) {
        node_set_name(&value, NAME_NONE);
        picker->nunnamed += node_width(&value);
    }
    picker->kept =
        memory_reserve(picker->kept, &picker->kept_capacity, picker->nkept + 1, sizeof value);
    picker->kept[picker->nkept++] = value;
}
