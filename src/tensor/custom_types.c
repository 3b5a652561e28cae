#include "tensor/custom_types.h"

#include "container/container.h"
#include "tensor/values.h"
#include "tree/equal.h"
#include "tree/pieces.h"

/* The descriptor of a tensor or of its text form without arrays. A root may be a bare one. */
static const sercat_node *descriptor_in(const sercat_node *node, const struct path *path)
{
    const sercat_node *descriptor = node_member(node, SERCAT_TENSOR_DESCRIPTOR);

    descriptor = descriptor || path ? descriptor : node;
    return node_member(node_member(descriptor, "data_types"), "values") &&
                   node_member(descriptor, "shape")
               ? descriptor
               : NULL;
}

typedef bool tree_visitor(const sercat_node *node, const struct path *path, void *state);

/* Visits every list and record, but for what is inside an array. Stops if a visit returns false. */
static bool visit_tree(const sercat_node *node, const struct path *path, tree_visitor *visit,
                       void *state)
{
    uint64_t index = 0;

    if (!node_is_container(node) || !visit(node, path, state))
        return !node_is_container(node);
    for (sercat_node *part = NULL; !list_source_of(node) && node_next_part(node, &part);
         index += node_width(part)) {
        struct path part_path = path_stored(path, node, index);
        if (!visit_tree(part, &part_path, visit, state))
            return false;
    }
    return true;
}

static bool lacks_descriptor(const sercat_node *node, const struct path *path, void *unused)
{
    (void)unused;
    return !descriptor_in(node, path);
}

bool custom_types_have_descriptor(const sercat_node *tree)
{
    return !visit_tree(tree, NULL, lacks_descriptor, NULL);
}

/* ---- Finding them ---- */

struct type_search {
    sercat_context *context;
    const sercat_node *types;
    struct text value_type;       /* of the first that has them */
    const sercat_element *stored; /* its values as the file holds them, or NULL */
};

static bool note_types(struct type_search *search, struct type_search found, const char *owners)
{
    if (!search->types)
        *search = found;
    return equal_values(search->types, found.types) ||
           sercat_report(search->context, SERCAT_UNSUPPORTED, NULL, NULL,
                         "the %s have different custom_types; choose one with --path", owners);
}

static bool find_declared(const sercat_node *node, const struct path *path, void *state)
{
    struct type_search *search = state;
    const sercat_node *descriptor = descriptor_in(node, path);
    const sercat_node *values =
        origin_of(node) ? node_member(origin_of(node)->stored, "values") : NULL;
    struct type_search found = {search->context, node_member(descriptor, "custom_types"),
                                .stored = values ? container_element_of(values) : NULL};

    node_get_string(node_member(node_member(descriptor, "data_types"), "values"),
                    &found.value_type);
    if (text_take_prefix(&found.value_type, "iso["))
        text_take_suffix(&found.value_type, "]");
    return !found.types || note_types(search, found, "tensors");
}

static bool find_derived(const sercat_node *node, const struct path *path, void *state)
{
    struct type_search *search = state;
    const sercat_element *element = container_element_of(node);
    struct descriptor descriptor;

    if (!element || element->type != SERCAT_TYPE_RECORD)
        return true;
    if (!values_can_hold(element))
        return path_report(
            search->context, SERCAT_UNSUPPORTED, NULL, path,
            "Binsparse has no type for long doubles, or for members of varying length");
    values_declare(search->context, element, &descriptor);
    return note_types(search,
                      (struct type_search){search->context, descriptor.custom_types,
                                           text_of(descriptor.value_type), element},
                      "arrays");
}

/* The element has been found to match the type. */
static void note_stored(const sercat_element **stored, const struct type *type,
                        const sercat_element *element)
{
    if (type->is_custom && !stored[type->index])
        stored[type->index] = element;
    if (type->item && element->nfields > 0)
        note_stored(stored, type->item, element->fields[0].element);
    for (size_t i = 0; i < type->nmembers && i < element->nfields; i++)
        note_stored(stored, type->members[i].type, element->fields[i].element);
}

static const struct type *type_named(const struct declaration *declaration, struct text name)
{
    uint64_t position = hash_table_get(declaration->by_name, name_intern(name));

    return position > 0 ? declaration->custom_types[position - 1] : NULL;
}

bool custom_types_find(sercat_context *context, const sercat_node *view, struct custom_types *types)
{
    struct type_search search = {.context = context};
    struct path path = path_member(NULL, name_of("custom_types"));

    if (!visit_tree(view, NULL, find_declared, &search) ||
        (!search.types && !visit_tree(view, NULL, find_derived, &search)))
        return false;
    if (!search.types)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "there are no custom_types here; sercat info shows built-in types");
    *types = (struct custom_types){
        search.types, .declaration = declaration_parse_binsparse(context, search.types, &path)};
    if (!types->declaration)
        return false;
    const struct type *value_type = type_named(types->declaration, search.value_type);
    types->stored = sercat_allocate(context, types->declaration->ncustom_types * sizeof(void *));
    if (value_type && search.stored)
        note_stored(types->stored, value_type, search.stored);
    return true;
}

/* ---- Checking them against a declaration ---- */

struct type_check {
    sercat_context *context;
    const struct declaration *declaration;
    const struct path *path; /* of the custom type being compared */
    const char *other_name;  /* of some custom type that the declaration lacks, or NULL */
    bool has_compared;
    bool ok;
    struct hash_table compared; /* the pairs of custom types, which many members may share */
};

static void compare_types(struct type_check *check, const struct type *declared,
                          const struct type *own, const char *what);

static void compare_members(struct type_check *check, const struct type *declared,
                            const struct type *own, const char *what)
{
    sercat_context *context = check->context;

    if (declared->nmembers != own->nmembers) {
        check->ok = path_report(context, SERCAT_INVALID, NULL, check->path,
                                "%s has %zu members in the declaration, but %zu in the tensor",
                                what, declared->nmembers, own->nmembers);
        return;
    }
    for (size_t i = 0; i < own->nmembers && context_goes_on(context, check->ok); i++) {
        const struct declared_member *left = &declared->members[i];
        const struct declared_member *right = &own->members[i];

        if (left->name != NAME_NONE && right->name != NAME_NONE && left->name != right->name)
            check->ok = path_report(
                context, SERCAT_INVALID, NULL, check->path,
                "member %zu of %s is \"%s\" in the declaration, but \"%s\" in the tensor", i + 1,
                what, NAME_STRING(left->name), NAME_STRING(right->name));
        else
            compare_types(check, left->type, right->type,
                          context_printf(context, "member %s of %s",
                                         NAME_STRING(left->name ? left->name : right->label),
                                         what));
    }
}

static void compare_types(struct type_check *check, const struct type *declared,
                          const struct type *own, const char *what)
{
    bool is_alike = declared->kind == own->kind &&
                    element_usual_type(declared->scalar) == element_usual_type(own->scalar) &&
                    declared->count == own->count && !declared->length && !declared->program;

    if (declared->is_custom && own->is_custom &&
        hash_table_put(&check->compared, (uint64_t)(declared->index + 1) << 32 | own->index, true))
        return;
    if (!is_alike)
        check->ok = path_report(check->context, SERCAT_INVALID, NULL, check->path,
                                "%s is %s in the declaration, but %s in the tensor", what,
                                declared->name, own->name);
    else if (own->item)
        compare_types(check, declared->item, own->item,
                      context_printf(check->context, "an item of %s", what));
    else if (own->is_custom)
        compare_members(check, declared, own, what);
}

static bool check_descriptor(const sercat_node *node, const struct path *path, void *state)
{
    struct type_check *check = state;
    struct path descriptor_path = path_member(path, name_of(SERCAT_TENSOR_DESCRIPTOR));
    struct path types_path = path_member(&descriptor_path, name_of("custom_types"));
    const sercat_node *types = node_member(descriptor_in(node, path), "custom_types");
    const struct declaration *own =
        types ? declaration_parse_binsparse(check->context, types, &types_path) : NULL;

    for (size_t i = 0; own && i < own->ncustom_types && context_goes_on(check->context, check->ok);
         i++) {
        const struct type *type = own->dependency_order[i];
        const struct type *declared = type_named(check->declaration, text_of(type->name));
        struct path type_path = path_member(&types_path, name_of(type->name));

        check->path = &type_path;
        check->has_compared |= declared != NULL;
        if (declared)
            compare_types(check, declared, type, type->name);
        else
            check->other_name = type->name;
    }
    check->path = NULL;
    hash_table_free(&check->compared);
    return (own || !types) && context_goes_on(check->context, check->ok);
}

bool custom_types_check(sercat_context *context, const sercat_node *tree,
                        const struct declaration *declaration)
{
    struct type_check check = {context, declaration, .ok = true};

    if (!visit_tree(tree, NULL, check_descriptor, &check) || check.has_compared)
        return check.ok && !context_first_error(context);
    return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                         "no tensor has a custom type that the declaration names%s%s",
                         check.other_name ? "; here is one called " : "",
                         check.other_name ? check.other_name : "");
}
