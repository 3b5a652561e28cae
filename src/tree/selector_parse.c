#include "tree/selector.h"

static void set_name(struct selector_step *step, struct text name)
{
    step->kind = memchr(name.bytes, '*', name.nbytes) ? SELECTOR_PATTERN : SELECTOR_MEMBER;
    step->name = name_intern(name);
}

static bool take_quoted_character(struct text *rest, struct buffer *name)
{
    char bytes[4];
    uint32_t character;

    if (rest->nbytes == 0)
        return false;
    if (rest->bytes[0] != '\\') {
        buffer_append(name, rest->bytes, 1);
        *rest = text_skip(*rest, 1);
        return true;
    }
    if (!escape_read(rest, &character))
        return false;
    buffer_append(name, bytes, utf8_encode(character, bytes));
    return true;
}

/* After the opening quote. */
static bool take_quoted_name(struct text *rest, struct selector_step *step)
{
    struct buffer name = {0};
    bool ok = true;

    while (ok && !text_take_prefix(rest, "\""))
        ok = take_quoted_character(rest, &name);
    set_name(step, (struct text){buffer_string(&name), name.nbytes});
    buffer_free(&name);
    return ok;
}

static struct text take_until(struct text *rest, const char *stops)
{
    struct text word = text_before(*rest, stops);

    *rest = text_skip(*rest, word.nbytes);
    return word;
}

/* Leaves a bound as it is if the text has none. */
static bool take_bound(struct text *rest, struct selector_bound *bound)
{
    struct text digits = take_until(rest, ":]");
    struct number number = number_parse(digits);

    if (number.kind == NUMBER_INTEGER)
        *bound = (struct selector_bound){number.magnitude, number.negative};
    return number.kind == NUMBER_INTEGER || digits.nbytes == 0;
}

/* After the opening bracket. */
static bool take_bracket(struct text *rest, struct selector_step *step)
{
    if (text_take_prefix(rest, "]")) {
        step->kind = SELECTOR_EVERY;
        return true;
    }
    if (text_take_prefix(rest, "\""))
        return take_quoted_name(rest, step) && text_take_prefix(rest, "]");
    if (!take_bound(rest, &step->first))
        return false;
    step->kind = text_take_prefix(rest, ":") ? SELECTOR_SLICE : SELECTOR_INDEX;
    step->end.is_from_end = true;
    return (step->kind == SELECTOR_INDEX || take_bound(rest, &step->end)) &&
           text_take_prefix(rest, "]");
}

/* The dot may be left out of the first step. */
static bool take_step(struct text *rest, struct selector_step *step, bool is_first)
{
    /* The second dot begins the next step. */
    if (text_starts_with(*rest, "..")) {
        step->kind = SELECTOR_DESCENT;
        *rest = text_skip(*rest, rest->nbytes == 2 ? 2 : 1);
        return !text_starts_with(*rest, "..");
    }
    bool has_dot = text_take_prefix(rest, ".");
    if (text_take_prefix(rest, "["))
        return take_bracket(rest, step);
    if (!has_dot && !is_first)
        return false;
    if (text_take_prefix(rest, "\""))
        return take_quoted_name(rest, step);
    struct text name = take_until(rest, ".[]|\"");
    set_name(step, name);
    return name.nbytes > 0;
}

bool selector_parse_step(struct text *rest, struct selector_step *step)
{
    return take_step(rest, step, false);
}

const struct selector *selector_parse(sercat_context *context, const char *text)
{
    struct text rest = text_of(text);
    struct selector *selector = sercat_allocate(context, sizeof *selector);
    struct selector_step *steps = sercat_allocate(context, (rest.nbytes + 1) * sizeof *steps);

    selector->steps = steps;
    if (text_equals(rest, "."))
        return selector;
    do {
        if (!take_step(&rest, &steps[selector->nsteps], selector->nsteps == 0)) {
            sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                          "'%s' is not a path such as .model.layers[0] or .[\"two words\"]", text);
            return NULL;
        }
        selector->nsteps++;
    } while (rest.nbytes > 0);
    return selector;
}
