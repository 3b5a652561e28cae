// The ways in which cereal finds a load function, and the types that it knows.
#pragma once
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/atomic.hpp>
#include <cereal/types/bitset.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/complex.hpp>
#include <cereal/types/forward_list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/queue.hpp>
#include <cereal/types/stack.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/valarray.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <cstdio>

namespace types
{

// ---- Load functions ----

class Private
{
    friend class cereal::access;
    int16_t secret = -7;
    template <class A> void serialize(A &ar)
    {
        ar(secret);
    }
};

struct Free {
    uint8_t x = 1, y = 2;
};
template <class A> void serialize(A &ar, Free &free, uint32_t)
{
    ar(free.y, free.x);
}

struct Split {
    float value = 0.25;
};
template <class A> void save(A &ar, const Split &split)
{
    ar(cereal::make_nvp("half", split.value / 2));
}
template <class A> void load(A &ar, Split &split)
{
    float half;
    ar(CEREAL_NVP(half));
    split.value = half * 2;
}

struct Inherits : Private {
};

struct Specialised : Private {
    long long big = -5;
    template <class A> void save(A &ar) const
    {
        ar(CEREAL_NVP(big));
    }
    template <class A> void load(A &ar)
    {
        ar(big); // Only the save function tells the name.
    }
};

struct Minimal {
    uint32_t id = 9;
    template <class A> uint32_t save_minimal(const A &) const
    {
        return id;
    }
    template <class A> void load_minimal(const A &, const uint32_t &value)
    {
        id = value;
    }
};

enum class Colour : uint8_t {
    Red,
    Green = 5
};
enum class Word {
    Yes
};
template <class A> std::string save_minimal(const A &, const Word &)
{
    return "yes";
}
template <class A> void load_minimal(const A &, Word &word, const std::string &)
{
    word = Word::Yes;
}

struct Key {
    explicit Key(int16_t code) : code(code)
    {
    }
    int16_t code;
    template <class A> void save(A &ar, uint32_t) const
    {
        ar(CEREAL_NVP(code));
    }
    template <class A>
    static void load_and_construct(A &ar, cereal::construct<Key> &construct, uint32_t)
    {
        int16_t code;
        ar(code);
        construct(code);
    }
};

// A container of the program's own.
struct Index {
    std::map<std::string, int32_t> entries{{"a", 1}, {"b", 2}};
    template <class A> void save(A &ar) const
    {
        ar(cereal::make_size_tag(cereal::size_type(entries.size())));
        for (auto &[key, value] : entries)
            ar(cereal::make_map_item(key, value));
    }
    template <class A> void load(A &ar)
    {
        cereal::size_type size;
        ar(cereal::make_size_tag(size));
        for (cereal::size_type i = 0; i < size; ++i) {
            std::string key;
            ar(cereal::make_map_item(key, entries[""]));
        }
    }
};

// Another one, which is loaded as cereal loads a vector.
struct Few {
    int16_t items[4] = {5, 6};
    size_t count = 2;
    void resize(size_t size)
    {
        count = size;
    }
    int16_t *begin()
    {
        return items;
    }
    int16_t *end()
    {
        return items + count;
    }
    template <class A> void serialize(A &ar)
    {
        cereal::size_type size = count;
        ar(cereal::make_size_tag(size));
        resize(size);
        for (auto &item : *this)
            ar(item);
    }
};

// A setting that text may leave out.
struct Setting {
    int32_t port = 80;
    template <class A> void serialize(A &ar)
    {
        static const std::string name = "listen";
        try {
            ar(cereal::make_nvp(name, port));
        } catch (const cereal::Exception &) {
            port = 0;
        }
    }
};

// Text has the same bytes in base64, under a name.
struct Blob {
    uint16_t size = 3;
    std::vector<uint8_t> bytes{1, 2, 3};
    template <class A> void serialize(A &ar)
    {
        ar(CEREAL_NVP(size));
        bytes.resize(size);
        if constexpr (!cereal::traits::is_text_archive<A>::value)
            ar(cereal::binary_data(bytes.data(), size));
        else if constexpr (A::is_loading::value)
            ar.loadBinaryValue(bytes.data(), size, "data");
        else
            ar.saveBinaryValue(bytes.data(), size, "data");
    }
};

// Text has another member than a binary.
struct TwoFaced {
    int16_t number = 1;
    std::string word = "one";
    template <class A> void serialize(A &ar)
    {
        if (cereal::traits::is_text_archive<A>::value)
            ar(word);
        else
            ar(number);
    }
};

// ---- Derived classes ----

struct Layer {
    virtual ~Layer() = default;
    virtual void run() = 0;
    uint8_t depth = 3;
    template <class A> void serialize(A &ar)
    {
        ar(CEREAL_NVP(depth));
    }
};
template <class T> struct Weighted : virtual Layer {
    T weight = 2;
    void run() override
    {
    }
    template <class A> void serialize(A &ar, uint32_t)
    {
        ar(cereal::virtual_base_class<Layer>(this), CEREAL_NVP(weight));
    }
};
struct Named : virtual Layer {
    std::string name = "top";
    template <class A> void serialize(A &ar)
    {
        ar(cereal::virtual_base_class<Layer>(this), CEREAL_NVP(name));
    }
};
struct Both : Weighted<float>, Named {
    template <class A> void serialize(A &ar)
    {
        ar(cereal::base_class<Weighted<float>>(this), cereal::base_class<Named>(this));
    }
};
struct Stranger {
    virtual ~Stranger() = default;
    template <class A> void serialize(A &)
    {
    }
};

struct Classes {
    Private hidden;
    Free free;
    Split split;
    Inherits inherits;
    Specialised specialised;
    Minimal minimal;
    Colour colour = Colour::Green;
    Word word = Word::Yes;
    std::shared_ptr<const Key> key = std::make_shared<Key>(4);
    Index index;
    Few few;
    Setting setting;
    Blob blob;
    std::vector<std::shared_ptr<Layer>> layers{std::make_shared<Weighted<int16_t>>(),
                                               std::make_shared<Both>(), nullptr};
    template <class A> void serialize(A &ar)
    {
        ar(hidden, free, split, inherits, specialised, minimal, colour, word, key, index, few,
           setting, blob, layers);
    }
};

struct Standard {
    int16_t grid[2][2] = {{1, 2}, {3, 4}};
    std::array<Free, 2> frees;
    std::atomic<uint16_t> atomic{7};
    std::bitset<9> bits{5};
    std::chrono::time_point<std::chrono::system_clock, std::chrono::seconds> when{
        std::chrono::seconds(60)};
    std::forward_list<std::complex<float>> roots{{1, -1}};
    std::multimap<int8_t, std::optional<std::string>> notes{{1, "x"}, {1, std::nullopt}};
    std::priority_queue<int32_t> urgent{std::less<int32_t>(), {1, 3}};
    std::queue<char> letters{std::deque<char>{'a'}};
    std::stack<bool, std::vector<bool>> answers{std::vector<bool>{true}};
    std::tuple<std::pair<uint8_t, double>, std::valarray<float>> mixed{{1, 0.5}, {1, 2}};
    std::unordered_multiset<uint64_t> seen{8};
    std::vector<std::variant<std::monostate, Colour, Minimal>> choices{{}, Colour::Red, Minimal()};
    template <class A> void serialize(A &ar)
    {
        ar(grid, frees, atomic, bits, when, roots, notes, urgent, letters, answers, mixed, seen,
           choices);
    }
};

// ---- Versions ----

struct Position {
    float x = 1, y;
    Position() : y(-2)
    {
    }
    template <class A> void serialize(A &ar)
    {
        ar(x, y);
    }
};

// A program that is built with OLD as true writes version 1.
template <bool OLD> struct Hero {
    std::string name = "Ann";
    int32_t gold = 12;
    int16_t level = 3;
    float speed = 2.5;
    Colour colour = Colour::Green;
    std::string title = "none";
    Position home;
    std::vector<int32_t> bag;
    std::array<uint8_t, 3> rgb{{1, 2}};
    bool has_pet = false;
    int8_t pet = 0;
    std::vector<int16_t> skills{4, 5};
    std::optional<int32_t> quest = 7, guild;
    std::vector<std::string> spells = {"heal"};
    std::pair<uint8_t, std::string> rank{1, "page"};
    std::chrono::seconds played{30};
    float luck = 6;
    template <class A> void serialize(A &ar, uint32_t version)
    {
        ar(name, gold);
        if (version < 2) {
            uint8_t small_level = level;
            int16_t whole_luck = 9;
            ar(small_level, whole_luck);
            level = small_level;
            luck = whole_luck;
            if (A::is_loading::value) {
                gold *= 100;
                speed = 0.75f;
                fprintf(stderr, "an old save, of version %u\n", version);
            }
        } else {
            ar(level, speed, colour, title, home, bag, rgb, has_pet);
            ar(skills, quest, guild, spells, rank, played, luck);
        }
        if (has_pet)
            ar(pet);
    }
};

// What these make of version 0 cannot be said as the value of a member of version 1.
struct Scaled {
    float speed = 1;
    template <class A> void serialize(A &ar, uint32_t version)
    {
        ar(speed);
        if (version == 0)
            speed /= 60;
    }
};
struct Encoded {
    int32_t code = 4;
    template <class A> void serialize(A &ar, uint32_t version)
    {
        if (version > 0) {
            ar(code);
            code ^= 85;
        }
    }
};

} // namespace types

CEREAL_SPECIALIZE_FOR_ALL_ARCHIVES(types::Specialised, cereal::specialization::member_load_save)
CEREAL_SPECIALIZE_FOR_ALL_ARCHIVES(types::Word,
                                   cereal::specialization::non_member_load_save_minimal)
CEREAL_CLASS_VERSION(types::Free, 3)
CEREAL_CLASS_VERSION(types::Key, 2)
CEREAL_CLASS_VERSION(types::Scaled, 1)
CEREAL_CLASS_VERSION(types::Encoded, 1)
CEREAL_CLASS_VERSION(types::Hero<true>, 1)
CEREAL_CLASS_VERSION(types::Hero<false>, 2)
CEREAL_REGISTER_TYPE(types::Named)
CEREAL_REGISTER_TYPE(types::Weighted<int16_t>)
CEREAL_REGISTER_TYPE_WITH_NAME(types::Both, "both")
CEREAL_REGISTER_TYPE(types::Stranger)
