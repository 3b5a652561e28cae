#include "infer/observe.h"

#include <inttypes.h>
#include <limits.h>

#define LITERAL_TWO (1U << MAX_FACTORS)
#define NPRODUCTS (LITERAL_TWO * 2)

struct member_span repeats_group(struct member_span members, name_id name)
{
    struct member_span group = {members.nodes, 0};

    while (group.nnodes < members.nnodes && node_name(&members.nodes[group.nnodes]) == name)
        group.nnodes++;
    return group;
}

uint64_t repeats_count(struct member_span members)
{
    uint64_t count = 0;

    for (size_t i = 0; i < members.nnodes; i++)
        count += node_width(&members.nodes[i]);
    return count;
}

/* Untyped XML text may be anything, and JSON may spell a whole float as an integer. */
static enum sercat_kind rough_kind(const sercat_node *node)
{
    if (node_has_nodes(node))
        return node_kind(node);
    if (node_has(node, NODE_RUN | NODE_GUESSED) || node_is_number(node) ||
        node_kind(node) == SERCAT_BOOLEAN)
        return SERCAT_FLOAT;
    return node_kind(node);
}

bool repeats_are_alike(struct member_span members)
{
    for (size_t i = 1; i < members.nnodes; i++) {
        const sercat_node *left = &members.nodes[i - 1];
        const sercat_node *right = &members.nodes[i];
        if (rough_kind(left) != rough_kind(right) ||
            node_type_name(left) != node_type_name(right) ||
            (rough_kind(left) == SERCAT_FLOAT && node_type(left) != node_type(right)))
            return false;
    }
    return true;
}

bool repeats_may_count(const sercat_node *member)
{
    static const char word[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    struct name_buffer scratch;
    struct text name = name_text(node_name(member), &scratch);

    return node_kind(member) == SERCAT_INTEGER && name.nbytes > 0 && name.bytes[0] > '9' &&
           strspn(name.bytes, word) == name.nbytes;
}

void repeats_add_factor(struct factors *factors, name_id name, const sercat_node *value)
{
    memmove(factors->names + 1, factors->names, (MAX_FACTORS - 1) * sizeof *factors->names);
    memmove(factors->values + 1, factors->values, (MAX_FACTORS - 1) * sizeof *factors->values);
    factors->names[0] = name == NAME_NONE ? NAME_VALUE0 : name;
    if (!node_get_unsigned(value, &factors->values[0]))
        factors->values[0] = UINT64_MAX;
    factors->nfactors += factors->nfactors < MAX_FACTORS;
}

static bool product_equals(unsigned product, const struct factors *factors, uint64_t count)
{
    uint64_t value = product & LITERAL_TWO ? 2 : 1;

    product &= ~LITERAL_TWO;
    if (product == 0 || product >> factors->nfactors != 0)
        return false;
    for (size_t i = 0; i < factors->nfactors; i++)
        if (product >> i & 1 && (factors->values[i] == UINT64_MAX ||
                                 __builtin_mul_overflow(value, factors->values[i], &value)))
            return false;
    return value == count;
}

uint64_t repeats_narrow(uint64_t products, const struct factors *factors, uint64_t count)
{
    for (uint64_t rest = products; rest; rest &= rest - 1) {
        unsigned product = (unsigned)__builtin_ctzll(rest);
        if (!product_equals(product, factors, count))
            products &= ~(UINT64_C(1) << product);
    }
    return products;
}

static bool is_named_like_a_size(name_id name)
{
    static const char *const words[] = {"size", "count", "len",   "num",    "rows",
                                        "cols", "dim",   "width", "height", "depth"};
    const char *text = NAME_STRING(name);

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(text, words[i]))
            return true;
    return name == NAME_VALUE0 || strcasecmp(text, "n") == 0 || strncmp(text, "n_", 2) == 0;
}

static unsigned find_sizes(const struct factors *factors)
{
    unsigned sizes = 0;

    for (size_t i = 0; i < factors->nfactors; i++)
        if (is_named_like_a_size(factors->names[i]))
            sizes |= 1U << i;
    return sizes;
}

bool repeats_are_announced(uint64_t products, const struct factors *factors)
{
    unsigned sizes = products ? find_sizes(factors) | LITERAL_TWO : 0;

    for (unsigned product = 0; sizes && product < NPRODUCTS; product++)
        if (products >> product & 1 && (product & ~sizes) == 0)
            return true;
    return false;
}

/* A factor that is 1 in every sample may be left out or not: sizes are kept, others dropped. */
static unsigned choose_product(uint64_t products, const struct factors *factors, unsigned unusable)
{
    unsigned sizes = find_sizes(factors);
    unsigned best = 0;
    int best_score = INT_MIN;

    for (unsigned product = 0; product < NPRODUCTS; product++) {
        int score = __builtin_popcount(product & sizes) - __builtin_popcount(product & ~sizes);
        if (products >> product & 1 && !(product & unusable) && score > best_score) {
            best = product;
            best_score = score;
        }
    }
    return best;
}

void repeats_spell_count(const struct shape *record, size_t position, struct buffer *text)
{
    struct factors factors = {0};
    unsigned unusable = 0;

    for (size_t i = 0; i < position; i++) {
        if (!record->parts[i].is_factor)
            continue;
        uint32_t storages = shape_resolve(record->parts[i].shape)->storages;
        repeats_add_factor(&factors, record->parts[i].name, NULL);
        unusable =
            (unusable << 1 | !(storages & (STORAGE_INTEGERS | STORAGE_LONGLONG))) % LITERAL_TWO;
    }
    unsigned product = choose_product(record->parts[position].products, &factors, unusable);
    const char *separator = product & LITERAL_TWO ? "2*" : "";
    if (product == 0)
        buffer_printf(text, "%" PRIu64, record->parts[position].count);
    for (size_t i = factors.nfactors; i-- > 0;) {
        if (product >> i & 1) {
            buffer_printf(text, "%s%s", separator, NAME_STRING(factors.names[i]));
            separator = "*";
        }
    }
}
