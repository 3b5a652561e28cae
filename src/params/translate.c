/* Giving the numbers of a source the unit or the enum labels that they have in the target. */
#include "params/params.h"

#include "container/container.h"
#include "tree/blocks.h"

#include <inttypes.h>

struct translation {
    const sercat_array *array;
    const sercat_element *from;
    const sercat_element *to;
    const char *path;
    int64_t multiplier; /* of a duration */
    int64_t divisor;
    bool has_reported;
};

static bool translate_duration(sercat_context *context, struct translation *translation,
                               int64_t *count)
{
    int64_t original = *count;

    if (original == NOT_A_TIME)
        return true;
    if (__builtin_mul_overflow(original, translation->multiplier, count) || *count == NOT_A_TIME)
        return sercat_report(context, SERCAT_INVALID, NULL, translation->path,
                             "%" PRId64 " [%s] is out of range for the unit [%s]", original,
                             translation->from->tag, translation->to->tag);
    bool is_whole = *count % translation->divisor == 0;
    *count /= translation->divisor;
    if (is_whole || translation->has_reported)
        return true;
    translation->has_reported =
        sercat_report(context, SERCAT_LOSS, NULL, translation->path,
                      "%" PRId64 " [%s] is no whole number of [%s]", original,
                      translation->from->tag, translation->to->tag);
    return translation->has_reported;
}

static bool translate_label(sercat_context *context, const struct translation *translation,
                            int64_t *value)
{
    const sercat_element *from = translation->from;

    for (size_t i = 0; i < from->nlabels; i++) {
        if (from->labels[i].value != *value)
            continue;
        const sercat_enumerator *label =
            element_find_label(translation->to, from->labels[i].name, i);
        if (!label)
            return sercat_report(context, SERCAT_INVALID, NULL, translation->path,
                                 "the target's enum has no label \"%s\"", from->labels[i].name);
        *value = label->value;
        return true;
    }
    return sercat_report(context, SERCAT_INVALID, NULL, translation->path,
                         "the enums have different labels, and %" PRId64 " has none", *value);
}

static bool translate_region(sercat_context *context, void *state, const sercat_region *region,
                             const char *originals, char *items)
{
    struct translation *translation = state;
    const sercat_element *from = translation->array->element;
    const sercat_element *to = translation->to;
    uint64_t nitems = region_nitems(region);
    bool ok = true;

    for (size_t i = 0; ok && i < nitems; i++) {
        sercat_node item = element_load(from->type, originals + i * from->nbytes);
        int64_t value = (int64_t)node_integer_bits(&item);

        ok = translation->divisor > 0 ? translate_duration(context, translation, &value)
                                      : translate_label(context, translation, &value);
        item = node_integer(value);
        element_store(to->type, &item, items + i * to->nbytes);
    }
    return ok;
}

static bool can_translate(struct translation *translation)
{
    if (!translation->array || !element_is_integer(translation->array->element->type) ||
        translation->from->form != translation->to->form)
        return false;
    return translation->to->form == SERCAT_FORM_ENUM ||
           (translation->to->form == SERCAT_FORM_DURATION &&
            date_find_ratio(translation->from->tag, translation->to->tag, &translation->multiplier,
                            &translation->divisor));
}

const sercat_node *params_translate(const struct transfer *transfer, const sercat_node *target,
                                    const sercat_node *source, const struct path *path)
{
    sercat_context *context = transfer->context;
    unsigned meanings = SERCAT_UNITS | SERCAT_LABELS;

    if (!(container_details_of(source) & meanings))
        return source;
    if (!(container_details_of(target) & meanings))
        return container_check_details(context, source, ~meanings, path) ? source : NULL;
    if (elements_agree(container_element_of(source), container_element_of(target)))
        return source;

    struct translation *translation = sercat_allocate(context, sizeof *translation);
    *translation =
        (struct translation){sercat_as_array(context, source), container_element_of(source),
                             container_element_of(target), .path = path_string(context, path)};
    if (!can_translate(translation)) {
        params_report_mismatch(transfer, target, path, "one unit or set of labels",
                               "another, which cannot be converted to it");
        return NULL;
    }
    sercat_node *translated = sercat_allocate(context, sizeof *translated);
    const sercat_array *array =
        array_map(context, translation->array, translation->to, translate_region, translation);
    return array && array_to_node(context, array, translated) ? translated : NULL;
}
