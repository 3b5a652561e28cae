/* sercat plugins: what is built in and what can be loaded. */
#include "cli/session.h"
#include "cli/terminal.h"
#include "registry/installed.h"
#include "registry/loader.h"

static const char *interface_name(const struct offer *offer)
{
    return offer->encoding.operations ? "encoding" : "schema";
}

static struct text offer_description(const struct offer *offer)
{
    const char *description = offer->encoding.operations ? offer->encoding.operations->description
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

    buffer_printf(text, "  %-9s %-10s ", interface_name(offer), offer->export->name);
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

static void describe_extensions_as_json(const char *list, struct buffer *text)
{
    buffer_append_string(text, "[");
    for (const char *separator = ""; *(list += strspn(list, " ")); separator = ",") {
        size_t nbytes = strcspn(list, " ");

        buffer_append_string(text, separator);
        buffer_append_quoted(text, (struct text){list, nbytes});
        list += nbytes;
    }
    buffer_append_string(text, "]");
}

static void describe_offer_as_json(const struct offer *offer, struct buffer *text)
{
    const sercat_encoding *encoding = offer->encoding.operations;

    buffer_append_string(text, "{\"name\":");
    buffer_append_quoted(text, text_of(offer->export->name));
    buffer_printf(text, ",\"interface\":\"%s\",\"description\":", interface_name(offer));
    buffer_append_quoted(text, offer_description(offer));
    if (encoding) {
        buffer_append_string(text, ",\"extensions\":");
        describe_extensions_as_json(offer_extensions(offer), text);
        buffer_printf(text, ",\"reads\":%s,\"writes\":%s", encoding->read ? "true" : "false",
                      encoding->write ? "true" : "false");
    }
    buffer_append_string(text, "}");
}

static void describe_plugin_as_json(const struct plugin *plugin, struct buffer *text)
{
    const char *separator = "";

    buffer_append_string(text, "{\"description\":");
    buffer_append_quoted(text, text_of(plugin->manifest->description));
    buffer_append_string(text, ",\"file\":");
    if (plugin->file)
        buffer_append_quoted(text, text_of(plugin->file));
    else
        buffer_append_string(text, "null");
    buffer_append_string(text, ",\"exports\":[");
    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (offer->plugin != plugin)
            continue;
        buffer_append_string(text, separator);
        describe_offer_as_json(offer, text);
        separator = ",";
    }
    buffer_append_string(text, "]}\n");
}

static void describe_plugins(const struct session *session, struct buffer *text)
{
    for (const struct plugin *plugin = loader_plugins(); plugin; plugin = plugin->next) {
        if (session_has(session, OPTION_JSON))
            describe_plugin_as_json(plugin, text);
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
    bool ok = installed_load_all(session->context);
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
    .summary = "list the encodings and schemas, and where they come from",
    .description = "Lists what is built in, then the plugins from --plugin, from the directories\n"
                   "in SERCAT_PLUGIN_PATH, and from the installation.\n",
    .example = "  sercat plugins --json\n",
    .options = options,
    .run = run,
};
