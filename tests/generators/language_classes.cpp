// Classes whose load functions do more than list members: loops, bases, and versions.
#include "cereal_case.hpp"
#include <cereal/types/atomic.hpp>
#include <cereal/types/base_class.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/forward_list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/queue.hpp>
#include <cereal/types/stack.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/valarray.hpp>
#include <cereal/types/variant.hpp>

enum class Mode : std::int16_t {
    Idle = -1,
    Run,
    Stop
};

// Only its parent knows how many samples it has.
struct Frame {
    std::vector<float> samples;
    template <class A> void serialize(A &ar)
    {
        for (float &sample : samples)
            ar(sample);
    }
};

struct Header {
    bool has_extra = true;
    std::int8_t extra = 0;
    std::uint8_t channels = 0;
    template <class A> void serialize(A &ar)
    {
        ar(has_extra);
        if (has_extra)
            ar(extra);
        ar(channels);
    }
};

struct Loops : CaseBase {
    std::vector<std::string> lines, names;
    std::int32_t ages[3], cells[3][2];
    Header header;
    Frame frames[2];
    std::uint32_t flags, seed;
    Mode mode;
    std::vector<Mode> modes;
    std::optional<std::uint8_t> nbytes;
    unsigned char blob[8];

    template <class A> void serialize(A &ar)
    {
        for (size_t i = 0;; i++) {
            bool more = i < lines.size();
            ar(more);
            if (!more)
                break;
            lines.resize(std::max(lines.size(), i + 1));
            ar(make_nvp("line", lines[i]));
        }
        ar(N(names));
        for (size_t i = 0; i < names.size(); i++) {
            ar(make_nvp("age", ages[i]));
            for (size_t j = 0; j < i % 3; j++)
                ar(cells[i][j]);
        }
        ar(N(header));
        for (Frame &frame : frames) {
            frame.samples.resize(header.channels);
            ar(make_nvp("frame", frame));
        }
        ar(N(flags), N(mode), N(modes), N(nbytes));
        if ((flags >> 2 & 1) && mode != Mode::Idle)
            ar(N(seed));
        raw_bytes(ar, "blob", blob, nbytes ? *nbytes : 0);
    }

    void fill()
    {
        lines = {"one", "two"};
        names = {"ann", "bob", "cy"};
        ages[0] = 30, ages[1] = 40, ages[2] = 50;
        cells[1][0] = 1, cells[2][0] = 2, cells[2][1] = 3;
        header = {true, -7, 2};
        frames[0].samples = {0.5f, 1.5f};
        frames[1].samples = {2.5f, 3.5f};
        flags = 5, seed = 99, mode = Mode::Stop;
        modes = {Mode::Idle, Mode(7), Mode::Run};
        nbytes = 3;
        std::memcpy(blob, "abc", 3);
    }

    static constexpr auto layout = R"layout({
  "root": [
    {"label": "lines", "loop": [{"type": "bool", "label": "more"}, {"while": "more"}, ["line", "string"]]},
    ["names", "vector[string]"],
    {"label": "people", "count": "size(names)", "index": "i", "loop": [
      ["age", "int32"],
      {"label": "cells", "index": "j", "loop": [{"while": "j < i % 3"}, {"type": "int32", "label": "cell"}]}]},
    ["header", "Header"],
    {"name": "frame", "type": "repeat[Frame,2]", "with": {"n": "header.channels"}},
    ["flags", "uint32"], ["mode", "Mode"], ["modes", "vector[Mode]"], ["nbytes", "optional[uint8]"],
    {"switch": "mode", "cases": {"-1": []}, "default": [{"if": "flags >> 2 & 1", "then": [["seed", "uint32"]]}]},
    ["blob", "bytes[if(has(nbytes), nbytes, 0)]"]],
  "custom_types": {
    "Mode": {"enum": {"Idle": -1, "Run": 0, "Stop": 1}, "type": "int16"},
    "Header": [{"type": "bool", "label": "has_extra"},
               {"if": "has_extra", "then": [{"type": "int8", "label": "extra"}]},
               {"type": "uint8", "label": "channels"}],
    "Frame": {"given": ["n"], "members": [{"type": "repeat[float32,n]", "label": "samples"}],
              "view": {"member": "samples"}}
  }
})layout";
};

struct Device {
    virtual ~Device() = default;
    std::uint32_t serial = 0;
    VERSIONED_MEMBERS(3, N(serial))
};
struct Reader : virtual Device {
    std::int16_t in = 0;
    VERSIONED_MEMBERS(0, cereal::virtual_base_class<Device>(this), in)
};
struct Writer : virtual Device {
    std::int16_t out = 0;
    VERSIONED_MEMBERS(0, cereal::virtual_base_class<Device>(this), N(out))
};
struct Modem : Reader, Writer {
    std::shared_ptr<Device> backup;
    VERSIONED_MEMBERS(0, cereal::base_class<Reader>(this), cereal::base_class<Writer>(this),
                      N(backup))
};
// It has a name that its base has too.
struct Clone : Device {
    std::string serial;
    VERSIONED_MEMBERS(0, cereal::base_class<Device>(this), N(serial))
};
CEREAL_CLASS_VERSION(Device, 3)
CEREAL_REGISTER_TYPE(Modem)

struct Bases : CaseBase {
    std::vector<Modem> modems;
    Clone clone;
    MEMBERS(N(modems), N(clone))

    void fill()
    {
        auto spare = std::make_shared<Modem>();
        spare->serial = 9;
        modems.resize(2);
        modems[0].serial = 1, modems[0].in = 2, modems[0].out = 3;
        modems[1].serial = 4, modems[1].in = 5, modems[1].out = 6;
        modems[0].backup = modems[1].backup = spare;
        clone.Device::serial = 7, clone.serial = "seven";
    }

    static constexpr auto layout = R"({
  "root": [["modems", "vector[Modem]"], ["clone", "Clone"]],
  "custom_types": {
    "Device": {"version": 3, "derived": {"Modem": "Modem"}, "members": [["serial", "uint32"]]},
    "Reader": {"version": 0, "members": [{"base": "Device", "virtual": true}, {"type": "int16", "label": "in"}]},
    "Writer": {"version": 0, "members": [{"base": "Device", "virtual": true}, ["out", "int16"]]},
    "Modem": {"version": 0, "members": [{"base": "Reader"}, {"base": "Writer", "label": "writer"},
                                        {"require": "base.in <= writer.out"}, ["backup", "shared_ptr[Device]"]]},
    "Clone": {"version": 0, "members": [{"base": "Device"}, ["serial", "string"]]}
  }
})";
};

struct Wrappers : CaseBase {
    std::unordered_map<std::string, std::int8_t> stock;
    std::unordered_multiset<std::int8_t> tags;
    std::forward_list<std::int8_t> chain;
    std::valarray<float> weights;
    std::queue<std::int8_t> waiting;
    std::stack<std::int8_t> undo;
    std::priority_queue<std::int8_t> urgent;
    std::atomic<std::int32_t> hits;
    std::chrono::milliseconds elapsed;
    std::chrono::system_clock::time_point stamp;
    std::variant<std::monostate, bool> answer;
    MEMBERS(N(stock), N(tags), N(chain), N(weights), N(waiting), N(undo), N(urgent), N(hits),
            N(elapsed), N(stamp), N(answer))

    void fill()
    {
        stock = {{"gold", 5}}, tags = {1, 1}, chain = {2, 3}, weights = {0.5f};
        waiting.push(4), undo.push(5), urgent.push(6);
        hits = 7, elapsed = decltype(elapsed)(8),
        stamp = decltype(stamp)(decltype(stamp)::duration(9));
    }

    static constexpr auto layout = R"({
  "root": [["stock", "unordered_map[string,int8]"], ["tags", "unordered_multiset[int8]"], ["chain", "forward_list[int8]"],
           ["weights", "valarray[float32]"], ["waiting", "queue[int8]"], ["undo", "stack[int8]"],
           ["urgent", "priority_queue[int8]"], ["hits", "atomic[int32]"], ["elapsed", "duration[int64]"],
           ["stamp", "time_point[int64]"], ["answer", "variant[monostate,bool]"]]
})";
};

// One class in two releases of a program. The second loads what the first saved.
template <int Release> struct Ship {
    std::string name;
    std::int32_t speed = 0;
    std::vector<std::int16_t> cargo;
    float fuel = 0;
    Mode mode = Mode::Stop;
    Header radio{true, 1, 2};
    std::shared_ptr<Ship> escort;

    template <class A> void serialize(A &ar, std::uint32_t version)
    {
        ar(name);
        if (version >= 2) {
            ar(speed, N(fuel), N(mode), N(radio), N(cargo));
        } else {
            auto knots = std::uint8_t(speed);
            bool painted = true;
            ar(knots, N(painted), make_nvp("load", cargo));
            if (A::is_loading::value)
                speed = knots * 10, fuel = 0.5f;
        }
        ar(N(escort));
    }
};
CEREAL_CLASS_VERSION(Ship<1>, 1)
CEREAL_CLASS_VERSION(Ship<2>, 2)

template <int Release> struct Fleet : CaseBase {
    std::vector<Ship<Release>> ships;
    MEMBERS(N(ships))
    void fill();

    static constexpr auto layout = R"({
  "root": [["ships", "vector[Ship]"]],
  "custom_types": {
    "Mode": {"enum": {"Idle": -1, "Run": 0, "Stop": 1}, "type": "int16"},
    "Header": [{"type": "bool", "label": "has_extra", "default": true},
               {"if": "has_extra", "then": [{"type": "int8", "label": "extra", "default": 1}]},
               {"type": "uint8", "label": "channels", "default": 0}],
    "Ship": {"version": 2, "members": [
      "string",
      {"if": "version >= 2",
       "then": [{"type": "int32", "label": "speed"}, {"name": "fuel", "type": "float32", "default": 0},
                {"name": "mode", "type": "Mode", "default": "Stop"},
                {"name": "radio", "type": "Header", "default": {"channels": 2}}, ["cargo", "vector[int16]"]],
       "else": [{"type": "uint8", "label": "knots"}, ["painted", "bool"], ["load", "vector[int16]"],
                {"set": "speed", "to": "knots * 10"}, {"set": "fuel", "value": 0.5}, {"set": "cargo", "to": "load"}]},
      ["escort", "shared_ptr[Ship]"]]}
  }
})";
};

template <> void Fleet<1>::fill()
{
    auto escort = std::make_shared<Ship<1>>();
    escort->name = "tug";
    ships.resize(2);
    ships[0].name = "ark", ships[0].speed = 12, ships[0].cargo = {1, 2};
    ships[1].name = "yawl", ships[1].speed = 200;
    ships[0].escort = ships[1].escort = escort;
}

template <> void Fleet<2>::fill()
{
    std::stringstream bytes;
    Fleet<1> old;
    old.fill();
    cereal::BinaryOutputArchive saving(bytes);
    old.serialize(saving);
    cereal::BinaryInputArchive loading(bytes);
    serialize(loading);
}

int main(int argc, char **argv)
{
    return run(argc, argv,
               {entry<Loops>("loops"), entry<Bases>("bases"), entry<Wrappers>("wrappers"),
                entry<Fleet<1>>("release1"), entry<Fleet<2>>("release2")});
}
