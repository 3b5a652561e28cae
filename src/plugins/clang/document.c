/* Printing the declaration: the root, and each definition that it leads to. */
#include "clang_plugin.h"

void document_string(sercat_builder *builder, const char *name, const char *text)
{
    if (name)
        set_name(builder, name);
    add_text(builder, text);
}

void document_flag(sercat_builder *builder, const char *name)
{
    set_name(builder, name);
    sercat_add_boolean(builder, true);
}

void document_integer(sercat_builder *builder, wide value)
{
    if (value < 0)
        sercat_add_integer(builder, (int64_t)value);
    else
        sercat_add_unsigned(builder, (uint64_t)value);
}

/* The instances of a template have the same holes, and one report is enough for them. */
void document_report(struct printer *printer, const char *text)
{
    for (size_t i = 0; i < printer->reported.count; i++) {
        if (text_is(printer->reported.items[i], text))
            return;
    }
    words_add(printer->scope.context, &printer->reported, text);
    sercat_report(printer->scope.context, SERCAT_UNSUPPORTED, NULL, NULL, "%s", text);
}

static void need_definition(struct printer *printer, struct definition *definition)
{
    if (!definition || definition->is_needed)
        return;
    definition->is_needed = true;
    printer->needed =
        array_grow(printer->scope.context, printer->needed, printer->nneeded, sizeof(void *));
    printer->needed[printer->nneeded++] = definition;
}

void document_need(struct printer *printer, const struct shape *shape)
{
    if (!shape)
        return;
    need_definition(printer, shape->named);
    for (size_t i = 0; i < shape->nparts; i++)
        document_need(printer, shape->parts[i]);
}

/* ---- Parameters ---- */

/* Returns whether it has found another parameter that some parent has no value for. */
static bool check_arguments(struct scope scope, struct entries entries)
{
    bool has_changed = false;

    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];
        const struct definition *callee = entry->arguments ? entry->shape->definition : NULL;

        scope.loop = entry->loop;
        for (size_t j = 0; callee && j < callee->nparameters; j++) {
            if (!callee->parameters[j].is_unmet && !expression_text(&scope, entry->arguments[j]))
                has_changed = callee->parameters[j].is_unmet = true;
        }
        has_changed = check_arguments(scope, entry->body) || has_changed;
    }
    return has_changed;
}

static void find_unmet_parameters(const struct analysis *analysis, const struct definition *roots)
{
    sercat_context *context = analysis->context;

    for (const struct definition *each = analysis->definitions; each; each = each->next) {
        for (size_t i = 0; i < each->nparameters; i++)
            each->parameters[i].is_unmet = each->is_loaded_fresh || each->is_recursive;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = check_arguments((struct scope){context, roots, NULL}, roots->entries);
        for (const struct definition *each = analysis->definitions; each; each = each->next)
            has_changed =
                check_arguments((struct scope){context, each, NULL}, each->entries) || has_changed;
    }
}

static void print_given(sercat_builder *builder, const struct definition *definition)
{
    set_name(builder, "given");
    sercat_begin_list(builder);
    for (size_t i = 0; i < definition->nparameters; i++) {
        if (!definition->parameters[i].is_unmet)
            document_string(builder, NULL, definition->parameters[i].name);
    }
    sercat_end(builder);
}

/* ---- Views ---- */

static bool can_print_view(const struct scope *scope, const struct view *view)
{
    for (size_t i = 0; i < COUNT_OF(view->shape); i++) {
        const struct entry *member = view->members[i];

        if ((view->shape[i] && !expression_text(scope, view->shape[i])) ||
            (member && member->count && !expression_text(scope, member->count)))
            return false;
    }
    return true;
}

static void print_view(const struct printer *printer, const struct view *view)
{
    const char *const keys[] = {view->kind, "indices", "pointers"};
    sercat_builder *builder = printer->builder;

    set_name(builder, "view");
    sercat_begin_record(builder);
    if (view->condition && !term_is(view->condition, 1))
        document_string(builder, "if", expression_text(&printer->scope, view->condition));
    for (size_t i = 0; i < COUNT_OF(keys) && view->members[i]; i++)
        document_string(builder, keys[i], view->members[i]->label);
    if (view->shape[0]) {
        set_name(builder, "shape");
        sercat_begin_list(builder);
        for (size_t i = 0; i < COUNT_OF(view->shape) && view->shape[i]; i++)
            document_string(builder, NULL, expression_text(&printer->scope, view->shape[i]));
        sercat_end(builder);
    }
    if (view->is_by_column)
        document_string(builder, "order", "column");
    sercat_end(builder);
}

/* ---- Definitions ---- */

static void print_enum(const struct printer *printer, CXType type)
{
    sercat_context *context = printer->scope.context;
    struct cursors labels =
        cursor_children_of_kind(context, clang_getTypeDeclaration(type), CXCursor_EnumConstantDecl);

    set_name(printer->builder, "enum");
    sercat_begin_record(printer->builder);
    for (size_t i = 0; i < labels.count; i++) {
        set_name(printer->builder, cursor_name(context, labels.items[i]));
        document_integer(printer->builder,
                         type_is_signed(type)
                             ? (wide)clang_getEnumConstantDeclValue(labels.items[i])
                             : clang_getEnumConstantDeclUnsignedValue(labels.items[i]));
    }
    sercat_end(printer->builder);
    document_string(printer->builder, "type", shape_number_text(type));
}

static void print_derived(struct printer *printer, const struct definition *definition)
{
    sercat_context *context = printer->scope.context;
    CXCursor declaration = clang_getTypeDeclaration(definition->type);

    if (definition->nderived == 0 && clang_CXXRecord_isAbstract(declaration))
        document_report(printer,
                        text_format(context,
                                    "%s: no class that derives from %s is registered here; give "
                                    "the file that has CEREAL_REGISTER_TYPE",
                                    cursor_position(context, declaration), definition->name));
    set_name(printer->builder, "derived");
    sercat_begin_record(printer->builder);
    for (size_t i = 0; i < definition->nderived; i++) {
        const struct derived *derived = &definition->derived[i];

        if (derived->name) {
            document_string(printer->builder, derived->name, derived->definition->name);
            need_definition(printer, derived->definition);
        } else {
            document_report(printer,
                            text_format(context,
                                        "%s: the registered name is not a plain string literal",
                                        cursor_position(context, derived->source)));
        }
    }
    sercat_end(printer->builder);
}

static void print_class(struct printer *printer, const struct definition *definition)
{
    sercat_builder *builder = printer->builder;

    if (definition->is_versioned && definition->version >= 0) {
        set_name(builder, "version");
        document_integer(builder, definition->version);
    } else if (definition->is_versioned) {
        document_flag(builder, "versioned");
    }
    if (definition_count_given(definition) > 0)
        print_given(builder, definition);
    if (definition->binary_only)
        document_string(builder, "binary_only", definition->binary_only);
    if (definition->is_started)
        members_print(printer, "members", definition->entries, 0);
    if (definition->view.kind && can_print_view(&printer->scope, &definition->view))
        print_view(printer, &definition->view);
    if (definition->is_polymorphic)
        print_derived(printer, definition);
}

static void print_definition(struct printer *printer, const struct definition *definition)
{
    printer->scope.definition = definition;
    if (!definition->is_enum && !definition->is_versioned && !definition->is_polymorphic &&
        !definition->binary_only && !definition->view.kind &&
        definition_count_given(definition) == 0) {
        members_print(printer, definition->name, definition->entries, 0);
        return;
    }
    set_name(printer->builder, definition->name);
    sercat_begin_record(printer->builder);
    if (definition->is_enum)
        print_enum(printer, definition->type);
    else
        print_class(printer, definition);
    sercat_end(printer->builder);
}

sercat_node *document_build(struct analysis *analysis, const struct definition *roots,
                            bool has_root)
{
    sercat_builder *builder = sercat_builder_new(analysis->context);
    struct printer printer = {.builder = builder, .scope = {analysis->context, roots, NULL}};

    find_unmet_parameters(analysis, roots);
    sercat_begin_record(builder);
    if (has_root && analysis->size_nbytes == sizeof(uint32_t))
        document_string(builder, "size_type", "uint32");
    if (analysis->needs_little_endian)
        document_flag(builder, "little_endian");
    if (has_root)
        members_print(&printer, "root", roots->entries, 0);
    for (size_t i = 0; !has_root && i < roots->entries.count; i++)
        document_need(&printer, roots->entries.items[i]->shape);
    set_name(builder, "custom_types");
    sercat_begin_record(builder);
    for (size_t i = 0; i < printer.nneeded; i++)
        print_definition(&printer, printer.needed[i]);
    sercat_end(builder);
    sercat_end(builder);
    return sercat_builder_finish(builder);
}
