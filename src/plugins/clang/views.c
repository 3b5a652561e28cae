/* Views: a matrix is shown as one, and a wrapper as what it wraps. */
#include "walk.h"

#define EIGEN_ROW_MAJOR 1

static const struct term *dimension(sercat_context *context, const struct definition *definition,
                                    const char *name)
{
    return term_as_count(context,
                         matrix_dimension(context, definition->store, definition->self, name));
}

/* Armadillo keeps it in a narrow type. It is 1 for a column, 2 for a row, and otherwise 0. */
static const struct term *vector_state(sercat_context *context, const struct definition *definition)
{
    const struct term *state = dimension(context, definition, "vec_state");

    return state->kind == TERM_WRAP ? state->a : state;
}

static bool is_plain_member(const struct entry *entry)
{
    return entry->kind == ENTRY_MEMBER && !entry->guard && entry->shape;
}

static bool is_used_by(const struct view *view, const struct entry *entry)
{
    for (size_t i = 0; i < COUNT_OF(view->shape); i++) {
        if (view->members[i] == entry || (view->shape[i] && view->shape[i]->entry == entry))
            return true;
    }
    return false;
}

/* A view must not hide a member that is more than bookkeeping. */
static bool hides_only(const struct definition *definition, const struct view *view,
                       const struct term *first, const struct term *second)
{
    for (size_t i = 0; i < definition->entries.count; i++) {
        const struct entry *entry = definition->entries.items[i];

        if (entry->kind != ENTRY_REQUIRE && !is_used_by(view, entry) &&
            !(first && first->entry == entry) && !(second && second->entry == entry))
            return false;
    }
    return true;
}

static const struct term *equals(sercat_context *context, const struct term *term, int value)
{
    return term_binary(context, term, "==", term_integer(context, value));
}

/* The repeat that fills a matrix, or one of its arrays. */
static const struct entry *find_repeat(const struct definition *definition, const char *array)
{
    for (size_t i = 0; i < definition->entries.count; i++) {
        const struct entry *entry = definition->entries.items[i];

        if (is_plain_member(entry) && entry->count && entry->fill != FILL_OTHER &&
            (array ? text_is(place_name(entry->place), array) : entry->place == definition->self))
            return entry;
    }
    return NULL;
}

static void find_sparse(sercat_context *context, struct definition *definition)
{
    struct view view = {
        .kind = "sparse",
        .members = {find_repeat(definition, "values"), find_repeat(definition, "row_indices"),
                    find_repeat(definition, "col_ptrs")},
        .shape = {dimension(context, definition, "rows"), dimension(context, definition, "cols")},
        .is_by_column = true,
    };
    const struct term *state = vector_state(context, definition);

    view.condition = state->kind == TERM_MEMBER ? equals(context, state, 0) : NULL;
    if (view.members[0] && view.members[1] && view.members[2] &&
        hides_only(definition, &view, view.members[0]->count, state))
        definition->view = view;
}

static bool is_row_major(sercat_context *context, CXType type)
{
    return *type_name_in(context, type, "Eigen") &&
           (type_number_argument(context, type, 3, 0) & EIGEN_ROW_MAJOR) != 0;
}

static bool is_product(sercat_context *context, const struct term *count, const struct term *a,
                       const struct term *b)
{
    return term_equal(count, term_binary(context, a, "*", b));
}

/* Whether a repeat has every item once, in the order that its fill says. */
static bool fills_all(sercat_context *context, const struct view *view)
{
    const struct entry *items = view->members[0];
    const struct term *rows = view->shape[0];
    const struct term *cols = view->shape[1];

    if (view->shape[2])
        return items->fill == FILL_IN_ORDER &&
               is_product(context, items->count, term_binary(context, rows, "*", cols),
                          view->shape[2]);
    if (items->fill == FILL_IN_ORDER)
        return is_product(context, items->count, rows, cols) ||
               is_product(context, items->count, cols, rows);
    return items->fill == FILL_BY_ROWS
               ? term_equal(items->inner_count, cols) &&
                     is_product(context, items->count, rows, cols)
               : items->fill == FILL_BY_COLUMNS && term_equal(items->inner_count, rows) &&
                     is_product(context, items->count, cols, rows);
}

static void find_dense(sercat_context *context, struct definition *definition)
{
    const char *armadillo = type_name_in(context, definition->type, "arma");
    const struct term *state = vector_state(context, definition);
    struct view view = {
        .kind = "array",
        .members = {find_repeat(definition, NULL)},
        .shape = {dimension(context, definition, "rows"), dimension(context, definition, "cols"),
                  text_is(armadillo, "Cube") ? dimension(context, definition, "slices") : NULL},
    };

    if (!view.members[0] || !fills_all(context, &view) ||
        !hides_only(definition, &view, state, NULL))
        return;
    view.is_by_column = view.members[0]->fill == FILL_IN_ORDER
                            ? !is_row_major(context, definition->type)
                            : view.members[0]->fill == FILL_BY_COLUMNS;

    /* A column or a row is a flat list. */
    int own_state = text_is(armadillo, "Col") || term_is(view.shape[1], 1)   ? 1
                    : text_is(armadillo, "Row") || term_is(view.shape[0], 1) ? 2
                                                                             : 0;
    view.condition =
        state->kind == TERM_MEMBER ? equals(context, state, own_state) : term_integer(context, 1);
    if (own_state > 0 && !view.shape[2]) {
        view.condition = term_binary(context, view.condition, "&&",
                                     equals(context, view.shape[2 - own_state], 1));
        view = (struct view){
            view.kind, view.condition, {view.members[0]}, {view.shape[own_state - 1]}, false};
    }
    definition->view = view;
}

/* A class whose fields are all references has no data of its own. */
static bool is_wrapper(sercat_context *context, CXType type)
{
    struct cursors fields = type_fields(context, type);

    for (size_t i = 0; i < fields.count; i++) {
        if (!type_is_reference(clang_getCursorType(fields.items[i])))
            return false;
    }
    return fields.count > 0 && type_is_own_class(context, type);
}

void views_find(sercat_context *context, struct definition *definition)
{
    struct entries entries = definition->entries;
    const struct entry *last = entries.count > 0 ? entries.items[entries.count - 1] : NULL;
    struct view view = {.kind = "member", .members = {last}};

    if (text_begins(type_name_in(context, definition->type, "arma"), "Sp"))
        find_sparse(context, definition);
    else if (matrix_is(context, definition->type))
        find_dense(context, definition);
    else if (last && is_plain_member(last) && is_wrapper(context, definition->type) &&
             hides_only(definition, &view, last->count, NULL))
        definition->view = view;
}
