// Load functions in many styles, whose declarations must read exactly the bytes that they read.
// source.cpp has cereal load each from made-up bytes, and keeps those that it took.
#pragma once
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <algorithm>
#include <map>

#define LOAD template <class A> void serialize(A &ar)
#define TIMES(n)                           \
    for (int turn = 0; turn < (n); ++turn) \
    ar(item)
#define IF_FLAG(bit, member) \
    if (flags & (bit))       \
    ar(member)
#define SINCE(v, member)            \
    do {                            \
        if (n >= (v))               \
            ar(CEREAL_NVP(member)); \
    } while (0)

namespace logic
{

struct Data {
    int16_t n = 0, m = 0;
    uint16_t flags = 0;
    int32_t wide = 0;
    int8_t item = 0;
    float real = 0;
    std::vector<uint16_t> list;
};

// ---- Arithmetic and conversions ----

struct Doubled : Data {
    LOAD
    {
        ar(n);
        int k = n;
        k *= 2;
        TIMES(k);
    }
};
struct Narrowed : Data {
    LOAD
    {
        ar(wide);
        uint8_t k = wide;
        TIMES(k);
    }
};
struct SignedByte : Data {
    LOAD
    {
        ar(flags);
        TIMES(int8_t(flags) + 3);
    }
};
struct Wrapped : Data {
    LOAD
    {
        ar(flags);
        if (flags - 1u < 2u)
            ar(real);
    }
};
struct MixedSigns : Data {
    LOAD
    {
        ar(n);
        if (n < sizeof(int))
            ar(real);
    }
};
struct Bits : Data {
    LOAD
    {
        ar(flags);
        TIMES((flags >> 1) % 3 + (~flags & 1) + (flags ^ 2) / 200);
    }
};
struct ByteSum : Data {
    LOAD
    {
        ar(flags);
        uint8_t k = 254;
        k += flags;
        k++;
        TIMES(k);
    }
};
struct Field : Data {
    unsigned two : 2;
    LOAD
    {
        ar(flags);
        two = flags;
        TIMES(two);
    }
};
struct Clamped : Data {
    LOAD
    {
        ar(n, m);
        TIMES(std::min(n, m));
        TIMES(n > m ? n : 2);
    }
};
struct AsBool : Data {
    LOAD
    {
        ar(n);
        bool any = n;
        TIMES(any + 1);
    }
};

// ---- Other names for a variable ----

struct ByReference : Data {
    LOAD
    {
        ar(n);
        int16_t &r = n;
        r += 2;
        TIMES(n);
    }
};
struct ByPointer : Data {
    LOAD
    {
        ar(n);
        int16_t *p = &n;
        *p = 3;
        TIMES(n);
    }
};
struct ByMethod : Data {
    void grow()
    {
        ++n;
    }
    int count() const
    {
        return n * 2;
    }
    LOAD
    {
        ar(n);
        grow();
        TIMES(count());
    }
};
struct ByHelper : Data {
    static void halve(int16_t &x)
    {
        x /= 2;
    }
    static void keep(int16_t x)
    {
        x = 0;
    }
    LOAD
    {
        ar(n);
        halve(n);
        keep(n);
        TIMES(n);
    }
};
struct ByGetter : Data {
    int16_t &size()
    {
        return m;
    }
    LOAD
    {
        ar(size());
        size() += 1;
        TIMES(m);
    }
};
struct Shadowed : Data {
    LOAD
    {
        ar(n);
        {
            int16_t n = 2;
            ar(m);
            TIMES(n);
        }
        TIMES(n);
    }
};
struct HiddenField : Data {
    int16_t n = 0;
    LOAD
    {
        ar(Data::n, n);
        TIMES(Data::n);
    }
};
struct Reloaded : Data {
    LOAD
    {
        ar(n);
        int first = n;
        ar(n);
        TIMES(first);
        ar(real);
        TIMES(n);
    }
};
struct Captured : Data {
    LOAD
    {
        int16_t k;
        ar(k);
        auto old = [k] { return k; };
        auto now = [&] { return k; };
        auto more = [j = k + 1] { return j; };
        k = 1;
        TIMES(old());
        ar(real);
        TIMES(now() + more());
    }
};
struct CastToReference : Data {
    enum Kind : uint16_t {
        None,
        One
    } kind = None;
    LOAD
    {
        ar(reinterpret_cast<uint16_t &>(kind));
        if (kind == One)
            ar(real);
    }
};
struct Copied : Data {
    struct Size {
        int16_t w, h;
        LOAD
        {
            ar(w, h);
        }
    } size;
    LOAD
    {
        ar(size);
        Size copy = size;
        size.w = 1;
        TIMES(copy.w);
        ar(real);
        TIMES(size.w + size.h);
    }
};
struct Wrapper : Data {
    struct Count {
        int16_t &to;
        LOAD
        {
            ar(to);
            to += 1;
        }
    };
    LOAD
    {
        ar(m);
        ar(Count{n});
        TIMES(n);
        ar(real);
        TIMES(m);
    }
};

// ---- Conditions ----

struct Macros : Data {
    LOAD
    {
        ar(flags, n);
        IF_FLAG(2, real);
        SINCE(3, wide);
    }
};
struct Assigned : Data {
    LOAD
    {
        ar(flags);
        n = 1;
        if (flags > 1)
            ar(n);
        else if (flags)
            n = 3;
        TIMES(n);
    }
};
struct Returns : Data {
    LOAD
    {
        ar(n);
        if (n > 1) {
            ar(m);
            if (m == 0)
                return;
            ar(real);
        }
        ar(wide);
    }
};
struct ShortCircuit : Data {
    LOAD
    {
        ar(n);
        n > 1 && (ar(m), m > 1) && (ar(real), true); // NOLINT(clang-diagnostic-unused-value)
        n ? ar(wide) : ar(item);
    }
};
struct Switch : Data {
    LOAD
    {
        ar(n);
        switch (n) {
        case 0:
            return;
        default:
            ar(item);
        case 1:
        case 2:
            ar(real);
            if (n == 2)
                break;
            ar(m);
            break;
        case 3:
            ar(wide);
        }
        ar(flags);
    }
};
struct Initial : Data {
    LOAD
    {
        if (ar(n); n > 2)
            ar(real);
        if (int k = n & 1)
            TIMES(k);
    }
};
struct Throws : Data {
    LOAD
    {
        ar(n);
        if (n < 0 || n > 3)
            throw cereal::Exception("bad");
        try {
            TIMES(n);
        } catch (...) {
            throw;
        }
    }
};
struct Text : Data {
    std::string kind;
    LOAD
    {
        ar(kind);
        if (kind.empty())
            ar(real);
        else if (kind != "a")
            TIMES(int(kind.size()));
    }
};
struct Optional : Data {
    std::optional<int16_t> count;
    std::unique_ptr<Copied::Size> size;
    LOAD
    {
        ar(count, size);
        if (count)
            TIMES(*count);
        if (size != nullptr)
            TIMES(size->h);
    }
};
struct Base {
    int16_t kind = 0;
    LOAD
    {
        ar(kind);
    }
};
struct Derived : Base {
    float real;
    LOAD
    {
        ar(cereal::base_class<Base>(this));
        if (kind == 2)
            ar(real);
    }
};

// ---- Loops ----

struct Bounds : Data {
    LOAD
    {
        ar(n);
        for (int i = 1; i <= n; i++)
            ar(item);
        for (int i = 0; i < n - 1; i += 2)
            ar(real);
    }
};
struct Downwards : Data {
    LOAD
    {
        ar(flags);
        for (size_t i = flags; i-- > 0;)
            ar(item);
        for (int i = flags - 1; i >= 0; --i)
            ar(real);
        while (flags--)
            ar(m);
    }
};
struct Iterators : Data {
    LOAD
    {
        ar(flags);
        list.resize(flags);
        for (auto it = list.begin(); it != list.end(); ++it)
            ar(*it);
    }
};
struct Parallel : Data {
    LOAD
    {
        ar(list);
        for (size_t i = 0; i < list.size(); ++i)
            ar(real, item);
    }
};
struct Ragged : Data {
    LOAD
    {
        ar(n);
        list.resize(n & 3);
        for (auto &count : list)
            ar(count);
        for (auto count : list)
            TIMES(count);
    }
};
struct Triangle : Data {
    LOAD
    {
        ar(n);
        for (int i = 0; i < n % 5; ++i)
            for (int j = 0; j <= i; ++j)
                ar(item);
    }
};
struct Grid : Data {
    LOAD
    {
        ar(n, m);
        for (int y = 0; y < n; ++y)
            for (int x = 0; x < m; ++x)
                ar(item);
    }
};
struct Skips : Data {
    LOAD
    {
        ar(n);
        for (int i = 0; i < n; ++i) {
            if (i % 2)
                continue;
            ar(m);
            if (m == 1)
                break;
            ar(item);
        }
        ar(real);
    }
};
struct Sentinel : Data {
    LOAD
    {
        while (true) {
            ar(n);
            if (n == 0)
                break;
            ar(real);
        }
        do
            ar(m);
        while (m > 1);
    }
};
struct Flagged : Data {
    LOAD
    {
        bool more = true;
        while (more)
            ar(real, more);
        ar(more);
        while (more) {
            ar(item);
            ar(more);
        }
    }
};
struct Pushed : Data {
    LOAD
    {
        ar(n);
        list.clear();
        for (int i = 0; i < n; ++i) {
            uint16_t x;
            ar(x);
            list.push_back(x);
        }
        TIMES(int(list.size()));
    }
};
struct TwoSteps : Data {
    LOAD
    {
        ar(n);
        for (int i = 0; i < n; ++i) {
            ar(item);
            ++i;
        }
    }
};
struct Table : Data {
    std::map<int16_t, float> table;
    LOAD
    {
        cereal::size_type size;
        ar(n, cereal::make_size_tag(size));
        while (size--) {
            ar(m, real);
            table.emplace(m, real);
        }
    }
};
struct Names : Data {
    LOAD
    {
        ar(n);
        for (int i = 0; i < n; ++i)
            ar(cereal::make_nvp("item" + std::to_string(i), item));
    }
};

// ---- The archive in other hands, and bytes ----

template <class A, class... T> void all(A &ar, T &...values)
{
    (ar(values), ...);
}
template <class T, class A> T read(A &ar)
{
    T value;
    ar(value);
    return value;
}
template <class A> struct Reader {
    A &ar;
    int16_t count()
    {
        int16_t k;
        ar >> k;
        return k;
    }
};
struct Helpers : Data {
    LOAD
    {
        all(ar, n, real);
        m = read<int16_t>(ar);
        TIMES(m);
        int k = Reader<A>{ar}.count();
        TIMES(k);
    }
};
struct Constructed : Data {
    struct Part {
        int16_t size;
        template <class A> explicit Part(A &ar)
        {
            ar(size);
        }
    };
    LOAD
    {
        Part part(ar);
        TIMES(part.size);
    }
};
struct Vertex {
    float position[3];
    uint8_t colour;
};
struct Mesh : Data {
    std::vector<Vertex> vertices;
    std::string name;
    LOAD
    {
        ar(flags);
        vertices.resize(flags);
        ar(cereal::binary_data(vertices.data(), vertices.size() * sizeof(Vertex)));
        ar(cereal::binary_data(&wide, sizeof wide));
        name.resize(wide);
        ar(cereal::binary_data(&name[0], wide));
    }
};
struct Raw : Data {
    char magic[4];
    LOAD
    {
        ar(cereal::binary_data(magic, 4), flags);
        std::unique_ptr<uint8_t[]> bits(new uint8_t[flags / 8 + 1]);
        ar.loadBinary(bits.get(), (flags + 7) / 8);
        TIMES(flags);
    }
};
struct Row {
    int width = 0;
    int8_t item;
    LOAD
    {
        TIMES(width);
    }
};
struct Sheet {
    int16_t width;
    std::array<Row, 2> rows;
    LOAD
    {
        ar(width);
        for (auto &row : rows) {
            row.width = width;
            ar(row);
        }
    }
};

struct Pair : Data {
    std::pair<int16_t, int16_t> size;
    LOAD
    {
        ar(cereal::make_nvp<A>("n", n), size);
        TIMES(n + size.second);
    }
};
struct Packed : Data {
    struct Head {
        uint8_t count, spare;
    } head;
    LOAD
    {
        ar(cereal::binary_data(&head, sizeof head));
        TIMES(head.count);
    }
};
struct Algorithms : Data {
    LOAD
    {
        ar(flags);
        list.resize(flags);
        std::for_each(list.begin(), list.end(), [&](uint16_t &x) { ar(x); });
        std::apply([&](auto &...each) { ar(each...); }, std::tie(n, real));
        TIMES(n);
    }
};
struct Listed : Data {
    LOAD
    {
        for (int16_t *each : {&n, &m})
            ar(*each);
        TIMES(m);
    }
};
struct Filled : Data {
    std::vector<std::vector<int8_t>> grid;
    LOAD
    {
        ar(n, m);
        grid.assign(n & 3, std::vector<int8_t>(m & 3));
        for (auto &row : grid)
            for (auto &x : row)
                ar(x);
    }
};
struct Masked : Data {
    std::vector<bool> mask;
    LOAD
    {
        ar(mask);
        for (size_t i = 0; i < mask.size(); ++i)
            if (mask[i])
                ar(real);
    }
};
struct Lookup : Data {
    struct Kinds {
        std::vector<uint16_t> of;
        int at(int i) const
        {
            return of[i];
        }
        LOAD
        {
            ar(of);
        }
    } kinds;
    LOAD
    {
        ar(kinds, flags);
        if (flags < kinds.of.size() && std::is_class_v<A>)
            TIMES(kinds.at(flags));
    }
};
struct Image {
    std::vector<int8_t> pixels;
    Image(int width, int height) : pixels(width * height) // NOLINT(bugprone-implicit-*)
    {
    }
    template <class A> static void load_and_construct(A &ar, cereal::construct<Image> &construct)
    {
        uint16_t width, height;
        ar(width, height);
        construct(width & 7, height & 7);
        for (auto &pixel : construct->pixels)
            ar(pixel);
    }
};
struct Album {
    std::unique_ptr<Image> image;
    LOAD
    {
        ar(image);
    }
};

struct Prepared : Data {
    std::vector<Row> rows;
    LOAD
    {
        ar(n, m);
        rows.resize(n & 3);
        for (size_t i = 0; i < rows.size(); i++)
            rows[i].width = m;
        for (auto &row : rows)
            ar(row);
        rows.assign(2, Row{n, 0});
        for (int i = 0; i < 2; i++)
            ar(rows[i]);
    }
};
struct Tensor : Data {
    std::array<uint16_t, 1> shape;
    LOAD
    {
        ar(cereal::make_nvp("number of planes", n), shape);
        int count = n & 3;
        for (int extent : shape)
            count *= extent;
        TIMES(count);
    }
};
struct Variant : Data {
    std::variant<int8_t, float> either;
    LOAD
    {
        ar(either);
        if (either.index() == 1)
            ar(real);
    }
};
struct NameTable : Data {
    int16_t size[2];
    LOAD
    {
        static const char *const names[] = {"width", "height"};
        for (int i = 0; i < 2; i++)
            ar(cereal::make_nvp(names[i], size[i]));
        TIMES(size[1]);
    }
};

} // namespace logic

// clang-format off
#define LOGIC_CASES(X) \
    X(Doubled) X(Narrowed) X(SignedByte) X(Wrapped) X(MixedSigns) X(Bits) X(ByteSum) X(Field) \
    X(Clamped) X(AsBool) X(ByReference) X(ByPointer) X(ByMethod) X(ByHelper) X(ByGetter) \
    X(Shadowed) X(HiddenField) X(Reloaded) X(Captured) X(CastToReference) X(Copied) X(Wrapper) \
    X(Macros) X(Assigned) X(Returns) X(ShortCircuit) X(Switch) X(Initial) X(Throws) X(Text) \
    X(Optional) X(Derived) X(Bounds) X(Downwards) X(Iterators) X(Parallel) X(Ragged) X(Triangle) \
    X(Grid) X(Skips) X(Sentinel) X(Flagged) X(Pushed) X(TwoSteps) X(Table) X(Names) X(Helpers) \
    X(Constructed) X(Mesh) X(Raw) X(Sheet) X(Pair) X(Packed) X(Algorithms) X(Listed) X(Filled) \
    X(Masked) X(Lookup) X(Album) X(Prepared) X(Tensor) X(Variant) X(NameTable)
// clang-format on
