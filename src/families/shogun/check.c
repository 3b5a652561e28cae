/* Recognising a Shogun tree, checking it, and bringing it into the form of parameter.h. */
#include "families/shogun/parameter.h"

#include "tree/convert.h"

#include <inttypes.h>

/* The members of a record of a few members, none of them a run; or NULL. */
static sercat_node *members_of(const sercat_node *record, uint32_t least, uint32_t most)
{
    if (node_kind(record) != SERCAT_RECORD || node_has(record, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(record) < least || node_length(record) > most)
        return NULL;
    return node_parts(record);
}

static bool has_reference_data(const sercat_node *record)
{
    const sercat_node *members = members_of(record, PARAMETER_DATA + 1, PARAMETER_DATA + 1);
    const sercat_node *data = members ? &members[PARAMETER_DATA] : NULL;

    return data && node_kind(data) == SERCAT_RECORD && node_has_nodes(data) &&
           node_length(data) > 0 && node_member(&node_parts(data)[DATA_REFERENCE], "ref_counting");
}

static bool is_scalar_parameter(const sercat_node *record)
{
    const sercat_node *members = members_of(record, PARAMETER_DATA + 1, PARAMETER_DATA + 2);
    char bytes[LONG_DOUBLE_NBYTES];
    int64_t container;
    int64_t primitive;

    if (!members || !node_get_signed(&members[PARAMETER_CONTAINER], &container) ||
        !node_get_signed(&members[PARAMETER_PRIMITIVE], &primitive))
        return false;
    enum sercat_type type = shogun_primitive_type(primitive);
    if (container != SHOGUN_SCALAR || type == SERCAT_TYPE_NONE ||
        node_length(record) != PARAMETER_DATA + shogun_nparts(type))
        return false;
    for (uint32_t i = 0; i < node_length(record); i++) {
        if (node_name(&members[i]) != NAME_NONE ||
            (i >= PARAMETER_DATA &&
             coerce_store(&members[i], shogun_part_type(type), bytes) > VERDICT_ROUNDED))
            return false;
    }
    return true;
}

int shogun_bid(const sercat_node *stored)
{
    const sercat_node *object = members_of(stored, 1, 1);
    bool only_scalars = true;

    if (!object || node_has(stored, NODE_GROUP) || !members_of(object, 0, NODE_MAX_LENGTH))
        return SERCAT_BID_NO;
    for (sercat_node *part = NULL; node_next_part(object, &part);) {
        if (has_reference_data(part))
            return SERCAT_BID_CERTAIN;
        only_scalars = only_scalars && is_scalar_parameter(part);
    }
    return only_scalars ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

/* What is being checked. */
struct check {
    sercat_context *context;
    const struct path *path;
    struct parameter parameter;
};

static bool fault(const struct check *check, const sercat_node *node, const char *message)
{
    path_report(check->context, SERCAT_INVALID, node_source(node), check->path, "%s", message);
    return false;
}

static bool check_int32(const struct check *check, sercat_node *node, const char *what,
                        int64_t least, int64_t most)
{
    int64_t value;

    if (node_get_signed(node, &value) && value >= least && value <= most)
        return convert_scalar(check->context, node, SERCAT_TYPE_INT32, check->path);
    return path_report(check->context, SERCAT_INVALID, node_source(node), check->path,
                       "the %s must be from %" PRId64 " to %" PRId64 ", not %s", what, least, most,
                       node_description(check->context, node));
}

static bool check_reference_data(const struct check *check, sercat_node *reference)
{
    sercat_node *members = members_of(reference, 1, 2);

    if (!members || node_kind(&members[0]) != SERCAT_BOOLEAN ||
        node_length(reference) != (node_is_true(&members[0]) ? 2 : 1))
        return fault(check, reference,
                     "the reference data must be ref_counting and, only if that is true, a count");
    return convert_scalar(check->context, &members[0], SERCAT_TYPE_BOOL, check->path) &&
           (node_length(reference) == 1 ||
            check_int32(check, &members[1], "reference count", INT32_MIN, INT32_MAX));
}

/* Reports the part at index again, now at its place in the view: [row][column][part]. */
static void report_part(const struct check *check, sercat_node part, uint64_t index)
{
    const struct parameter *parameter = &check->parameter;
    uint64_t nparts = shogun_nparts(parameter->type);
    struct path row = path_index(check->path, index / nparts % parameter->shape[0]);
    struct path column = path_index(&row, index / nparts / parameter->shape[0]);
    struct path half = path_index(parameter->rank == 2 ? &column : &row, index % nparts);

    convert_scalar(check->context, &part, shogun_part_type(parameter->type),
                   nparts == 2 ? &half : half.parent);
}

/* convert_items() reports by position in the file, which in a matrix is not the view's. */
static void report_parts(const struct check *check, const sercat_node *data, size_t nproblems)
{
    uint64_t first = DATA_DIMENSIONS + check->parameter.rank;
    size_t nwanted = check->context->nproblems;
    char bytes[LONG_DOUBLE_NBYTES];

    context_forget(check->context, nproblems);
    for (struct cursor cursor = cursor_start_spelled(data, first);
         check->context->nproblems < nwanted && cursor_next(&cursor);) {
        if (coerce_store(cursor.item, shogun_part_type(check->parameter.type), bytes) !=
            VERDICT_EXACT)
            report_part(check, *cursor.item, cursor.index - first);
    }
}

static bool check_elements(const struct check *check, const sercat_node *data, sercat_node *run)
{
    const struct parameter *parameter = &check->parameter;
    uint64_t first = DATA_DIMENSIONS + parameter->rank;
    uint64_t nparts = shogun_nparts(parameter->type) * parameter->shape[0] *
                      (parameter->rank == 2 ? parameter->shape[1] : 1);
    size_t nproblems = check->context->nproblems;
    sercat_node vector;

    if (node_count(data) - first != nparts)
        return path_report(check->context, SERCAT_INVALID, node_source(data), check->path,
                           "%s calls for %" PRIu64 " values, but there are %" PRIu64,
                           parameter->rank == 2 ? "num_rows by num_cols" : "length", nparts,
                           node_count(data) - first);
    bool ok = convert_items(check->context, data, first, nparts, shogun_part_type(parameter->type),
                            check->path, &vector);
    if (check->context->nproblems > nproblems && check->context->problems[nproblems].path)
        report_parts(check, data, nproblems);
    if (ok)
        parameter_set_run(check->context, run, &vector);
    return ok;
}

/* Shogun finds a dimension by its name, so one in the other's place would transpose the shape. */
static bool check_dimension(struct check *check, sercat_node *dimension, size_t axis)
{
    size_t rank = check->parameter.rank;

    if (rank == 2 && name_is(node_name(dimension), shogun_dimension_name(rank, 1 - axis)))
        return fault(check, dimension, "num_rows must come before num_cols");
    if (!check_int32(check, dimension, shogun_dimension_name(rank, axis), 0, INT32_MAX))
        return false;
    check->parameter.shape[axis] = node_magnitude(dimension);
    return true;
}

/* Sorting the keys, as jq -S does, puts value10 before value2. */
static void check_order(const struct check *check, const sercat_node *data)
{
    name_id unnamed = NAME_VALUE0;
    name_id last = NAME_VALUE0;

    for (uint32_t i = 0; node_has_nodes(data) && i < node_length(data); i++) {
        const sercat_node *member = &node_parts(data)[i];
        name_id label = node_name(member) ? node_name(member) : unnamed;
        unnamed += node_name(member) ? 0 : (name_id)node_width(member);
        if (i < DATA_DIMENSIONS + check->parameter.rank || !name_is_numbered(label))
            continue;
        if (label < last) {
            path_report(check->context, SERCAT_WARNING, node_source(member), check->path,
                        "%s is out of order, and Shogun reads elements by position; were the "
                        "keys sorted?",
                        NAME_STRING(label));
            return;
        }
        last = label;
    }
}

static bool check_array(struct check *check, sercat_node *data)
{
    size_t rank = check->parameter.rank;
    size_t nmembers = DATA_DIMENSIONS + rank + 1;

    if (node_kind(data) != SERCAT_RECORD || node_count(data) < nmembers - 1)
        return fault(check, data, "a vector or matrix must have reference data and dimensions");
    sercat_node *members = sercat_allocate(check->context, nmembers * sizeof *members);
    for (struct cursor cursor = cursor_start(data);
         cursor_next(&cursor) && cursor.index < nmembers;)
        members[cursor.index] = node_lasting(check->context, cursor.item);
    if (!check_reference_data(check, &members[DATA_REFERENCE]))
        return false;
    for (size_t axis = 0; axis < rank; axis++) {
        if (!check_dimension(check, &members[DATA_DIMENSIONS + axis], axis))
            return false;
    }
    check_order(check, data);
    if (!check_elements(check, data, &members[nmembers - 1]))
        return false;
    node_replace(data, node_container(SERCAT_RECORD, members, nmembers));
    return true;
}

static bool check_parameter(struct check *check, sercat_node *record)
{
    sercat_node *members = members_of(record, PARAMETER_DATA + 1, PARAMETER_DATA + 2);

    if (!members)
        return fault(check, record,
                     "a Shogun parameter must be a container type, a primitive type and data");
    if (!check_int32(check, &members[PARAMETER_CONTAINER], "container type", SHOGUN_SCALAR,
                     SHOGUN_MATRIX) ||
        !check_int32(check, &members[PARAMETER_PRIMITIVE], "primitive type", 1,
                     SHOGUN_LAST_PRIMITIVE))
        return false;
    enum sercat_type type =
        shogun_primitive_type((int64_t)node_magnitude(&members[PARAMETER_PRIMITIVE]));
    size_t rank = node_magnitude(&members[PARAMETER_CONTAINER]) - SHOGUN_SCALAR;
    check->parameter = (struct parameter){.type = type, .rank = rank};
    if (node_length(record) != PARAMETER_DATA + (rank == 0 ? shogun_nparts(type) : 1))
        return fault(check, record, "only a complex scalar has two values, and it must have both");
    if (rank > 0)
        return check_array(check, &members[PARAMETER_DATA]);
    for (uint32_t i = PARAMETER_DATA; i < node_length(record); i++) {
        if (!convert_scalar(check->context, &members[i], shogun_part_type(type), check->path))
            return false;
    }
    return true;
}

sercat_node *shogun_check(sercat_context *context, sercat_node *stored)
{
    sercat_node *object = parameter_object(stored);
    struct path object_path =
        path_member(NULL, node_name(object) ? node_name(object) : NAME_VALUE0);
    bool ok = true;

    for (struct cursor cursor = cursor_start(object);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        struct path path = path_item(&object_path, &cursor);
        struct check check = {.context = context, .path = &path};
        ok = check_parameter(&check, &node_parts(object)[cursor.index]) && ok;
    }
    return ok ? stored : NULL;
}
