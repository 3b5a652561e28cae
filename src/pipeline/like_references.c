/*
 * A $ref is a position, so inserting, removing or sorting items makes it name another object. Here
 * objects are known by a hash of their content, in which all references count as equal. One that
 * was edited is still known by its traits: its whole content, and each member of a record, if
 * nothing else in the sample has the same. A place is the hash of a path.
 */
#include "pipeline/like.h"

#include "pipeline/load.h"
#include "tree/equal.h"
#include "tree/pieces.h"
#include "tree/references.h"

#include <stdlib.h>

/* The owner of a trait that several objects have. */
#define SHARED_TRAIT 2

struct reference {
    const sercat_node *target; /* the text of its path */
    const char *path;
    uint64_t holder; /* the content of the nearest list item around it; 0 if there is none */
    uint64_t route;  /* a hash of the names from there to it */
};

/* An object of the edited document, and the place in the sample that has most of its traits. */
struct move {
    uint64_t from;
    uint64_t to;
    size_t nvotes;
};

struct survey {
    sercat_context *context;
    const struct survey *sample; /* NULL for the sample's own */
    bool minds_scalars;          /* a reference leads to one, so their places matter too */
    struct hash_table contents;  /* from a place to the content there */
    struct hash_table present;   /* the contents that are anywhere */
    struct hash_table arrived;   /* those that are at a path where the sample has another */
    struct hash_table owners;    /* in the sample: from a trait to the place that has it */
    struct hash_table parents;   /* in the sample: from a place to the one around it */
    struct hash_table stayed;    /* from a place to the votes that its object is the sample's */
    struct hash_table disturbed; /* the places that an object has left, or has come to */
    struct buffer moves;         /* of struct move */
    struct buffer traits;        /* a stack of those of the nodes that are being surveyed */
    struct reference *references;
    size_t nreferences;
    size_t capacity;
    struct buffer text; /* the path of the node at hand */
};

/* It is odd, so it is neither 0 nor SHARED_TRAIT. */
static uint64_t place_of(struct text path)
{
    uint64_t hash = 1;

    for (size_t i = 0; i < path.nbytes; i++)
        hash = hash_mix(hash, (uint8_t)path.bytes[i]);
    return hash | 1;
}

static uint64_t current_place(struct survey *survey)
{
    return place_of((struct text){buffer_string(&survey->text), survey->text.nbytes});
}

/* A list that a declaration has typed holds no pointer, and any other deferred list may. */
static bool may_have_reference(const sercat_node *node)
{
    if (list_source_of(node))
        return !list_is_typed(node);
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (name_is(node_name(part), REFERENCE_NAME) || may_have_reference(part))
            return true;
    }
    return false;
}

static bool leads_to_scalar(struct references *references, const sercat_node *node)
{
    uint64_t address;

    if (references_follow(references, &node, &address))
        return !node_is_container(node);
    for (sercat_node *part = NULL; !list_is_typed(node) && node_next_part(node, &part);) {
        if (leads_to_scalar(references, part))
            return true;
    }
    return false;
}

/* ---- Traits ---- */

static void own_traits(struct survey *sample, const uint64_t *traits, size_t ntraits,
                       uint64_t place)
{
    for (size_t i = 0; i < ntraits; i++) {
        if (hash_table_put(&sample->owners, traits[i], place) != 0)
            hash_table_put(&sample->owners, traits[i], SHARED_TRAIT);
    }
}

/* Each trait votes for its owner in the sample. In a tie, the object has stayed. */
static void trace_traits(struct survey *edited, const uint64_t *traits, size_t ntraits,
                         uint64_t place)
{
    struct hash_table votes = {0};
    struct move move = {place, place, 0};

    for (size_t i = 0; i < ntraits; i++) {
        uint64_t owner = hash_table_get(&edited->sample->owners, traits[i]);
        if (owner == 0 || owner == SHARED_TRAIT)
            continue;
        size_t nvotes = hash_table_get(&votes, owner) + 1;
        hash_table_put(&votes, owner, nvotes);
        if (nvotes > move.nvotes || (nvotes == move.nvotes && owner == place))
            move = (struct move){owner, place, nvotes};
    }
    if (move.from != place)
        buffer_append(&edited->moves, &move, sizeof move);
    else if (move.nvotes > 0)
        hash_table_put(&edited->stayed, place, move.nvotes);
    hash_table_free(&votes);
}

/* An object is a mere copy if the one at its old place has as many of the traits. */
static void find_disturbed(struct survey *edited)
{
    const struct move *moves = (const void *)edited->moves.bytes;

    for (size_t i = 0; i < edited->moves.nbytes / sizeof *moves; i++) {
        if (hash_table_get(&edited->stayed, moves[i].from) >= moves[i].nvotes)
            continue;
        hash_table_put(&edited->disturbed, moves[i].from, 1);
        hash_table_put(&edited->disturbed, moves[i].to, 1);
    }
}

/* ---- The survey of a document ---- */

static uint64_t survey_node(struct survey *survey, const sercat_node *node, uint64_t route,
                            const struct path *path, uint64_t parent);

static uint64_t survey_children(struct survey *survey, const sercat_node *node, uint64_t route,
                                const struct path *path, uint64_t place)
{
    size_t nbytes = survey->text.nbytes;
    uint64_t content = 0;

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        bool is_holder = cursor.label == NAME_NONE && !reference_path(cursor.item);
        uint64_t name = cursor.label == NAME_NONE ? cursor.index : cursor.label;
        size_t first = survey->nreferences;
        uint64_t child;

        if (node_is_container(cursor.item) || survey->minds_scalars) {
            path_format_step(&step, &survey->text);
            child = survey_node(survey, cursor.item, is_holder ? 0 : hash_mix(route, name), &step,
                                place);
            survey->text.nbytes = nbytes;
        } else {
            child = equal_hash(cursor.item, EQUAL_ROUNDED);
        }
        uint64_t member = hash_mix(hash_mix(0, name), child);
        /* A sum, since jq -S changes the order of members. */
        content += member;
        if (cursor.label != NAME_NONE)
            buffer_append(&survey->traits, &member, sizeof member);
        for (size_t i = first; is_holder && i < survey->nreferences; i++) {
            if (survey->references[i].holder == 0)
                survey->references[i].holder = child;
        }
    }
    return content;
}

/* Takes the traits from first on off the stack. They are those of the object at the place. */
static void note_object(struct survey *survey, uint64_t object, uint64_t place, size_t first)
{
    buffer_append(&survey->traits, &object, sizeof object);
    const uint64_t *traits = (const void *)(survey->traits.bytes + first);
    size_t ntraits = (survey->traits.nbytes - first) / sizeof *traits;

    (survey->sample ? trace_traits : own_traits)(survey, traits, ntraits, place);
    survey->traits.nbytes = first;
    hash_table_put(&survey->contents, place, object);
    hash_table_put(&survey->present, object, 1);
    if (survey->sample && hash_table_get(&survey->sample->contents, place) != object)
        hash_table_put(&survey->arrived, object, 1);
}

/* Returns the node's content, which for a list or record is not 0. */
static uint64_t survey_node(struct survey *survey, const sercat_node *node, uint64_t route,
                            const struct path *path, uint64_t parent)
{
    uint64_t place = current_place(survey);
    size_t first_trait = survey->traits.nbytes;
    uint64_t content = 0;

    if (!survey->sample && parent != 0)
        hash_table_put(&survey->parents, place, parent);
    if (reference_path(node)) {
        survey->references = memory_reserve(survey->references, &survey->capacity,
                                            survey->nreferences + 1, sizeof *survey->references);
        survey->references[survey->nreferences++] = (struct reference){
            reference_path(node),
            arena_copy(&survey->context->arena, buffer_string(&survey->text), survey->text.nbytes),
            .route = route};
    } else if (!node_is_container(node)) {
        content = equal_hash(node, EQUAL_ROUNDED);
    } else {
        content = survey_children(survey, node, route, path, place);
    }
    /* Equal numbers under other names are not the same object. */
    uint64_t object = (node_is_container(node) ? content : hash_mix(content, route)) | 1;
    note_object(survey, object, place, first_trait);
    return node_is_container(node) ? object : content;
}

static void free_survey(struct survey *survey)
{
    struct hash_table *tables[] = {&survey->contents, &survey->present, &survey->arrived,
                                   &survey->owners,   &survey->parents, &survey->stayed,
                                   &survey->disturbed};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        hash_table_free(tables[i]);
    free(survey->references);
    buffer_free(&survey->moves);
    buffer_free(&survey->traits);
    buffer_free(&survey->text);
}

/* ---- The verdict ---- */

/* A reference that leads nowhere is left to the code that resolves it. */
static bool has_target_moved(const struct survey *edited, uint64_t target)
{
    const struct survey *sample = edited->sample;
    uint64_t content = hash_table_get(&sample->contents, target);
    uint64_t now = hash_table_get(&edited->contents, target);

    if (now == 0 || now == content)
        return false;
    for (uint64_t place = target; place != 0; place = hash_table_get(&sample->parents, place)) {
        if (hash_table_get(&edited->disturbed, place))
            return true;
        if (hash_table_get(&edited->stayed, place))
            break;
    }
    return hash_table_get(&edited->arrived, content);
}

static uint64_t key_by_holder(const struct reference *reference, uint64_t target)
{
    return hash_mix(hash_mix(reference->holder, reference->route), target);
}

/* A reference goes with the item that holds it. If that was edited, any item may be its own. */
static bool check_references(sercat_context *context, const struct survey *edited)
{
    const struct survey *sample = edited->sample;
    struct hash_table known = {0};
    bool ok = true;

    for (size_t i = 0; i < sample->nreferences; i++) {
        uint64_t target = place_of(node_text(sample->references[i].target));
        hash_table_put(&known, key_by_holder(&sample->references[i], target), 1);
        hash_table_put(&known, hash_mix(sample->references[i].route, target), 1);
    }
    for (size_t i = 0; ok && i < edited->nreferences; i++) {
        const struct reference *reference = &edited->references[i];
        uint64_t target = place_of(node_text(reference->target));
        bool is_edited = reference->holder && !hash_table_get(&sample->present, reference->holder);
        uint64_t key =
            is_edited ? hash_mix(reference->route, target) : key_by_holder(reference, target);

        if (hash_table_get(&known, key) && has_target_moved(edited, target))
            ok = sercat_report(context, SERCAT_LOSS, node_source(reference->target),
                               context_printf(context, "%s", reference->path),
                               "$ref %s names another object than in the --like sample, whose own "
                               "has moved or is gone; give it the new path",
                               node_description(context, reference->target));
    }
    hash_table_free(&known);
    return ok;
}

bool like_check_references(struct archive *archive, const struct archive *sample)
{
    sercat_context *context = archive->context;
    const struct declaration *declaration = sample->reading.declaration;

    if (!may_have_reference(archive->stored) || (declaration && !declaration->root->has_pointers))
        return true;
    const sercat_node *view = like_view(context, sample);
    if (!view || !may_have_reference(view))
        return view != NULL;
    if (archive->outcome.has_deferred && !load_read_whole(archive, context->nproblems))
        return false;
    struct references references = {context_new_scratch(context), .root = view};
    struct survey original = {references.context,
                              .minds_scalars = leads_to_scalar(&references, view)};
    struct survey edited = {references.context, &original, .minds_scalars = original.minds_scalars};
    references_free(&references);
    survey_node(&original, view, 0, NULL, 0);
    survey_node(&edited, archive->stored, 0, NULL, 0);
    find_disturbed(&edited);
    bool ok = check_references(context, &edited);
    free_survey(&original);
    free_survey(&edited);
    context_free(original.context);
    return ok;
}
