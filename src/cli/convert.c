#include "cli/session.h"

static enum status run(struct session *session)
{
    const char **operands = session->options.operands.items;
    struct archive archive;

    session->reading.will_save = true;
    session->reading.leaves_files = true;
    archive_init(&archive, &session->reading, operands[0]);
    bool ok = archive_load(&archive) &&
              (!session->options.given[OPTION_UPGRADE] || archive_upgrade(&archive)) &&
              session_save(session, &archive, operands[1]);
    session_close(session, &archive);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct command_option options[] = {
    {OPTION_TO, "the output's format, if its extension does not say"},
    {OPTION_RENAME, "rename values, as in 'module.*=*'; may be repeated"},
    {OPTION_IGNORE, "leave out what a path matches; may be repeated"},
    {OPTION_DTYPE, "round all float arrays to a type, such as bfloat16"},
    {OPTION_LAYOUT, "store tensors as CSR, COOR, DMATC, ..."},
    {OPTION_COMPRESS, "from 0 to 9, for hdf5, npz, zarr, and .gz or the like"},
    {OPTION_SHARD_SIZE, "the most data in a file of --to shards; by default 5G"},
    {OPTION_LOSSY, "only warn of what the output cannot hold"},
    {OPTION_UPGRADE, "write each class at its current version in --types"},
    {0, NULL},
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
