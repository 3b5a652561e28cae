#include "infer/infer.h"

#include "declaration/cpp_type.h"
#include "infer/observe.h"
#include "infer/solve.h"

#define USUAL_ASSUMPTIONS \
    (ASSUME_STRINGS | ASSUME_ARRAYS | ASSUME_VARIANTS | ASSUME_BITSETS | ASSUME_REPEATS)
#define NASSUMPTION_SETS (ASSUME_LISTS * 2)

/* Inference is tried with all assumptions, then without those that may have been wrong. */
struct inference_job {
    sercat_context *context;
    const sercat_node *stored;
    const struct twin *twin; /* or NULL */
    bool is_typed;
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

static struct model new_model(const struct inference_job *job, unsigned assumptions)
{
    return (struct model){
        .context = job->context,
        .is_typed = job->is_typed,
        .has_type_names = job->is_typed && type_names_present(job->stored),
        .compiler = type_names_compiler(job->stored),
        .assumptions = assumptions,
        .wants_events = job->twin != NULL,
        .watched_event = SIZE_MAX,
    };
}

static bool observe_root(struct model *model, const sercat_node *stored)
{
    model->root = model_new_shape(model);
    model->root->kind = SHAPE_RECORD;
    return observe_record(model, model->root, stored, NULL);
}

static bool solve_twins(struct inference_job *job, struct model *model)
{
    struct mismatch mismatch;

    job->inference->framing = solve(model, job->twin, &mismatch);
    if (job->inference->framing)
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

static bool attempt(struct inference_job *job, unsigned assumptions)
{
    struct model model = new_model(job, assumptions);
    size_t nproblems = job->context->nproblems;
    bool ok = observe_root(&model, job->stored);

    context_forget(job->context, nproblems);
    job->attempts[assumptions].is_done = true;
    job->attempts[assumptions].assumptions_made = model.assumptions_made;
    job->may_be_unsized = model.has_xml_text && !model.has_lists;
    if (!ok && !job->has_mismatch && !(assumptions & ASSUME_LISTS) && assumptions & ASSUME_REPEATS)
        job->best_assumptions = assumptions;
    ok = ok && (!job->twin || solve_twins(job, &model));
    if (ok) {
        if (!model.has_xml_text)
            settle_integers(&model);
        unify_model(&model);
        emit_declaration(&model, job->inference);
    }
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

static void report_mismatch(const struct inference_job *job, const char *path)
{
    const struct mismatch *mismatch = &job->mismatch;
    const struct twin *twin = job->twin;
    const char *verdict = mismatch->gave_up
                              ? "gave up the search for widths; these may not be twins"
                              : "these are not twins";

    if (!path) {
        sercat_report(job->context, SERCAT_INVALID, NULL, NULL,
                      "%s: the text ends at offset %zu of %s, which has %zu bytes", verdict,
                      mismatch->offset, twin->file, twin->bytes.nbytes);
        return;
    }
    sercat_report(job->context, SERCAT_INVALID, node_source(&mismatch->value), path,
                  "%s: %s %s %s%s at offset %zu", verdict, twin->file,
                  mismatch->offset == twin->bytes.nbytes ? "ends before" : "does not have",
                  mismatch->is_count ? "the count " : "",
                  node_description(job->context, &mismatch->value), mismatch->offset);
}

/* Observes once more, since paths are not kept for what may never be reported. */
static bool explain_failure(const struct inference_job *job)
{
    struct model model = new_model(job, job->best_assumptions);

    model.watched_event = job->mismatch.event;
    if (observe_root(&model, job->stored))
        report_mismatch(job, model.watched_path);
    model_free(&model);
    return false;
}

static bool run(struct inference_job *job)
{
    *job->inference = (struct inference){0};
    if (node_kind(job->stored) != SERCAT_RECORD)
        return sercat_report(job->context, SERCAT_UNSUPPORTED, node_source(job->stored), NULL,
                             "a declaration describes a record of members, but this is %s",
                             node_kind_phrase(job->stored));
    if (attempt_all(job, job->is_typed ? ASSUME_REPEATS : USUAL_ASSUMPTIONS, 0) ||
        (job->may_be_unsized && attempt_all(job, USUAL_ASSUMPTIONS, ASSUME_LISTS)))
        return job->inference->document != NULL;
    return explain_failure(job);
}

bool infer_exact(sercat_context *context, const sercat_node *stored, struct inference *inference)
{
    return run(&(struct inference_job){
        .context = context, .stored = stored, .is_typed = true, .inference = inference});
}

bool infer_from_twins(sercat_context *context, const sercat_node *stored, const struct twin *twin,
                      struct inference *inference)
{
    return run(&(struct inference_job){
        .context = context, .stored = stored, .twin = twin, .inference = inference});
}

bool infer_from_text(sercat_context *context, const sercat_node *stored,
                     struct inference *inference)
{
    return run(
        &(struct inference_job){.context = context, .stored = stored, .inference = inference});
}
