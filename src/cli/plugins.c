/* sercat plugins: what is built in and what can be loaded. */
#include "cli/report/report.h"
#include "registry/registry.h"

static const char *interface_name(const struct offer *offer)
{
    if (offer->filter)
        return "filter";
    if (offer->frontend)
        return "frontend";
    return offer->encoding.operations ? "encoding" : "schema";
}

static struct text offer_description(const struct offer *offer)
{
    const char *description = offer->filter                ? offer->filter->description
                              : offer->frontend            ? offer->frontend->description
                              : offer->encoding.operations ? offer->encoding.operations->description
                                                           : offer->schema.operations->description;

    return text_of(description ? description : "");
}

static const char *offer_extensions(const struct offer *offer)
{
    const sercat_encoding *encoding = offer->encoding.operations;

    return encoding && encoding->extensions ? encoding->extensions : "";
}

static void print_plugin(const struct session *session, const struct plugin *plugin)
{
    sercat_context *context = session->context;

    output_printf(session->output, "%s%s%s%s\n  file      %s\n",
                  plugin != loader_plugins() ? "\n" : "",
                  terminal_colour(&context->settings, COLOUR_BOLD),
                  terminal_printable(context, text_of(plugin->manifest->description)),
                  terminal_colour(&context->settings, COLOUR_RESET),
                  terminal_printable(context, text_of(plugin->file ? plugin->file : "(built in)")));
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (offer->plugin != plugin)
            continue;
        output_printf(session->output, "  %-9s %-12s %s", interface_name(offer),
                      offer->export->name, terminal_printable(context, offer_description(offer)));
        if (*offer_extensions(offer))
            output_printf(session->output, " (%s)", offer_extensions(offer));
        output_byte(session->output, '\n');
    }
}

static void write_offer(struct report *report, const struct offer *offer)
{
    const sercat_encoding *encoding = offer->encoding.operations;

    report_begin_record(report, NULL);
    report_string(report, "name", offer->export->name);
    report_string(report, "interface", interface_name(offer));
    report_value(report, "description", node_string(offer_description(offer)));
    if (encoding) {
        report_begin_list(report, "extensions");
        for (const char *list = offer_extensions(offer); *(list += strspn(list, " "));) {
            struct text extension = {list, strcspn(list, " ")};
            report_value(report, NULL, node_string(extension));
            list += extension.nbytes;
        }
        report_end(report);
        report_value(report, "reads", node_boolean(registry_can_read(encoding)));
        report_value(report, "writes", node_boolean(encoding->write != NULL));
    }
    report_end(report);
}

static void write_plugin(sercat_output *output, const struct plugin *plugin)
{
    struct report report = {.output = output};

    report_begin_record(&report, NULL);
    report_string(&report, "description", plugin->manifest->description);
    report_value(&report, "file", plugin->file ? node_string(text_of(plugin->file)) : node_null());
    report_begin_list(&report, "exports");
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (offer->plugin == plugin)
            write_offer(&report, offer);
    }
    report_end(&report);
    report_end(&report);
}

static bool run(struct session *session)
{
    bool lists_formats = session_has(session, OPTION_FORMATS);

    if (lists_formats && session_has(session, OPTION_JSON))
        return terminal_message("--formats and --json cannot be combined");

    /* A broken plugin is an error, but the sound ones are still worth listing. */
    bool ok = installed_load_all(session->context, !lists_formats);
    for (const struct offer *offer = loader_offers(); lists_formats && offer; offer = offer->next) {
        if (offer->encoding.operations)
            output_printf(session->output, "%s\n", offer->encoding.name);
    }
    for (const struct plugin *plugin = loader_plugins(); !lists_formats && plugin;
         plugin = plugin->next) {
        if (session_has(session, OPTION_JSON))
            write_plugin(session->output, plugin);
        else
            print_plugin(session, plugin);
    }
    return ok;
}

static const struct command_option options[] = {
    {OPTION_PLUGIN, "--plugin FILE", "load this plugin too"},
    {OPTION_JSON, "--json", "print a line of JSON for each plugin"},
    {OPTION_FORMATS, "--formats", "print only the names for --from and --to"},
    {0},
};

const struct command plugins_command = {
    .name = "plugins",
    .operands = "",
    .summary = "list the formats and schemas, and where they come from",
    .description = "List what is built in, then the plugins from --plugin, from the directories\n"
                   "in SERCAT_PLUGIN_PATH, and from the installation.\n",
    .example = "  sercat plugins --json\n",
    .options = options,
    .run = run,
};
