#include "families/spn/spn.h"

#include "base/hash_table.h"

struct link_member {
    const char *name;
    const char *old_name; /* before May 2019, or NULL */
    bool is_list;
};

static const struct link_member roles[SPN_NROLES] = {
    [SPN_WEIGHTS] = {"weights", NULL, false},
    [SPN_LATENT_INDICATORS] = {"latent_indicators", "ivs", false},
    [SPN_VALUES] = {"values", NULL, true},
    [SPN_INPUTS] = {"inputs", NULL, true},
};

/* What a saved model has beside root and nodes. */
static const struct link_member model_links[] = {
    {"class_input", NULL, false},
    {"sample_inputs", NULL, true},
};
static const struct link_member model_names[] = {
    {"sample_latent_indicators", "sample_ivs", false},
    {"class_latent_indicators", "class_ivs", false},
};

/* The last stands for all other types. */
static const struct spn_traits types[] = {
    {"IndicatorLeaf", .factors = {"num_vars", "num_vals"}},
    {"RawLeaf", .factors = {"num_vars"}},
    {"Sum", true, true, SPN_EACH_TAKES_ALL, .factors = {"num_sums"}},
    {"ParallelSums", true, true, SPN_EACH_TAKES_ALL, .factors = {"num_sums"}},
    {"SumsLayer", true, true, SPN_EACH_TAKES_ITS_SIZE, {"num_sums"}, "sum_sizes"},
    {"ConvSums", true, true, .division = SPN_DIVISION_UNKNOWN},
    {"LocalSums", true, true, .division = SPN_DIVISION_UNKNOWN},
    {"Product", true, .division = SPN_EACH_TAKES_ALL},
    {"ProductsLayer", true, false, SPN_EACH_TAKES_ITS_SIZE, {"num_prods"}, "prod_input_sizes"},
    {"PermuteProducts", true, .division = SPN_EACH_TAKES_ONE_OF_EACH_LINK},
    {"Concat", true, .division = SPN_EACH_TAKES_ONE},
    {.name = NULL},
};

struct graph_reader {
    sercat_context *context;
    struct spn_graph *graph;
    struct pointer_table by_name;
    bool ok;
};

const char *spn_role_name(enum spn_role role)
{
    return roles[role].name;
}

static bool goes_on(const struct graph_reader *reader)
{
    return context_goes_on(reader->context, reader->ok);
}

/* NULL if the member is absent or null. */
static const sercat_node *find_member(const sercat_node *record, const struct link_member *member)
{
    const sercat_node *found = node_member(record, member->name);

    if (!found && member->old_name)
        found = node_member(record, member->old_name);
    return found && node_kind(found) != SERCAT_NULL ? found : NULL;
}

static void read_node(struct graph_reader *reader, struct spn_node *node, const sercat_node *item)
{
    const sercat_node *name_node = node_member(item, "name");
    struct text name;
    struct text type;

    if (!node_get_string(name_node, &name) ||
        !node_get_string(node_member(item, "node_type"), &type)) {
        reader->ok = path_report(reader->context, SERCAT_INVALID, node_source(item), &node->path,
                                 "a node must be a record with the strings name and node_type");
        return;
    }
    /* The copy shares its members with the tree. */
    node->record = node_keep(reader->context, item);
    node->name = name_intern(name);
    node->traits = types;
    node->type = text_equals(type, "IVs") ? name_of("IndicatorLeaf") : name_intern(type);
    while (node->traits->name && !name_is(node->type, node->traits->name))
        node->traits++;
    const struct spn_node *earlier = pointer_table_get(&reader->by_name, node->name);
    if (earlier)
        reader->ok =
            path_report(reader->context, SERCAT_INVALID, node_source(name_node), &node->path,
                        "the name \"%s\" is repeated: .nodes[%zu] has it already",
                        NAME_STRING(node->name), (size_t)earlier->path.index);
    else
        *pointer_table_slot(&reader->by_name, node->name) = node;
}

static void read_nodes(struct graph_reader *reader, const sercat_node *list)
{
    struct spn_graph *graph = reader->graph;
    const struct path *path =
        path_keep_step(reader->context, &(struct path){.name = node_name(list)});

    graph->nnodes = (size_t)node_count(list);
    graph->nodes = sercat_allocate_array(reader->context, graph->nnodes, sizeof *graph->nodes);
    if (!graph->nodes) {
        graph->nnodes = 0;
        reader->ok = false;
        return;
    }
    for (struct cursor cursor = cursor_start(list); goes_on(reader) && cursor_next(&cursor);) {
        graph->nodes[cursor.index].path = path_index(path, cursor.index);
        read_node(reader, &graph->nodes[cursor.index], cursor.item);
    }
}

static struct spn_node *find_node(struct graph_reader *reader, const sercat_node *name,
                                  const struct path *path)
{
    struct text text;
    struct spn_node *node = node_get_string(name, &text)
                                ? pointer_table_get(&reader->by_name, name_intern(text))
                                : NULL;

    if (!node)
        reader->ok = path_report(reader->context, SERCAT_INVALID, node_source(name), path,
                                 "no node is named %s", node_description(reader->context, name));
    return node;
}

static bool is_link(const sercat_node *node)
{
    struct text name;

    return node_kind(node) == SERCAT_LIST && node_has_nodes(node) && node_count(node) == 2 &&
           node_get_string(node_part(node, 0), &name);
}

/* Fills in a link that has its path. */
static void read_link(struct graph_reader *reader, const sercat_node *node, struct spn_link *link)
{
    const struct path *path = spn_link_path(link);

    link->source = node_source(node);
    if (!is_link(node)) {
        reader->ok = path_report(reader->context, SERCAT_INVALID, node_source(node), path,
                                 "expected a link, [name, indices], but found %s",
                                 node_description(reader->context, node));
        return;
    }
    link->target = find_node(reader, node_part(node, 0), path);
    link->indices = node_part(node, 1);
    if (link->target)
        reader->ok &= spn_check_indices(reader->context, link->target, link->indices, path);
}

static size_t count_links(const sercat_node *member, bool is_list)
{
    if (!member)
        return 0;
    return is_list && node_kind(member) == SERCAT_LIST ? (size_t)node_count(member) : 1;
}

/* links has room for count_links(). */
static void read_member(struct graph_reader *reader, const sercat_node *member, bool is_list,
                        const struct path *parent, struct spn_link *links)
{
    struct path path = path_member(parent, node_name(member));

    if (!is_list) {
        links->member = path;
        read_link(reader, member, links);
    } else if (node_kind(member) != SERCAT_LIST) {
        reader->ok =
            path_report(reader->context, SERCAT_INVALID, node_source(member), &path,
                        "expected a list of links, but found %s", node_kind_phrase(member));
    } else {
        for (struct cursor cursor = cursor_start(member);
             goes_on(reader) && cursor_next(&cursor);) {
            struct spn_link *link = &links[cursor.index];
            link->member = path;
            link->item = path_index(&link->member, cursor.index);
            read_link(reader, cursor.item, link);
        }
    }
}

/* The member that holds a node's links of one role, or NULL. */
static const sercat_node *find_links(const struct spn_node *node, enum spn_role role)
{
    const sercat_node *member = find_member(node->record, &roles[role]);

    if (!member || node->traits->has_links)
        return member;
    struct cursor first = cursor_start(member);
    if (roles[role].is_list)
        return cursor_next(&first) && is_link(first.item) ? member : NULL;
    return is_link(member) ? member : NULL;
}

static void read_links(struct graph_reader *reader, struct spn_node *node)
{
    const sercat_node *members[SPN_NROLES];
    size_t nlinks = 0;

    for (enum spn_role role = 0; role < SPN_NROLES; role++) {
        members[role] = find_links(node, role);
        node->nlinks_by_role[role] = count_links(members[role], roles[role].is_list);
        nlinks += node->nlinks_by_role[role];
    }
    node->links = sercat_allocate(reader->context, nlinks * sizeof *node->links);
    for (enum spn_role role = 0; role < SPN_NROLES && goes_on(reader); role++) {
        if (!members[role])
            continue;
        read_member(reader, members[role], roles[role].is_list, &node->path,
                    node->links + node->nlinks);
        for (size_t i = 0; i < node->nlinks_by_role[role]; i++)
            node->links[node->nlinks++].role = role;
    }
}

static struct spn_node *follow_name(struct graph_reader *reader, const sercat_node *member)
{
    struct path path = path_member(NULL, node_name(member));

    return find_node(reader, member, &path);
}

static void check_model(struct graph_reader *reader, const sercat_node *stored)
{
    for (size_t i = 0; i < COUNT_OF(model_names) && goes_on(reader); i++) {
        const sercat_node *member = find_member(stored, &model_names[i]);
        if (member)
            follow_name(reader, member);
    }
    for (size_t i = 0; i < COUNT_OF(model_links) && goes_on(reader); i++) {
        const sercat_node *member = find_member(stored, &model_links[i]);
        size_t nbytes = count_links(member, model_links[i].is_list) * sizeof(struct spn_link);
        if (member)
            read_member(reader, member, model_links[i].is_list, NULL,
                        sercat_allocate(reader->context, nbytes));
    }
}

bool spn_graph_read(sercat_context *context, const sercat_node *stored, struct spn_graph *graph)
{
    struct graph_reader reader = {.context = context, .graph = graph, .ok = true};

    read_nodes(&reader, node_member(stored, "nodes"));
    if (goes_on(&reader))
        graph->root = follow_name(&reader, node_member(stored, "root"));
    for (size_t i = 0; i < graph->nnodes && goes_on(&reader); i++) {
        struct spn_node *node = &graph->nodes[i];
        if (node->record)
            read_links(&reader, node);
        if (spn_has_weights(node))
            reader.ok &= spn_check_weights(context, node);
    }
    check_model(&reader, stored);
    pointer_table_free(&reader.by_name);
    return goes_on(&reader) && spn_check_cycles(context, graph) && reader.ok;
}
