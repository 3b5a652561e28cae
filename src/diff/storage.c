/* What a container says of a member beside its value: its element, or that it was not read. */
#include "container/container.h"
#include "diff/comparison.h"

#include <inttypes.h>

#define MAX_LISTED_LABELS 4

/* Describes an enum by the labels that another lacks, and returns whether there are any. */
static bool describe_labels(const sercat_element *element, const sercat_element *other,
                            struct buffer *text)
{
    size_t nlisted = 0;

    buffer_append_string(text, "enum {");
    for (size_t i = 0; i < element->nlabels && nlisted < MAX_LISTED_LABELS; i++) {
        if (element_has_label(other, &element->labels[i], i))
            continue;
        buffer_append_printable(text, text_of(element->labels[i].name));
        buffer_printf(text, " = %" PRId64 ", ", element->labels[i].value);
        nlisted++;
    }
    if (nlisted == element->nlabels)
        text->nbytes -= strlen(", ");
    buffer_append_string(text, nlisted == element->nlabels ? "}" : "...}");
    return nlisted > 0;
}

static bool describe_unit(const sercat_element *element, const sercat_element *other,
                          struct buffer *text)
{
    const char *unit = element->tag ? element->tag : "";

    buffer_append_string(text, "duration[");
    buffer_append_printable(text, text_of(unit));
    buffer_append_string(text, "]");
    return strcmp(unit, other->tag ? other->tag : "") != 0;
}

static bool describe_title(const sercat_element *element, struct buffer *text)
{
    buffer_append_string(text, "a field with the title ");
    buffer_append_quoted(text, text_of(element->title));
    return true;
}

/* Only files of a format that can have one are compared. */
static bool user_blocks_differ(const sercat_storage *old_storage, const sercat_storage *new_storage,
                               struct buffer *old_text, struct buffer *new_text)
{
    struct text old_block = {(const char *)old_storage->user_block, old_storage->user_block_nbytes};
    struct text new_block = {(const char *)new_storage->user_block, new_storage->user_block_nbytes};

    if (!old_block.bytes || !new_block.bytes || text_same(old_block, new_block))
        return false;
    buffer_append_string(old_text, old_block.nbytes > 0 ? "a user block" : "no user block");
    buffer_append_string(new_text, new_block.nbytes == 0  ? "no user block"
                                   : old_block.nbytes > 0 ? "another user block"
                                                          : "a user block");
    return true;
}

/* Whether equal values would mean different things in two elements. Then says how. */
static bool meanings_differ(const sercat_element *old_type, const sercat_element *new_type,
                            struct buffer *old_text, struct buffer *new_text)
{
    if (!old_type || !new_type || old_type->form != new_type->form)
        return false;
    buffer_clear(old_text);
    buffer_clear(new_text);
    if (old_type->title && new_type->title && strcmp(old_type->title, new_type->title) != 0)
        return describe_title(old_type, old_text) && describe_title(new_type, new_text);
    if (old_type->form == SERCAT_FORM_DURATION)
        return describe_unit(old_type, new_type, old_text) &&
               describe_unit(new_type, old_type, new_text);
    if (old_type->form == SERCAT_FORM_ENUM && old_type->nlabels > 0 && new_type->nlabels > 0) {
        bool has_lost = describe_labels(old_type, new_type, old_text);
        return describe_labels(new_type, old_type, new_text) || has_lost;
    }
    if (old_type->form != SERCAT_FORM_RECORD)
        return meanings_differ(old_type->item, new_type->item, old_text, new_text);
    for (size_t i = 0; i < old_type->nfields; i++) {
        const sercat_field *old_field = &old_type->fields[i];
        for (size_t j = 0; j < new_type->nfields; j++) {
            const sercat_field *new_field = &new_type->fields[(i + j) % new_type->nfields];
            if (old_field->name && new_field->name && strcmp(old_field->name, new_field->name) != 0)
                continue;
            if (meanings_differ(old_field->element, new_field->element, old_text, new_text))
                return true;
            break;
        }
    }
    return false;
}

/* The other members are still compared, so the walk goes on. */
static bool check_read(struct comparison *comparison, const struct location *location,
                       const struct archive *archive, const sercat_node *value)
{
    const sercat_storage *storage = value ? sercat_storage_of(value) : NULL;

    if (!storage || !storage->unread)
        return true;
    if (comparison->rules->has_skipped_unread) {
        *comparison->rules->has_skipped_unread = true;
        return true;
    }
    comparison->has_failed = true;
    return path_report(archive->context, SERCAT_UNSUPPORTED, NULL, location->path,
                       "cannot compare what was not read: %s", storage->unread);
}

/* For a group whose members are not visited, since the other side has no such group. */
static void check_members(struct comparison *comparison, const struct location *location,
                          const struct archive *archive, const sercat_node *group)
{
    struct location parent = *location;
    struct location child;

    if (!group || !node_has(group, NODE_GROUP))
        return;
    location_open(comparison, &parent, group, group);
    for (struct cursor cursor = cursor_start(group); cursor_next(&cursor);) {
        if (location_enter(comparison, &parent, cursor.label, cursor.index, 0, &child) &&
            check_read(comparison, &child, archive, cursor.item))
            check_members(comparison, &child, archive, cursor.item);
    }
}

bool compare_storages(struct comparison *comparison, const struct location *location,
                      const sercat_node *old_value, const sercat_node *new_value)
{
    const sercat_storage *old_storage = old_value ? sercat_storage_of(old_value) : NULL;
    const sercat_storage *new_storage = new_value ? sercat_storage_of(new_value) : NULL;
    struct buffer old_text = {0};
    struct buffer new_text = {0};

    if (!check_read(comparison, location, comparison->old_archive, old_value) ||
        !check_read(comparison, location, comparison->new_archive, new_value))
        return false;
    if (location->selected.is_complete &&
        (!old_value || !new_value || node_kind(old_value) != node_kind(new_value))) {
        check_members(comparison, location, comparison->old_archive, old_value);
        check_members(comparison, location, comparison->new_archive, new_value);
    }
    if (!old_storage || !new_storage)
        return true;
    if (user_blocks_differ(old_storage, new_storage, &old_text, &new_text) ||
        meanings_differ(old_storage->element, new_storage->element, &old_text, &new_text))
        location_report(
            comparison, location,
            (struct finding){FINDING_TYPE, .old_type = old_text.bytes, .new_type = new_text.bytes});
    buffer_free(&old_text);
    buffer_free(&new_text);
    return true;
}
