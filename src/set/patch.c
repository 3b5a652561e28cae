/* Setting values of a declared binary in its own bytes, of which the rest need only be copied. */
#include "set/set.h"

#include "tree/convert.h"
#include "tree/pieces.h"

#include <stdlib.h>

struct patch {
    struct text old; /* in the input */
    struct text bytes;
    size_t number; /* of several patches in one place, the last counts */
};

struct patching {
    const struct archive *archive;
    sercat_context *context;
    struct hash_table steering; /* the names of members that have a say in how others are read */
    struct patch *patches;
    size_t npatches;
    size_t capacity;
};

/* ---- Which values may be patched ---- */

static bool has_guessed_sign(const struct type *type)
{
    for (size_t i = 0; !type->is_custom && i < type->nmembers; i++) {
        if (has_guessed_sign(type->members[i].type))
            return true;
    }
    return type->has_guessed_sign || (type->item && has_guessed_sign(type->item));
}

/* False if the view hides the name of a member that steers. */
static bool note_steering(struct patching *patching, const struct type *record)
{
    for (size_t i = 0; i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        if (!member->is_needed && !has_guessed_sign(member->type))
            continue;
        if (member->is_shown || member->is_merged || record->is_positional)
            return false;
        hash_table_put(&patching->steering, member->label, 1);
    }
    return !record->item || !has_guessed_sign(record->item);
}

static bool find_steering(struct patching *patching, const struct declaration *declaration)
{
    /* These say what an optional, a variant or a bitset holds. */
    static const char *const tags[] = {"nullopt", "index", "which", "type"};
    bool ok = note_steering(patching, declaration->root);

    for (size_t i = 0; i < COUNT_OF(tags); i++)
        hash_table_put(&patching->steering, name_of(tags[i]), 1);
    for (size_t i = 0; ok && i < declaration->ncustom_types; i++)
        ok = note_steering(patching, declaration->custom_types[i]);
    return ok;
}

/* ---- Where a value lies ---- */

static const char *address_of_child(const sercat_node *parent, const struct cursor *child)
{
    const sercat_array *array = array_of(parent);

    if (!array)
        return node_source(child->item);
    if (array->rank > 0)
        return (const char *)array->data + child->index * array->strides[0];
    if (array->element->nfields > 0)
        return (const char *)array->data + array->element->fields[child->index].offset;
    return (const char *)array->data + child->index * array->element->nbytes / 2;
}

static const char *locate(const sercat_node *node, const struct path *steps, size_t nsteps)
{
    uint64_t index = steps->name == NAME_NONE ? steps->index : 0;
    struct piece piece = {0};
    const char *address = NULL;

    if (list_source_of(node)) {
        piece_load(&piece, node, index);
        index -= piece.first;
        node = &piece.items;
    }
    struct cursor cursor = cursor_start_at(node, index);
    if (cursor_find(&cursor, steps->name))
        address = nsteps > 1 ? locate(cursor.item, steps + 1, nsteps - 1)
                             : address_of_child(node, &cursor);
    piece_free(&piece);
    return address;
}

/* ---- Patches ---- */

static bool encode_scalar(const struct patching *patching, enum sercat_type type,
                          const sercat_node *value, struct buffer *bytes)
{
    const sercat_element *element = sercat_element_of(type);
    char stored[LONG_DOUBLE_NBYTES] = {0};

    if (node_is_container(value) || coerce_store(value, type, stored) != VERDICT_EXACT)
        return false;
    if (patching->context->settings.big_endian)
        element_swap_bytes(element, stored, 1);
    buffer_append(bytes, stored, element->nbytes);
    return true;
}

/* Whether a node is a list of numbers that follow their count in the input. */
static bool is_counted_vector(const sercat_node *node, enum sercat_type size_type)
{
    return array_as_vector(node) && element_is_scalar(node_type(node)) &&
           (uintptr_t)array_of(node)->data - (uintptr_t)node_source(node) ==
               sercat_element_of(size_type)->nbytes;
}

/* False if the value is not of the type of old. */
static bool encode_like(const struct patching *patching, const sercat_node *old,
                        const sercat_node *value, struct buffer *bytes)
{
    enum sercat_type size_type = patching->archive->reading.declaration->size_type;
    bool is_string = node_kind(old) == SERCAT_STRING;
    sercat_node count = node_unsigned(is_string ? node_length(value) : node_count(value));

    if (!node_is_container(old) && element_is_scalar(node_type(old)))
        return encode_scalar(patching, node_type(old), value, bytes);
    if (node_kind(value) != node_kind(old) || !(is_string || is_counted_vector(old, size_type)) ||
        !encode_scalar(patching, size_type, &count, bytes))
        return false;
    if (is_string)
        buffer_append(bytes, node_text(value).bytes, node_length(value));
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        if (!encode_scalar(patching, node_type(old), cursor.item, bytes))
            return false;
    }
    return true;
}

/* The bytes of a value in place of old, or NULL. */
static struct text encode(const struct patching *patching, const sercat_node *old,
                          const sercat_node *value)
{
    struct buffer bytes = {0};
    bool ok = encode_like(patching, old, value, &bytes);
    size_t nbytes = bytes.nbytes;
    const char *encoded = context_take(patching->context, &bytes);

    return (struct text){ok ? encoded : NULL, nbytes};
}

/* A value that was copied or made up has an address too, so the input's bytes are compared. */
static bool lies_in_input(const struct patching *patching, const char *address, struct text old)
{
    struct text content = patching->archive->input->content;
    uintptr_t offset = (uintptr_t)address - (uintptr_t)content.bytes;

    return old.bytes && offset < content.nbytes && old.nbytes <= content.nbytes - offset &&
           memcmp(address, old.bytes, old.nbytes) == 0;
}

static bool add_patch(void *state, const sercat_node *old, struct steps steps,
                      const sercat_node *value)
{
    struct patching *patching = state;

    for (size_t i = 0; i < steps.nitems; i++) {
        if (hash_table_get(&patching->steering, steps.items[i].name))
            return false;
    }
    if (!old || steps.nitems == 0)
        return false;
    struct patch patch = {encode(patching, old, old), encode(patching, old, value),
                          patching->npatches};
    const char *address = locate(patching->archive->view, steps.items, steps.nitems);
    if (!patch.bytes.bytes || !lies_in_input(patching, address, patch.old))
        return false;
    patch.old.bytes = address;
    patching->patches = memory_reserve(patching->patches, &patching->capacity,
                                       patching->npatches + 1, sizeof patch);
    patching->patches[patching->npatches++] = patch;
    return true;
}

static int compare_patches(const void *left_patch, const void *right_patch)
{
    const struct patch *left = left_patch;
    const struct patch *right = right_patch;

    if (left->old.bytes != right->old.bytes)
        return left->old.bytes < right->old.bytes ? -1 : 1;
    return left->number > right->number ? -1 : 1;
}

/* False if one patch lies inside another. */
static bool splice(struct patching *patching, struct saving *saving)
{
    struct text rest = patching->archive->input->content;
    struct text *parts =
        sercat_allocate(patching->context, (2 * patching->npatches + 1) * sizeof *parts);

    if (patching->npatches > 0)
        qsort(patching->patches, patching->npatches, sizeof *patching->patches, compare_patches);
    struct text *next = parts;
    for (size_t i = 0; i < patching->npatches; i++) {
        const struct patch *patch = &patching->patches[i];
        if (i > 0 && patch->old.bytes == patch[-1].old.bytes)
            continue;
        if (patch->old.bytes < rest.bytes)
            return false;
        size_t nkept = (size_t)(patch->old.bytes - rest.bytes);
        *next++ = (struct text){rest.bytes, nkept};
        *next++ = patch->bytes;
        rest = text_skip(rest, nkept + patch->old.nbytes);
    }
    *next++ = rest;
    saving->bytes = parts;
    saving->nparts = (size_t)(next - parts);
    return true;
}

bool patch_binary(struct archive *archive, struct assignments assignments, struct saving *saving)
{
    sercat_context *context = archive->context;
    struct patching patching = {archive, .context = context};
    const struct sink sink = {add_patch, &patching, .divides_lists = true};

    if (!archive->is_declared || archive->encoding->operations->model != SERCAT_MODEL_TYPED ||
        !archive_view(archive))
        return false;
    size_t nproblems = context->nproblems;
    bool ok = find_steering(&patching, archive->reading.declaration);
    for (size_t i = 0; ok && i < assignments.nitems; i++)
        ok = assignment_apply(context, assignments.items[i], archive->view, &sink);
    ok = ok && splice(&patching, saving);
    context_forget(context, nproblems);
    hash_table_free(&patching.steering);
    free(patching.patches);
    return ok;
}
