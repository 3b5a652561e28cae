#include "tree/convert.h"

#include "io/base64.h"
#include "tree/private.h"

#include <math.h>

/* A vector with more faults than this is not searched further. */
#define MAX_FAULTS_IN_VECTOR 20

/* ---- Whether a type holds a value ---- */

/* Whether the type reads a value's text, and not the number that the text was taken for. */
static bool needs_spelling(const sercat_node *value, enum sercat_type type)
{
    return type == SERCAT_TYPE_LONGDOUBLE ||
           (type == SERCAT_TYPE_CHAR && node_has(value, NODE_GUESSED));
}

static enum verdict store_xml_character(const sercat_node *value, char *byte)
{
    struct text text;

    if (!node_get_string(value, &text) || text.nbytes > 1)
        return VERDICT_WRONG_KIND;
    *byte = '\0';
    if (text.nbytes == 1)
        *byte = text.bytes[0];
    return VERDICT_EXACT;
}

static enum verdict store_integer(const sercat_node *number, enum sercat_type type, void *bytes)
{
    sercat_node integer = *number;

    if (number->kind == SERCAT_FLOAT) {
        long double value = node_as_long_double(number);
        /* A float from text that is any larger may have been rounded on its way here. */
        uint64_t largest = number->type ? UINT64_MAX : NUMBER_MAX_SAFE_INTEGER - 1;
        if (value != truncl(value))
            return VERDICT_WRONG_KIND;
        if (fabsl(value) > largest)
            return VERDICT_OUT_OF_RANGE;
        if (node_has(number, NODE_WIDE))
            return VERDICT_WRONG_KIND;
        integer = node_unsigned((uint64_t)fabsl(value));
        integer.flags = value < 0 ? NODE_NEGATIVE : 0;
    }
    if (!element_holds_integer(type, &integer))
        return VERDICT_OUT_OF_RANGE;
    element_store(type, &integer, bytes);
    return VERDICT_EXACT;
}

/* Whether a number from text is the stored float, rounded to the digits that were written. */
static bool has_its_digits(double stored, const sercat_node *number)
{
    char text[NUMBER_MAX_NBYTES];

    if (number->type != SERCAT_TYPE_NONE)
        return false;
    char *end = node_format_number(text, number, NUMBER_PYTHON);
    return number_has_digits(stored, (struct text){text, (size_t)(end - text)});
}

static enum verdict store_float(const sercat_node *number, enum sercat_type type, void *bytes)
{
    double nearest = node_as_double(number);

    element_store(type, number, bytes);
    double stored = element_load(type, bytes).value.real;
    /* A type without infinity or zero clamps a number, and may then match its digits by chance. */
    if (fabs(stored - nearest) > fmin(fabs(stored), fabs(nearest)))
        return VERDICT_ROUNDED;
    /* jq prints the float 1e20 as an integer. */
    if (node_has(number, NODE_WIDE))
        return number_has_digits(stored, node_spelling(number)) ? VERDICT_EXACT : VERDICT_ROUNDED;
    if (isnan(stored) || stored == node_as_long_double(number))
        return VERDICT_EXACT;
    /* 0.1 is a good float8, but 300 does not mean 288. */
    if (element_is_small_float(type) && nearest == trunc(nearest))
        return VERDICT_ROUNDED;
    return has_its_digits(stored, number) ? VERDICT_EXACT : VERDICT_ROUNDED;
}

static enum verdict store_long_double(const sercat_node *value, void *bytes)
{
    long double parsed;

    if (value->kind == SERCAT_STRING || (node_is_number(value) && node_has(value, NODE_SPELLED))) {
        bool is_string = value->kind == SERCAT_STRING;
        if (!number_parse_long_double(is_string ? node_text(value) : node_spelling(value), &parsed))
            return is_string ? VERDICT_WRONG_KIND : VERDICT_OUT_OF_RANGE;
        number_store_long_double(bytes, parsed);
        return VERDICT_EXACT;
    }
    if (!node_is_number(value))
        return VERDICT_WRONG_KIND;
    element_store(SERCAT_TYPE_LONGDOUBLE, value, bytes);
    return VERDICT_EXACT;
}

/* Whether JSON writers put this integer in quotes when it has that type. */
static bool is_quoted_integer(struct number number, enum sercat_type type)
{
    return number.kind == NUMBER_INTEGER &&
           (type == SERCAT_TYPE_LONGLONG || type == SERCAT_TYPE_ULONGLONG ||
            number.magnitude > NUMBER_MAX_SAFE_INTEGER);
}

/* The number that a string stands for where that type is expected, or else the string. */
static sercat_node unquote(const sercat_node *string, enum sercat_type type)
{
    struct text text = node_text(string);
    struct number number = number_parse(text);
    double value;

    if (element_is_integer(type) && is_quoted_integer(number, type))
        return node_number(number, text);
    /* XML may also have been typed by hand, as "+1" or "1.", which C++ streams accept. */
    bool is_float = node_has(string, NODE_GUESSED) ? number_parse_double(text, &value)
                                                   : number_parse_nonfinite(text, &value);
    return is_float ? node_float(value) : *string;
}

enum verdict coerce_store(const sercat_node *value, enum sercat_type type, void *bytes)
{
    sercat_node unquoted;

    if (needs_spelling(value, type))
        return type == SERCAT_TYPE_CHAR ? store_xml_character(value, bytes)
                                        : store_long_double(value, bytes);
    if (type == SERCAT_TYPE_BOOL && value->kind == SERCAT_BOOLEAN) {
        element_store(type, value, bytes);
        return VERDICT_EXACT;
    }
    if (value->kind == SERCAT_STRING) {
        unquoted = unquote(value, type);
        value = &unquoted;
    }
    if (type == SERCAT_TYPE_BOOL || !node_is_number(value))
        return VERDICT_WRONG_KIND;
    return element_is_float(type) ? store_float(value, type, bytes)
                                  : store_integer(value, type, bytes);
}

/* ---- One node ---- */

static bool report_verdict(sercat_context *context, enum verdict verdict, const sercat_node *value,
                           enum sercat_type type, const struct path *path)
{
    const char *name = element_type_name(type);

    if (verdict == VERDICT_WRONG_KIND)
        return path_report_mismatch(context, value, name, path);
    if (verdict == VERDICT_ROUNDED)
        return !context_wants(context, SERCAT_LOSS) ||
               path_report(context, SERCAT_LOSS, node_source(value), path,
                           "%s cannot hold %s exactly", name, node_description(context, value));
    if (value->kind == SERCAT_FLOAT && element_is_integer(type) &&
        sercat_element_of(type)->nbytes == sizeof(uint64_t))
        return path_report(context, SERCAT_INVALID, node_source(value), path,
                           "the float %s is no exact %s; cat --quote-big protects integers from jq",
                           node_description(context, value), name);
    return path_report(context, SERCAT_INVALID, node_source(value), path,
                       "%s is out of range for %s", node_description(context, value), name);
}

static bool store(sercat_context *context, const sercat_node *value, enum sercat_type type,
                  void *bytes, const struct path *path)
{
    enum verdict verdict = coerce_store(value, type, bytes);

    return verdict == VERDICT_EXACT || report_verdict(context, verdict, value, type, path);
}

/* The usual case: the node's value is already one of that type. */
static bool has_value_of(const sercat_node *node, enum sercat_type type)
{
    if (node_is_container(node) || node_has(node, NODE_WIDE))
        return false;
    if (node->type == type)
        return true;
    if (needs_spelling(node, type) || node->type == SERCAT_TYPE_LONGDOUBLE)
        return false;
    if (node->kind == SERCAT_INTEGER)
        return element_is_integer(type) && element_holds_integer(type, node);
    return node->kind == SERCAT_FLOAT &&
           (type == SERCAT_TYPE_FLOAT64 ||
            (type == SERCAT_TYPE_FLOAT32 && (float)node->value.real == node->value.real));
}

bool convert_scalar(sercat_context *context, sercat_node *node, enum sercat_type type,
                    const struct path *path)
{
    uint64_t word;

    if (has_value_of(node, type)) {
        node->type = (uint8_t)type;
        node_clear(node, NODE_SPELLED | NODE_GUESSED);
        return true;
    }
    void *bytes =
        type == SERCAT_TYPE_LONGDOUBLE ? sercat_allocate(context, LONG_DOUBLE_NBYTES) : &word;
    if (!store(context, node, type, bytes, path))
        return false;
    node_replace(node, element_load(type, bytes));
    return true;
}

bool convert_string(sercat_context *context, sercat_node *node, const struct path *path)
{
    struct text text;

    if (!node_get_string(node, &text))
        return path_report_mismatch(context, node, "a string", path);
    node_replace(node, node_string(text));
    return true;
}

bool convert_bytes(sercat_context *context, sercat_node *node, const struct path *path)
{
    struct text text;
    size_t nbytes;

    if (node->kind == SERCAT_BYTES)
        return true;
    if (!node_get_string(node, &text))
        return path_report_mismatch(context, node, "base64", path);
    char *bytes = sercat_allocate(context, text.nbytes / 4 * 3);
    if (!base64_decode(text, bytes, &nbytes))
        return path_report_mismatch(context, node, "base64", path);
    node_replace(node, node_bytes((struct text){bytes, nbytes}));
    return true;
}

/* ---- Many items ---- */

/* Some children of a container, and the type that they are to have. */
struct item_conversion {
    const sercat_node *container;
    uint64_t first;
    uint64_t nitems;
    const sercat_element *element;
};

/* Narrows a request to one packed vector, if all its items are in one. */
static bool find_vector(struct item_conversion *request)
{
    const sercat_node *container = request->container;

    for (uint32_t i = 0; node_has(container, NODE_HAS_RUNS) && i < container->length; i++) {
        request->container = &node_parts(container)[i];
        uint64_t width = node_width(request->container);
        if (request->first < width)
            return node_has(request->container, NODE_RUN) &&
                   request->nitems <= width - request->first && array_as_vector(request->container);
        request->first -= width;
    }
    return !node_has(container, NODE_HAS_RUNS) && array_as_vector(container);
}

/* Whether the bytes of a packed vector are already those of the type asked for. */
static bool may_borrow(const struct item_conversion *request)
{
    const sercat_array *array = array_of(request->container);
    enum sercat_type type = request->element->type;

    if (array->strides[0] != request->element->nbytes)
        return false;
    if (array->element->type == type)
        return true;
    if (needs_spelling(request->container, type) || !element_is_integer(type) ||
        !element_is_integer(array->element->type) ||
        array->element->nbytes != request->element->nbytes)
        return false;
    for (uint64_t i = 0; i < request->nitems; i++) {
        sercat_node item = array_vector_item(request->container, request->first + i);
        if (!element_holds_integer(type, &item))
            return false;
    }
    return true;
}

/* Converts a packed vector without reading its text again. Gives up at the first doubt. */
static bool convert_quickly(const struct item_conversion *request, char *data)
{
    enum sercat_type type = request->element->type;

    if (needs_spelling(request->container, type))
        return false;
    for (uint64_t i = 0; i < request->nitems; i++, data += request->element->nbytes) {
        sercat_node item = array_vector_item(request->container, request->first + i);
        if (has_value_of(&item, type))
            element_store(type, &item, data);
        else if (coerce_store(&item, type, data) != VERDICT_EXACT)
            return false;
    }
    return true;
}

static bool convert_each(sercat_context *context, const struct item_conversion *request, char *data,
                         const struct path *path)
{
    struct cursor cursor = cursor_start_spelled(request->container, request->first);
    unsigned max_faults = context->settings.validating ? MAX_FAULTS_IN_VECTOR : 1;
    unsigned nfaults = 0;

    for (uint64_t i = 0; i < request->nitems && nfaults < max_faults && cursor_next(&cursor); i++) {
        struct path item_path = path_index(path, i);
        if (!store(context, cursor.item, request->element->type, data, &item_path))
            nfaults++;
        data += request->element->nbytes;
    }
    if (nfaults == MAX_FAULTS_IN_VECTOR)
        path_report(context, SERCAT_WARNING, NULL, path, "the remaining items were not checked");
    return nfaults == 0;
}

bool convert_items(sercat_context *context, const sercat_node *container, uint64_t first,
                   uint64_t nitems, enum sercat_type type, const struct path *path,
                   sercat_node *vector)
{
    const struct item_conversion whole = {container, first, nitems, sercat_element_of(type)};
    struct item_conversion packed = whole;
    bool is_packed = find_vector(&packed);

    if (is_packed && may_borrow(&packed)) {
        const char *data = array_of(packed.container)->data;
        *vector = array_vector(context, whole.element, data + packed.first * whole.element->nbytes,
                               nitems);
        return true;
    }
    char *data = sercat_allocate_array(context, nitems, whole.element->nbytes);
    if (!data)
        return false;
    if (!(is_packed && convert_quickly(&packed, data)) &&
        !convert_each(context, &whole, data, path))
        return false;
    *vector = array_vector(context, whole.element, data, nitems);
    return true;
}
