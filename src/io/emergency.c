#include "io/emergency.h"

#include "io/directory.h"
#include "io/reading.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const char *_Atomic unfinished;
/* A plugin's child process inherits the handlers, but the output is not its to remove. */
static pid_t unfinished_owner;
static void (*_Atomic wipe_terminal)(void);
static void (*tell_input_shrunk)(const char *file);

void emergency_set_unfinished(const char *path)
{
    unfinished_owner = getpid();
    unfinished = path;
}

void emergency_set_wiper(void (*wiper)(void))
{
    wipe_terminal = wiper;
}

void emergency_clean_up(void)
{
    const char *path = unfinished;
    void (*wiper)(void) = wipe_terminal;

    if (wiper)
        wiper();
    if (path && unfinished_owner == getpid())
        directory_remove_all(path);
}

static void clean_up_and_die(int number)
{
    emergency_clean_up();
    /* The signal is blocked here, and strikes when the handler returns. */
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void handle_bus_error(int number, siginfo_t *details, void *registers)
{
    static atomic_flag is_handled = ATOMIC_FLAG_INIT;
    const char *file = mapping_name_at(details->si_addr);

    (void)registers;
    if (!file) {
        clean_up_and_die(number);
        return;
    }
    /* Every thread that reads the file comes here. The first ends the program. */
    while (atomic_flag_test_and_set(&is_handled))
        pause();
    emergency_clean_up();
    tell_input_shrunk(file);
}

void emergency_install(void (*on_input_shrunk)(const char *file))
{
    static const int fatal[] = {SIGABRT, SIGALRM, SIGHUP,  SIGINT,  SIGPIPE,
                                SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    struct sigaction action = {.sa_handler = clean_up_and_die};

    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction inherited;

        /* A signal that the parent ignores, as nohup does, stays ignored. */
        if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
    }
    (void)signal(SIGXFSZ, SIG_IGN);

    tell_input_shrunk = on_input_shrunk;
    action.sa_sigaction = handle_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, NULL);
}
