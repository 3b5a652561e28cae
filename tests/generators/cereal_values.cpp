// Scalar, string and naming samples of fixtures/cereal.
#include "cereal_case.hpp"
#include <cereal/types/array.hpp>
using namespace std::string_literals;

struct Point {
    double x, y;
    MEMBERS(N(x), N(y))
};

struct Simple : CaseBase {
    static constexpr bool variants = true;
    int32_t id;
    std::string label;
    Point origin;
    std::vector<int32_t> counts;
    MEMBERS(N(id), N(label), N(origin), N(counts))

    void fill()
    {
        id = 42;
        label = "hello";
        origin = {1.5, -2};
        counts = {3, 1, 4};
    }

    static constexpr auto layout = R"({
  "root": [["id", "int32"], ["label", "string"], ["origin", "Point"], ["counts", "vector[int32]"]],
  "custom_types": {"Point": [["x", "float64"], ["y", "float64"]]}
})";
};

struct Scalars : CaseBase {
    bool yes, no;
    char letter, digit;
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    long double wide;
    MEMBERS(N(yes), N(no), N(letter), N(digit), N(i8), N(u8), N(i16), N(u16), N(i32), N(u32),
            N(i64), N(u64), N(f32), N(f64), N(wide))

    void fill()
    {
        yes = true;
        letter = 'A';
        digit = '7';
        i8 = INT8_MIN;
        u8 = UINT8_MAX;
        i16 = INT16_MIN;
        u16 = UINT16_MAX;
        i32 = INT32_MIN;
        u32 = UINT32_MAX;
        i64 = INT64_MIN;
        u64 = UINT64_MAX;
        f32 = 0.1f;
        f64 = 0.1;
        wide = 0.1L;
        pad(wide);
    }

    static constexpr auto layout = R"({
  "root": [["yes", "bool"], ["no", "bool"], ["letter", "char"], ["digit", "char"], ["i8", "int8"], ["u8", "uint8"],
           ["i16", "int16"], ["u16", "uint16"], ["i32", "int32"], ["u32", "uint32"], ["i64", "int64"], ["u64", "uint64"],
           ["f32", "float32"], ["f64", "float64"], ["wide", "longdouble"]],
  "custom_types": {}
})";
};

struct Floats : CaseBase {
    std::vector<float> f32;
    std::vector<double> f64, nonfinite;
    std::vector<long double> wide;
    MEMBERS(N(f32), N(f64), N(nonfinite), N(wide))

    void fill()
    {
        f32 = {0,
               -0.0f,
               1.0f / 3,
               lim<float>::denorm_min(),
               lim<float>::max(),
               lim<float>::quiet_NaN(),
               -lim<float>::infinity()};
        f64 = {0,
               -0.0,
               100,
               0.1 + 0.2,
               1e16,
               1e17,
               1e20,
               1e21,
               1e23,
               1e-4,
               1e-5,
               1e-6,
               1e-7,
               lim<double>::denorm_min(),
               2.2250738585072009e-308,
               lim<double>::min(),
               lim<double>::max()};
        nonfinite = {lim<double>::quiet_NaN(), lim<double>::infinity(), -lim<double>::infinity()};
        wide = {1,
                -0.0L,
                0.3L,
                1e4000L,
                -1e-4000L,
                lim<long double>::quiet_NaN(),
                -lim<long double>::infinity()};
        for (auto &v : wide)
            pad(v);
    }

    static constexpr auto layout = R"({
  "root": [["f32", "vector[float32]"], ["f64", "vector[float64]"], ["nonfinite", "vector[float64]"], ["wide", "vector[longdouble]"]],
  "custom_types": {}
})";
};

// Every string here survives all archive kinds and gives well-formed XML.
struct Strings : CaseBase {
    std::string empty, leading, trailing, blank, markup, unicode, lines;
    std::vector<std::string> lookalikes;
    MEMBERS(N(empty), N(leading), N(trailing), N(blank), N(markup), N(unicode), N(lines),
            N(lookalikes))

    void fill()
    {
        leading = "  left";
        trailing = "right\n";
        blank = " \t ";
        markup = "<a href=\"x/y\">it's &amp; \\ ]]></a>";
        unicode = "gr\u00fc\u00df \u65e5\u672c \U0001F600";
        lines = "one\ntwo\tthree";
        lookalikes = {"42", "007", "1.5", "true", "null", "nan", "", "x"};
    }

    static constexpr auto layout = R"({
  "root": [["empty", "string"], ["leading", "string"], ["trailing", "string"], ["blank", "string"], ["markup", "string"],
           ["unicode", "string"], ["lines", "string"], ["lookalikes", "vector[string]"]],
  "custom_types": {}
})";
};

// cereal reads these back, but strict JSON and XML parsers reject or alter them.
struct RawStrings : CaseBase {
    std::string control, crlf, latin1;
    std::vector<char> chars;
    MEMBERS(N(control), N(crlf), N(latin1), N(chars))

    void fill()
    {
        control = "a\x01\b\f\x1b\x1f\x7fz";
        crlf = "a\r\nb\rc";
        latin1 = "caf\xe9 \xff\xfe!";
        chars = {'\0', ' ', '\n', '<', '\x01', '\xe9'};
    }

    static constexpr auto layout = R"({
  "root": [["control", "string"], ["crlf", "string"], ["latin1", "string"], ["chars", "vector[char]"]],
  "custom_types": {}
})";
};

// Values that some archive kind drops or that cereal cannot read back from text.
struct Lossy : CaseBase {
    std::string with_nul;
    double negative_nan;
    long double dirty_padding, third, wide_subnormal;
    MEMBERS(N(with_nul), N(negative_nan), N(dirty_padding), N(third), N(wide_subnormal))

    void fill()
    {
        with_nul = "ab\0cd"s;
        negative_nan = -lim<double>::quiet_NaN();
        dirty_padding = 2.5L;
        pad(dirty_padding, 0xAA);
        third = 1.0L / 3;
        pad(third);
        wide_subnormal = lim<long double>::denorm_min();
        pad(wide_subnormal);
    }

    static constexpr auto layout = R"({
  "root": [["with_nul", "string"], ["negative_nan", "float64"], ["dirty_padding", "longdouble"],
           ["third", "longdouble"], ["wide_subnormal", "longdouble"]],
  "custom_types": {}
})";
};

struct Nothing {
    template <class A> void serialize(A &)
    {
    }
};

struct Mixed {
    int32_t a, b, c, d;
    MEMBERS(a, make_nvp("named", b), c, make_nvp("value0", d))
};

struct Twice {
    int32_t a, b;
    MEMBERS(make_nvp("x", a), make_nvp("x", b))
};

struct Naming : CaseBase {
    int32_t first;
    Mixed mixed;
    std::string second;
    Twice twice;
    Point third;
    MEMBERS(first, N(mixed), second, N(twice), third)

    void fill()
    {
        first = 1;
        mixed = {10, 11, 12, 13};
        second = "two";
        twice = {20, 21};
        third = {3, 0.5};
    }

    static constexpr auto layout = R"({
  "root": ["int32", ["mixed", "Mixed"], "string", ["twice", "Twice"], "Point"],
  "custom_types": {
    "Mixed": ["int32", ["named", "int32"], "int32", ["value0", "int32"]],
    "Twice": [["x", "int32"], ["x", "int32"]],
    "Point": [["x", "float64"], ["y", "float64"]]
  }
})";
};

struct Empties : CaseBase {
    static constexpr bool variants = true;
    Nothing nothing;
    std::string text;
    std::vector<int32_t> list;
    std::vector<Nothing> nothings;
    std::vector<std::vector<int32_t>> nested;
    int32_t end;
    MEMBERS(N(nothing), N(text), N(list), N(nothings), N(nested), N(end))

    void fill()
    {
        nothings.resize(3);
        nested = {{}, {5}, {}};
        end = 9;
    }

    static constexpr auto layout = R"({
  "root": [["nothing", "Nothing"], ["text", "string"], ["list", "vector[int32]"], ["nothings", "vector[Nothing]"],
           ["nested", "vector[vector[int32]]"], ["end", "int32"]],
  "custom_types": {"Nothing": []}
})";
};

// C++ types that look like array[T,N] and int64 but are written differently.
struct Lookalikes : CaseBase {
    int16_t c_array[3];
    std::array<int16_t, 3> std_array;
    long long ll;
    unsigned long long ull;
    MEMBERS(N(c_array), N(std_array), N(ll), N(ull))

    void fill()
    {
        std_array = {1, 2, 3};
        std::copy_n(std_array.begin(), 3, c_array);
        ll = -5;
        ull = UINT64_MAX;
    }

    static constexpr auto layout = R"({
  "root": [["c_array", "array[int16,3]"], ["std_array", "array[int16,3]"], ["ll", "longlong"], ["ull", "ulonglong"]],
  "custom_types": {}
})";
};

int main(int argc, char **argv)
{
    return run(argc, argv,
               {entry<Simple>("simple"), entry<Scalars>("scalars"), entry<Floats>("floats"),
                entry<Strings>("strings"), entry<RawStrings>("raw-strings"), entry<Lossy>("lossy"),
                entry<Naming>("naming"), entry<Empties>("empties"),
                entry<Lookalikes>("lookalikes")});
}
