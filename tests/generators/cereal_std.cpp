// Standard-library samples of fixtures/cereal.
#include "cereal_case.hpp"
#include <cereal/types/array.hpp>
#include <cereal/types/bitset.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/complex.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>

struct Containers : CaseBase {
    static constexpr bool variants = true;
    std::vector<bool> flags;
    std::array<float, 3> rgb;
    std::array<std::string, 2> names;
    std::list<int16_t> list;
    std::deque<uint8_t> deque;
    std::set<std::string> set;
    std::map<std::string, int32_t> by_name;
    std::map<int32_t, std::vector<double>> by_number;
    std::pair<int32_t, std::string> pair;
    std::tuple<bool, double, std::string> tuple;
    MEMBERS(N(flags), N(rgb), N(names), N(list), N(deque), N(set), N(by_name), N(by_number),
            N(pair), N(tuple))

    void fill()
    {
        flags = {true, false, true};
        rgb = {0.25f, 0.5f, 1};
        names = {"ada", "bo"};
        list = {-1, 300};
        deque = {0, 65, 255};
        set = {"pear", "apple"};
        by_name = {{"one", 1}, {"two words", 2}};
        by_number = {{-3, {}}, {7, {0.5, 1.5}}};
        pair = {8, "eight"};
        tuple = {true, 2.75, "t"};
    }

    static constexpr auto layout = R"({
  "root": [["flags", "vector[bool]"], ["rgb", "array[float32,3]"], ["names", "array[string,2]"], ["list", "list[int16]"],
           ["deque", "deque[uint8]"], ["set", "set[string]"], ["by_name", "map[string,int32]"],
           ["by_number", "map[int32,vector[float64]]"], ["pair", "pair[int32,string]"], ["tuple", "tuple[bool,float64,string]"]],
  "custom_types": {}
})";
};

struct Wrappers : CaseBase {
    std::optional<int32_t> some, none;
    std::vector<std::variant<int32_t, std::string, double>> choices;
    std::complex<double> z;
    std::chrono::milliseconds timeout;
    std::chrono::time_point<std::chrono::system_clock, std::chrono::milliseconds> when;
    MEMBERS(N(some), N(none), N(choices), N(z), N(timeout), N(when))

    void fill()
    {
        some = 5;
        choices = {7, std::string("seven"), 7.5};
        z = {1.5, -2};
        timeout = std::chrono::milliseconds(2500);
        when = decltype(when)(std::chrono::milliseconds(1700000000123));
    }

    static constexpr auto layout = R"({
  "root": [["some", "optional[int32]"], ["none", "optional[int32]"], ["choices", "vector[variant[int32,string,float64]]"],
           ["z", "complex[float64]"], ["timeout", "Duration"], ["when", "TimePoint"]],
  "custom_types": {"Duration": [["count", "int64"]], "TimePoint": [["time_since_epoch", "Duration"]]}
})";
};

struct BitsAndBytes : CaseBase {
    std::bitset<10> small;
    std::bitset<70> wide_low, wide_high;
    unsigned char key[5], tail[3];

    template <class A> void serialize(A &ar)
    {
        ar(N(small), N(wide_low), N(wide_high));
        raw_bytes(ar, "key", key, sizeof key);
        raw_bytes(ar, nullptr, tail, sizeof tail);
    }

    void fill()
    {
        small = 0x203;
        wide_low = 6;
        wide_high.set(69).set(1);
        std::memcpy(key, "\x00\xff\xfe\x10\x80", 5);
        std::memcpy(tail, "end", 3);
    }

    static constexpr auto layout = R"({
  "root": [["small", "bitset[10]"], ["wide_low", "bitset[70]"], ["wide_high", "bitset[70]"], ["key", "bytes[5]"], "bytes[3]"],
  "custom_types": {}
})";
};

int main(int argc, char **argv)
{
    return run(argc, argv,
               {entry<Containers>("containers"), entry<Wrappers>("wrappers"),
                entry<BitsAndBytes>("bits")});
}
