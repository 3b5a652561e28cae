/* Adding an archive's files to its view, of files.h. */
#include "pipeline/files.h"

#include "container/container.h"
#include "pipeline/load.h"
#include "tree/collection.h"

/* The work on one archive's files. */
struct gathering {
    sercat_context *context;
    struct reading reading; /* for each file */
    /* The problems so far. Readers take any error in their context for their own. */
    sercat_context *set_aside;
    struct inner_archive **inner;
};

/* Where some of the files are. */
struct place {
    const char *file;        /* their folder, for messages */
    const struct path *path; /* of their record in the view */
    const char *prefix;      /* of their names there */
    struct selector wanted;  /* the rest of --path */
};

static enum sercat_leftovers placement_of(const struct archive *archive)
{
    return archive->encoding->operations->leftovers;
}

bool files_find(struct archive *archive)
{
    struct leftovers *leftovers = &archive->leftovers;
    size_t nkept = 0;

    if (!folder_find_leftovers(archive->context, archive->input, leftovers))
        return false;
    /* A store in a ZIP archive changes a member by adding it again. */
    for (size_t i = 0; i < leftovers->count; i++) {
        const struct leftover *leftover = &leftovers->items[i];

        if (leftover->is_replaced && archive->encoding->operations->owns)
            sercat_report(archive->context, SERCAT_DEPARTURE, NULL, NULL,
                          "an earlier version of %s is still in the ZIP archive", leftover->name);
        else
            leftovers->items[nkept++] = *leftover;
    }
    leftovers->count = nkept;
    return true;
}

bool files_are_everything(const struct archive *archive)
{
    const sercat_input *input = archive->input;

    return placement_of(archive) == SERCAT_LEFTOVERS_NAMED &&
           ledger_look_up(input->ledger, input->inner) == ACCOUNT_NONE;
}

static bool begins_with(struct selector selector, name_id name)
{
    return selector.nsteps > 0 && selector.steps->kind == SELECTOR_MEMBER &&
           selector.steps->name == name;
}

bool files_are_left_out(const struct archive *archive)
{
    return placement_of(archive) == SERCAT_LEFTOVERS_APART && archive->reading.leaves_files &&
           !begins_with(archive_wanted(archive), name_of(FILES_MEMBER));
}

bool files_would_reach(const struct archive *archive, struct selector selector)
{
    return files_are_left_out(archive) && begins_with(selector, name_of(FILES_MEMBER));
}

static bool may_have_files(const struct archive *archive)
{
    return placement_of(archive) == SERCAT_LEFTOVERS_APART || files_are_everything(archive) ||
           node_member(archive->stored, FILES_MEMBER);
}

static bool is_added(const struct archive *archive, const char *name)
{
    if (placement_of(archive) == SERCAT_LEFTOVERS_APART)
        return strcmp(name, FILES_MEMBER) == 0;
    for (size_t i = 0; *name == '$' && i < archive->leftovers.count; i++) {
        if (strcmp(name + 1, archive->leftovers.items[i].name) == 0)
            return true;
    }
    return false;
}

const sercat_node *files_drop(const struct archive *archive, const sercat_node *view)
{
    struct collection members = {.context = archive->context};

    if (archive->leftovers.count == 0 || node_kind(view) != SERCAT_RECORD)
        return view;
    for (struct cursor cursor = cursor_start(view); cursor_next(&cursor);) {
        if (!is_added(archive, NAME_STRING(cursor.label)))
            collection_add(&members, cursor.label, *cursor.item);
    }
    sercat_node rest = collection_like(&members, view, SERCAT_RECORD);
    return node_keep(archive->context, &rest);
}

static void leave_files(struct archive *archive)
{
    archive->reading.leaves_files = true;
    if (archive->view && files_are_left_out(archive) && node_member(archive->view, FILES_MEMBER))
        archive->view = files_drop(archive, archive->view);
}

void files_pair(struct archive *first, struct archive *second)
{
    if (!may_have_files(second))
        leave_files(first);
    if (!may_have_files(first))
        leave_files(second);
}

bool files_report_dropped(const struct archive *archive)
{
    return archive->leftovers.count == 0 || files_are_left_out(archive) ||
           sercat_report(archive->context, SERCAT_LOSS, NULL, NULL, "a binary has no place for %s",
                         archive->leftovers.items->name);
}

/* ---- One file ---- */

static void set_problems_aside(const struct gathering *gathering)
{
    context_copy_problems(gathering->set_aside, gathering->context);
    context_forget(gathering->context, 0);
}

static bool make_unread(sercat_context *context, const char *reason, const struct path *path,
                        sercat_node *view)
{
    *view = container_placeholder(context, &(sercat_storage){.unread = reason});
    return container_report_unread(context, SERCAT_WARNING, view, path);
}

static const char *describe_error(sercat_context *context, const struct problem *error)
{
    struct problem bare = *error;

    bare.file = strrchr(error->file, '/') ? strrchr(error->file, '/') + 1 : error->file;
    if (strstr(error->message, bare.file) && !error->has_offset)
        bare.file = NULL;
    return problem_describe(context, &bare);
}

/* After a file has failed: makes it $unread, unless a limit ends the work on all of them. */
static bool give_up_file(sercat_context *context, const struct path *path, sercat_node *view)
{
    const struct problem *error = context_first_error(context);

    if (error->kind == SERCAT_LIMIT)
        return false;
    const char *reason = describe_error(context, error);
    if (!context->settings.validating) {
        context_forget(context, 0);
        return make_unread(context, reason, path, view);
    }
    /* The file's own problems are the verdict on it. */
    for (size_t i = 0; i < context->nproblems; i++) {
        if (!context->problems[i].path)
            context->problems[i].path = path_string(context, path);
    }
    *view = node_null();
    return true;
}

static bool view_file(const struct gathering *gathering, const sercat_input *folder,
                      const char *name, const struct place *place, sercat_node *view)
{
    sercat_context *context = gathering->context;
    const sercat_context outer = *context;
    struct archive archive = {context, .reading = gathering->reading};

    archive.reading.wanted = &place->wanted;
    context->file = place->file;
    bool ok = file_view(&archive, folder, name);
    context->file = outer.file;
    context->source = outer.source;
    context->source_is_text = outer.source_is_text;
    context->line_cache = outer.line_cache;
    context->explain = NULL;
    if (ok) {
        *view = *archive.view;
        many_prefix_references(context, view, place->path);
    }
    if (ok && archive.encoding && archive.reading.keep_stored) {
        struct inner_archive *inner = sercat_allocate(context, sizeof *inner);

        *inner =
            (struct inner_archive){archive, path_keep(context, place->path), *gathering->inner};
        *gathering->inner = inner;
    }
    path_prefix_problems(context, 0, place->path);
    return ok || give_up_file(context, place->path, view);
}

/* ---- All of them ---- */

static bool add_leftovers(const struct gathering *gathering, const struct leftovers *leftovers,
                          const struct place *place, struct collection *members);

static sercat_node record_of(struct collection *members, const struct path *path)
{
    collection_rename_repeats(members, path);
    sercat_node record = collection_record(members);
    node_mark(&record, NODE_GROUP);
    return record;
}

static bool view_leftover(const struct gathering *gathering, const sercat_input *folder,
                          const struct leftover *leftover, const struct place *place,
                          sercat_node *view)
{
    struct collection members = {.context = gathering->context};

    if (leftover->unread)
        return make_unread(gathering->context, leftover->unread, place->path, view);
    if (leftover->comment.bytes) {
        *view = file_as_it_is(gathering->context, leftover->comment);
        return true;
    }
    if (leftover->inner.count == 0)
        return view_file(gathering, folder, leftover->name, place, view);
    bool ok = add_leftovers(gathering, &leftover->inner, place, &members);
    *view = record_of(&members, place->path);
    return ok;
}

static name_id name_in_view(sercat_context *context, const struct leftover *leftover,
                            const struct place *place)
{
    if (leftover->unread || leftover->comment.bytes || !*place->prefix)
        return name_of(leftover->name);
    return name_of(context_printf(context, "%s%s", place->prefix, leftover->name));
}

/* Whether the path that is wanted begins with exactly one name of the record that is being made. */
static bool wants_one(const struct leftovers *leftovers, const struct place *place,
                      const struct collection *members)
{
    bool is_found = false;

    for (size_t i = 0; !is_found && i < members->nnodes; i++)
        is_found = begins_with(place->wanted, node_name(&members->nodes[i]));
    for (size_t i = 0; !is_found && place->wanted.nsteps > 0 && i < leftovers->count; i++)
        is_found =
            begins_with(place->wanted, name_in_view(members->context, &leftovers->items[i], place));
    return is_found;
}

static bool add_leftovers(const struct gathering *gathering, const struct leftovers *leftovers,
                          const struct place *place, struct collection *members)
{
    sercat_context *context = gathering->context;
    bool is_one_wanted = wants_one(leftovers, place, members);

    for (size_t i = 0; i < leftovers->count; i++) {
        const struct leftover *leftover = &leftovers->items[i];
        struct path path = path_member(place->path, name_in_view(context, leftover, place));
        sercat_node view;

        if (is_one_wanted && !begins_with(place->wanted, path.name))
            continue;
        const char *separator = place->file[strlen(place->file) - 1] == '/' ? "" : "/";
        const struct place inner = {
            leftovers->folder
                ? context_printf(context, "%s%s%s", place->file, separator, leftover->name)
                : place->file,
            &path, "", is_one_wanted ? selector_rest(place->wanted) : (struct selector){0}};
        set_problems_aside(gathering);
        if (!view_leftover(gathering, leftovers->folder, leftover, &inner, &view))
            return false;
        collection_add(members, path.name, view);
    }
    return true;
}

/* The members of the view. One that is no record becomes the member $value. */
static struct collection members_of(sercat_context *context, const sercat_node *view)
{
    struct collection members = {.context = context};
    struct path path = path_member(NULL, name_of(CONTAINER_VALUE));

    if (node_kind(view) == SERCAT_RECORD && !node_has(view, NODE_TENSOR)) {
        collection_add_all(&members, view);
        return members;
    }
    collection_add(&members, path.name, *view);
    many_prefix_references(context, members.nodes, &path);
    return members;
}

static struct reading reading_for_files(const struct archive *archive)
{
    const struct reading *outer = &archive->reading;
    struct reading reading = {outer->settings, .keep_stored = outer->keep_stored,
                              .nfolders = outer->nfolders, .nzips = outer->nzips};

    if (files_are_everything(archive) && (outer->declaration || outer->library)) {
        reading.declaration = outer->declaration;
        reading.entry = outer->entry;
        reading.library = outer->library;
        reading.sample = outer->sample;
    }
    return reading;
}

const sercat_node *files_add(struct archive *archive, const sercat_node *view)
{
    sercat_context *context = archive->context;
    enum sercat_leftovers placement = placement_of(archive);

    if (archive->leftovers.count == 0 || files_are_left_out(archive))
        return view;

    const struct gathering gathering = {context, reading_for_files(archive),
                                        context_new_scratch(context), &archive->inner};
    const struct place place = {context->file, NULL,
                                placement == SERCAT_LEFTOVERS_MARKED ? "$" : "",
                                archive_wanted(archive)};
    struct collection members = members_of(context, view);
    size_t nown = members.nnodes;
    /* $files is like a folder that has them all, but it lies in none. */
    struct leftover all = {FILES_MEMBER, .inner = archive->leftovers};
    const struct leftovers apart = {NULL, &all, 1};
    bool ok = add_leftovers(&gathering, placement == SERCAT_LEFTOVERS_APART ? &apart : &all.inner,
                            &place, &members);
    sercat_node record = record_of(&members, NULL);

    set_problems_aside(&gathering);
    context_copy_problems(context, gathering.set_aside);
    context_free(gathering.set_aside);
    if (node_kind(view) == SERCAT_RECORD) {
        node_set_source(&record, node_source(view));
        node_set_origin(context, &record, origin_of(view));
    }
    return !ok ? NULL : members.nnodes == nown ? view : node_keep(context, &record);
}
