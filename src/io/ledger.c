#include "io/ledger.h"

#include "base/hash_table.h"

/* The key of a path is a hash of its bytes, so one pass gives the keys of all folders above it. */
#define ROOT_KEY 1

struct ledger {
    const sercat_context *context;
    struct hash_table accounts;
};

static void free_ledger(void *resource)
{
    struct ledger *ledger = resource;

    hash_table_free(&ledger->accounts);
}

struct ledger *ledger_new(sercat_context *context)
{
    struct ledger *ledger = sercat_allocate(context, sizeof *ledger);

    ledger->context = context;
    sercat_on_close(context, free_ledger, ledger);
    return ledger;
}

void ledger_add(struct ledger *ledger, const sercat_context *context, const char *path)
{
    uint64_t key = ROOT_KEY;

    if (context != ledger->context)
        return;
    for (const char *next = path; *next; next++) {
        bool ends_folder = next == path || *next == '/';

        if (ends_folder && hash_table_get(&ledger->accounts, key) == ACCOUNT_NONE)
            hash_table_put(&ledger->accounts, key, ACCOUNT_PARTIAL);
        key = hash_mix(key, (uint8_t)*next);
    }
    hash_table_put(&ledger->accounts, key, ACCOUNT_WHOLE);
}

enum account ledger_look_up(const struct ledger *ledger, const char *path)
{
    uint64_t key = ROOT_KEY;

    for (const char *next = path; *next; next++) {
        bool ends_folder = next == path || *next == '/';

        if (ends_folder && hash_table_get(&ledger->accounts, key) == ACCOUNT_WHOLE)
            return ACCOUNT_WHOLE;
        key = hash_mix(key, (uint8_t)*next);
    }
    return (enum account)hash_table_get(&ledger->accounts, key);
}
