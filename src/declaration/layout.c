#include "declaration/layout.h"

#include "declaration/header.h"

/* Warns of the types that are left out, and fails if all are. */
static bool check_types(sercat_context *context, const struct declaration *declaration)
{
    bool any_fixed = false;

    for (size_t i = 0; i < declaration->ncustom_types; i++)
        any_fixed |= declaration->custom_types[i].c_nbytes > 0;
    if (!any_fixed)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "no custom type has a fixed size, so there is no C layout");
    for (size_t i = 0; i < declaration->ncustom_types; i++) {
        const struct type *type = &declaration->custom_types[i];
        if (type->c_nbytes == 0)
            sercat_report(context, SERCAT_WARNING, type->source, NULL,
                          "the type %s is left out: it is empty or has no fixed size", type->name);
    }
    return true;
}

static void write_type(const struct type *type, sercat_output *output)
{
    struct buffer name = {0};

    buffer_append_quoted(&name, text_of(type->name));
    output_printf(output, "  %s: {\"size\": %zu, \"alignment\": %zu, \"offsets\": [", name.bytes,
                  type->c_nbytes, type->c_alignment);
    for (size_t i = 0; i < type->nmembers; i++)
        output_printf(output, "%s%zu", i > 0 ? ", " : "", type->members[i].c_offset);
    output_string(output, "]}");
    buffer_free(&name);
}

bool layout_write_offsets(sercat_context *context, const struct declaration *declaration,
                          sercat_output *output)
{
    const char *separator = "{\n";

    if (!check_types(context, declaration))
        return false;
    for (size_t i = 0; i < declaration->ncustom_types; i++) {
        if (declaration->custom_types[i].c_nbytes == 0)
            continue;
        output_string(output, separator);
        write_type(&declaration->custom_types[i], output);
        separator = ",\n";
    }
    output_string(output, "\n}\n");
    return true;
}

bool layout_write_header(sercat_context *context, const struct declaration *declaration,
                         sercat_output *output)
{
    if (!check_types(context, declaration))
        return false;
    header_write(context, declaration, output);
    return true;
}
