#include "infer/infer.h"

#include "declaration/type_names.h"
#include "infer/emit.h"
#include "infer/observe.h"
#include "infer/solve.h"
#include "infer/unify.h"

#define USUAL_GUESSES \
    (GUESS_STRINGS | GUESS_ARRAYS | GUESS_VARIANTS | GUESS_BITSETS | GUESS_REPEATS)
#define NGUESS_SETS (GUESS_LISTS * 2)

/* Inference is tried with all guesses, then without those that may have been wrong. */
struct job {
    sercat_context *context;
    const sercat_node *stored;
    const struct twin *twin; /* or NULL */
    bool is_typed;
    struct inference *inference;

    struct {
        bool is_done;
        unsigned guesses_made;
    } attempts[NGUESS_SETS];
    bool may_be_unsized;

    /* The attempt that a failure is explained by. */
    unsigned best_guesses;
    bool has_parting;
    struct parting parting;
};

static struct model new_model(const struct job *job, unsigned guesses)
{
    return (struct model){
        .context = job->context,
        .is_typed = job->is_typed,
        .has_type_names = job->is_typed && type_names_present(job->stored),
        .compiler = type_names_compiler(job->stored),
        .guesses = guesses,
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

static bool solve_twins(struct job *job, struct model *model)
{
    struct parting parting;

    job->inference->framing = solve(model, job->twin, &parting);
    if (job->inference->framing)
        return true;
    if (!job->has_parting || parting.offset > job->parting.offset) {
        job->best_guesses = model->guesses;
        job->parting = parting;
    }
    job->has_parting = true;
    return false;
}

/* cereal's JSON gives every float a point, so what had none is not to be merged with floats. */
static void settle_integers(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->kind == SHAPE_SCALAR && shape->storages & STORAGE_INTEGERS)
            shape->storages &= STORAGE_INTEGERS;
}

static bool attempt(struct job *job, unsigned guesses)
{
    struct model model = new_model(job, guesses);
    size_t nproblems = job->context->nproblems;
    bool ok = observe_root(&model, job->stored);

    context_forget(job->context, nproblems);
    job->attempts[guesses].is_done = true;
    job->attempts[guesses].guesses_made = model.guesses_made;
    job->may_be_unsized = model.has_xml_text && !model.has_lists;
    if (!ok && !job->has_parting && !(guesses & GUESS_LISTS) && guesses & GUESS_REPEATS)
        job->best_guesses = guesses;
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

/* Whether these guesses would only repeat an attempt, which had more but did not use the others. */
static bool was_tried(const struct job *job, unsigned guesses)
{
    for (unsigned tried = 0; tried < NGUESS_SETS; tried++)
        if (job->attempts[tried].is_done && (guesses & ~tried) == 0 &&
            (job->attempts[tried].guesses_made & ~guesses) == 0)
            return true;
    return false;
}

static bool attempt_all(struct job *job, unsigned optional, unsigned required)
{
    for (unsigned guesses = optional + 1; guesses-- > 0;)
        if ((guesses & ~optional) == 0 && !was_tried(job, guesses | required) &&
            attempt(job, guesses | required))
            return true;
    return false;
}

static void report_parting(const struct job *job, const char *path)
{
    const struct parting *parting = &job->parting;
    const struct twin *twin = job->twin;
    const char *verdict = parting->gave_up ? "gave up the search for widths; these may not be twins"
                                           : "these are not twins";

    if (!path) {
        sercat_report(job->context, SERCAT_INVALID, NULL, NULL,
                      "%s: the text ends at offset %zu of %s, which has %zu bytes", verdict,
                      parting->offset, twin->file, twin->bytes.nbytes);
        return;
    }
    sercat_report(job->context, SERCAT_INVALID, node_source(&parting->value), path,
                  "%s: %s %s %s%s at offset %zu", verdict, twin->file,
                  parting->offset == twin->bytes.nbytes ? "ends before" : "does not have",
                  parting->is_count ? "the count " : "",
                  node_description(job->context, &parting->value), parting->offset);
}

/* Observes once more, since paths are not kept for what may never be reported. */
static bool explain_failure(const struct job *job)
{
    struct model model = new_model(job, job->best_guesses);

    model.watched_event = job->parting.event;
    if (observe_root(&model, job->stored))
        report_parting(job, model.watched_path);
    model_free(&model);
    return false;
}

static bool run(struct job *job)
{
    *job->inference = (struct inference){0};
    if (node_kind(job->stored) != SERCAT_RECORD)
        return sercat_report(job->context, SERCAT_UNSUPPORTED, node_source(job->stored), NULL,
                             "a declaration describes a record of members, but this is %s",
                             node_kind_phrase(job->stored));
    return attempt_all(job, job->is_typed ? GUESS_REPEATS : USUAL_GUESSES, 0) ||
           (job->may_be_unsized && attempt_all(job, USUAL_GUESSES, GUESS_LISTS)) ||
           explain_failure(job);
}

bool infer_exact(sercat_context *context, const sercat_node *stored, struct inference *inference)
{
    return run(&(struct job){
        .context = context, .stored = stored, .is_typed = true, .inference = inference});
}

bool infer_from_twins(sercat_context *context, const sercat_node *stored, const struct twin *twin,
                      struct inference *inference)
{
    return run(
        &(struct job){.context = context, .stored = stored, .twin = twin, .inference = inference});
}

bool infer_draft(sercat_context *context, const sercat_node *stored, struct inference *inference)
{
    return run(&(struct job){.context = context, .stored = stored, .inference = inference});
}
