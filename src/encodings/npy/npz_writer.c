/* Writing .npz, a member at a time. The names of nested groups are joined with slashes. */
#include "base/hash_table.h"
#include "encodings/npy/npy.h"
#include "io/zip_writer.h"
#include "tree/builder.h"
#include "tree/names.h"

#include <ctype.h>

#define DEFAULT_LEVEL (-1)

struct npz_writer {
    sercat_context *context;
    struct zip_writer *zip;
    struct hash_table names; /* that have been written */
};

static bool report_loss(const struct npz_writer *writer, const sercat_node *member,
                        const char *what)
{
    const sercat_storage *storage = sercat_storage_of(member);

    return sercat_report(writer->context, SERCAT_LOSS, NULL, storage ? storage->path : NULL,
                         "NPZ cannot hold %s", what);
}

/* Whether unpacking the archive could put a file of that name outside its directory. */
static bool leads_outside(const char *name)
{
    if (*name == '/' || *name == '\\' ||
        (isalpha((unsigned char)*name) && name[1] == ':' && (name[2] == '/' || name[2] == '\\')))
        return true;
    for (size_t nbytes; name[nbytes = strcspn(name, "/\\")]; name += nbytes + 1) {
        if (nbytes == 2 && strncmp(name, "..", 2) == 0)
            return true;
    }
    return false;
}

/* ZIP has only deflate, which stands in for any other codec. */
static int level_of(const sercat_storage *storage)
{
    if (!storage || !storage->codec)
        return 0;
    return strcmp(storage->codec, "deflate") == 0 && storage->level > 0 && storage->level <= 9
               ? storage->level
               : DEFAULT_LEVEL;
}

/* value is the member itself, or what stands for it. */
static bool write_file(struct npz_writer *writer, const char *name, const sercat_node *member,
                       const sercat_node *value)
{
    const char *file_name = context_printf(writer->context, "%s" NPZ_SUFFIX, name);
    struct npy_file file = {0};

    if (strlen(file_name) > UINT16_MAX || !text_is_utf8(text_of(name)) || leads_outside(name))
        return report_loss(writer, member, "an array of that name");
    if (hash_table_put(&writer->names, name_of(file_name), 1) != 0)
        return report_loss(writer, member,
                           context_printf(writer->context, "two arrays called %s", name));

    bool ok = npy_file_make(writer->context, value, &file);
    if (ok && file.header.nbytes > 0)
        ok = zip_writer_add(
            writer->zip, &(struct zip_content){
                             .name = file_name,
                             .level = level_of(sercat_storage_of(member)),
                             .nbytes = file.header.nbytes +
                                       sercat_shape_product(file.storage.rank, file.storage.shape,
                                                            file.storage.element->nbytes),
                             .write = npy_file_write,
                             .state = &file,
                         });
    buffer_free(&file.header);
    return ok;
}

static bool write_descriptor(struct npz_writer *writer, const sercat_node *descriptor)
{
    const char *json = sercat_get_json(writer->context, descriptor, "NPZ");

    if (!json)
        return false;
    sercat_node string = node_string(text_of(json));
    return write_file(writer, SERCAT_TENSOR_DESCRIPTOR, descriptor, &string);
}

static bool write_dataset(struct npz_writer *writer, const char *name, const sercat_node *dataset)
{
    const sercat_storage *storage = sercat_storage_of(dataset);

    if (storage && storage->attributes) {
        for (struct cursor cursor = cursor_start(storage->attributes); cursor_next(&cursor);) {
            if (!report_loss(writer, cursor.item, "attributes"))
                return false;
        }
    }
    if (storage && !sercat_storage_for(writer->context, dataset))
        return storage->link || report_loss(writer, dataset, "anything but arrays");
    return write_file(writer, name, dataset, dataset);
}

static bool write_leaf(struct npz_writer *writer, const char *name, const sercat_node *member)
{
    if (sercat_role_of(member) == SERCAT_DATASET)
        return write_dataset(writer, name, member);
    if (sercat_role_of(member) == SERCAT_GROUP)
        return report_loss(writer, member, "an empty group");
    return strcmp(name, SERCAT_TENSOR_DESCRIPTOR) == 0
               ? write_descriptor(writer, member)
               : report_loss(writer, member, "attributes, or anything else but arrays");
}

static enum names_verdict write_member(const sercat_node *member, struct text name,
                                       const struct path *path, void *writer)
{
    const sercat_storage *storage = sercat_storage_of(member);

    (void)path;
    if (memchr(name.bytes, '\0', name.nbytes))
        return report_loss(writer, member, "an array of that name") ? NAMES_NEXT : NAMES_STOP;
    if (storage && storage->link && !report_loss(writer, member, "links"))
        return NAMES_STOP;
    if (sercat_role_of(member) == SERCAT_GROUP && node_count(member) > 0)
        return NAMES_ENTER;
    return write_leaf(writer, name.bytes, member) ? NAMES_NEXT : NAMES_STOP;
}

bool npz_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct npz_writer writer = {context, .zip = zip_writer_new(context, output)};
    bool ok = names_walk(tree, '/', write_member, &writer);

    if (ok)
        zip_writer_finish(writer.zip);
    hash_table_free(&writer.names);
    return ok;
}
