/*
 * A $ref is a position, so inserting, removing or sorting items makes it name another object. Here
 * objects are known by a hash of their content, in which all references count as equal.
 */
#include "pipeline/like.h"

#include "pipeline/load.h"
#include "tree/equal.h"
#include "tree/pieces.h"
#include "tree/references.h"

#include <stdlib.h>

struct reference {
    const sercat_node *target; /* the text of its path */
    const char *path;
    uint64_t holder; /* the content of the nearest list item around it; 0 if there is none */
    uint64_t route;  /* a hash of the names from there to it */
};

struct survey {
    sercat_context *context;
    const struct survey *sample; /* NULL for the sample's own */
    bool minds_scalars;          /* a reference leads to one, so their places matter too */
    struct hash_table contents;  /* from the hash of a path to the content there */
    struct hash_table present;   /* the contents that are anywhere */
    struct hash_table arrived;   /* those that are at a path where the sample has another */
    struct reference *references;
    size_t nreferences;
    size_t capacity;
    struct buffer text; /* the path of the node at hand */
};

static uint64_t hash_text(struct text text)
{
    uint64_t hash = 1;

    for (size_t i = 0; i < text.nbytes; i++)
        hash = hash_mix(hash, (uint8_t)text.bytes[i]);
    return hash;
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

static uint64_t survey_node(struct survey *survey, const sercat_node *node, uint64_t route,
                            const struct path *path);

static uint64_t survey_children(struct survey *survey, const sercat_node *node, uint64_t route,
                                const struct path *path)
{
    size_t nbytes = survey->text.nbytes;
    uint64_t content = 0;

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        bool is_holder = cursor.label == NAME_NONE && !reference_path(cursor.item);
        uint64_t name = cursor.label == NAME_NONE ? cursor.index : cursor.label;
        size_t first = survey->nreferences;

        if (!node_is_container(cursor.item) && !survey->minds_scalars) {
            content += hash_mix(hash_mix(0, name), equal_hash(cursor.item, EQUAL_ROUNDED));
            continue;
        }
        path_format_step(&step, &survey->text);
        uint64_t child =
            survey_node(survey, cursor.item, is_holder ? 0 : hash_mix(route, name), &step);
        survey->text.nbytes = nbytes;
        /* A sum, since jq -S changes the order of members. */
        content += hash_mix(hash_mix(0, name), child);
        for (size_t i = first; is_holder && i < survey->nreferences; i++) {
            if (survey->references[i].holder == 0)
                survey->references[i].holder = child;
        }
    }
    return content;
}

/* Returns the node's content, which for a list or record is not 0. */
static uint64_t survey_node(struct survey *survey, const sercat_node *node, uint64_t route,
                            const struct path *path)
{
    uint64_t place = hash_text((struct text){buffer_string(&survey->text), survey->text.nbytes});
    uint64_t content = 0;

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
        content = survey_children(survey, node, route, path);
    }
    /* Equal numbers under other names are not the same object. */
    uint64_t object = (node_is_container(node) ? content : hash_mix(content, route)) | 1;
    hash_table_put(&survey->contents, place, object);
    hash_table_put(&survey->present, object, 1);
    if (survey->sample && hash_table_get(&survey->sample->contents, place) != object)
        hash_table_put(&survey->arrived, object, 1);
    return node_is_container(node) ? object : content;
}

static void free_survey(struct survey *survey)
{
    hash_table_free(&survey->contents);
    hash_table_free(&survey->present);
    hash_table_free(&survey->arrived);
    free(survey->references);
    buffer_free(&survey->text);
}

static bool has_target_moved(const struct survey *edited, uint64_t target)
{
    uint64_t content = hash_table_get(&edited->sample->contents, target);
    uint64_t now = hash_table_get(&edited->contents, target);

    return now != 0 && now != content && hash_table_get(&edited->arrived, content);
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
        uint64_t target = hash_text(node_text(sample->references[i].target));
        hash_table_put(&known, key_by_holder(&sample->references[i], target), 1);
        hash_table_put(&known, hash_mix(sample->references[i].route, target), 1);
    }
    for (size_t i = 0; ok && i < edited->nreferences; i++) {
        const struct reference *reference = &edited->references[i];
        uint64_t target = hash_text(node_text(reference->target));
        bool is_edited = reference->holder && !hash_table_get(&sample->present, reference->holder);
        uint64_t key =
            is_edited ? hash_mix(reference->route, target) : key_by_holder(reference, target);

        if (hash_table_get(&known, key) && has_target_moved(edited, target))
            ok = sercat_report(context, SERCAT_LOSS, node_source(reference->target),
                               context_printf(context, "%s", reference->path),
                               "$ref %s names another object than in the --like sample, whose own "
                               "has moved; give it the new path",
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
    survey_node(&original, view, 0, NULL);
    survey_node(&edited, archive->stored, 0, NULL);
    bool ok = check_references(context, &edited);
    free_survey(&original);
    free_survey(&edited);
    context_free(original.context);
    return ok;
}
