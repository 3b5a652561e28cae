#include "tree/match.h"

#include "base/memory.h"
#include "tree/convert.h"
#include "tree/members.h"

#include <stdlib.h>

/* In a record of more pieces than this, those that are out of order are found through a table. */
#define MAX_PIECES_SEARCHED 32

bool match_begin(struct match *match, sercat_context *context, sercat_node *container)
{
    bool is_vector = array_as_vector(container) != NULL;
    name_id unnamed = NAME_VALUE0;

    if (!is_vector && node_has(container, NODE_PACKED) && !members_unpack(context, container))
        return false;
    *match = (struct match){.context = context, .npieces = is_vector ? 1 : node_length(container)};
    match->pieces = memory_allocate(match->npieces, sizeof *match->pieces);
    for (size_t i = 0; i < match->npieces; i++) {
        struct match_piece *piece = &match->pieces[i];
        piece->node = is_vector ? *container : node_parts(container)[i];
        bool is_named = !is_vector && node_name(&piece->node) != NAME_NONE;
        piece->label = is_named ? node_name(&piece->node) : unnamed;
        piece->is_spread = is_vector || node_has(&piece->node, NODE_RUN);
        piece->counts_up = piece->is_spread && name_is_numbered(piece->label);
        match->has_counting |= piece->counts_up;
        piece->nitems = piece->is_spread ? node_count(&piece->node) : 1;
        unnamed += is_named ? 0 : (name_id)piece->nitems;
    }
    return true;
}

void match_end(struct match *match, sercat_node *record)
{
    if (record) {
        bool fits = node_has_nodes(record) && match->nkept <= node_length(record);
        sercat_node *members =
            fits ? node_parts(record)
                 : sercat_allocate(match->context, match->nkept * sizeof *members);
        for (size_t i = 0; i < match->nkept; i++)
            members[i] = match->kept[i];
        node_replace(record, node_container(SERCAT_RECORD, members, match->nkept));
    }
    hash_table_free(&match->by_label);
    free(match->pieces);
    free(match->kept);
}

struct match_piece *match_next(const struct match *match)
{
    struct match_piece *piece = match->next < match->npieces ? &match->pieces[match->next] : NULL;

    return piece && piece->ntaken < piece->nitems ? piece : NULL;
}

static bool offers(const struct match_piece *piece, name_id label)
{
    return piece->label == label && piece->ntaken < piece->nitems;
}

/* The position, plus one, of the first piece that had the label when the table was made; or 0. */
static size_t look_up(struct match *match, name_id label)
{
    if (match->by_label.nitems == 0) {
        for (size_t i = match->npieces; i > 0; i--)
            hash_table_put(&match->by_label, match->pieces[i - 1].label, i);
    }
    return hash_table_get(&match->by_label, label);
}

struct match_piece *match_find(struct match *match, name_id label)
{
    struct match_piece *piece = match_next(match);

    if (piece && piece->label == label)
        return piece;
    if (match->npieces > MAX_PIECES_SEARCHED) {
        size_t found = look_up(match, label);
        if (found && offers(&match->pieces[found - 1], label))
            return &match->pieces[found - 1];
        if (!found && !(match->has_counting && name_is_numbered(label)))
            return NULL;
    }
    for (size_t i = 0; i < match->npieces; i++) {
        size_t position = (match->next + i) % match->npieces;
        if (offers(&match->pieces[position], label))
            return &match->pieces[position];
    }
    return NULL;
}

bool match_spread(struct match *match, struct match_piece *piece)
{
    if (piece->is_spread || node_kind(&piece->node) != SERCAT_LIST)
        return false;
    for (size_t i = 0; i < match->npieces; i++) {
        if (match->pieces[i].label == piece->label && &match->pieces[i] != piece)
            return false;
    }
    piece->is_spread = true;
    piece->nitems = node_count(&piece->node);
    return true;
}

static void advance(struct match *match, struct match_piece *piece, uint64_t nitems)
{
    piece->ntaken += nitems;
    if (piece->counts_up)
        piece->label += (name_id)nitems;
    match->next = (size_t)(piece - match->pieces) + (piece->ntaken == piece->nitems ? 1 : 0);
}

sercat_node match_take(struct match *match, struct match_piece *piece)
{
    struct cursor *cursor = &match->cursor;
    uint64_t index = piece->ntaken;

    advance(match, piece, 1);
    if (!piece->is_spread)
        return piece->node;
    if (cursor->container != &piece->node || cursor->index + 1 != index)
        *cursor = cursor_start_spelled(&piece->node, index);
    cursor_next(cursor);
    return node_lasting(match->context, cursor->item);
}

bool match_take_run(struct match *match, struct match_piece *piece, uint64_t nitems,
                    enum sercat_type type, const struct path *path, sercat_node *run)
{
    uint64_t first = piece->ntaken;

    advance(match, piece, nitems);
    if (!convert_items(match->context, &piece->node, first, nitems, type, path, run))
        return false;
    node_mark(run, NODE_RUN);
    node_set_source(run, node_source(&piece->node));
    return true;
}

void match_keep(struct match *match, name_id label, sercat_node value)
{
    node_set_name(&value, label);
    if (label == NAME_VALUE0 + match->nunnamed) {
        node_set_name(&value, NAME_NONE);
        match->nunnamed += node_width(&value);
    }
    match->kept =
        memory_reserve(match->kept, &match->kept_capacity, match->nkept + 1, sizeof value);
    match->kept[match->nkept++] = value;
}
