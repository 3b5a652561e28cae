/* What C++ does to a number that it converts to another type. */
#include "clang_plugin.h"

#include <math.h>

const struct term *term_wrap(sercat_context *context, const struct term *term, int nbits,
                             bool is_signed, bool is_cut)
{
    struct term wrap = term_with_width(
        (struct term){.kind = TERM_WRAP, .a = term, .is_cut = is_cut}, nbits, is_signed);
    wide mask = wrap.high - wrap.low;

    if (term->low >= wrap.low && term->high <= wrap.high)
        return term;
    if (term->kind == TERM_INTEGER)
        return term_integer(context, ((term->low - wrap.low) & mask) + wrap.low);
    if (term->kind == TERM_WRAP && term->high - term->low >= mask)
        return term_wrap(context, term->a, nbits, is_signed, is_cut || term->is_cut);
    return term_new(context, wrap);
}

static const struct term *convert_to_float(sercat_context *context, const struct term *term,
                                           CXType type)
{
    double value = term->kind == TERM_INTEGER ? (double)term->low : term->real;

    if (term->kind == TERM_INTEGER || term->kind == TERM_FLOAT)
        return term_float(context, type.kind == CXType_Float ? (float)value : value);
    if (!term->shape || term->shape->kind != SHAPE_NUMBER)
        return term_made_from(context, term_unknown(context, type), term);

    /* Such a value is never computed with, but an upgrade can carry it into another member. */
    struct term carried = *term;
    carried.is_integer = false;
    return term->is_integer ? term_new(context, carried) : term;
}

const struct term *term_convert(sercat_context *context, const struct term *term, CXType type)
{
    type = type_bare(type);
    if (!type_is_number(type))
        return term;
    if (term->kind == TERM_EMPTY)
        term = term_integer(context, 0);
    if (term->kind == TERM_CHOICE && !(term->is_integer && type_is_integer(type)))
        return term_choice(context, term->a, term_convert(context, term->b, type),
                           term_convert(context, term->c, type));
    if (type_is_float(type))
        return convert_to_float(context, term, type);
    if (type.kind == CXType_Bool)
        return term_truth(context, term);
    if (term->kind == TERM_FLOAT && fabs(term->real) < 0x1p63)
        term = term_integer(context, (int64_t)term->real);
    if (!term->is_integer)
        return term_made_from(context, term_unknown(context, type), term);

    int nbits = term_nbits(term_unknown(context, type));
    return term_wrap(context, term, nbits, type_is_signed(type),
                     nbits < 32 || (nbits == 32 && term->high - term->low > UINT32_MAX));
}

const struct term *term_as_count(sercat_context *context, const struct term *term)
{
    if (term->kind == TERM_WRAP && !term->is_cut)
        return term_as_count(context, term->a);
    if (term_is_operation(term, "+ - * <<"))
        return term_binary(context, term_as_count(context, term->a), term->text,
                           term_as_count(context, term->b));
    /* Only a small divisor leaves a wrapped dividend too large for a file. */
    if (term_is_operation(term, "/ >>") && term->b->kind == TERM_INTEGER && term->high >= 1 << 24)
        return term_binary(context, term_as_count(context, term->a), term->text, term->b);
    return term;
}
