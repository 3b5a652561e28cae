/* Printing the entries of a definition as its members. What cannot be said becomes a hole. */
#include "clang_plugin.h"

static const char *describe(sercat_context *context, CXCursor source, const char *why)
{
    return text_format(context, "%s: `%s` %s", cursor_position(context, source),
                       cursor_excerpt(context, source), why);
}

/* Returns false, since nothing after a hole can be reached. */
static bool print_hole(struct printer *printer, CXCursor source, const char *why)
{
    const char *text = describe(printer->scope.context, source, why);

    sercat_begin_record(printer->builder);
    document_string(printer->builder, "unknown", text);
    sercat_end(printer->builder);
    document_report(printer, text);
    return false;
}

/* The first part of a term that says why the file does not give its value, or NULL. */
static const struct term *find_gap(const struct scope *scope, const struct term *term)
{
    if (!term || (term->kind == TERM_UNKNOWN && term->cause) ||
        (term->kind == TERM_INITIAL && !expression_text(scope, term)))
        return term;

    const struct term *gap = find_gap(scope, term->a);
    gap = gap ? gap : find_gap(scope, term->b);
    return gap ? gap : find_gap(scope, term->c);
}

/* subject is "what" or "how much". */
static bool print_unknown(struct printer *printer, CXCursor source, const char *subject,
                          const struct term *term)
{
    sercat_context *context = printer->scope.context;
    const struct term *gap = find_gap(&printer->scope, term);
    const char *reason = "is not understood";

    if (gap && gap->kind == TERM_INITIAL)
        reason =
            text_format(context, "uses %s as it was before loading, which the file does not tell",
                        place_name(gap->place) ? place_name(gap->place) : "a value");
    else if (gap)
        reason = text_format(context, "uses a value that is unknown after `%s` at %s",
                             cursor_excerpt(context, *gap->cause),
                             cursor_position(context, *gap->cause));
    return print_hole(printer, source,
                      text_format(context, "decides %s is loaded, and %s", subject, reason));
}

static void print_single(sercat_builder *builder, const char *name, const char *text)
{
    sercat_begin_record(builder);
    document_string(builder, name, text);
    sercat_end(builder);
}

/* ---- Members ---- */

/* NULL if its count is not known. */
static const char *type_text(const struct scope *scope, const struct entry *entry)
{
    const char *count = entry->count ? expression_text(scope, entry->count) : NULL;

    if (!entry->count)
        return entry->shape->text;
    if (!count)
        return NULL;
    return entry->shape ? text_format(scope->context, "repeat[%s,%s]", entry->shape->text, count)
                        : text_format(scope->context, "bytes[%s]", count);
}

static bool has_arguments(const struct entry *entry)
{
    return entry->arguments && definition_count_given(entry->shape->definition) > 0;
}

static void print_arguments(const struct printer *printer, const struct entry *entry)
{
    const struct definition *callee = entry->shape->definition;

    set_name(printer->builder, "with");
    sercat_begin_record(printer->builder);
    for (size_t i = 0; i < callee->nparameters; i++) {
        if (!callee->parameters[i].is_unmet)
            document_string(printer->builder, callee->parameters[i].name,
                            expression_text(&printer->scope, entry->arguments[i]));
    }
    sercat_end(printer->builder);
}

static void print_long_member(const struct printer *printer, const struct entry *entry,
                              const char *type)
{
    sercat_builder *builder = printer->builder;
    bool is_base = entry->kind == ENTRY_BASE;
    const char *implied_label = !entry->name && is_base ? "base" : entry->name;

    sercat_begin_record(builder);
    document_string(builder, is_base ? "base" : "type", type);
    if (entry->is_virtual)
        document_flag(builder, "virtual");
    if (entry->name)
        document_string(builder, "name", entry->name);
    /* The label of a repeat makes it a list in the view, whatever its length. */
    if (entry->label && (!text_is(entry->label, implied_label) || entry->count))
        document_string(builder, "label", entry->label);
    if (entry->value) {
        set_name(builder, "default");
        sercat_add_node(builder, entry->value);
    }
    if (has_arguments(entry))
        print_arguments(printer, entry);
    sercat_end(builder);
}

static bool print_member(struct printer *printer, const struct entry *entry)
{
    const char *type = type_text(&printer->scope, entry);
    bool is_short = entry->kind == ENTRY_MEMBER && !entry->value && !has_arguments(entry) &&
                    !entry->count && (!entry->label || text_is(entry->label, entry->name));

    if (!type)
        return print_unknown(printer, entry->source, "how much", entry->count);
    document_need(printer, entry->shape);
    if (!is_short) {
        print_long_member(printer, entry, type);
    } else if (entry->name) {
        sercat_begin_list(printer->builder);
        document_string(printer->builder, NULL, entry->name);
        document_string(printer->builder, NULL, type);
        sercat_end(printer->builder);
    } else {
        document_string(printer->builder, NULL, type);
    }
    return true;
}

/* ---- Loops and the other entries ---- */

static bool can_end(const struct entry *loop)
{
    for (size_t i = 0; i < loop->body.count; i++) {
        if (loop->body.items[i]->kind == ENTRY_WHILE)
            return true;
    }
    return loop->count != NULL;
}

/* A loop whose end is not known is one hole. Returns the entry to blame for that, or NULL. */
static const struct entry *find_unknown_end(const struct scope *inside, const struct entry *loop)
{
    for (size_t i = 0; i < loop->body.count; i++) {
        const struct entry *entry = loop->body.items[i];

        if (entry->kind == ENTRY_WHILE &&
            (!expression_text(inside, entry->term) ||
             !expression_text(
                 inside, guard_term(inside->context, entry->guard, guard_length(loop->guard)))))
            return entry;
    }
    return can_end(loop) ? NULL : loop;
}

static bool print_loop(struct printer *printer, const struct entry *loop)
{
    sercat_builder *builder = printer->builder;
    const char *count = loop->count ? expression_text(&printer->scope, loop->count) : NULL;
    struct scope inside = {printer->scope.context, printer->scope.definition, loop};
    const struct entry *unknown = loop->count && !count ? loop : find_unknown_end(&inside, loop);

    if (unknown)
        return print_unknown(printer, unknown->source, "how much",
                             unknown == loop ? loop->count : unknown->term);
    sercat_begin_record(builder);
    document_string(builder, "label", loop->label);
    if (count)
        document_string(builder, "count", count);
    if (entries_use(loop->body, &(struct term){.kind = TERM_TURN, .entry = loop}))
        document_string(builder, "index", loop->index);
    printer->scope.loop = loop;
    members_print(printer, "loop", loop->body, guard_length(loop->guard));
    printer->scope.loop = loop->loop;
    sercat_end(builder);
    return true;
}

static void print_set(const struct printer *printer, const struct entry *set)
{
    const char *text = expression_text(&printer->scope, set->term);

    sercat_begin_record(printer->builder);
    document_string(printer->builder, "set", set->target->label);
    if (set->value) {
        set_name(printer->builder, "value");
        sercat_add_node(printer->builder, set->value);
    } else if (text) {
        document_string(printer->builder, "to", text);
    } else {
        document_string(printer->builder, "unknown",
                        text_format(printer->scope.context,
                                    "%s: what an older version gives it is not understood",
                                    cursor_position(printer->scope.context, set->source)));
    }
    sercat_end(printer->builder);
}

static bool print_entry(struct printer *printer, const struct entry *entry)
{
    switch (entry->kind) {
    case ENTRY_LOOP:
        return print_loop(printer, entry);
    case ENTRY_WHILE:
    case ENTRY_REQUIRE:
        print_single(printer->builder, entry->kind == ENTRY_WHILE ? "while" : "require",
                     expression_text(&printer->scope, entry->term));
        return true;
    case ENTRY_SET:
        print_set(printer, entry);
        return true;
    case ENTRY_HOLE:
        return print_hole(printer, entry->source, entry->why);
    default:
        return print_member(printer, entry);
    }
}

/* ---- Conditions ---- */

static void print_branches(struct printer *printer, struct branches branches)
{
    sercat_builder *builder = printer->builder;
    size_t depth = branches.depth;
    const struct term *condition = branches_guard(branches.rest.items[0], depth)->condition;

    sercat_begin_record(builder);
    if (branches.is_switch) {
        document_string(builder, "switch", expression_text(&printer->scope, condition->a));
        set_name(builder, "cases");
        sercat_begin_record(builder);
        while (branches.rest.count > 0) {
            const struct term *value = branches_guard(branches.rest.items[0], depth)->condition->b;
            members_print(printer, expression_text(&printer->scope, value),
                          branches_take(&branches), depth + 1);
        }
        sercat_end(builder);
        members_print(printer, "default", branches.rest, depth + 1);
    } else {
        document_string(builder, "if", expression_text(&printer->scope, condition));
        members_print(printer, "then", branches_take(&branches), depth + 1);
        if (branches.rest.count > 0)
            members_print(printer, "else", branches.rest, depth + 1);
    }
    sercat_end(builder);
}

/*
 * A require that cannot be said is left out. A set under a condition that cannot be said is not
 * known, under the conditions around that one.
 */
static struct entries keep_sayable(const struct scope *scope, struct entries entries)
{
    struct entries kept = {sercat_allocate(scope->context, (entries.count + 1) * sizeof(void *)),
                           0};

    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = entries.items[i];

        for (const struct guard *guard = entry->guard; entry->kind == ENTRY_SET && guard;
             guard = guard->outer) {
            if (!expression_text(scope, guard->condition)) {
                entry->guard = guard->outer;
                entry->term = guard->condition;
                entry->value = NULL;
            }
        }
        if (entry->kind != ENTRY_REQUIRE ||
            (expression_text(scope, entry->term) &&
             expression_text(scope, guard_term(scope->context, entry->guard, 0))))
            kept.items[kept.count++] = entry;
    }
    return kept;
}

void members_print(struct printer *printer, const char *name, struct entries entries, size_t depth)
{
    bool goes_on = true;

    entries = keep_sayable(&printer->scope, entries);
    set_name(printer->builder, name);
    sercat_begin_list(printer->builder);
    while (goes_on && entries.count > 0) {
        const struct guard *guard = branches_guard(entries.items[0], depth);
        size_t nprinted = 1;

        if (!guard) {
            goes_on = print_entry(printer, entries.items[0]);
        } else if (!expression_text(&printer->scope, guard->condition)) {
            goes_on = print_unknown(printer, guard->source, "what", guard->condition);
        } else {
            struct branches branches = branches_find(printer->scope.context, entries, depth);
            print_branches(printer, branches);
            nprinted = branches.rest.count;
        }
        entries = entries_after(entries, nprinted);
    }
    sercat_end(printer->builder);
}
