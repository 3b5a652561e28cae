/* The schema. It raises the stored tree in place, so that small records cost one tree, not two. */
#include "families/cereal/cereal.h"

#include "base/hash_table.h"
#include "tree/members.h"
#include "tree/pieces.h"

struct raising {
    sercat_context *context;
    struct pointers pointers;
    struct pointer_table elements; /* the raised one for each stored one */
};

static bool raise_node(struct raising *raising, sercat_node *node, struct path_step *step);

/* In an element too, a record whose members all lack names is a list. */
static const sercat_element *raise_element(struct raising *raising, const sercat_element *element)
{
    if (element->nfields == 0)
        return element;
    sercat_element *raised = pointer_table_get(&raising->elements, (uintptr_t)element);
    if (raised)
        return raised;
    sercat_field *fields =
        context_copy(raising->context, element->fields, element->nfields * sizeof *fields);
    raised = sercat_allocate(raising->context, sizeof *raised);
    *raised =
        (sercat_element){SERCAT_TYPE_TUPLE, element->nbytes, element->nfields, .fields = fields};
    for (size_t i = 0; i < element->nfields; i++) {
        fields[i].element = raise_element(raising, fields[i].element);
        if (fields[i].name)
            raised->type = element->type;
    }
    *pointer_table_slot(&raising->elements, (uintptr_t)element) = raised;
    return raised;
}

static void raise_array(struct raising *raising, sercat_node *node)
{
    const sercat_array *array = array_header(node);

    if (array->element->nfields == 0)
        return;
    struct packed *packed = context_copy(raising->context, node_packed(node), sizeof *packed);
    packed->array.element = raise_element(raising, array->element);
    node_set_packed(node, packed);
    node_set_type(node, packed->array.element->type);
}

static bool raise_children(struct raising *raising, sercat_node *container,
                           struct path_step *parent)
{
    uint64_t index = 0;
    name_id unnamed = NAME_VALUE0;
    bool ok = true;

    for (sercat_node *child = NULL;
         context_goes_on(raising->context, ok) && node_next_part(container, &child);) {
        struct path_step step = {path_index(parent ? &parent->path : NULL, index), parent, NULL};
        if (node_kind(container) == SERCAT_RECORD)
            step.path.name = node_name(child) ? node_name(child) : unnamed;
        index += node_width(child);
        unnamed += node_name(child) ? 0 : (name_id)node_width(child);
        if (node_is_container(child))
            ok = raise_node(raising, child, &step) && ok;
    }
    return ok;
}

static void drop_versions(sercat_node *record)
{
    name_id version = cereal_names()->class_version;
    sercat_node *members = node_parts(record);
    uint32_t nkept = 0;

    for (uint32_t i = 0; i < node_length(record); i++) {
        bool is_version =
            node_name(&members[i]) == version && node_kind(&members[i]) == SERCAT_INTEGER;
        if (!is_version && node_width(&members[i]) > 0)
            members[nkept++] = members[i];
    }
    node_set_parts(record, members, nkept);
}

/* Puts a "$type" before the members of a derived class, whose value is filled in later. */
static bool add_type(struct raising *raising, sercat_node *node, const sercat_node *class_id,
                     struct path_step *step)
{
    bool has_members =
        node_kind(node) == SERCAT_RECORD && !cereal_find_pointer(node, &(struct cereal_pointer){0});

    if (has_members && node_has(node, NODE_PACKED) && !members_unpack(raising->context, node))
        return false;
    size_t nmembers = has_members ? node_length(node) : 1;
    sercat_node *members = sercat_allocate(raising->context, (1 + nmembers) * sizeof *members);
    memcpy(members + 1, has_members ? node_parts(node) : node, nmembers * sizeof *members);
    if (!has_members)
        node_set_name(&members[1], NAME_NONE);
    node_set_name(&members[0], name_of("$type"));
    node_replace(node, node_container(SERCAT_RECORD, members, 1 + nmembers));
    pointers_use_class(&raising->pointers, class_id, step, &members[0]);
    return true;
}

static bool follow_pointers(struct raising *raising, sercat_node *node, struct path_step *step)
{
    const sercat_node *class_id = NULL;

    for (struct cereal_pointer pointer; !class_id && cereal_find_pointer(node, &pointer);) {
        if (!pointers_follow(&raising->pointers, &pointer, node, step, &class_id))
            return false;
    }
    return !class_id || add_type(raising, node, class_id, step);
}

static bool shape_record(struct raising *raising, sercat_node *record, bool is_root)
{
    if (node_has(record, NODE_PACKED) && !members_unpack(raising->context, record))
        return false;
    node_clear(record, NODE_BINARY_FORM);
    drop_versions(record);
    if (node_length(record) == 0 ||
        !cereal_shows_as_list(members_have_names(record), is_root, false))
        return members_merge_namesakes(raising->context, record);
    members_to_list(record);
    return true;
}

/* A deferred list has no shared pointers, so each piece can be raised alone. */
static bool raise_piece(sercat_context *scratch, sercat_node *items)
{
    struct raising raising = {.context = scratch, .pointers.context = scratch};
    bool ok = raise_children(&raising, items, NULL);

    pointer_table_free(&raising.elements);
    return ok;
}

static bool raise_node(struct raising *raising, sercat_node *node, struct path_step *step)
{
    if (node_has(node, NODE_TENSOR))
        return true;
    if (list_is_typed(node)) {
        if (!list_source_of(node)->is_own_view)
            list_change_pieces(raising->context, node, raise_piece);
        return true;
    }
    if (node_kind(node) == SERCAT_RECORD && !follow_pointers(raising, node, step))
        return false;
    if (node_kind(node) == SERCAT_RECORD && !shape_record(raising, node, step == NULL))
        return false;
    if (node_has(node, NODE_PACKED))
        raise_array(raising, node);
    return !node_has_nodes(node) || raise_children(raising, node, step);
}

static const sercat_node *cereal_raise(sercat_context *context, const sercat_node *stored)
{
    struct raising raising = {.context = context, .pointers.context = context};
    sercat_node *view = node_keep(context, stored);
    bool ok = raise_node(&raising, view, NULL);

    ok = context_goes_on(context, ok) && pointers_resolve(&raising.pointers) && ok;
    pointers_free(&raising.pointers);
    pointer_table_free(&raising.elements);
    return ok ? view : NULL;
}

static bool is_shown_as_list(const sercat_trail *record)
{
    const struct cereal_names *names = cereal_names();
    const sercat_node *node = record->node;
    const sercat_trail *pointer = record->parent ? record->parent->parent : NULL;
    bool has_names = !node_has_nodes(node) && members_have_names(node);
    uint64_t id = CEREAL_DECLARED_CLASS_ID;

    for (sercat_node *part = NULL; !has_names && node_next_part(node, &part);) {
        name_id name = node_name(part);
        has_names = name != NAME_NONE && name != names->class_version;
    }
    if (pointer && node_name(node) == names->data)
        node_get_unsigned(node_member(pointer->node, "polymorphic_id"), &id);
    return cereal_shows_as_list(has_names, record->depth == 0, id != CEREAL_DECLARED_CLASS_ID);
}

/* Whether a member says which alternative a variant holds, or how a bitset is spelled. */
static bool is_discriminant(const sercat_node *record, name_id member)
{
    return node_has_nodes(record) && node_length(record) == 2 &&
           (name_is(member, "index") || name_is(member, "type")) && node_member(record, "data");
}

static const char *subject_of(name_id record, name_id member)
{
    const struct cereal_names *names = cereal_names();

    if (member == names->class_version)
        return "class version";
    if (member == names->polymorphic_id)
        return "polymorphic id";
    if (member == names->id && record == names->ptr_wrapper)
        return "pointer id";
    return member == names->ptr_wrapper ? "pointer" : NULL;
}

sercat_meaning cereal_explain(const sercat_trail *value)
{
    const sercat_node *record = value->parent ? value->parent->node : &node_empty_record;
    name_id name = node_name(value->node);
    sercat_meaning meaning = {0};

    if (node_kind(value->node) == SERCAT_RECORD && is_shown_as_list(value))
        meaning.flags |= SERCAT_AS_LIST;
    if (is_discriminant(record, name))
        meaning.flags |= SERCAT_STRUCTURAL;
    if (!cereal_is_bookkeeping(node_name(record), name))
        return meaning;
    meaning.flags |= SERCAT_NO_STEP;
    if (name == cereal_names()->data)
        return meaning;
    meaning.flags |= name == cereal_names()->class_version ? SERCAT_KEPT : SERCAT_STRUCTURAL;
    meaning.role = node_is_container(value->node) ? NULL : value->name;
    meaning.subject = subject_of(node_name(record), name);
    return meaning;
}

static bool has_guessed_string(const sercat_node *list)
{
    for (sercat_node *part = NULL; node_next_part(list, &part);) {
        if (node_kind(part) == SERCAT_STRING && node_has(part, NODE_GUESSED) &&
            node_type_name(part) == NAME_NONE)
            return true;
    }
    return false;
}

/* The items of a C++ container have one type. So in untyped XML, 1 beside a string is one too. */
static bool unify_strings(sercat_context *context, sercat_node *node)
{
    bool are_strings = node_kind(node) == SERCAT_LIST && has_guessed_string(node);
    struct text text;

    if (are_strings && !members_unpack(context, node))
        return false;
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (node_has_nodes(part) && !unify_strings(context, part))
            return false;
        if (are_strings && node_get_string(part, &text)) {
            node_replace(part, node_string(text));
            node_mark(part, NODE_GUESSED);
        }
    }
    return true;
}

static sercat_node *check(sercat_context *context, sercat_node *stored)
{
    return unify_strings(context, stored) ? stored : NULL;
}

const void *cereal_schema(void)
{
    static const sercat_schema schema = {
        .description = "cereal's pointers, polymorphic types and class versions",
        .check = check,
        .raise = cereal_raise,
        .flags = SERCAT_RAISES_IN_PLACE,
        .explain = cereal_explain,
        .check_output = cereal_check_output,
    };

    return &schema;
}
