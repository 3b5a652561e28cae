/* A term as an expression of the declaration language. */
#include "clang_plugin.h"

#include <inttypes.h>
#include <string.h>

/* How tightly an expression binds. The operators' levels are in between. */
#define LOOSEST 0
#define UNARY 10

static const char *text_at(const struct scope *scope, const struct term *term, int level);

static int level_of(const char *symbol)
{
    static const char *const levels[] = {
        "||", "&&", "|", "^", "&", "== != < <= > >=", "<< >>", "+ -", "* / %"};
    int level = 0;

    while (!text_among(symbol, levels[level]))
        level++;
    return level + 1;
}

static const char *enclose(sercat_context *context, const char *text, int own_level, int level)
{
    return text && own_level < level ? text_format(context, "(%s)", text) : text;
}

static const char *integer_text(sercat_context *context, wide value)
{
    if (value < INT64_MIN || value > UINT64_MAX)
        return NULL;
    return text_format(context, "%s%" PRIu64, value < 0 ? "-" : "",
                       (uint64_t)(value < 0 ? -value : value));
}

static const char *binary_text(const struct scope *scope, const struct term *term, int level)
{
    int own_level = level_of(term->text);
    /* Few readers know where the bit operators stand, and comparisons do not chain. */
    bool is_spelled_out = text_among(term->text, "| ^ & << >>");
    bool is_comparison = own_level == level_of("==");
    bool is_logical = own_level <= level_of("&&");
    const char *a = text_at(scope, term->a, is_spelled_out ? UNARY : own_level + is_comparison);
    const char *b = text_at(scope, term->b, is_spelled_out ? UNARY : own_level + !is_logical);

    if (!a || !b)
        return NULL;
    return enclose(scope->context, text_format(scope->context, "%s %s %s", a, term->text, b),
                   is_spelled_out && level > LOOSEST ? LOOSEST : own_level, level);
}

static const char *wrap_text(const struct scope *scope, const struct term *term, int level)
{
    sercat_context *context = scope->context;
    const char *a = text_at(scope, term->a, UNARY);
    const char *high = integer_text(context, term->high);

    if (!a)
        return NULL;
    if (term->low == 0)
        return enclose(context, text_format(context, "%s & %s", a, high), LOOSEST, level);
    return enclose(context,
                   text_format(context, "(%s & %s) - (%s & %s)", a, high, a,
                               integer_text(context, -term->low)),
                   level_of("-"), level);
}

static const char *choice_text(const struct scope *scope, const struct term *term, int level)
{
    sercat_context *context = scope->context;
    const char *if_true = text_at(scope, term->b, LOOSEST);
    const char *if_false = text_at(scope, term->c, LOOSEST);

    /* A label means the member that was saved last under it, on whichever path. */
    if (if_true && term->b->kind == TERM_MEMBER && term->c->kind == TERM_MEMBER &&
        text_is(if_true, if_false))
        return if_true;
    if (term_is_boolean(term) && term_is(term->c, 0))
        return text_at(scope, term_binary(context, term->a, "&&", term->b), level);
    if (term_is_boolean(term) && term_is(term->b, 0))
        return text_at(scope, term_binary(context, term_not(context, term->a), "&&", term->c),
                       level);

    const char *condition = text_at(scope, term->a, LOOSEST);
    return condition && if_true && if_false
               ? text_format(context, "if(%s, %s, %s)", condition, if_true, if_false)
               : NULL;
}

static bool is_inside(const struct entry *loop, const struct entry *outer)
{
    while (loop && loop != outer)
        loop = loop->loop;
    return loop == outer;
}

/* object is the text of the class that has the member, or NULL for the class being defined. */
static const char *member_text(sercat_context *context, const char *object,
                               const struct entry *entry)
{
    const char *label = entry->sized ? entry->sized->label : entry->label;

    if (!label || !label_is_identifier(label))
        return NULL;
    label = object ? text_format(context, "%s.%s", object, label) : label;
    return entry->sized ? text_format(context, "size(%s)", label) : label;
}

static const char *parameter_text(const struct scope *scope, const struct term *term)
{
    const struct parameter *parameter = definition_parameter(scope->definition, term);

    return parameter && !parameter->is_unmet ? parameter->name : NULL;
}

static const char *part_text(const struct scope *scope, const struct term *term, int level)
{
    sercat_context *context = scope->context;
    const char *a = text_at(scope, term->a, UNARY);
    const char *index = term->b ? text_at(scope, term->b, LOOSEST) : "";

    if (!a || !index || (term->kind != TERM_NOT && term->a->kind == TERM_CHOICE))
        return NULL;
    /* These names mean the parts of an optional itself, if that is what holds the class. */
    if (term->kind == TERM_FIELD && text_among(term->entry->label, "data nullopt") &&
        term->a->is_through_pointer)
        return NULL;
    if (term->kind == TERM_FIELD)
        return member_text(context, a, term->entry);
    if (term->kind == TERM_ITEM)
        return text_format(context, "%s[%s]", a, index);
    if (term->kind == TERM_SIZE)
        return text_format(context, "%s(%s)", term->high == 1 ? "has" : "size", a);
    return enclose(context, text_format(context, "!%s", a), UNARY, level);
}

static const char *text_at(const struct scope *scope, const struct term *term, int level)
{
    switch (term->kind) {
    case TERM_INTEGER:
        return integer_text(scope->context, term->low);
    case TERM_STRING:
        return strpbrk(term->text, "'\\") ? NULL : text_format(scope->context, "'%s'", term->text);
    case TERM_VERSION:
        return "version";
    case TERM_MEMBER:
        return is_inside(scope->loop, term->entry->loop)
                   ? member_text(scope->context, NULL, term->entry)
                   : NULL;
    case TERM_TURN:
        return is_inside(scope->loop, term->entry) ? term->entry->index : NULL;
    case TERM_INITIAL:
        return parameter_text(scope, term);
    case TERM_FIELD:
    case TERM_ITEM:
    case TERM_SIZE:
    case TERM_NOT:
        return part_text(scope, term, level);
    case TERM_BINARY:
        return binary_text(scope, term, level);
    case TERM_WRAP:
        return wrap_text(scope, term, level);
    case TERM_CHOICE:
        return choice_text(scope, term, level);
    default:
        return NULL;
    }
}

const char *expression_text(const struct scope *scope, const struct term *term)
{
    return text_at(scope, term, LOOSEST);
}
