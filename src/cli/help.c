/* --help, from the tables of commands and options. */
#include "cli/command.h"

#define COMMAND_WIDTH 12
#define OPTION_WIDTH 22

void help_program(FILE *stream, const struct command *const *commands, size_t ncommands)
{
    fputs("Usage: sercat COMMAND [OPTION...] [OPERAND...]\n"
          "\n"
          "Print, convert, edit, compare and check saved archives: cereal (such as\n"
          "mlpack's models), Boost XML, PyTorch, safetensors, GGUF, model directories,\n"
          "pickles, MessagePack, HDF5, Zarr, NumPy, sparse matrices, Shogun and LibSPN.\n"
          "\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < ncommands; i++)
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

static void list_options(FILE *stream, const struct command_option *options)
{
    struct buffer spelling = {0};

    for (; options && options->help; options++) {
        buffer_clear(&spelling);
        options_describe(options->id, &spelling);
        fprintf(stream, "  %-*s  %s\n", OPTION_WIDTH, buffer_string(&spelling), options->help);
    }
    buffer_free(&spelling);
}

void help_command(FILE *stream, const struct command *command)
{
    fprintf(stream, "Usage: sercat %s [OPTION...]%s%s\n\n%s\nOptions:\n", command->name,
            *command->operands ? " " : "", command->operands, command->description);
    list_options(stream, command->options);
    if (command->reads_archives)
        list_options(stream, reading_options);
    list_options(stream, general_options);
    fprintf(stream, "\nExample:\n%s", command->example);
}
