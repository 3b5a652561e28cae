/*
 * Finding the earlier members that decide how often a member occurs.
 *
 * A part gets its rules when it is first taken for a loop, or when its count first differs from
 * that of all earlier instances. Those are not kept, but the least and greatest value of each
 * factor are. That is enough, since no rule's result rises and falls again as a factor grows.
 */
#include "infer/observe.h"

#include <inttypes.h>
#include <limits.h>

/* How many parts back a factor may be, and how many of the latest ones are tried alone. */
#define MAX_DISTANCE 256
#define MAX_CANDIDATES 16
#define MAX_RULES ((2 << MAX_FACTORS) + 6 * MAX_CANDIDATES)

enum moment {
    THIS_INSTANCE,
    EARLIER_LEAST,
    EARLIER_GREATEST
};

/* Of unnamed members only the first can be a factor. */
static name_id factor_name(const struct shape_part *part)
{
    return part->name == NAME_NONE ? NAME_VALUE0 : part->name;
}

/* False if the factor is not there. */
static bool get_factor(const struct sample_record *instance, name_id name, enum moment moment,
                       uint64_t *value)
{
    for (size_t i = instance->nslots; i-- > 0 && instance->nslots - i <= MAX_DISTANCE;) {
        const struct slot *slot = &instance->slots[i];
        if (!slot->part.is_factor || factor_name(&slot->part) != name)
            continue;
        if (moment == THIS_INSTANCE) {
            *value = slot->value;
            return slot->members.nnodes > 0;
        }
        *value = moment == EARLIER_LEAST ? slot->part.least : slot->part.greatest;
        return moment == EARLIER_LEAST ? slot->earlier_count == 1 : slot->earlier_count != 0;
    }
    return false;
}

/* A member that depends on an absent one is absent too. */
static bool gives(const struct rule *rule, const struct sample_record *instance, enum moment moment,
                  uint64_t count)
{
    uint64_t product = rule->kind == RULE_TWICE ? 2 : 1;

    for (size_t i = 0; i < rule->nfactors; i++) {
        uint64_t value;
        if (!get_factor(instance, rule->factors[i], moment, &value))
            return count == 0;
        if (__builtin_mul_overflow(product, value, &product))
            return false;
    }
    if (rule_is_test(rule))
        return count == ((product == rule->value) == (rule->kind == RULE_EQUALS));
    return rule->kind == RULE_ONE_MORE ? count > 0 && product == count - 1 : product == count;
}

/* ---- Finding rules ---- */

struct rule_search {
    const struct sample_record *instance;
    uint64_t count;
    uint64_t earlier_count;
    struct rule *found;
    size_t nfound;
};

static void offer(struct rule_search *search, struct rule rule, enum rule_kind kind)
{
    const struct sample_record *instance = search->instance;

    rule.kind = kind;
    if (gives(&rule, instance, THIS_INSTANCE, search->count) &&
        (search->earlier_count == LENGTH_UNKNOWN ||
         (gives(&rule, instance, EARLIER_LEAST, search->earlier_count) &&
          gives(&rule, instance, EARLIER_GREATEST, search->earlier_count))))
        search->found[search->nfound++] = rule;
}

static bool has_word(name_id name, const char *const *words)
{
    while (*words && !strcasestr(NAME_STRING(name), *words))
        words++;
    return *words != NULL;
}

static bool is_named_like_a_size(name_id name)
{
    static const char *const words[] = {"size", "count", "len",    "num",   "rows", "cols",
                                        "dim",  "width", "height", "depth", NULL};
    const char *text = NAME_STRING(name);

    return name == NAME_VALUE0 || strcasecmp(text, "n") == 0 || strncmp(text, "n_", 2) == 0 ||
           has_word(name, words);
}

/* Any integer may be zero in just the right instances by chance, so its name must agree. */
static bool may_test_for_zero(struct model *model, const struct shape_part *factor)
{
    static const char *const words[] = {"type", "kind", "mode", "flag", "has", "valid", NULL};

    return factor->is_flag || is_named_like_a_size(factor->name) || has_word(factor->name, words) ||
           model_may_assume(model, ASSUME_ANY_COUNT);
}

static void offer_tests(struct model *model, struct rule_search *search,
                        const struct shape_part *factor)
{
    struct rule rule = {.factors = {factor_name(factor)}, .nfactors = 1};

    if (may_test_for_zero(model, factor)) {
        offer(search, rule, RULE_EQUALS);
        offer(search, rule, RULE_DIFFERS);
    }
    /* The largest size_t often stands for "none". */
    rule.value = UINT64_MAX;
    if (!factor->is_flag) {
        offer(search, rule, RULE_EQUALS);
        offer(search, rule, RULE_DIFFERS);
    }
}

/* names has the latest integer first. */
static void offer_products(struct rule_search *search, const name_id *names, size_t nnames)
{
    for (size_t i = 0; i < nnames; i++) {
        const struct rule rule = {.factors = {names[i]}, .nfactors = 1};
        offer(search, rule, RULE_ONE_MORE);
        if (i >= MAX_FACTORS)
            offer(search, rule, RULE_PRODUCT);
    }
    nnames = nnames < MAX_FACTORS ? nnames : MAX_FACTORS;
    for (unsigned subset = 1; subset < 1U << nnames; subset++) {
        struct rule rule = {0};
        for (size_t i = nnames; i-- > 0;)
            if (subset >> i & 1)
                rule.factors[rule.nfactors++] = names[i];
        offer(search, rule, RULE_PRODUCT);
        offer(search, rule, RULE_TWICE);
    }
}

static struct rules keep_rules(struct model *model, const struct rule *items, size_t nitems)
{
    if (nitems == 0)
        return (struct rules){0};
    return (struct rules){(const void *)arena_copy(&model->arena, items, nitems * sizeof *items),
                          nitems};
}

struct rules rules_find(struct model *model, const struct sample_record *instance, uint64_t count,
                        uint64_t earlier_count)
{
    struct rule found[MAX_RULES];
    struct rule_search search = {instance, count, earlier_count, found, 0};
    name_id integers[MAX_CANDIDATES];
    size_t nintegers = 0;
    size_t ncandidates = 0;

    for (size_t i = instance->nslots; i-- > 0 && instance->nslots - i <= MAX_DISTANCE;) {
        const struct shape_part *part = &instance->slots[i].part;
        if (!part->is_factor || ++ncandidates > MAX_CANDIDATES)
            continue;
        if (!part->is_flag)
            integers[nintegers++] = factor_name(part);
        if (count <= 1 && earlier_count <= 1)
            offer_tests(model, &search, part);
    }
    offer_products(&search, integers, nintegers);
    return keep_rules(model, search.found, search.nfound);
}

/* ---- Narrowing them ---- */

bool rules_allow(struct rules rules, const struct sample_record *instance, uint64_t count)
{
    for (size_t i = 0; i < rules.nitems; i++)
        if (gives(&rules.items[i], instance, THIS_INSTANCE, count))
            return true;
    return false;
}

struct rules rules_narrow(struct model *model, struct rules rules,
                          const struct sample_record *instance, uint64_t count)
{
    struct rule kept[MAX_RULES];
    size_t nkept = 0;

    for (size_t i = 0; i < rules.nitems; i++)
        if (gives(&rules.items[i], instance, THIS_INSTANCE, count))
            kept[nkept++] = rules.items[i];
    return nkept == rules.nitems ? rules : keep_rules(model, kept, nkept);
}

bool rule_same(const struct rule *left, const struct rule *right)
{
    return left->kind == right->kind && left->value == right->value &&
           memcmp(left->factors, right->factors, sizeof left->factors) == 0;
}

struct rules rules_intersect(struct model *model, struct rules rules, struct rules others)
{
    struct rule kept[MAX_RULES];
    size_t nkept = 0;

    for (size_t i = 0; i < rules.nitems; i++) {
        size_t j = 0;
        while (j < others.nitems && !rule_same(&rules.items[i], &others.items[j]))
            j++;
        if (j < others.nitems)
            kept[nkept++] = rules.items[i];
    }
    return nkept == rules.nitems ? rules : keep_rules(model, kept, nkept);
}

/* ---- Choosing one ---- */

static size_t count_sizes(const struct rule *rule)
{
    size_t nsizes = 0;

    for (size_t i = 0; i < rule->nfactors; i++)
        nsizes += is_named_like_a_size(rule->factors[i]);
    return nsizes;
}

bool rules_are_announced(struct rules rules)
{
    for (size_t i = 0; i < rules.nitems; i++)
        if (rules.items[i].kind != RULE_ONE_MORE &&
            count_sizes(&rules.items[i]) == rules.items[i].nfactors)
            return true;
    return false;
}

const struct shape_part *rule_factor(const struct shape *record, const struct shape_part *part,
                                     name_id name)
{
    while (part-- > record->parts)
        if (part->is_factor && factor_name(part) == name)
            return part;
    return NULL;
}

static uint32_t factor_storages(const struct shape_part *factor)
{
    return shape_resolve(factor->shape)->storages &
           (factor->is_flag ? STORAGE_OF(SERCAT_TYPE_BOOL) : STORAGE_INTEGERS | STORAGE_LONGLONG);
}

/*
 * How likely a rule is, or INT_MIN if it cannot be declared. A flag comes first, above all one that
 * is named after the member. A factor that is 1 in every sample is kept only if it is a size.
 */
static int score(const struct shape *record, const struct shape_part *part, const struct rule *rule)
{
    const struct shape_part *factor = NULL;
    int points = 0;

    for (size_t i = 0; i < rule->nfactors; i++) {
        factor = rule_factor(record, part, rule->factors[i]);
        if (!factor || !factor_storages(factor) || (factor->rule && !rule_is_test(factor->rule)))
            return INT_MIN;
        points -= factor->rule ? 1 : 0;
    }
    if (!factor || !rule_is_test(rule))
        return points + 8 * (int)count_sizes(rule) - 4 * (int)rule->nfactors -
               (rule->kind == RULE_PRODUCT ? 0 : 3);
    if (!factor->is_flag)
        return points + (rule->value == UINT64_MAX ? 6 : -2);
    if (part->name != NAME_NONE && strcasestr(NAME_STRING(factor->name), NAME_STRING(part->name)))
        points += 4;
    /* Members that share a name, or have none, are more likely to have a flag each. */
    for (const struct shape_part *other = part - 1; other->name == part->name && other->rule;
         other--)
        if (rule_same(other->rule, rule))
            return points + 8;
    return points + 10;
}

/* Among equals, the earliest flag or the latest integer wins. */
static const struct rule *choose_rule(const struct shape *record, const struct shape_part *part)
{
    const struct rule *best = NULL;
    int best_score = INT_MIN;

    for (size_t i = 0; i < part->rules.nitems; i++) {
        const struct rule *rule = &part->rules.items[i];
        int points = score(record, part, rule);
        if (points > best_score || (best && points == best_score && rule_is_test(rule))) {
            best = rule;
            best_score = points;
        }
    }
    return best;
}

bool rules_choose(struct shape *record)
{
    for (size_t i = 0; i < record->nparts; i++) {
        struct shape_part *part = &record->parts[i];
        part->rule = choose_rule(record, part);
        if (!part->rule && part->count == LENGTH_VARIES)
            return false;
        for (size_t j = 0; part->rule && j < part->rule->nfactors; j++) {
            const struct shape_part *factor = rule_factor(record, part, part->rule->factors[j]);
            shape_resolve(factor->shape)->storages = factor_storages(factor);
        }
    }
    return true;
}

void rule_spell(const struct rule *rule, bool is_of_flag, struct buffer *text)
{
    bool is_negated = is_of_flag && rule->kind == RULE_EQUALS;

    buffer_append_string(text, rule->kind == RULE_TWICE ? "2*" : "");
    buffer_append_string(text, is_negated ? "!" : "");
    for (size_t i = 0; i < rule->nfactors; i++)
        buffer_printf(text, "%s%s", i > 0 ? "*" : "", NAME_STRING(rule->factors[i]));
    buffer_append_string(text, rule->kind == RULE_ONE_MORE ? "+1" : "");
    if (rule_is_test(rule) && !is_of_flag)
        buffer_printf(text, " %s %" PRIu64, rule->kind == RULE_EQUALS ? "==" : "!=", rule->value);
}
