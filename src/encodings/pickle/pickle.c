#include "encodings/pickle/pickle.h"

#include "encodings/pickle/objects.h"
#include "io/input.h"
#include "tree/collection.h"
#include "tree/form.h"

static int bid(const sercat_input *input)
{
    if (torch_is_zip(input))
        return SERCAT_BID_CERTAIN;
    return input->content.bytes ? opcodes_bid(input->content) : SERCAT_BID_NO;
}

static bool run_member(struct pickle *pickle, const sercat_input *input, const char *part,
                       struct py_value *root)
{
    return torch_run_zip(pickle, input, part, root) &&
           (pickle->rest.nbytes == 0 ||
            sercat_report(pickle->context, SERCAT_INVALID, pickle->rest.bytes, NULL,
                          "%zu bytes follow the pickle in %s.pkl", pickle->rest.nbytes, part));
}

static bool run(struct pickle *pickle, const sercat_input *input, struct py_value *root)
{
    if (torch_is_zip(input))
        return run_member(pickle, input, "data", root);
    pickle->rest = input->content;
    view_allow(pickle, pickle->rest.nbytes);
    if (!machine_run(pickle, root) || (torch_is_legacy(*root) && !torch_run_legacy(pickle, root)))
        return false;
    view_allow(pickle, input->content.nbytes - pickle->rest.nbytes);
    return true;
}

static bool check_end(const struct pickle *pickle, sercat_reading *reading)
{
    struct text rest = opcodes_skip_space(pickle->rest);

    reading->nbytes_left = rest.nbytes;
    return rest.nbytes == 0 || reading->many ||
           sercat_report(pickle->context, SERCAT_INVALID, rest.bytes, NULL,
                         "%zu bytes follow the pickle; if they are more pickles, use --many",
                         rest.nbytes);
}

/* TorchScript keeps the tensors that its code refers to, such as frozen weights, apart. */
static sercat_node *add_constants(sercat_context *context, const sercat_input *input,
                                  sercat_reading *reading, sercat_node *module)
{
    struct pickle pickle = {context, sercat_builder_new(context), .decoding = decoding_of(reading)};
    struct collection members = {.context = context};
    struct py_value root;
    const sercat_node *constants =
        run_member(&pickle, input, "constants", &root) ? view_make(&pickle, root) : NULL;

    pickle_free(&pickle);
    if (!constants)
        return NULL;
    collection_add_all(&members, module);
    collection_add(&members, name_of("$constants"), *constants);
    *module = collection_record(&members);
    node_set_source(module, form_source(FORM_INSTANCE));
    return module;
}

static sercat_node *read_with(sercat_context *context, const sercat_input *input,
                              sercat_reading *reading)
{
    struct pickle pickle = {context, sercat_builder_new(context), .decoding = decoding_of(reading)};
    struct py_value root;
    bool ok = run(&pickle, input, &root) && check_end(&pickle, reading);
    sercat_node *tree = ok ? view_make(&pickle, root) : NULL;

    pickle_free(&pickle);
    if (tree && node_kind(tree) == SERCAT_RECORD && sercat_input_has(input, "constants.pkl"))
        return add_constants(context, input, reading, tree);
    return tree;
}

const void *pickle_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Python pickles and PyTorch checkpoints, as data",
        .extensions = ".pkl .pickle",
        .model = SERCAT_MODEL_VIEW,
        .separator = '.',
        .bid = bid,
        .read_with = read_with,
    };

    return &encoding;
}

/* It has no bid, since the other encoding reads the same files. */
const void *pickle_torch_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "PyTorch checkpoints, as torch.save writes them",
        .extensions = ".pt .pth .ckpt",
        .model = SERCAT_MODEL_VIEW,
        .separator = '.',
        .read_with = read_with,
        .write = torch_write,
    };

    return &encoding;
}
