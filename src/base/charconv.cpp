#include "base/charconv.h"

#include <charconv>

char *charconv_write_unsigned(char *text, char *end, uint64_t value)
{
    return std::to_chars(text, end, value).ptr;
}

char *charconv_write_double(char *text, char *end, double value)
{
    return std::to_chars(text, end, value, std::chars_format::scientific).ptr;
}

bool charconv_read_double(const char *text, const char *end, double *value)
{
    const std::from_chars_result result = std::from_chars(text, end, *value);

    return result.ec == std::errc() && result.ptr == end;
}
