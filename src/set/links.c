/*
 * A link of a container is a second name for a dataset or group, and the view shows the same values
 * under both. So a value is set where the link leads, and is then copied to the link.
 */
#include "set/set.h"

#include "container/container.h"
#include "pipeline/like.h"
#include "tree/pieces.h"

#include <stdlib.h>

/* Links may lead to links. libhdf5 follows no more than this. */
#define MAX_LINKS 16

void route_add(struct route *route, struct path step)
{
    route->items = memory_reserve(route->items, &route->capacity, route->nitems + 1, sizeof step);
    route->items[route->nitems++] = step;
}

const sercat_node *route_child(const sercat_node *node, struct path *step)
{
    if (!node_has_nodes(node) || list_is_typed(node))
        return NULL;
    if (!node_has(node, NODE_HAS_RUNS) && step->index < node_length(node) &&
        node_name(node_part(node, step->index)) == step->name)
        return node_part(node, step->index);
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (cursor.label != step->name || (step->name == NAME_NONE && cursor.index != step->index))
            continue;
        step->index = cursor.index;
        /* An item of a run would not outlast the cursor. */
        return node_has(node, NODE_HAS_RUNS) && !node_has_nodes(cursor.item) ? &node_empty_list
                                                                             : cursor.item;
    }
    return NULL;
}

static bool is_group(const sercat_node *node)
{
    return node_kind(node) == SERCAT_RECORD && node_has_nodes(node) && node_has(node, NODE_GROUP) &&
           !node_has(node, NODE_HAS_RUNS);
}

static const sercat_node *member_at(const sercat_node *group, struct path step)
{
    return is_group(group) ? route_child(group, &step) : NULL;
}

/* NULL if the member is no link, or leads out of the view. A cycle is left to its $ref. */
static const sercat_node *target_of(const sercat_node *root, const sercat_node *group,
                                    const sercat_node *member)
{
    const sercat_storage *storage =
        member && origin_of(member) ? &origin_of(member)->storage : NULL;

    if (!storage || !storage->link || !storage->target || storage->target_file ||
        references_exist(member))
        return NULL;
    return container_find(*storage->target == '/' ? root : group, storage->target);
}

/* Adds the steps from a group to a node below it. */
static bool add_steps_to(struct route *route, const sercat_node *group, const sercat_node *node)
{
    for (uint32_t i = 0; is_group(group) && i < node_length(group); i++) {
        const sercat_node *member = node_part(group, i);
        route_add(route, (struct path){.name = node_name(member), .index = i});
        if (member == node || add_steps_to(route, member, node))
            return true;
        route->nitems--;
    }
    return false;
}

/* Adds the steps that stand for one step, if that leads to a link or to an attribute of one. */
static bool add_steps_for(sercat_context *context, struct route *route, const sercat_node *root,
                          const sercat_node *group, struct path step)
{
    const sercat_node *member = member_at(group, step);
    sercat_node newcomer = node_null();

    if (!member) {
        node_set_name(&newcomer, step.name);
        like_find_owner(context, &newcomer, group);
        member = &newcomer;
    }
    const struct origin *origin = origin_of(member);
    bool is_attribute = origin && origin->owner != NAME_NONE;
    const sercat_node *target =
        target_of(root, group,
                  is_attribute ? member_at(group, (struct path){.name = origin->owner}) : member);
    if (!target || !add_steps_to(route, root, target))
        return false;
    if (is_attribute)
        route->items[route->nitems - 1].name =
            attribute_name(context, node_name(target), origin->name);
    return true;
}

static bool follow_first_link(sercat_context *context, const sercat_node *view, struct route *route)
{
    const sercat_node *group = view;
    struct route followed = {0};

    for (size_t i = 0; i < route->nitems && group && is_group(group); i++) {
        if (add_steps_for(context, &followed, view, group, route->items[i])) {
            while (++i < route->nitems)
                route_add(&followed, route->items[i]);
            free(route->items);
            *route = followed;
            return true;
        }
        group = member_at(group, route->items[i]);
    }
    free(followed.items);
    return false;
}

void links_follow(sercat_context *context, const sercat_node *view, struct route *route)
{
    for (size_t i = 0; i < MAX_LINKS && follow_first_link(context, view, route);)
        i++;
}

static bool has_links(const sercat_node *group)
{
    for (uint32_t i = 0; i < node_length(group); i++) {
        const struct origin *origin = origin_of(node_part(group, i));
        if (origin && origin->storage.link)
            return true;
    }
    return false;
}

static void refresh_member(sercat_context *context, const sercat_node *view,
                           const sercat_node *group, sercat_node *member)
{
    struct route route = {0};

    if (add_steps_for(context, &route, view, group, (struct path){.name = node_name(member)})) {
        const sercat_node *target = view;
        links_follow(context, view, &route);
        for (size_t i = 0; target && i < route.nitems; i++)
            target = member_at(target, route.items[i]);
        if (target)
            node_replace(member, *target);
    }
    free(route.items);
}

static void refresh_group(sercat_context *context, const sercat_node *view, sercat_node *group)
{
    bool is_needed = has_links(group);

    for (sercat_node *member = NULL; node_next_part(group, &member);) {
        if (is_needed)
            refresh_member(context, view, group, member);
        if (is_group(member) && !(origin_of(member) && origin_of(member)->storage.link))
            refresh_group(context, view, member);
    }
}

void links_refresh(sercat_context *context, sercat_node *view)
{
    if (is_group(view))
        refresh_group(context, view, view);
}
