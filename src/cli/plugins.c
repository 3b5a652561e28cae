/* sercat plugins: what is built in and what can be loaded. */
#include "cli/report/report.h"
#include "cli/terminal.h"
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

static void describe_offer(const struct offer *offer, struct buffer *text)
{
    const char *extensions = offer_extensions(offer);

    buffer_printf(text, "  %-9s %-12s ", interface_name(offer), offer->export->name);
    buffer_append_printable(text, offer_description(offer));
    if (*extensions)
        buffer_printf(text, " (%s)", extensions);
    buffer_append_string(text, "\n");
}

static void describe_plugin(const struct plugin *plugin, const struct settings *settings,
                            struct buffer *text)
{
    if (plugin != loader_plugins())
        buffer_append_string(text, "\n");
    buffer_append_string(text, terminal_colour(settings, COLOUR_BOLD));
    buffer_append_printable(text, text_of(plugin->manifest->description));
    buffer_printf(text, "%s\n  file      ", terminal_colour(settings, COLOUR_RESET));
    buffer_append_printable(text, text_of(plugin->file ? plugin->file : "(built in)"));
    buffer_append_string(text, "\n");
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (offer->plugin == plugin)
            describe_offer(offer, text);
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
        report_end_list(report);
        report_value(report, "reads", node_boolean(registry_can_read(encoding)));
        report_value(report, "writes", node_boolean(encoding->write != NULL));
    }
    report_end_record(report);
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
    report_end_list(&report);
    report_end_record(&report);
}

static void describe_plugins(const struct session *session, struct buffer *text)
{
    for (const struct plugin *plugin = loader_plugins(); plugin; plugin = plugin->next) {
        if (session_has(session, OPTION_JSON))
            write_plugin(session->output, plugin);
        else
            describe_plugin(plugin, &session->options.settings, text);
    }
}

static void describe_formats(struct buffer *text)
{
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (offer->encoding.operations)
            buffer_printf(text, "%s\n", offer->encoding.name);
    }
}

static enum status run(struct session *session)
{
    struct buffer text = {0};

    if (session_has(session, OPTION_FORMATS) && session_has(session, OPTION_JSON)) {
        terminal_message("--formats and --json cannot be combined");
        return STATUS_TROUBLE;
    }

    /* A broken plugin is an error, but the sound ones are still worth listing. */
    bool ok = installed_load_all(session->context, !session_has(session, OPTION_FORMATS));
    if (session_has(session, OPTION_FORMATS))
        describe_formats(&text);
    else
        describe_plugins(session, &text);
    output_string(session->output, buffer_string(&text));
    buffer_free(&text);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct command_option options[] = {
    {OPTION_PLUGIN, "load this plugin too"},
    {OPTION_JSON, "print a line of JSON for each plugin"},
    {OPTION_FORMATS, "print only the names for --from and --to"},
    {0, NULL},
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
