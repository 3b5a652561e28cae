/* Making a declaration of claims. What lies between them is declared as bytes. */
#include "infer/claims.h"
#include "tree/collection.h"

#include <sys/param.h>

/* The least that a claim must cover doubles after so many, which keeps a declaration small. */
#define CLAIMS_PER_DOUBLING 2048
#define MAX_GAP_NBYTES ((size_t)1 << 30)
#define BYTE_ORDER_SAMPLE_NBYTES ((size_t)64 << 10)
#define CLASS_SAMPLE_NBYTES ((size_t)16 << 20)
#define MAX_LISTED_CLASSES 12
#define MAX_CLASS_NAME_NBYTES 200

/* Members are named by what they are and numbered, so that drafts of like files have like paths. */
enum role {
    ROLE_BYTES,
    ROLE_STRING,
    ROLE_ID,
    ROLE_CLASS,
    ROLE_FLOAT,
    ROLE_FLOATS,
    ROLE_INTEGERS,
    ROLE_RECORDS,
    ROLE_MATRIX,
    ROLE_COUNT
};

/* The members of the root or of a custom type. */
struct member_list {
    struct collection pairs; /* of a name and a type */
    size_t end;              /* the offset up to which they reach */
    size_t nmembers[ROLE_COUNT];
};

struct draft {
    struct scanner scanner;
    struct member_list root;
    struct collection custom_types;
    size_t nclaims;
    size_t nbytes_claimed;
};

static void add_pair(struct collection *pairs, const char *name, const char *type)
{
    const sercat_node pair[] = {node_string(text_of(name)), node_string(text_of(type))};

    collection_add(pairs, NAME_NONE,
                   node_container(SERCAT_LIST, context_copy(pairs->context, pair, sizeof pair), 2));
}

static SERCAT_PRINTF(3, 4) void add_member(struct member_list *list, enum role role,
                                           const char *format, ...)
{
    static const char *const names[ROLE_COUNT] = {
        "bytes", "string", "id", "class", "float", "floats", "integers", "records", "matrix",
    };
    sercat_context *context = list->pairs.context;
    va_list arguments;

    va_start(arguments, format);
    add_pair(&list->pairs, context_printf(context, "%s_%zu", names[role], ++list->nmembers[role]),
             context_vprintf(context, format, arguments));
    va_end(arguments);
}

static void add_bytes_until(struct member_list *list, size_t offset)
{
    while (list->end < offset) {
        size_t nbytes = MIN(offset - list->end, MAX_GAP_NBYTES);
        add_member(list, ROLE_BYTES, "bytes[%zu]", nbytes);
        list->end += nbytes;
    }
}

static const char *define_matrix(struct draft *draft, const struct claim *claim)
{
    struct collection members = {.context = draft->custom_types.context};
    sercat_node defined = collection_record(&draft->custom_types);
    bool is_double = claim->number_nbytes == sizeof(double);
    bool is_wide = claim->extent_nbytes == sizeof(uint64_t);
    static const char *const names[][2] = {
        {"SmallFloatMatrix", "SmallMatrix"},
        {"FloatMatrix", "Matrix"},
        {"ArmadilloFloatMatrix", "ArmadilloMatrix"},
    };
    const char *name = names[is_wide + (claim->kind == CLAIM_ARMADILLO)][is_double];

    if (node_member(&defined, name))
        return name;
    add_pair(&members, "rows", is_wide ? "uint64" : "uint32");
    add_pair(&members, "columns", is_wide ? "uint64" : "uint32");
    if (claim->kind == CLAIM_ARMADILLO)
        add_pair(&members, "state", "uint64");
    add_pair(&members, "floats",
             is_double ? "repeat[float64,rows*columns]" : "repeat[float32,rows*columns]");
    collection_add(&draft->custom_types, name_of(name), collection_list(&members));
    return name;
}

static const char *define_record(struct draft *draft, const struct claim *claim)
{
    struct member_list fields = {.pairs.context = draft->custom_types.context};
    const char *name =
        context_printf(fields.pairs.context, "Record%zu", draft->root.nmembers[ROLE_RECORDS] + 1);

    for (size_t offset = 0; offset < claim->item_nbytes; offset = MAX(offset + 1, fields.end)) {
        size_t width = claims_find_field(&draft->scanner, claim, offset);
        if (width == 0)
            continue;
        add_bytes_until(&fields, offset);
        add_member(&fields, ROLE_FLOAT, "float%zu", 8 * width);
        fields.end += width;
    }
    add_bytes_until(&fields, claim->item_nbytes);
    collection_add(&draft->custom_types, name_of(name), collection_list(&fields.pairs));
    return name;
}

static void add_claim(struct draft *draft, const struct claim *claim)
{
    struct member_list *root = &draft->root;
    size_t nbits = 8 * claim->number_nbytes;

    if (claim->kind == CLAIM_NONE ||
        (claim->end - claim->start) >> draft->nclaims / CLAIMS_PER_DOUBLING == 0)
        return;
    add_bytes_until(root, claim->start);
    if (claim->kind == CLAIM_CLASS)
        add_member(root, ROLE_ID, "uint32");
    if (claim->kind == CLAIM_CLASS || claim->kind == CLAIM_STRING)
        add_member(root, claim->kind == CLAIM_CLASS ? ROLE_CLASS : ROLE_STRING, "string");
    else if (claim->kind == CLAIM_FLOATS && claim->nitems == 1)
        add_member(root, ROLE_FLOAT, "float%zu", nbits);
    else if (claim->kind == CLAIM_FLOATS)
        add_member(root, ROLE_FLOATS, "array[float%zu,%zu]", nbits, claim->nitems);
    else if (claim->kind == CLAIM_VECTOR && claim->item_nbytes == claim->number_nbytes)
        add_member(root, ROLE_FLOATS, "vector[float%zu]", nbits);
    else if (claim->kind == CLAIM_VECTOR)
        add_member(root, ROLE_FLOATS, "vector[array[float%zu,%zu]]", nbits,
                   claim->item_nbytes / claim->number_nbytes);
    else if (claim->kind == CLAIM_INTEGERS)
        add_member(root, ROLE_INTEGERS, "vector[int%zu]", nbits);
    else if (claim->kind == CLAIM_RECORDS)
        add_member(root, ROLE_RECORDS, "vector[%s]", define_record(draft, claim));
    else
        add_member(root, ROLE_MATRIX, "%s", define_matrix(draft, claim));
    root->end = claim->end;
    draft->nclaims++;
    draft->nbytes_claimed += claim->end - claim->start;
}

/* Counts come first, since the last byte of a false float could be the first of a true count. */
static void add_claims(struct draft *draft)
{
    struct scanner *scanner = &draft->scanner;

    for (size_t offset = 0; offset < scanner->bytes.nbytes;) {
        struct claim counted = claims_find_counted(scanner, offset, scanner->bytes.nbytes);
        while (offset < counted.start) {
            struct claim floats = claims_find_floats(scanner, offset, counted.start);
            add_claim(draft, &floats);
            offset = floats.end;
        }
        add_claim(draft, &counted);
        offset = counted.end;
    }
    add_bytes_until(&draft->root, scanner->bytes.nbytes);
}

/* The bytes after the mark of a portable binary, which is 0 if they are big-endian. */
static struct scanner start_scanner(const sercat_input *input, enum framing framing)
{
    struct text bytes = input->content;

    if (framing == FRAMING_PLAIN || bytes.nbytes == 0)
        return (struct scanner){input, bytes, false, 0};
    return (struct scanner){input, text_skip(bytes, 1), bytes.bytes[0] == 0, 0};
}

/* Only counts tell the byte order: floats of one pass for floats of the other a few bytes on. */
static size_t count_claimed_bytes(struct scanner scanner)
{
    size_t end = MIN(scanner.bytes.nbytes, BYTE_ORDER_SAMPLE_NBYTES);
    size_t nbytes = 0;

    for (struct claim claim = {0}; claim.end < end;) {
        claim = claims_find_counted(&scanner, claim.end, end);
        nbytes += claim.end - claim.start;
    }
    return nbytes;
}

enum framing guess_framing(const sercat_input *input)
{
    bool is_big_endian = input->content.nbytes > 0 && input->content.bytes[0] == 0 &&
                         count_claimed_bytes(start_scanner(input, FRAMING_PORTABLE)) >
                             2 * count_claimed_bytes(start_scanner(input, FRAMING_PLAIN));

    return is_big_endian ? FRAMING_PORTABLE : FRAMING_PLAIN;
}

const sercat_node *guess_declaration(sercat_context *context, const sercat_input *input,
                                     enum framing framing, size_t *nbytes_claimed)
{
    struct draft draft = {start_scanner(input, framing), .root.pairs.context = context,
                          .custom_types.context = context};
    struct collection members = {.context = context};

    add_claims(&draft);
    *nbytes_claimed = draft.nbytes_claimed;
    collection_add(&members, name_of("root"), collection_list(&draft.root.pairs));
    collection_add(&members, name_of("custom_types"), collection_record(&draft.custom_types));
    sercat_node document = collection_record(&members);
    return context_has_room(context, 0) ? node_keep(context, &document) : NULL;
}

const char *guess_class_names(sercat_context *context, const sercat_input *input)
{
    const struct scanner scanner = start_scanner(input, guess_framing(input));
    /* The byte that marks an id as new is its last, or else its first. */
    size_t distance = scanner.is_big_endian ? ID_NBYTES : 1;
    struct buffer names = {0};
    struct text bytes = {scanner.bytes.bytes, MIN(scanner.bytes.nbytes, CLASS_SAMPLE_NBYTES)};
    size_t nnames = 0;

    for (const char *mark = bytes.bytes; nnames <= MAX_LISTED_CLASSES; mark++) {
        mark = memchr(mark, 0x80, bytes.nbytes - (size_t)(mark - bytes.bytes));
        if (!mark)
            break;
        struct text name = claims_class_name(&scanner, (size_t)(mark - bytes.bytes) + distance);
        if (name.nbytes == 0)
            continue;
        buffer_append_string(&names, nnames > 0 ? ", " : "");
        if (nnames++ < MAX_LISTED_CLASSES)
            buffer_append(&names, name.bytes, MIN(name.nbytes, MAX_CLASS_NAME_NBYTES));
        else
            buffer_append_string(&names, "and more");
    }
    return context_take(context, &names);
}
