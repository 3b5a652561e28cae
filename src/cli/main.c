#include "base/system.h"
#include "cli/session.h"
#include "io/emergency.h"
#include "parallel/parallel.h"
#include "tree/pieces.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COMMAND_WIDTH 12

enum status {
    STATUS_OK = 0,
    STATUS_FOUND = 1, /* a difference or a fault */
    STATUS_TROUBLE = 2
};

static const struct command *const commands[] = {
    &cat_command,         &convert_command, &info_command,    &diff_command,
    &validate_command,    &types_command,   &log_command,     &path_command,
    &load_params_command, &set_command,     &plugins_command,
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
    die("", problem_describe(context, context_first_error(context)));
}

static void on_input_shrunk(const char *file)
{
    die(file, ": the file shrank or became unreadable while it was being read");
}

static void print_help(FILE *stream)
{
    fputs("Usage: sercat COMMAND [OPTION...] [OPERAND...]\n"
          "\n"
          "Print, convert, edit, compare and check saved archives: cereal (such as\n"
          "mlpack's models), Boost XML, PyTorch, safetensors, GGUF, model directories,\n"
          "pickles, MessagePack, HDF5, Zarr, NumPy, sparse matrices, Shogun and LibSPN.\n"
          "\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-*s %s\n", COMMAND_WIDTH, commands[i]->name, commands[i]->summary);
    fputs("\n"
          "Options:\n"
          "  -h, --help     show this help; after a command, its options and an example\n"
          "      --version  show the version\n"
          "\n"
          "Example:\n"
          "  sercat cat model.bin | jq .\n"
          "\n"
          "Exit status: 0 fine, 1 a difference or a fault was found, 2 trouble.\n"
          "The manual is sercat(1).\n",
          stream);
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
        options_print_help(command);
        return finish_printing();
    }
    terminal_show_progress();
    bool ok = session_start(session) && command->run(session);
    if (!session_end(session) || !ok)
        return STATUS_TROUBLE;
    return session->has_found ? STATUS_FOUND : STATUS_OK;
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

/* words are the name of a command and all that follows it. */
static _Noreturn void run_command(void *words)
{
    const struct command *command = find_command(*(char **)words);
    struct session session = {0};
    enum status status = STATUS_TROUBLE;

    if (command && options_parse(&session.options, command, (char **)words + 1))
        status = run_session(&session, command);
    options_free(&session.options);
    exit((int)status);
}

static _Noreturn void start_command(char **words)
{
    if (getenv("SERCAT_TINY_THRESHOLDS"))
        thresholds_make_tiny();
    system_tune_allocator();
    memory_on_exhaustion(on_memory_exhausted);
    deferred_on_failure(on_read_failure);
    emergency_install(on_input_shrunk);
    thread_hand_over(run_command, words);
    die("", "out of memory: there is no room for a stack");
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
        print_help(stderr);
        return STATUS_TROUBLE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_help(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        puts("sercat " PACKAGE_VERSION);
    else
        start_command(argv + 1);
    return (int)finish_printing();
}
