/* The dimensions and the items of Armadillo's and Eigen's matrices. */
#include "walk.h"

#define DYNAMIC (-1)

static bool is_eigen(sercat_context *context, CXType type)
{
    return text_among(type_name_in(context, type, "Eigen"), "Matrix Array");
}

static bool is_armadillo(sercat_context *context, CXType type)
{
    return text_among(type_name_in(context, type, "arma"), "Mat Col Row Cube SpMat SpCol SpRow");
}

bool matrix_is(sercat_context *context, CXType type)
{
    return is_eigen(context, type) || is_armadillo(context, type);
}

const struct term *matrix_dimension(sercat_context *context, const struct store *store,
                                    const struct place *matrix, const char *name)
{
    if (is_eigen(context, matrix->type) && text_is(name, "size"))
        return term_binary(context, matrix_dimension(context, store, matrix, "rows"), "*",
                           matrix_dimension(context, store, matrix, "cols"));

    long long fixed =
        is_eigen(context, matrix->type)
            ? type_number_argument(context, matrix->type, text_is(name, "rows") ? 1 : 2, DYNAMIC)
            : DYNAMIC;
    const struct term *size = store_read(context, store, place_property(context, matrix, name));

    /* A size that was loaded for a fixed dimension must equal it. */
    return fixed == DYNAMIC || term_as_count(context, size)->kind == TERM_MEMBER
               ? size
               : term_integer(context, fixed);
}

/* Armadillo's dimensions are public fields. */
bool matrix_field(struct walk *walk, const struct place *matrix, CXCursor field,
                  struct operand *result)
{
    sercat_context *context = walk->context;
    const char *name = cursor_name(context, field);

    if (!is_armadillo(context, matrix->type))
        return false;
    *result = (struct operand){.type = type_of(field)};
    if (text_is(name, "mem"))
        result->value = place_start(context, matrix, type_argument(matrix->type, 0));
    else if (text_among(name, "values row_indices col_ptrs"))
        result->value =
            place_start(context, place_field(context, matrix, field), type_pointee(result->type));
    else if (text_is(name, "n_elem"))
        result->place = place_property(context, matrix, "size");
    else if (text_among(name, "n_rows n_cols n_slices n_nonzero vec_state"))
        result->place = place_property(context, matrix, text_begins(name, "n_") ? name + 2 : name);
    return result->value || result->place;
}

/* With one argument, the matrix is a column or a row. */
static bool resize(struct walk *walk, const struct call *call)
{
    static const char *const names[] = {"rows", "cols", "slices"};
    sercat_context *context = walk->context;
    const struct place *matrix = call->object.place;
    const struct term *size = term_integer(context, 1);
    const struct term *sizes[] = {size, size, size};
    bool is_row = text_among(type_name_in(context, matrix->type, "arma"), "Row SpRow") ||
                  (is_eigen(context, matrix->type) &&
                   type_number_argument(context, matrix->type, 1, DYNAMIC) == 1);

    if (call->narguments == 0 || call->narguments > COUNT_OF(sizes))
        return false;
    for (size_t i = 0; i < call->narguments; i++) {
        if (!type_is_integer(call->arguments[i].type))
            return false;
        sizes[call->narguments == 1 && is_row ? 1 : i] = walk_value(walk, call->arguments[i]);
    }
    walk_forget(walk, matrix);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        library_set_size(walk, matrix, names[i], sizes[i]);
        size = term_binary(context, size, "*", sizes[i]);
    }
    library_set_size(walk, matrix, "size", size);
    return true;
}

/* The item in row i and column j is element j of element i. */
static const struct place *item(struct walk *walk, const struct call *call)
{
    const struct place *place = call->object.place;

    for (size_t i = 0; i < call->narguments; i++) {
        if (!type_is_integer(call->arguments[i].type))
            return NULL;
        place = place_element(walk->context, place, walk_value(walk, call->arguments[i]),
                              i + 1 == call->narguments ? call->type : (CXType){0});
    }
    return place;
}

bool matrix_call(struct walk *walk, const struct call *call, struct operand *result)
{
    sercat_context *context = walk->context;
    const struct place *matrix = call->object.place;

    *result = (struct operand){.type = call->type};
    if (!text_among(cursor_namespace(context, call->callee), "arma Eigen"))
        return false;
    if (text_is(call->name, "rw") && call->narguments == 1)
        result->place = walk_place(walk, call->arguments[0]);
    if (!matrix || !matrix_is(context, matrix->type))
        return result->place != NULL;

    if (text_among(call->name, "rows cols size") && call->narguments == 0) {
        const struct term *size = matrix_dimension(context, walk->path.store, matrix, call->name);
        result->value =
            term_convert(context, guard_simplify(context, walk->path.guard, size), call->type);
    } else if (text_among(call->name, "data memptr")) {
        result->value = place_start(context, matrix, type_argument(matrix->type, 0));
    } else if (text_among(call->name, "operator() operator[] at coeffRef")) {
        result->place = type_is_number(call->type) || *type_name_in(context, call->type, "std")
                            ? item(walk, call)
                            : NULL;
    } else if (text_is(call->name, "mem_resize")) {
        library_set_size(walk, matrix, "nonzero", walk_value(walk, call->arguments[0]));
        result->place = matrix;
    } else if (text_is(call->name, "derived") ||
               (text_among(call->name, "resize set_size zeros setZero") && resize(walk, call))) {
        result->place = matrix;
    }
    return result->value || result->place;
}
