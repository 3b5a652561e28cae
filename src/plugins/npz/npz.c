/* NumPy's .npz: a ZIP archive of .npy files. A tensor's descriptor is a string of JSON text. */
#include <sercat/plugin.h>

#include <stdio.h>
#include <string.h>
#include <zip.h>

#define SUFFIX ".npy"
#define SUFFIX_NBYTES (sizeof SUFFIX - 1)

#define DOCUMENT_NAME "binsparse"

#define MAX_DEFLATE_RATIO 1032
#define COPY_NBYTES (64 << 10)
/* A member is unpacked in this many steps, after each of which the input is released. */
#define UNPACK_NSTEPS 16
#define MIN_STEP_NBYTES (4 << 20)
/* 1 January 1980, the earliest that ZIP has: equal input gives equal bytes. */
#define FIXED_DATE (1 << 5 | 1)

struct npz {
    sercat_context *context;
    zip_t *zip;
    const sercat_input *input; /* when reading */
};

static int bid(const sercat_input *input)
{
    size_t nbytes;
    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);
    bool is_zip = bytes && nbytes >= 4 &&
                  (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "PK\5\6", 4) == 0);

    /* Other formats are ZIP archives too, and a plugin for one of them should win. */
    return is_zip ? SERCAT_BID_CERTAIN - 1 : SERCAT_BID_NO;
}

/* ---- Reading ---- */

static bool report_damage(sercat_context *context, const char *member, zip_error_t *error)
{
    int code = zip_error_code_zip(error);

    if (code == ZIP_ER_COMPNOTSUPP || code == ZIP_ER_ENCRNOTSUPP || code == ZIP_ER_NOPASSWD) {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "cannot read %s: %s", member,
                             zip_error_strerror(error));
    }
    return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                         "%s%sthe ZIP archive is truncated or damaged: %s", member,
                         *member ? ": " : "", zip_error_strerror(error));
}

static bool is_size_possible(const zip_stat_t *member, size_t archive_nbytes)
{
    if (member->comp_size > archive_nbytes)
        return false;
    if (member->comp_method == ZIP_CM_STORE)
        return member->size <= member->comp_size;
    return member->comp_method != ZIP_CM_DEFLATE ||
           member->size / MAX_DEFLATE_RATIO <= member->comp_size;
}

static bool report_wrong_size(sercat_context *context, const zip_stat_t *member)
{
    return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                         "%s: the ZIP archive is damaged: it gives the wrong size", member->name);
}

/* As zip_fread(). */
static zip_int64_t read_in_steps(const struct npz *archive, zip_file_t *file, uint8_t *bytes,
                                 uint64_t nbytes_wanted)
{
    uint64_t step_nbytes = MIN_STEP_NBYTES + nbytes_wanted / UNPACK_NSTEPS;
    uint64_t nbytes_read = 0;

    while (nbytes_wanted - nbytes_read > step_nbytes) {
        zip_int64_t nbytes = zip_fread(file, bytes + nbytes_read, step_nbytes);

        if (nbytes <= 0)
            return nbytes;
        nbytes_read += (uint64_t)nbytes;
        sercat_input_release(archive->input);
    }

    zip_int64_t nbytes = zip_fread(file, bytes + nbytes_read, nbytes_wanted - nbytes_read);
    return nbytes < 0 ? nbytes : nbytes + (zip_int64_t)nbytes_read;
}

static bool unpack_into(const struct npz *archive, const zip_stat_t *member, uint8_t *bytes)
{
    zip_file_t *file = zip_fopen_index(archive->zip, member->index, 0);

    if (!file)
        return report_damage(archive->context, member->name, zip_get_error(archive->zip));

    /* libzip checks the CRC only on an attempt to read past the end. */
    zip_int64_t nbytes = read_in_steps(archive, file, bytes, member->size);
    zip_int64_t nbytes_beyond = nbytes < 0 ? -1 : zip_fread(file, &(char){0}, 1);
    bool ok = nbytes_beyond >= 0 ||
              report_damage(archive->context, member->name, zip_file_get_error(file));
    zip_fclose(file);
    return ok && (((uint64_t)nbytes == member->size && nbytes_beyond == 0) ||
                  report_wrong_size(archive->context, member));
}

static const sercat_node *read_array(const struct npz *archive, const zip_stat_t *member)
{
    uint8_t *bytes = sercat_allocate_array(archive->context, member->size, 1);

    if (!bytes || !unpack_into(archive, member, bytes))
        return NULL;
    return sercat_read_as(archive->context, "npy", member->name,
                          sercat_input_from_memory(archive->context, bytes, member->size));
}

static void add_member(sercat_builder *builder, const char *file, const sercat_node *value)
{
    bool is_document =
        sercat_kind_of(value) == SERCAT_STRING && strcmp(file, DOCUMENT_NAME SUFFIX) == 0;

    sercat_set_name(builder, file, strlen(file) - SUFFIX_NBYTES);
    sercat_set_role(builder, is_document ? SERCAT_ATTRIBUTE : SERCAT_DATASET);
    sercat_add_node(builder, value);
}

static bool check_member(const struct npz *archive, const zip_stat_t *member, size_t archive_nbytes)
{
    size_t name_nbytes = strlen(member->name);

    if (name_nbytes < SUFFIX_NBYTES ||
        strcmp(member->name + name_nbytes - SUFFIX_NBYTES, SUFFIX) != 0) {
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this ZIP archive is no .npz: %s is not a .npy file", member->name);
    }
    if (zip_name_locate(archive->zip, member->name, 0) != (zip_int64_t)member->index) {
        return sercat_report(archive->context, SERCAT_INVALID, NULL, NULL,
                             "the ZIP archive holds %s twice", member->name);
    }
    return is_size_possible(member, archive_nbytes) || report_wrong_size(archive->context, member);
}

static bool read_member(const struct npz *archive, zip_uint64_t index, size_t archive_nbytes,
                        sercat_builder *builder)
{
    zip_stat_t member;

    if (zip_stat_index(archive->zip, index, 0, &member) != 0)
        return report_damage(archive->context, "", zip_get_error(archive->zip));
    if (!check_member(archive, &member, archive_nbytes))
        return false;

    const sercat_node *value = read_array(archive, &member);
    if (value)
        add_member(builder, member.name, value);
    return value != NULL;
}

static zip_t *open_archive(sercat_context *context, const uint8_t *bytes, size_t nbytes)
{
    zip_error_t error;

    zip_error_init_with_code(&error, ZIP_ER_NOZIP);

    zip_source_t *source = nbytes > 0 ? zip_source_buffer_create(bytes, nbytes, 0, &error) : NULL;
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!zip) {
        report_damage(context, "", &error);
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return zip;
}

static sercat_node *read_npz(sercat_context *context, const sercat_input *input)
{
    size_t nbytes;
    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);
    struct npz archive = {context, open_archive(context, bytes, bytes ? nbytes : 0), input};
    sercat_builder *builder = sercat_builder_new(context);

    if (!archive.zip)
        return NULL;
    sercat_set_role(builder, SERCAT_GROUP);

    bool ok = sercat_begin_record(builder);
    for (zip_int64_t i = 0; ok && i < zip_get_num_entries(archive.zip, 0); i++)
        ok = read_member(&archive, (zip_uint64_t)i, nbytes, builder);
    zip_discard(archive.zip);
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

/* ---- Writing ---- */

static bool report_failure(sercat_context *context, zip_error_t *error)
{
    return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "cannot make the ZIP archive: %s",
                         zip_error_strerror(error));
}

static const sercat_node *attribute_as_string(sercat_context *context, const sercat_child *member)
{
    sercat_output *json = sercat_output_to_memory(context);
    sercat_builder *builder = sercat_builder_new(context);
    size_t nbytes;

    if (!sercat_write_as(context, "spn", member->name, member->node, json))
        return NULL;

    const uint8_t *text = sercat_output_bytes(json, &nbytes);
    sercat_add_string(builder, (const char *)text, nbytes);
    return sercat_builder_finish(builder);
}

static bool add_file(const struct npz *archive, const char *file, const sercat_output *npy)
{
    int64_t level = sercat_option(archive->context, SERCAT_OPTION_COMPRESS);
    size_t nbytes;
    const uint8_t *bytes = sercat_output_bytes(npy, &nbytes);
    zip_source_t *source = zip_source_buffer(archive->zip, bytes, nbytes, 0);
    zip_int64_t index = source ? zip_file_add(archive->zip, file, source, ZIP_FL_ENC_UTF_8) : -1;

    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return zip_file_set_dostime(archive->zip, (zip_uint64_t)index, 0, FIXED_DATE, 0) == 0 &&
           zip_set_file_compression(archive->zip, (zip_uint64_t)index,
                                    level > 0 ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                    level > 0 ? (zip_uint32_t)level : 0) == 0;
}

static bool write_member(const sercat_child *member, void *state)
{
    const struct npz *archive = state;
    sercat_context *context = archive->context;
    sercat_output *npy = sercat_output_to_memory(context);
    char *file = sercat_allocate(context, member->name_nbytes + sizeof SUFFIX);
    const sercat_node *value = sercat_role_of(member->node) == SERCAT_DATASET
                                   ? member->node
                                   : attribute_as_string(context, member);

    snprintf(file, member->name_nbytes + sizeof SUFFIX, "%s" SUFFIX, member->name);
    return value && sercat_write_as(context, "npy", file, value, npy) &&
           (add_file(archive, file, npy) || report_failure(context, zip_get_error(archive->zip)));
}

static bool copy_source(sercat_context *context, zip_source_t *source, sercat_output *output)
{
    char bytes[COPY_NBYTES];
    zip_int64_t nbytes;

    if (zip_source_open(source) != 0)
        return report_failure(context, zip_source_error(source));
    while ((nbytes = zip_source_read(source, bytes, sizeof bytes)) > 0)
        sercat_write(output, bytes, (size_t)nbytes);
    zip_source_close(source);
    return nbytes == 0 || report_failure(context, zip_source_error(source));
}

/* Closes the archive, which writes it to its source. */
static bool fill_archive(struct npz *archive, const sercat_node *tree)
{
    bool ok = sercat_each(tree, write_member, archive) &&
              (zip_close(archive->zip) == 0 ||
               report_failure(archive->context, zip_get_error(archive->zip)));

    if (!ok)
        zip_discard(archive->zip);
    return ok;
}

/* libzip goes back to each member's header, so the archive is made in memory. */
static bool write_npz(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    zip_error_t error;
    bool ok;

    zip_error_init(&error);

    zip_source_t *source = zip_source_buffer_create(NULL, 0, 0, &error);
    struct npz archive = {.context = context,
                          .zip =
                              source ? zip_open_from_source(source, ZIP_TRUNCATE, &error) : NULL};
    if (archive.zip) {
        zip_source_keep(source);
        ok = fill_archive(&archive, tree) && copy_source(context, source, output);
    } else {
        ok = report_failure(context, &error);
    }
    zip_source_free(source);
    zip_error_fini(&error);
    return ok;
}

static const void *npz_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "NumPy arrays in a ZIP archive",
        .extensions = ".npz",
        .model = SERCAT_MODEL_GROUP,
        .bid = bid,
        .read = read_npz,
        .write = write_npz,
        .separator = '/',
    };

    return &encoding;
}

SERCAT_BEGIN_MANIFEST("NumPy archives, through libzip")
SERCAT_EXPORT("npz", SERCAT_ENCODING, npz_encoding)
SERCAT_END_MANIFEST
