#include "diff/tally.h"
#include "tree/equal.h"

static bool is_integer_sized(long double magnitude)
{
    return magnitude >= 1 && magnitude <= UINT64_MAX;
}

/* For numbers that are known not to be equal, even if their long doubles are. */
static bool distance_of_unequal(const struct tolerance *tolerance, long double old_value,
                                long double new_value, struct distance *distance)
{
    long double gap = fabsl(old_value - new_value);

    /* Doubles are judged as doubles, so that it does not matter whether they were packed. */
    if (gap != 0 && (double)old_value == old_value && (double)new_value == new_value &&
        isfinite(gap))
        return distance_of_doubles(tolerance, (double)old_value, (double)new_value, distance);
    /* So are integers, once their gap has been taken exactly. The vector loops do the same. */
    if (is_integer_sized(gap) && (new_value == 0 || is_integer_sized(fabsl(new_value)))) {
        double size = fabs((double)new_value);
        *distance = (struct distance){(double)gap, (double)gap / size};
        return distance->absolute > tolerance->absolute + tolerance->relative * size;
    }
    long double allowed = tolerance->absolute + tolerance->relative * fabsl(new_value);
    /* The gap is zero between numbers that differ only past a long double's digits. */
    if (allowed > 0 && isfinite(gap) && gap <= allowed)
        return false;
    distance->absolute = (double)gap;
    distance->relative = (double)(isfinite(gap) && gap > 0 ? gap / fabsl(new_value) : gap);
    return true;
}

bool distance_of_values(const struct tolerance *tolerance, const sercat_node *old_value,
                        const sercat_node *new_value, struct distance *distance)
{
    static const struct tolerance exact = {0};
    sercat_node old_number;
    sercat_node new_number;

    if (equal_values(old_value, new_value))
        return tolerance->tells_zeros_apart && node_is_number(old_value) &&
               node_is_number(new_value) &&
               distance_of_equals(tolerance, node_as_double(old_value), node_as_double(new_value),
                                  distance);
    if (equal_as_number(old_value, new_value, &old_number) &&
        equal_as_number(new_value, old_value, &new_number))
        return distance_of_unequal(tolerance, node_as_long_double(&old_number),
                                   node_as_long_double(&new_number), distance);
    if (node_kind(old_value) == SERCAT_BOOLEAN && node_kind(new_value) == SERCAT_BOOLEAN)
        return distance_of_doubles(&exact, node_is_true(old_value), node_is_true(new_value),
                                   distance);
    *distance = (struct distance){DISTANCE_NONE, DISTANCE_NONE};
    return true;
}

static bool get_number(const sercat_node *node, const sercat_node *other, long double *value)
{
    sercat_node number;

    if (node_kind(node) == SERCAT_BOOLEAN)
        *value = node_is_true(node);
    else if (equal_as_number(node, other, &number))
        *value = node_as_long_double(&number);
    else
        return false;
    return true;
}

void distance_add_change(struct change *change, const sercat_node *old_value,
                         const sercat_node *new_value, bool differs)
{
    long double old_number;
    long double new_number;

    if (get_number(old_value, new_value, &old_number) &&
        get_number(new_value, old_value, &new_number))
        change_add(change, old_number, new_number, differs);
}
