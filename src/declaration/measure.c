/* The sizes and layouts of parsed types, in a binary and in C. */
#include "declaration/parser.h"

#include "declaration/cereal.h"
#include "declaration/walk.h"

#include <sys/param.h>

/* An element lists every field, and walkers visit them all, so only modest types become one. */
#define PACKED_MAX_NBYTES 4096
#define PACKED_MAX_ARRAY_NITEMS 64
#define PACKED_MAX_DEPTH 8
/* Far more than memory, and small enough that sums of sizes cannot wrap. */
#define C_MAX_NBYTES (SIZE_MAX / 8)

static uint64_t saturating_sum(uint64_t left, uint64_t right)
{
    return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

static const sercat_element *new_element(sercat_context *context, sercat_element model)
{
    return context_copy(context, &model, sizeof model);
}

static const char *field_name(sercat_context *context, name_id name)
{
    return name == NAME_NONE ? NULL : context_printf(context, "%s", NAME_STRING(name));
}

/* ---- In a binary ---- */

static uint64_t min_nbytes_of(const struct type *type, enum sercat_type size_type)
{
    uint64_t nbytes = 0;

    switch (type->kind) {
    case TYPE_SCALAR:
        return sercat_element_of(type->scalar)->nbytes;
    case TYPE_STRING:
    case TYPE_LIST:
        return sercat_element_of(size_type)->nbytes;
    case TYPE_BYTES:
    case TYPE_LOOP:
        return type->count;
    case TYPE_BITSET:
        return MIN(bitset_binary_nbytes(type->count), 1 + sizeof(uint64_t));
    case TYPE_ARRAY:
    case TYPE_REPEAT:
        return type->length ? 0 : sercat_shape_product(1, &type->count, type->item->min_nbytes);
    case TYPE_RECORD:
        for (size_t i = 0; i < type->nmembers; i++) {
            if (!type->members[i].is_conditional && !type->members[i].is_virtual)
                nbytes = saturating_sum(nbytes, type->members[i].type->min_nbytes);
        }
        return nbytes;
    case TYPE_OPTIONAL:
    case TYPE_UNIQUE_POINTER:
        return 1;
    default:
        return sizeof(uint32_t);
    }
}

/* Whether the view shows a name as it is, and it is a C string. */
static bool may_name_field(name_id name)
{
    struct text text = NAME_TEXT(name);

    return !name_is_numbered(name) && !cereal_is_bookkeeping(NAME_NONE, name) &&
           strlen(text.bytes) == text.nbytes;
}

static bool may_be_field(const struct declared_member *member)
{
    return member->type->packed && !member->type->labels && !member->has_namesake &&
           may_name_field(member->name) && (!member->is_labelled || may_name_field(member->label));
}

static bool may_be_packed_record(const struct type *type)
{
    if (type->min_nbytes > PACKED_MAX_NBYTES || type->depth > PACKED_MAX_DEPTH ||
        type->is_versioned || type->program || type->nviews > 0 || type->ngiven > 0 ||
        type->binary_only)
        return false;
    if (type->kind == TYPE_ARRAY)
        return type->item->packed && !type->item->labels && type->count <= PACKED_MAX_ARRAY_NITEMS;
    bool has_labels = false;
    bool has_nameless = false;
    for (size_t i = 0; i < type->nmembers; i++) {
        const struct declared_member *member = &type->members[i];
        if (!may_be_field(member))
            return false;
        has_labels |= member->is_labelled;
        has_nameless |= !member->is_labelled && member->name == NAME_NONE;
    }
    /* An element would number its nameless fields without those that have a label. */
    return type->kind == TYPE_RECORD && !(has_labels && has_nameless);
}

static const sercat_element *packed_element(sercat_context *context, const struct type *type,
                                            bool has_labels)
{
    if (type->kind == TYPE_SCALAR)
        return sercat_element_of(type->scalar);
    if (type->kind == TYPE_BYTES && type->count > 0)
        return new_element(context, (sercat_element){SERCAT_TYPE_BYTES, .nbytes = type->count});
    if (type->min_nbytes == 0 || !may_be_packed_record(type))
        return NULL;
    bool is_array = type->kind == TYPE_ARRAY;
    size_t nfields = is_array ? type->count : type->nmembers;
    sercat_field *fields = sercat_allocate(context, nfields * sizeof *fields);
    size_t offset = 0;
    for (size_t i = 0; i < nfields; i++) {
        const struct type *part = is_array ? type->item : type->members[i].type;
        name_id name = is_array ? NAME_NONE : type->members[i].name;
        if (has_labels && !is_array && type->members[i].is_labelled)
            name = type->members[i].label;
        fields[i] = (sercat_field){field_name(context, name), offset,
                                   has_labels ? part->labelled : part->packed};
        offset += part->packed->nbytes;
    }
    return new_element(context,
                       (sercat_element){SERCAT_TYPE_RECORD, offset, nfields, .fields = fields});
}

/* ---- In C ---- */

static size_t round_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static void lay_out_record(struct type *record)
{
    size_t offset = 0;

    record->c_alignment = 1;
    for (size_t i = 0; i < record->nmembers; i++) {
        struct declared_member *member = &record->members[i];
        if (member->type->c_nbytes == 0 || offset > C_MAX_NBYTES)
            return;
        member->c_offset = round_up(offset, member->type->c_alignment);
        offset = member->c_offset + member->type->c_nbytes;
        if (record->c_alignment < member->type->c_alignment)
            record->c_alignment = member->type->c_alignment;
    }
    record->c_nbytes = round_up(offset, record->c_alignment);
}

static void lay_out(struct type *type)
{
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_BYTES) {
        type->c_nbytes = type->min_nbytes;
        type->c_alignment = type->kind == TYPE_SCALAR ? type->c_nbytes : 1;
    } else if (type->kind == TYPE_ARRAY || (type->kind == TYPE_REPEAT && !type->length)) {
        type->c_nbytes = sercat_shape_product(1, &type->count, type->item->c_nbytes);
        type->c_alignment = type->item->c_alignment;
    } else if (type->kind == TYPE_RECORD && !type->program) {
        lay_out_record(type);
    }
    if (type->c_nbytes > C_MAX_NBYTES)
        type->c_nbytes = 0;
}

static const sercat_element *c_element(sercat_context *context, const struct type *type)
{
    if (type->scalar != SERCAT_TYPE_NONE)
        return sercat_element_of(type->scalar);
    if (type->kind == TYPE_BYTES)
        return type->packed;
    if (type->kind == TYPE_ARRAY)
        return sercat_element_repeat(context, type->item->c_element, type->count);
    sercat_field *fields = sercat_allocate(context, type->nmembers * sizeof *fields);
    for (size_t i = 0; i < type->nmembers; i++) {
        const struct declared_member *member = &type->members[i];
        fields[i] = (sercat_field){field_name(context, member->label), member->c_offset,
                                   member->type->c_element};
    }
    return new_element(context, (sercat_element){SERCAT_TYPE_RECORD, type->c_nbytes, type->nmembers,
                                                 .fields = fields});
}

/* Sets min_nbytes, packed and the c_ members. What the type holds by value must have them. */
static void set_sizes(sercat_context *context, struct type *type,
                      const struct declaration *declaration)
{
    type->min_nbytes = min_nbytes_of(type, declaration->size_type);
    type->packed = packed_element(context, type, false);
    type->labelled = type->packed ? packed_element(context, type, true) : NULL;
    lay_out(type);
    if (declaration->is_binsparse)
        type->c_element = c_element(context, type);
}

/* ---- Whole declarations ---- */

struct measuring {
    sercat_context *context;
    const struct declaration *declaration;
    const struct path *path;
    const struct type **next_in_order; /* NULL once every custom type is measured */
    size_t depth;
    bool ok;
};

/* Reports a fault in a custom type, or in what is at the path being measured. */
static void fault(struct measuring *measuring, enum sercat_problem kind, const struct type *type,
                  const char *complaint)
{
    struct path step = path_member(measuring->path, name_of(type->name));

    if (context_goes_on(measuring->context, measuring->ok))
        path_report(measuring->context, kind, type->source,
                    type->is_custom ? &step : measuring->path, "the type %s %s", type->name,
                    complaint);
    measuring->ok = false;
}

static void measure(struct measuring *measuring, struct type *type);

/* Measures a part that every value of the whole holds. */
static void measure_part(struct measuring *measuring, struct type *whole, struct type *part)
{
    if (part->state == MEASURE_BEGUN)
        fault(
            measuring, SERCAT_INVALID, part,
            measuring->declaration->is_binsparse
                ? "is recursive: it contains itself"
                : "contains itself; recursion must go through a pointer, a container or a condition");
    measure(measuring, part);
    if (whole->depth <= part->depth)
        whole->depth = part->depth + 1;
}

static void measure(struct measuring *measuring, struct type *type)
{
    if (type->state != MEASURE_PENDING)
        return;
    type->state = MEASURE_BEGUN;
    if (++measuring->depth <= MAX_DEPTH) {
        if (type->kind == TYPE_ARRAY || (type->kind == TYPE_REPEAT && !type->length))
            measure_part(measuring, type, type->item);
        for (size_t i = 0; type->kind == TYPE_RECORD && i < type->nmembers; i++) {
            if (!type->members[i].is_conditional)
                measure_part(measuring, type, type->members[i].type);
        }
    }
    if (measuring->ok && (measuring->depth > MAX_DEPTH || type->depth > MAX_DEPTH))
        fault(measuring, SERCAT_LIMIT, type, "is nested more deeply than the limit");
    measuring->depth--;
    type->state = MEASURE_DONE;
    if (type->is_custom && measuring->next_in_order)
        *measuring->next_in_order++ = type;
    if (!measuring->ok)
        return;
    set_sizes(measuring->context, type, measuring->declaration);
    if (measuring->declaration->is_binsparse &&
        (!type->c_element || (type->c_nbytes == 0 && (type->nmembers > 0 || type->item))))
        fault(measuring, SERCAT_INVALID, type, "is too large");
}

static void measure_contents(struct measuring *measuring, struct type *type);

struct type_use {
    struct type *user;
    struct type_use *next;
};

/* Passes has_pointers, has_views and has_versions on to a type's user, and to the users of that. */
static void pass_on(const struct type *type, struct type *user)
{
    if (user->has_pointers >= type->has_pointers && user->has_views >= type->has_views &&
        user->has_versions >= type->has_versions)
        return;
    user->has_pointers |= type->has_pointers;
    user->has_views |= type->has_views;
    user->has_versions |= type->has_versions;
    for (const struct type_use *use = user->uses; use; use = use->next)
        pass_on(user, use->user);
}

static void measure_use(struct measuring *measuring, struct type *user, struct type *type)
{
    if (type->is_abstract && !type_is_pointer(user))
        fault(measuring, SERCAT_INVALID, type, "is saved itself or as a base, so it needs members");
    if (!type->is_custom)
        measure_contents(measuring, type);
    if (measuring->declaration->is_binsparse)
        return;
    struct type_use *use = sercat_allocate(measuring->context, sizeof *use);
    *use = (struct type_use){user, type->uses};
    type->uses = use;
    pass_on(type, user);
}

/* Measures a type and the expressions in it, those behind a pointer or a count too. */
static void measure_contents(struct measuring *measuring, struct type *type)
{
    if (type->are_contents_measured)
        return;
    type->are_contents_measured = true;
    measure(measuring, type);
    if (type->item)
        measure_use(measuring, type, type->item);
    for (size_t i = 0; i < type->nmembers; i++)
        measure_use(measuring, type, type->members[i].type);
    for (size_t i = 0; i < type->nderived; i++)
        measure_use(measuring, type, type->derived[i].type);
}

bool measure_declaration(sercat_context *context, struct declaration *declaration,
                         const struct path *path)
{
    const struct type **order =
        sercat_allocate(context, declaration->ncustom_types * sizeof(struct type *));
    struct measuring measuring = {context, declaration, path, order, .ok = true};

    declaration->dependency_order = order;
    for (size_t i = 0; i < declaration->ncustom_types; i++)
        measure_contents(&measuring, declaration->custom_types[i]);
    return measuring.ok;
}

bool measure_type(sercat_context *context, const struct declaration *declaration, struct type *type,
                  const struct path *path)
{
    struct measuring measuring = {context, declaration, path, .ok = true};

    if (type->is_abstract)
        fault(&measuring, SERCAT_INVALID, type,
              "is saved itself or as a base, so it needs members");
    measure_contents(&measuring, type);
    return measuring.ok;
}
