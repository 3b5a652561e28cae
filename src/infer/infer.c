#include "infer/infer.h"

#include "declaration/cpp_type.h"
#include "infer/observe.h"
#include "infer/solve.h"

#define USUAL_ASSUMPTIONS                                                                   \
    (ASSUME_RECURSION | ASSUME_STRINGS | ASSUME_ARRAYS | ASSUME_VARIANTS | ASSUME_BITSETS | \
     ASSUME_REPEATS)
#define NASSUMPTION_SETS (ASSUME_LISTS * 2)

/* Inference is tried with all assumptions, then without those that may have been wrong. */
struct inference_job {
    const struct text_samples *samples;
    struct inference *inference;

    struct {
        bool is_done;
        unsigned assumptions_made;
    } attempts[NASSUMPTION_SETS];
    bool may_be_unsized;

    /* The attempt that a failure is explained by. */
    unsigned best_assumptions;
    bool has_mismatch;
    struct mismatch mismatch;
};

static struct model new_model(const struct text_samples *samples, unsigned assumptions)
{
    const sercat_node *stored = samples->items[0].stored;

    return (struct model){
        .nsamples = samples->nitems,
        .is_typed = samples->is_typed,
        .has_type_names = samples->is_typed && type_names_present(stored),
        .compiler = type_names_compiler(stored),
        .assumptions = assumptions,
        .wants_events = samples->framings != 0,
        .watched_event = SIZE_MAX,
    };
}

/* Stops after the sample that has the watched event, or that ends just before it. */
static bool observe_samples(struct model *model, const struct text_samples *samples)
{
    const sercat_node separator = node_unsigned(TWIN_SEPARATOR);

    model->root = model_new_shape(model);
    model->root->kind = SHAPE_RECORD;
    for (;; model->sample++) {
        model->context = samples->items[model->sample].context;
        if (!observe_record(model, model->root, samples->items[model->sample].stored, NULL))
            return false;
        if (model->sample + 1 == samples->nitems || model->nevents >= model->watched_event)
            return true;
        model_expect_fixed(model, STORAGE_COUNT, &separator, NULL);
        pointer_table_free(&model->objects);
        pointer_table_free(&model->registered);
    }
}

static bool solve_twins(struct inference_job *job, struct model *model)
{
    struct mismatch mismatch;

    job->inference->framings = solve(model, job->samples, &mismatch);
    if (job->inference->framings)
        return true;
    if (!job->has_mismatch || mismatch.offset > job->mismatch.offset) {
        job->best_assumptions = model->assumptions;
        job->mismatch = mismatch;
    }
    job->has_mismatch = true;
    return false;
}

/* cereal's JSON gives every float a point, so what had none is not to be merged with floats. */
static void settle_integers(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->kind == SHAPE_SCALAR && shape->storages & STORAGE_INTEGERS)
            shape->storages &= STORAGE_INTEGERS;
}

static bool finish(struct model *model, struct inference *inference)
{
    if (!model->has_xml_text)
        settle_integers(model);
    unify_model(model);
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->kind == SHAPE_RECORD && !shape->merged && !rules_choose(shape))
            return false;
    emit_declaration(model, inference);
    return true;
}

/* Leaves no problem behind if it fails. */
static bool attempt(struct inference_job *job, unsigned assumptions)
{
    struct model model = new_model(job->samples, assumptions);
    bool ok = observe_samples(&model, job->samples);

    if (!ok)
        context_forget(model.context,
                       (size_t)(context_first_error(model.context) - model.context->problems));
    model.context = job->samples->items[0].context;
    job->attempts[assumptions].is_done = true;
    job->attempts[assumptions].assumptions_made = model.assumptions_made;
    job->may_be_unsized = model.has_xml_text && !model.has_lists;
    if (!ok && !job->has_mismatch && assumptions < ASSUME_ANY_COUNT && assumptions & ASSUME_REPEATS)
        job->best_assumptions = assumptions;
    ok = ok && (!model.wants_events || solve_twins(job, &model)) && finish(&model, job->inference);
    model_free(&model);
    return ok;
}

/* Whether an earlier attempt allowed all of these assumptions, and made no other. */
static bool was_tried(const struct inference_job *job, unsigned assumptions)
{
    for (unsigned tried = 0; tried < NASSUMPTION_SETS; tried++)
        if (job->attempts[tried].is_done && (assumptions & ~tried) == 0 &&
            (job->attempts[tried].assumptions_made & ~assumptions) == 0)
            return true;
    return false;
}

static bool attempt_all(struct inference_job *job, unsigned optional, unsigned required)
{
    for (unsigned assumptions = optional + 1; assumptions-- > 0;)
        if ((assumptions & ~optional) == 0 && !was_tried(job, assumptions | required) &&
            attempt(job, assumptions | required))
            return true;
    return false;
}

static void report_mismatch(const struct mismatch *mismatch, const struct text_sample *sample,
                            size_t offset, const char *path)
{
    const char *verdict = mismatch->gave_up
                              ? "gave up the search for widths; these may not be twins"
                              : "these are not twins";

    if (!path) {
        sercat_report(sample->context, SERCAT_INVALID, NULL, NULL,
                      "%s: the text ends at offset %zu of %s, which has %zu bytes", verdict, offset,
                      sample->twin_file, sample->twin.nbytes);
        return;
    }
    sercat_report(sample->context, SERCAT_INVALID, node_source(&mismatch->value), path,
                  "%s: %s %s %s%s at offset %zu", verdict, sample->twin_file,
                  offset == sample->twin.nbytes ? "ends before" : "does not have",
                  mismatch->is_count ? "the count " : "",
                  node_description(sample->context, &mismatch->value), offset);
}

/* Observes once more, since paths are not kept for what may never be reported. */
static void explain_failure(const struct inference_job *job)
{
    const struct text_samples *samples = job->samples;
    struct model model = new_model(samples, job->best_assumptions);

    if (job->has_mismatch)
        model.watched_event = job->mismatch.event;
    bool is_observed = observe_samples(&model, samples);
    if (is_observed && job->has_mismatch)
        report_mismatch(&job->mismatch, &samples->items[model.sample],
                        solve_offset(samples, model.sample, &job->mismatch), model.watched_path);
    else if (is_observed)
        sercat_report(model.context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "no declaration fits: the members of a record vary, and no earlier integer "
                      "or flag tells why");
    model_free(&model);
}

bool infer_declaration(const struct text_samples *samples, struct inference *inference)
{
    struct inference_job job = {samples, inference, .best_assumptions = 0};
    unsigned usual = samples->is_typed ? ASSUME_REPEATS : USUAL_ASSUMPTIONS;

    *inference = (struct inference){0};
    for (size_t i = 0; i < samples->nitems; i++) {
        const sercat_node *stored = samples->items[i].stored;
        if (node_kind(stored) != SERCAT_RECORD)
            return sercat_report(samples->items[i].context, SERCAT_UNSUPPORTED, node_source(stored),
                                 NULL, "inference needs a record of members, but this is %s",
                                 node_kind_phrase(stored));
    }
    if (attempt_all(&job, usual, 0) ||
        (!job.has_mismatch && attempt_all(&job, usual, ASSUME_ANY_COUNT)) ||
        (job.may_be_unsized && attempt_all(&job, USUAL_ASSUMPTIONS, ASSUME_LISTS)))
        return inference->document != NULL;
    explain_failure(&job);
    return false;
}

const sercat_node *infer_exact(sercat_context *context, const sercat_node *stored)
{
    const struct text_sample sample = {.context = context, .stored = stored};
    struct inference inference;

    infer_declaration(&(struct text_samples){&sample, 1, true, 0}, &inference);
    return inference.document;
}
