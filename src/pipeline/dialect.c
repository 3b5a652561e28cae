/* --dialect: words that some releases of a program spell differently in text. */
#include "pipeline/catalogue.h"

#include <ctype.h>

static bool is_word_part(char byte)
{
    return isalnum((uint8_t)byte) || byte == '_';
}

static void replace_in_string(sercat_context *context, const sercat_node *words,
                              sercat_node *string)
{
    struct text rest = node_text(string);
    struct buffer result = {0};

    while (rest.nbytes > 0) {
        struct text word = {rest.bytes, 1};
        while (word.nbytes < rest.nbytes && is_word_part(rest.bytes[0]) &&
               is_word_part(rest.bytes[word.nbytes]))
            word.nbytes++;
        rest = text_skip(rest, word.nbytes);
        for (struct cursor cursor = cursor_start(words); cursor_next(&cursor);) {
            if (text_equals(word, NAME_STRING(cursor.label)) && node_get_string(cursor.item, &word))
                break;
        }
        buffer_append(&result, word.bytes, word.nbytes);
    }
    size_t nbytes = result.nbytes;
    node_set_text(string, (struct text){context_take(context, &result), nbytes});
}

static void replace_words(sercat_context *context, const sercat_node *words, sercat_node *node)
{
    if (node_kind(node) == SERCAT_STRING)
        replace_in_string(context, words, node);
    for (sercat_node *part = NULL; node_next_part(node, &part);)
        replace_words(context, words, part);
}

bool dialect_apply(const struct library *library, const char *dialect)
{
    const sercat_node *words = node_member(node_member(library->document, "dialects"), dialect);

    for (sercat_node *part = NULL; words && node_next_part(library->document, &part);) {
        if (name_is(node_name(part), "custom_types") || name_is(node_name(part), "roots") ||
            name_is(node_name(part), "root"))
            replace_words(library->context, words, part);
    }
    return words != NULL;
}
