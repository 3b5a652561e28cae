/* The definition of a class: interpreting its load function, and completing the result. */
#include "walk.h"

struct definition *definition_new(struct analysis *analysis, const char *name, CXType type)
{
    sercat_context *context = analysis->context;
    struct definition *definition = sercat_allocate(context, sizeof *definition);

    definition->name = labels_name_type(analysis, name, type);
    definition->type = type;
    definition->shape = shape_new(context, (struct shape){.kind = SHAPE_CLASS,
                                                          .text = definition->name,
                                                          .type = type,
                                                          .definition = definition,
                                                          .named = definition});
    definition->next = analysis->definitions;
    return analysis->definitions = definition;
}

/* ---- What a class needs from its parent, and does to it ---- */

static void add_parameters(sercat_context *context, struct definition *definition,
                           const struct term *term)
{
    if (!term)
        return;
    add_parameters(context, definition, term->a);
    add_parameters(context, definition, term->b);
    add_parameters(context, definition, term->c);
    if (term->kind != TERM_INITIAL || !term->is_integer || definition_parameter(definition, term))
        return;
    definition->parameters = array_grow(context, definition->parameters, definition->nparameters,
                                        sizeof *definition->parameters);
    definition->parameters[definition->nparameters++] = (struct parameter){.term = term};
}

struct parameter *definition_parameter(const struct definition *definition, const struct term *term)
{
    for (size_t i = 0; i < definition->nparameters; i++) {
        if (term_equal(definition->parameters[i].term, term))
            return &definition->parameters[i];
    }
    return NULL;
}

size_t definition_count_given(const struct definition *definition)
{
    size_t count = 0;

    for (size_t i = 0; i < definition->nparameters; i++)
        count += !definition->parameters[i].is_unmet;
    return count;
}

static void find_parameters(sercat_context *context, struct definition *definition,
                            struct entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];

        if (entry->kind == ENTRY_REQUIRE)
            continue;
        for (const struct guard *guard = entry->guard; guard; guard = guard->outer)
            add_parameters(context, definition, guard->condition);
        add_parameters(context, definition, entry->count);
        add_parameters(context, definition, entry->term);
        for (size_t j = 0; entry->arguments && j < entry->shape->definition->nparameters; j++)
            add_parameters(context, definition, entry->arguments[j]);
        find_parameters(context, definition, entry->body);
    }
}

/* To a caller, writes through unknown pointers are the same if their last steps are alike. */
static bool is_same_effect(const struct place *place, const struct place *other)
{
    if (!place || !other || place_root(place)->key->kind == TERM_INITIAL ||
        place_root(other)->key->kind == TERM_INITIAL)
        return place_equal(place, other);
    return place->kind == other->kind && text_is(place->name, other->name) &&
           type_same(place->type, other->type) && place->kind != PLACE_PROPERTY;
}

static void find_effects(const struct walk *walk)
{
    struct definition *definition = walk->definition;

    for (size_t i = 0; i < walk->writes.count; i++) {
        const struct place *place = walk->writes.items[i];
        /* What a pointer from the file leads to is new to the caller. */
        bool is_new =
            !place || (place_root(place)->kind == PLACE_TARGET && !place_root(place)->key->shape);

        for (size_t j = 0; is_new && j < definition->effects.count; j++)
            is_new = !is_same_effect(definition->effects.items[j], place);
        if (is_new)
            places_add(walk->context, &definition->effects, place);
    }
}

/* ---- Interpreting ---- */

static void start_walk(struct walk *walk, struct analysis *analysis, struct definition *definition)
{
    definition->self = place_new(
        analysis->context, (struct place){.kind = PLACE_SELF, .type = type_bare(definition->type)});
    definition->is_started = true;
    *walk = (struct walk){
        .context = analysis->context,
        .analysis = analysis,
        .definition = definition,
        .frame = sercat_allocate(analysis->context, sizeof *walk->frame),
        .path.is_live = true,
        .entries = &definition->entries,
    };
}

static void follow_function(struct walk *walk, CXCursor function)
{
    sercat_context *context = walk->context;
    const struct place *self = walk->definition->self;
    bool is_method = function.kind == CXCursor_CXXMethod && !clang_CXXMethod_isStatic(function);
    struct operand object = {self->type, self, NULL};
    struct operand arguments[] = {
        walk_unknown(walk, type_of(clang_Cursor_getArgument(function, 0))), object, object};
    struct call call = {.source = function, .callee = function, .name = "", .arguments = arguments};
    CXType second = type_of(clang_Cursor_getArgument(function, 1));

    call.narguments = is_method ? 2 : 3;
    call.object = is_method ? object : call.object;
    if (text_is(type_name_in(context, second, "cereal"), "construct"))
        arguments[1] = walk_unknown(walk, second);
    arguments[call.narguments - 1] = (struct operand){.value = term_version(context)};
    if (clang_CXXMethod_isVirtual(function))
        walk_refuse(walk, function,
                    "is virtual, so the class does not tell which function loads it");
    else if (clang_Cursor_isNull(cursor_body(context, function)))
        walk_refuse(walk, function, "has no body here; give the file that has it");
    else
        call_follow(walk, &call);
}

/* A class that saves one value and nothing around it is declared as that value. */
static void become_alias(sercat_context *context, struct definition *definition)
{
    const struct entry *only = definition->entries.items[0];
    struct shape alias = *only->shape;

    definition->view = (struct view){.kind = "member", .members = {only}};
    if (definition->is_versioned || definition->is_recursive)
        return;
    alias.definition = definition;
    definition->shape = shape_new(context, alias);
}

static bool is_container(const struct definition *definition)
{
    const struct entry *only = definition->entries.count == 1 ? definition->entries.items[0] : NULL;

    return only && only->has_size_tag && !only->guard;
}

static void load_minimal(struct walk *walk, const struct loader *loader)
{
    struct definition *definition = walk->definition;
    const struct place *value = place_local(walk->context, "value", loader->minimal);

    load_operand(walk, (struct operand){value->type, value, NULL}, NULL, loader->function);
    walk_forget(walk, definition->self);
    definition->binary_only = text_format(
        walk->context, "%s: cereal gives the text of this load_minimal a form of its own",
        cursor_position(walk->context, loader->function));
    if (definition->entries.items[0]->kind != ENTRY_MEMBER)
        return;
    become_alias(walk->context, definition);
    /* How the object uses the value is not followed, so no expression may take it for that. */
    if (definition->shape->kind != SHAPE_CLASS) {
        struct shape opaque = *definition->shape;
        opaque.kind = SHAPE_OTHER;
        definition->shape = shape_new(walk->context, opaque);
    }
}

static void interpret(struct analysis *analysis, struct definition *definition,
                      const struct loader *loader)
{
    struct walk walk;

    start_walk(&walk, analysis, definition);
    definition->is_versioned = loader->is_versioned;
    definition->version = loader->version;
    if (loader->minimal.kind != CXType_Invalid) {
        load_minimal(&walk, loader);
        definition->store = walk.path.store;
    } else if (!clang_Cursor_isNull(loader->function)) {
        follow_function(&walk, loader->function);
        definition->store = walk.path.store;
        analysis->lacks_names |=
            saved_names_may_differ(analysis->context, definition, loader->function);
        if (is_container(definition))
            become_alias(analysis->context, definition);
        else
            views_find(analysis->context, definition);
    }
    find_effects(&walk);
    find_parameters(analysis->context, definition, definition->entries);
    labels_assign(analysis->context, definition);
    upgrade_describe(&walk);
    definition->is_complete = true;
}

static struct definition *define(struct analysis *analysis, CXType type, struct loader *loader)
{
    if (!loader->definition)
        loader->definition = definition_new(analysis, NULL, type);
    if (!loader->definition->is_started)
        interpret(analysis, loader->definition, loader);
    else if (!loader->definition->is_complete)
        loader->definition->is_recursive = true;
    return loader->definition;
}

struct definition *definition_of_class(struct analysis *analysis, CXType type)
{
    return define(analysis, type, dispatch_loader(analysis, type));
}

/* ---- The targets of pointers ---- */

static bool is_fixed_member(const struct entry *entry)
{
    return (entry->kind == ENTRY_MEMBER || entry->kind == ENTRY_BASE) && !entry->guard &&
           !entry->count && !entry->arguments;
}

static bool is_same_layout(const struct definition *definition, const struct definition *other)
{
    bool is_same = definition->is_complete && other->is_complete &&
                   definition->entries.count == other->entries.count;

    for (size_t i = 0; is_same && i < definition->entries.count; i++) {
        const struct entry *a = definition->entries.items[i];
        const struct entry *b = other->entries.items[i];

        is_same = is_fixed_member(a) && is_fixed_member(b) && text_is(a->name, b->name) &&
                  text_is(a->shape->text, b->shape->text);
    }
    return is_same;
}

/* A class has one version in a file, so its two load functions must then share a definition. */
static struct definition *define_constructed(struct analysis *analysis, CXType type)
{
    struct loader *constructor = dispatch_constructor(analysis, type);
    const struct loader *loader = dispatch_loader(analysis, type);
    struct definition *definition = define(analysis, type, constructor);

    if (!loader || !loader->is_versioned || !constructor->is_versioned || !definition->is_complete)
        return definition;
    if (!definition->is_recursive &&
        is_same_layout(definition, definition_of_class(analysis, type)))
        return definition_of_class(analysis, type);
    definition->entries.count = 0;
    definition->view.kind = NULL;
    entries_add(
        analysis->context, &definition->entries,
        (struct entry){.kind = ENTRY_HOLE,
                       .source = constructor->function,
                       .why = "shares a version with another load function that differs from it"});
    return definition;
}

/* An abstract class has a definition for its derived classes, even if nothing loads it itself. */
static struct definition *define_abstract(struct analysis *analysis, CXType type)
{
    void **slot = cursor_table_slot(analysis->context, &analysis->abstract_classes,
                                    clang_getTypeDeclaration(type));

    if (!*slot)
        *slot = definition_new(analysis, NULL, type);
    return *slot;
}

static bool derives(const struct analysis *analysis, CXType base, CXType derived)
{
    for (size_t i = 0; i < analysis->nrelations; i++) {
        if (type_same(analysis->relations[i].base, base) &&
            type_same(analysis->relations[i].derived, derived))
            return !type_same(base, derived);
    }
    return false;
}

static void find_derived(struct analysis *analysis, struct definition *base)
{
    base->is_polymorphic = true;
    base->derived =
        sercat_allocate(analysis->context, (analysis->nregistered + 1) * sizeof *base->derived);
    for (size_t i = 0; i < analysis->nregistered; i++) {
        struct derived derived = analysis->registered[i];

        if (!derives(analysis, base->type, derived.type) ||
            clang_CXXRecord_isAbstract(clang_getTypeDeclaration(derived.type)) ||
            (!dispatch_loader(analysis, derived.type) &&
             !dispatch_constructor(analysis, derived.type)))
            continue;
        derived.definition = definition_of_target(analysis, derived.type, false);
        base->derived[base->nderived++] = derived;
    }
}

struct definition *definition_of_target(struct analysis *analysis, CXType type, bool is_polymorphic)
{
    struct definition *definition;

    if (dispatch_constructor(analysis, type))
        definition = define_constructed(analysis, type);
    else if (dispatch_loader(analysis, type))
        definition = definition_of_class(analysis, type);
    else
        definition = define_abstract(analysis, type);
    definition->is_loaded_fresh = true;
    if (is_polymorphic && !definition->is_polymorphic)
        find_derived(analysis, definition);
    return definition;
}

struct definition *definition_of_roots(struct analysis *analysis)
{
    struct definition *definition = sercat_allocate(analysis->context, sizeof *definition);
    struct walk walk;

    start_walk(&walk, analysis, definition);
    for (size_t i = 0; i < analysis->nroots; i++) {
        const struct root *root = &analysis->roots[i];
        load_operand(&walk, walk_unknown(&walk, type_bare(root->type)), root->name,
                     clang_getTypeDeclaration(type_bare(root->type)));
    }
    return definition;
}
