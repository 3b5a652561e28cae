#include "cli/info/info.h"
#include "tree/element.h"

#include <math.h>

static void add_value(struct statistics *statistics, long double value)
{
    if (!isfinite(value)) {
        statistics->nnonfinite++;
        return;
    }
    if (statistics->nfinite == 0 || value < statistics->min)
        statistics->min = value;
    if (statistics->nfinite == 0 || value > statistics->max)
        statistics->max = value;
    statistics->sum += value;
    statistics->nfinite++;
}

void statistics_add_number(struct statistics *statistics, const sercat_node *number)
{
    long double value;

    if (node_kind(number) == SERCAT_BOOLEAN)
        value = node_is_true(number);
    else if (!node_has(number, NODE_WIDE) ||
             !number_parse_long_double(node_spelling(number), &value))
        value = node_as_long_double(number);
    statistics->has_floats |= node_kind(number) == SERCAT_FLOAT;
    add_value(statistics, value);
}

void statistics_add_values(struct statistics *statistics, enum sercat_type type, const char *data,
                           uint64_t nitems, size_t stride)
{
    for (uint64_t i = 0; i < nitems; i++) {
        sercat_node number = element_load(type, data + i * stride);
        statistics_add_number(statistics, &number);
    }
}
