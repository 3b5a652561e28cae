#include "cli/session.h"

static bool run(struct session *session)
{
    const char **operands = session->options.operands.items;
    struct archive archive;

    session->reading.will_save = true;
    session->reading.leaves_files = true;
    session->saving.operand = operands[1];
    archive_init(&archive, &session->reading, operands[0]);
    bool ok = archive_load(&archive) &&
              (!session->options.given[OPTION_UPGRADE] || archive_upgrade(&archive)) &&
              session_save(session, &archive);
    session_close(session, &archive);
    return ok;
}

static const struct command_option options[] = {
    {OPTION_TO, "--to FORMAT", "the output's format, if its extension does not say"},
    {OPTION_RENAME, "--rename FROM=TO", "rename values, as in 'module.*=*'; may be repeated"},
    {OPTION_IGNORE, "--ignore PATH", "leave out what a path matches; may be repeated"},
    {OPTION_DTYPE, "--dtype DTYPE", "round all float arrays to a type, such as bfloat16"},
    {OPTION_LAYOUT, "--layout LAYOUT", "store tensors as CSR, COOR, DMATC, ..."},
    {OPTION_COMPRESS, "--compress LEVEL", "from 0 to 9, for hdf5, npz, zarr, and .gz or the like"},
    {OPTION_SHARD_SIZE, "--shard-size BYTES",
     "the most data in a file of --to shards; by default 5G"},
    {OPTION_LOSSY, "--lossy", "only warn of what the output cannot hold"},
    {OPTION_UPGRADE, "--upgrade", "write each class at its current version in --types"},
    {0},
};

const struct command convert_command = {
    .name = "convert",
    .operands = "IN OUT",
    .summary = "write an archive in another format",
    .description = "Write IN to OUT, keeping every value or stopping at the first that OUT cannot\n"
                   "hold. OUT appears whole or not at all. Either may be - for a pipe.\n"
                   "\n"
                   "Formats: json, xml, binary, portable, spn, shogun-ascii, torch, safetensors,\n"
                   "shards (a model's directory), hdf5, zarr, npz, npy, mtx, scipy, plain. A name\n"
                   "that ends in .gz, .zz, .bz2, .xz, .lzma, .zst or .lz4 is compressed.\n",
    .example = "  sercat convert model.json model.bin\n"
               "  sercat convert net.pt net.safetensors --rename 'module.*=*' --dtype bfloat16\n"
               "  sercat cat m.json | jq '.Model.b = 0' | sercat convert - m.bin --like m.json\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = options,
    .reads_archives = true,
    .run = run,
};
