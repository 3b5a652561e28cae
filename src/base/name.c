#include "base/name.h"

#include "base/hash_table.h"
#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <pthread.h>

#define NUMBERED_PREFIX "value"
#define NUMBERED_PREFIX_NBYTES (sizeof NUMBERED_PREFIX - 1)
#define NUMBERED_MAX_NDIGITS 10
#define MAX_NNAMES (NAME_VALUE0 / 2)
#define BLOCK_NNAMES 16384
#define NRECENT 256

struct interned {
    struct text text; /* padded to the size of a name_buffer, if is_word */
    bool is_word;
};

static struct {
    struct interned *blocks[MAX_NNAMES / BLOCK_NNAMES]; /* entries never move, so need no lock */
    struct arena arena;
    name_id nnames;
    struct hash_table ids; /* by the hash of the text; after a collision, by the next number */
} interned;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct interned *entry_of(name_id name)
{
    return &interned.blocks[name / BLOCK_NNAMES][name % BLOCK_NNAMES];
}

/* NAME_NONE unless the text is "value" and a decimal number without leading zeros. */
static name_id parse_numbered(struct text text)
{
    if (text.nbytes <= NUMBERED_PREFIX_NBYTES ||
        memcmp(text.bytes, NUMBERED_PREFIX, NUMBERED_PREFIX_NBYTES) != 0)
        return NAME_NONE;
    struct text digits = text_skip(text, NUMBERED_PREFIX_NBYTES);
    if (digits.nbytes > NUMBERED_MAX_NDIGITS || (digits.nbytes > 1 && digits.bytes[0] == '0'))
        return NAME_NONE;
    uint64_t number = 0;
    for (size_t i = 0; i < digits.nbytes; i++) {
        unsigned digit = (unsigned)(digits.bytes[i] - '0');
        if (digit > 9)
            return NAME_NONE;
        number = number * 10 + digit;
    }
    return number < NAME_VALUE0 ? NAME_VALUE0 + (name_id)number : NAME_NONE;
}

/* FNV-1a. The seed is a randomised address, so that no file can be made to collide. */
static uint64_t hash(struct text text)
{
    uint64_t value = (uintptr_t)&interned;

    for (size_t i = 0; i < text.nbytes; i++)
        value = (value ^ (uint8_t)text.bytes[i]) * UINT64_C(0x100000001B3);
    return value;
}

static bool is_word(struct text text)
{
    if (text.nbytes == 0 || text.nbytes >= sizeof(struct name_buffer))
        return false;
    for (size_t i = 0; i < text.nbytes; i++) {
        if (!isalnum((uint8_t)text.bytes[i]) && text.bytes[i] != '_')
            return false;
    }
    return !memmem(text.bytes, text.nbytes, "_x", 2);
}

static name_id add_text(struct text text)
{
    struct interned entry = {text, is_word(text)};

    if (entry.is_word)
        entry.text.bytes = memcpy(arena_allocate(&interned.arena, sizeof(struct name_buffer)),
                                  text.bytes, text.nbytes);
    else
        entry.text.bytes = arena_copy(&interned.arena, text.bytes, text.nbytes);
    name_id name = ++interned.nnames;
    if (name == MAX_NNAMES)
        memory_exhausted();
    if (!interned.blocks[name / BLOCK_NNAMES])
        interned.blocks[name / BLOCK_NNAMES] = memory_allocate(BLOCK_NNAMES, sizeof entry);
    *entry_of(name) = entry;
    return name;
}

static name_id find_or_add(struct text text, uint64_t key)
{
    for (name_id name; (name = (name_id)hash_table_get(&interned.ids, key)); key++)
        if (text_same(entry_of(name)->text, text))
            return name;
    name_id name = add_text(text);
    hash_table_put(&interned.ids, key, name);
    return name;
}

name_id name_intern(struct text text)
{
    static _Thread_local name_id recent[NRECENT];
    name_id numbered = parse_numbered(text);

    if (numbered != NAME_NONE)
        return numbered;
    uint64_t key = hash(text);
    name_id *name = &recent[key % NRECENT];
    if (*name == NAME_NONE || !text_same(entry_of(*name)->text, text)) {
        pthread_mutex_lock(&lock);
        *name = find_or_add(text, key);
        pthread_mutex_unlock(&lock);
    }
    return *name;
}

name_id name_of(const char *string)
{
    return name_intern(text_of(string));
}

char *name_format_numbered(char *text, uint64_t number)
{
    memcpy(text, NUMBERED_PREFIX, NUMBERED_PREFIX_NBYTES);
    return number_format_unsigned(text + NUMBERED_PREFIX_NBYTES, number);
}

bool name_is_word(name_id name)
{
    return name_is_numbered(name) || (name != NAME_NONE && entry_of(name)->is_word);
}

char *name_format_word(char *text, name_id word)
{
    if (name_is_numbered(word))
        return name_format_numbered(text, word - NAME_VALUE0);
    struct text spelling = entry_of(word)->text;
    memcpy(text, spelling.bytes, sizeof(struct name_buffer));
    return text + spelling.nbytes;
}

struct text name_text(name_id name, struct name_buffer *scratch)
{
    if (name == NAME_NONE)
        return text_of("");
    if (!name_is_numbered(name))
        return entry_of(name)->text;
    char *end = name_format_numbered(scratch->bytes, name - NAME_VALUE0);
    *end = '\0';
    return (struct text){scratch->bytes, (size_t)(end - scratch->bytes)};
}

bool name_is(name_id name, const char *string)
{
    struct name_buffer scratch;

    return name != NAME_NONE && text_equals(name_text(name, &scratch), string);
}
