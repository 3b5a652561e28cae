/* Checking a Shogun tree, and bringing it into the form of parameter.h. */
#include "families/shogun/parameter.h"

#include "tree/convert.h"

#include <inttypes.h>

/* What is being checked. */
struct shogun_check {
    sercat_context *context;
    enum shogun_numbering numbering;
    const struct path *path;
    struct parameter parameter;
};

static bool fault(const struct shogun_check *check, const sercat_node *node, const char *message)
{
    path_report(check->context, SERCAT_INVALID, node_source(node), check->path, "%s", message);
    return false;
}

static bool check_int32(const struct shogun_check *check, sercat_node *node, const char *what,
                        int64_t least, int64_t most)
{
    int64_t value;

    if (node_get_signed(node, &value) && value >= least && value <= most)
        return convert_scalar(check->context, node, SERCAT_TYPE_INT32, check->path);
    return path_report(check->context, SERCAT_INVALID, node_source(node), check->path,
                       "the %s must be from %" PRId64 " to %" PRId64 ", not %s", what, least, most,
                       node_description(check->context, node));
}

static bool check_reference_data(const struct shogun_check *check, sercat_node *reference)
{
    sercat_node *members = parameter_members(reference, 1, 2);

    if (members && name_is(node_name(members), "ref_counting") &&
        node_kind(members) != SERCAT_BOOLEAN)
        return path_report(check->context, SERCAT_INVALID, node_source(members), check->path,
                           "ref_counting must be true or false, not %s",
                           node_description(check->context, members));
    if (!members || node_kind(&members[0]) != SERCAT_BOOLEAN ||
        node_length(reference) != (node_is_true(&members[0]) ? 2 : 1))
        return fault(check, reference,
                     "the reference data must be ref_counting and, only if that is true, a count");
    return convert_scalar(check->context, &members[0], SERCAT_TYPE_BOOL, check->path) &&
           (node_length(reference) == 1 ||
            check_int32(check, &members[1], "reference count", INT32_MIN, INT32_MAX));
}

/* Reports the part at index again, now at its place in the view: [row][column][part]. */
static void report_part(const struct shogun_check *check, sercat_node part, uint64_t index)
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
static void report_parts(const struct shogun_check *check, const sercat_node *data,
                         size_t nproblems)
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

static bool check_elements(const struct shogun_check *check, const sercat_node *data,
                           sercat_node *run)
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
static bool check_dimension(struct shogun_check *check, sercat_node *dimension, size_t axis)
{
    size_t rank = check->parameter.rank;

    if (rank == 2 && name_is(node_name(dimension), shogun_dimension_name(rank, 1 - axis)))
        return fault(check, dimension, "num_rows must come before num_cols");
    if (!check_int32(check, dimension, shogun_dimension_name(rank, axis), 0, INT32_MAX))
        return false;
    check->parameter.shape[axis] = node_magnitude(dimension);
    return true;
}

static bool check_array(struct shogun_check *check, sercat_node *data)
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

    if (!check_elements(check, data, &members[nmembers - 1]))
        return false;
    node_replace(data, node_container(SERCAT_RECORD, members, nmembers));
    return true;
}

static bool check_parameter(struct shogun_check *check, sercat_node *record)
{
    sercat_node *members = parameter_members(record, PARAMETER_DATA + 1, PARAMETER_DATA + 2);

    if (!members)
        return fault(check, record,
                     "a Shogun parameter must be a container type, a primitive type and data");
    if (!check_int32(check, &members[PARAMETER_CONTAINER], "container type", SHOGUN_SCALAR,
                     SHOGUN_MATRIX) ||
        !check_int32(check, &members[PARAMETER_PRIMITIVE], "primitive type", 1,
                     SHOGUN_LAST_PRIMITIVE))
        return false;
    enum sercat_type type = shogun_primitive_type(
        check->numbering, (int64_t)node_magnitude(&members[PARAMETER_PRIMITIVE]));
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

static sercat_node *check_object(sercat_context *context, sercat_node *stored,
                                 enum shogun_numbering numbering)
{
    sercat_node *object = parameter_object(stored);
    struct path object_path =
        path_member(NULL, node_name(object) ? node_name(object) : NAME_VALUE0);
    bool is_reordered = false;
    bool ok = true;

    for (struct cursor cursor = cursor_start(object);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        sercat_node *record = node_part(object, cursor.index);
        struct path path = path_item(&object_path, &cursor);
        struct shogun_check check = {context, numbering, .path = &path};
        bool has_warned = is_reordered;
        ok = parameter_restore_order(context, record, &is_reordered) &&
             check_parameter(&check, record) && ok;
        if (is_reordered && !has_warned)
            path_report(context, SERCAT_WARNING, node_source(record), &path,
                        "the keys are out of order, as after jq -S; sercat goes by their names, "
                        "but Shogun reads by position");
    }
    return ok ? stored : NULL;
}

sercat_node *shogun_check(sercat_context *context, sercat_node *stored)
{
    struct numbering_fit fit = shogun_weigh_numberings(stored);

    if (fit.early && fit.documented && fit.values_differ)
        sercat_report(context, SERCAT_WARNING, NULL, NULL,
                      "type 2 is read as char; if the file is from before Shogun had that type, it "
                      "means float64: give --schema shogun-early");
    return check_object(context, stored, SHOGUN_DOCUMENTED);
}

sercat_node *shogun_early_check(sercat_context *context, sercat_node *stored)
{
    return check_object(context, stored, SHOGUN_EARLY);
}
