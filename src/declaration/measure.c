#include "declaration/parser.h"

#include "declaration/sizes.h"

struct survey {
    sercat_context *context;
    bool is_binsparse;
    const struct path *path;
    const struct type **next_in_order; /* NULL once every custom type is measured */
    size_t depth;
    bool ok;
};

/* Reports a fault in a custom type, or in what is at the survey's path. */
static void fault(struct survey *survey, enum sercat_problem kind, const struct type *type,
                  const char *complaint)
{
    struct path step = path_member(survey->path, name_of(type->name));

    if (context_goes_on(survey->context, survey->ok))
        path_report(survey->context, kind, type->source, type->is_custom ? &step : survey->path,
                    "the type %s %s", type->name, complaint);
    survey->ok = false;
}

static void measure(struct survey *survey, struct type *type);

/* Measures a part that every value of the whole holds. */
static void measure_part(struct survey *survey, struct type *whole, struct type *part)
{
    if (part->state == MEASURE_BEGUN)
        fault(survey, SERCAT_INVALID, part,
              survey->is_binsparse
                  ? "is recursive: it contains itself"
                  : "contains itself; recursion must go through a pointer or a container");
    measure(survey, part);
    if (whole->depth <= part->depth)
        whole->depth = part->depth + 1;
}

static void measure(struct survey *survey, struct type *type)
{
    if (type->state != MEASURE_PENDING)
        return;
    type->state = MEASURE_BEGUN;
    if (++survey->depth <= MAX_DEPTH) {
        if (type->kind == TYPE_ARRAY || (type->kind == TYPE_REPEAT && type->nfactors == 0))
            measure_part(survey, type, type->item);
        for (size_t i = 0; type->kind == TYPE_RECORD && i < type->nmembers; i++)
            measure_part(survey, type, type->members[i].type);
    }
    if (survey->ok && (survey->depth > MAX_DEPTH || type->depth > MAX_DEPTH))
        fault(survey, SERCAT_LIMIT, type, "is nested more deeply than the limit");
    survey->depth--;
    type->state = MEASURE_DONE;
    if (type->is_custom && survey->next_in_order)
        *survey->next_in_order++ = type;
    if (!survey->ok)
        return;
    sizes_work_out(survey->context, type, survey->is_binsparse);
    if (survey->is_binsparse && type->c_nbytes == 0 && type->nmembers > 0)
        fault(survey, SERCAT_INVALID, type, "is too large");
}

static void measure_contents(struct survey *survey, struct type *type);

static void measure_use(struct survey *survey, const struct type *user, struct type *type)
{
    if (type->is_abstract && !type_is_pointer(user))
        fault(survey, SERCAT_INVALID, type, "is saved itself or as a base, so it needs members");
    if (!type->is_custom)
        measure_contents(survey, type);
}

/* Measures a type and the expressions in it, those behind a pointer or a count too. */
static void measure_contents(struct survey *survey, struct type *type)
{
    measure(survey, type);
    if (type->item)
        measure_use(survey, type, type->item);
    for (size_t i = 0; i < type->nmembers; i++)
        measure_use(survey, type, type->members[i].type);
    for (size_t i = 0; i < type->nderived; i++)
        measure_use(survey, type, type->derived[i].type);
}

bool measure_declaration(sercat_context *context, struct declaration *declaration,
                         const struct path *path)
{
    const struct type **order =
        sercat_allocate(context, declaration->ncustom_types * sizeof(struct type *));
    struct survey survey = {context, declaration->is_binsparse, path, order, .ok = true};

    declaration->dependency_order = order;
    for (size_t i = 0; i < declaration->ncustom_types; i++)
        measure_contents(&survey, &declaration->custom_types[i]);
    if (declaration->root)
        measure_contents(&survey, declaration->root);
    return survey.ok;
}

bool measure_expression(sercat_context *context, const struct declaration *declaration,
                        struct type *type, const struct path *path)
{
    struct survey survey = {context, declaration->is_binsparse, path, .ok = true};

    if (!type->is_custom)
        measure_contents(&survey, type);
    return survey.ok;
}
