#include "encodings/pickle/pickle.h"

#include "encodings/pickle/objects.h"
#include "io/input.h"

#include <ctype.h>

static int bid(const sercat_input *input)
{
    if (torch_is_zip(input))
        return SERCAT_BID_CERTAIN;
    return input->content.bytes ? opcodes_bid(input->content) : SERCAT_BID_NO;
}

static bool run(struct pickle *pickle, const sercat_input *input, struct py_value *root)
{
    if (torch_is_zip(input))
        return torch_run_zip(pickle, input, root);
    pickle->rest = input->content;
    view_allow(pickle, pickle->rest.nbytes);
    return machine_run(pickle, root) && (!torch_is_legacy(*root) || torch_run_legacy(pickle, root));
}

/* An editor may have added a newline to a pickle that is text. */
static bool check_end(const struct pickle *pickle)
{
    struct text rest = pickle->rest;

    while (rest.nbytes > 0 && isspace((uint8_t)rest.bytes[0]))
        rest = text_skip(rest, 1);
    return rest.nbytes == 0 || sercat_report(pickle->context, SERCAT_INVALID, rest.bytes, NULL,
                                             "%zu bytes follow the pickle", rest.nbytes);
}

static sercat_node *read_pickle(sercat_context *context, const sercat_input *input)
{
    struct pickle pickle = {.context = context, .builder = sercat_builder_new(context)};
    struct py_value root;
    sercat_node *tree =
        run(&pickle, input, &root) && check_end(&pickle) ? view_make(&pickle, root) : NULL;

    pickle_free(&pickle);
    return tree;
}

const void *pickle_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Python pickles and PyTorch checkpoints, as data",
        .extensions = ".pkl .pickle .pt .pth .ckpt",
        .model = SERCAT_MODEL_VIEW,
        .bid = bid,
        .read = read_pickle,
    };

    return &encoding;
}
