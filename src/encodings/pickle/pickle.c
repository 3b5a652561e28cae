/* Python's pickles, and the files of torch.save, as data. Nothing in them is run. */
#include "encodings/encodings.h"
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

static bool run_file(struct pickle *pickle, struct text file, struct py_value *root)
{
    sercat_reading *reading = &pickle->decoding->reading;

    pickle->rest = file;
    view_allow(pickle, file.nbytes);
    if (!torch_run_file(pickle, root))
        return false;
    view_allow(pickle, file.nbytes - pickle->rest.nbytes);

    /* A pickle that is text may end with a newline. */
    struct text rest = text_trim_start(pickle->rest);
    reading->nbytes_left = rest.nbytes;
    return rest.nbytes == 0 || reading->many ||
           sercat_report(pickle->context, SERCAT_INVALID, rest.bytes, NULL,
                         "%zu bytes follow the pickle; if they are more pickles, use --many",
                         rest.nbytes);
}

/* part is as for torch_run_zip(), or NULL if the input is no such archive. */
static sercat_node *read_part(sercat_context *context, const sercat_input *input, const char *part,
                              sercat_reading *reading)
{
    struct pickle pickle = {context, sercat_builder_new(context), .decoding = decoding_of(reading)};
    struct py_value root;
    bool ok = part ? torch_run_zip(&pickle, input, part, &root)
                   : run_file(&pickle, input->content, &root);
    sercat_node *tree = ok ? view_make(&pickle, root) : NULL;

    pickle_free(&pickle);
    return tree;
}

static sercat_node *read_with(sercat_context *context, const sercat_input *input,
                              sercat_reading *reading)
{
    sercat_node *tree = read_part(context, input, torch_is_zip(input) ? "data" : NULL, reading);
    struct collection members = {.context = context};

    /* TorchScript keeps the tensors that its code refers to, such as frozen weights, apart. */
    if (!tree || node_kind(tree) != SERCAT_RECORD || !sercat_input_has(input, "constants.pkl"))
        return tree;
    const sercat_node *constants = read_part(context, input, "constants", reading);
    if (!constants)
        return NULL;
    collection_add_all(&members, tree);
    collection_add(&members, name_of("$constants"), *constants);
    *tree = collection_record(&members);
    node_set_source(tree, form_source(FORM_INSTANCE));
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
