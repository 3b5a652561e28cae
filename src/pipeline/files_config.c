/* Keeping a model's config.json true to the weights that are written beside it, of files.h. */
#include "io/output.h"
#include "pipeline/files.h"

/* If text begins with a key whose value is a string: that string, without its quotes. */
static bool get_string(struct text text, const char *quoted_key, struct text *value)
{
    if (!text_starts_with(text, quoted_key))
        return false;
    text = text_skip(text, strlen(quoted_key));
    while (text.nbytes > 0 && strchr(": \t\r\n", text.bytes[0]))
        text = text_skip(text, 1);

    const char *end =
        text_starts_with(text, "\"") ? memchr(text.bytes + 1, '"', text.nbytes - 1) : NULL;
    if (end)
        *value = (struct text){text.bytes + 1, (size_t)(end - text.bytes - 1)};
    return end != NULL;
}

static bool get_float_name(struct text text, struct text *name)
{
    if (!get_string(text, "\"dtype\"", name) && !get_string(text, "\"torch_dtype\"", name))
        return false;

    const sercat_element *element = sercat_element_named(name->bytes, name->nbytes);
    return element && element_is_float(element->type);
}

void files_write_config(sercat_output *output, struct text config, enum sercat_type dtype)
{
    /* No model computes in float8, so its weights are widened when they are loaded. */
    bool changes_type = dtype != SERCAT_TYPE_NONE && element_traits[dtype].element.nbytes > 1;
    struct text value;

    while (config.nbytes > 0) {
        size_t nbytes = 1;

        if (changes_type && get_float_name(config, &value)) {
            sercat_write(output, config.bytes, (size_t)(value.bytes - config.bytes));
            output_printf(output, "%s\"", element_python_name(dtype));
            nbytes = (size_t)(value.bytes - config.bytes) + value.nbytes + 1;
        } else if (get_string(config, "\"transformers_weights\"", &value)) {
            output_string(output, "\"transformers_weights\": null");
            nbytes = (size_t)(value.bytes - config.bytes) + value.nbytes + 1;
        } else {
            output_byte(output, config.bytes[0]);
        }
        config = text_skip(config, nbytes);
    }
}
