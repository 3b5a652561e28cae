#include "base/memory.h"
#include "base/system.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "io/emergency.h"
#include "parallel/parallel.h"
#include "tree/pieces.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &cat_command,         &convert_command, &info_command,    &diff_command,
    &validate_command,    &types_command,   &log_command,     &path_command,
    &load_params_command, &set_command,     &plugins_command,
};

struct invocation {
    const struct command *command;
    int nwords;
    char **words;
};

/* Exits with a message. It allocates nothing, and is safe in a signal handler. */
static _Noreturn void die(const char *file, const char *message)
{
    const char *const parts[] = {"sercat: ", file, message, "\n"};

    emergency_clean_up();
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    }
    _exit(STATUS_TROUBLE);
}

static void on_memory_exhausted(void)
{
    die("", "out of memory");
}

static void on_read_failure(sercat_context *context)
{
    struct buffer line = {0};

    problem_describe(context_first_error(context), &line);
    die("", buffer_string(&line));
}

static void on_input_shrunk(const char *file)
{
    die(file, ": the file shrank or became unreadable while it was being read");
}

/* Help and the version go through stdio. */
static enum status finish_printing(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return STATUS_OK;
    terminal_message("cannot write to standard output: %s", strerror(errno));
    return STATUS_TROUBLE;
}

static enum status run_session(struct session *session, const struct command *command)
{
    if (session_has(session, OPTION_HELP)) {
        help_command(stdout, command);
        return finish_printing();
    }
    terminal_show_progress();
    return session_end(session, session_start(session) ? command->run(session) : STATUS_TROUBLE);
}

static _Noreturn void invoke(void *state)
{
    const struct invocation *invocation = state;
    struct session session = {0};
    enum status status = STATUS_TROUBLE;

    if (options_parse(&session.options, invocation->command, invocation->nwords, invocation->words))
        status = run_session(&session, invocation->command);
    options_free(&session.options);
    exit((int)status);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    }
    if (name[0] == '-')
        terminal_message("a command must come before %s; see sercat --help", name);
    else if (access(name, F_OK) == 0)
        terminal_message("'%s' is a file, not a command; to print it, use sercat cat", name);
    else
        terminal_message("'%s' is not a command; see sercat --help", name);
    return NULL;
}

static enum status run_command(const char *name, int nwords, char **words)
{
    struct invocation invocation = {find_command(name), nwords, words};

    if (!invocation.command)
        return STATUS_TROUBLE;
    if (getenv("SERCAT_TINY_THRESHOLDS"))
        thresholds_make_tiny();
    system_tune_allocator();
    memory_on_exhaustion(on_memory_exhausted);
    deferred_on_failure(on_read_failure);
    emergency_install(on_input_shrunk);
    thread_hand_over(invoke, &invocation);
    terminal_message("out of memory: there is no room for a stack");
    return STATUS_TROUBLE;
}

/* A closed standard stream must fail only when it is used, and no other file may get its number. */
static void fill_closed_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    if (argc < 2) {
        help_program(stderr, commands, COUNT_OF(commands));
        return STATUS_TROUBLE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        help_program(stdout, commands, COUNT_OF(commands));
    else if (strcmp(argv[1], "--version") == 0)
        puts("sercat " PACKAGE_VERSION);
    else
        return (int)run_command(argv[1], argc - 2, argv + 2);
    return (int)finish_printing();
}
