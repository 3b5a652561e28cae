/*
 * The compiler's flags. Only those that change what the source means are passed on, since others
 * can make clang load a plugin, read more flags from a file, or write files.
 */
#include "clang_plugin.h"

#include <clang-c/CXCompilationDatabase.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum form {
    FORM_PLAIN,     /* one word, which begins so */
    FORM_VALUE,     /* its value is attached or is the next word */
    FORM_DIRECTORY, /* the same, and the value may be relative */
    FORM_HEADER     /* the same, and the value may also be found on the include path */
};

static const struct flag {
    const char *prefix;
    enum form form;
} kept_flags[] = {
    {"-I", FORM_DIRECTORY},
    {"-isystem", FORM_DIRECTORY},
    {"-iquote", FORM_DIRECTORY},
    {"-idirafter", FORM_DIRECTORY},
    {"-isysroot", FORM_DIRECTORY},
    {"--sysroot=", FORM_PLAIN},
    {"-include", FORM_HEADER},
    {"-imacros", FORM_HEADER},
    {"-D", FORM_VALUE},
    {"-U", FORM_VALUE},
    {"-target", FORM_VALUE},
    {"--target=", FORM_PLAIN},
    {"-std=", FORM_PLAIN},
    {"-stdlib=", FORM_PLAIN},
    {"-nostdinc", FORM_PLAIN},
    {"-m32", FORM_PLAIN},
    {"-m64", FORM_PLAIN},
    {"-march=", FORM_PLAIN},
    {"-msse", FORM_PLAIN},
    {"-mavx", FORM_PLAIN},
    {"-mfma", FORM_PLAIN},
    {"-mlong-double-", FORM_PLAIN},
    {"-fsigned-char", FORM_PLAIN},
    {"-funsigned-char", FORM_PLAIN},
    {"-fshort-enums", FORM_PLAIN},
    {"-fshort-wchar", FORM_PLAIN},
    {"-fpack-struct", FORM_PLAIN},
    {"-fms-extensions", FORM_PLAIN},
    {"-fchar8_t", FORM_PLAIN},
    {"-fno-char8_t", FORM_PLAIN},
    {"-ftemplate-depth", FORM_PLAIN},
    {"-pthread", FORM_PLAIN},
};

/* The flags that are left out and take the next word with them. */
#define FLAGS_WITH_A_WORD \
    "-Xclang -Xpreprocessor -Xlinker -mllvm -include-pch -o -x -MF -MT -MQ -MJ --config"

void words_add(sercat_context *context, struct words *words, const char *word)
{
    words->items = array_grow(context, words->items, words->count, sizeof *words->items);
    words->items[words->count++] = word;
}

static const struct flag *find_flag(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(kept_flags) && !text_begins(word, "-include-"); i++) {
        if (text_begins(word, kept_flags[i].prefix))
            return &kept_flags[i];
    }
    return NULL;
}

static const char *resolve(sercat_context *context, const char *directory, const char *value,
                           enum form form)
{
    const char *path = text_format(context, "%s/%s", directory, value);

    if (!*directory || form == FORM_VALUE || value[0] == '/')
        return value;
    return form == FORM_DIRECTORY || access(path, F_OK) == 0 ? path : value;
}

static bool is_without_effect(const char *word)
{
    return word[0] == '-' && word[1] && strchr("OWglLcw", word[1]) && !text_begins(word, "-Wp,");
}

/* directory is that of relative paths, or "" for the words of --cflags. */
static void keep_flags(sercat_context *context, struct words given, const char *directory,
                       struct words *flags)
{
    for (size_t i = 0; i < given.count; i++) {
        const char *word = given.items[i];
        const struct flag *flag = find_flag(word);

        if (!flag) {
            if (!*directory && !is_without_effect(word))
                sercat_report(context, SERCAT_WARNING, NULL, NULL,
                              "%s is left out; only flags for includes, macros, the language and "
                              "the target are used",
                              word);
            i += text_among(word, FLAGS_WITH_A_WORD);
        } else if (flag->form == FORM_PLAIN) {
            words_add(context, flags, word);
        } else {
            const char *value = word + strlen(flag->prefix);
            if (!*value && i + 1 < given.count)
                value = given.items[++i];
            words_add(context, flags, flag->prefix);
            words_add(context, flags, resolve(context, directory, value, flag->form));
        }
    }
}

/* Splits at white space, with a shell's quotes and backslashes, but expands nothing. */
static bool split(sercat_context *context, const char *text, struct words *words)
{
    char *out = sercat_allocate(context, strlen(text) + 1);
    char quote = '\0';

    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        words_add(context, words, out);
        for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == quote)
                quote = '\0';
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else if (*text == '\\' && quote != '\'' && text[1])
                *out++ = *++text;
            else
                *out++ = *text;
        }
        out++;
    }
    return !quote ||
           sercat_report(context, SERCAT_INVALID, NULL, NULL, "--cflags has an open quote");
}

/* ---- compile_commands.json ---- */

/* It is beside the source or above it, or in a directory "build" there. NULL if there is none. */
static const char *find_database(sercat_context *context, const char *path)
{
    for (const char *end = strrchr(path, '/'); end;
         end = memrchr(path, '/', (size_t)(end - path))) {
        const char *directory = text_format(context, "%.*s", (int)(end - path + 1), path);

        if (access(text_format(context, "%scompile_commands.json", directory), R_OK) == 0)
            return directory;
        if (access(text_format(context, "%sbuild/compile_commands.json", directory), R_OK) == 0)
            return text_format(context, "%sbuild/", directory);
    }
    return NULL;
}

/* For a file that is not listed, such as a header, libclang takes a similar file's command. */
static bool read_database(sercat_context *context, const char *directory, const char *path,
                          struct words *flags)
{
    CXCompilationDatabase_Error error;
    CXCompilationDatabase database = clang_CompilationDatabase_fromDirectory(directory, &error);
    struct words given = {0};

    if (error != CXCompilationDatabase_NoError)
        return sercat_report(context, SERCAT_INVALID, NULL, NULL,
                             "%scompile_commands.json cannot be read", directory);

    CXCompileCommands commands = clang_CompilationDatabase_getCompileCommands(database, path);
    CXCompileCommand command = clang_CompileCommands_getCommand(commands, 0);
    for (unsigned i = 1; i < clang_CompileCommand_getNumArgs(command); i++)
        words_add(context, &given, text_take(context, clang_CompileCommand_getArg(command, i)));
    if (command)
        keep_flags(context, given,
                   text_format(context, "%s/.",
                               text_take(context, clang_CompileCommand_getDirectory(command))),
                   flags);
    clang_CompileCommands_dispose(commands);
    clang_CompilationDatabase_dispose(database);
    return true;
}

bool flags_collect(sercat_context *context, const sercat_frontend_request *request,
                   struct words *flags)
{
    char path[PATH_MAX];
    struct words given = {0};
    const char *directory = realpath(request->file, path) ? find_database(context, path) : NULL;

    if ((directory && !read_database(context, directory, path, flags)) ||
        !split(context, request->flags, &given))
        return false;
    keep_flags(context, given, "", flags);
    return true;
}
