// Class and pointer samples of fixtures/cereal.
#include "cereal_case.hpp"
#include <cereal/types/memory.hpp>

enum class Level : uint8_t {
    low,
    high = 200
};
enum class Mode {
    off = -1,
    on = 1
};

struct Celsius {
    double degrees;

    template <class A> double save_minimal(const A &) const
    {
        return degrees;
    }

    template <class A> void load_minimal(const A &, const double &v)
    {
        degrees = v;
    }
};

struct Device {
    std::string serial;
    VERSIONED_MEMBERS(0, N(serial))
};

struct Sensor : Device {
    Level level;
    Celsius reading;
    VERSIONED_MEMBERS(3, cereal::base_class<Device>(this), N(level), N(reading))
};
CEREAL_CLASS_VERSION(Sensor, 3)

struct Classes : CaseBase {
    Mode mode;
    std::vector<Sensor> sensors;
    Device spare;
    MEMBERS(N(mode), N(sensors), N(spare))

    void fill()
    {
        mode = Mode::off;
        sensors = {{{"s-1"}, Level::high, {21.5}}, {{"s-2"}, Level::low, {-4}}};
        spare = {"s-3"};
    }

    static constexpr auto layout = R"({
  "root": [["mode", "int32"], ["sensors", "vector[Sensor]"], ["spare", "Device"]],
  "custom_types": {
    "Device": {"members": [["serial", "string"]], "versioned": true},
    "Sensor": {"members": ["Device", ["level", "uint8"], ["reading", "float64"]], "versioned": true}
  }
})";
};

struct Node {
    int32_t value;
    std::shared_ptr<Node> next;
    std::weak_ptr<Node> previous;
    MEMBERS(N(value), N(next), N(previous))
};

struct Pointers : CaseBase {
    std::unique_ptr<int32_t> owned, unset;
    std::shared_ptr<Node> head, tail, null;
    MEMBERS(N(owned), N(unset), N(head), N(tail), N(null))

    void fill()
    {
        owned = std::make_unique<int32_t>(77);
        head = std::make_shared<Node>();
        tail = std::make_shared<Node>();
        *head = {10, tail, {}};
        *tail = {20, nullptr, head};
    }

    static constexpr auto layout = R"({
  "root": [["owned", "unique_ptr[int32]"], ["unset", "unique_ptr[int32]"], ["head", "shared_ptr[Node]"],
           ["tail", "shared_ptr[Node]"], ["null", "shared_ptr[Node]"]],
  "custom_types": {"Node": [["value", "int32"], ["next", "shared_ptr[Node]"], ["previous", "weak_ptr[Node]"]]}
})";
};

struct Shape {
    int32_t colour = 0;
    virtual ~Shape() = default;
    MEMBERS(N(colour))
};

struct Circle : Shape {
    double radius = 0;
    MEMBERS(cereal::base_class<Shape>(this), N(radius))
};

namespace geo
{
struct Box : Shape {
    float w = 0, h = 0;
    MEMBERS(cereal::base_class<Shape>(this), N(w), N(h))
};
} // namespace geo
CEREAL_REGISTER_TYPE(Circle)
CEREAL_REGISTER_TYPE(geo::Box)

struct Polymorphic : CaseBase {
    std::vector<std::shared_ptr<Shape>> shapes;
    std::unique_ptr<Shape> owned, unset;
    std::weak_ptr<Shape> selected;
    MEMBERS(N(shapes), N(owned), N(unset), N(selected))

    void fill()
    {
        auto a = std::make_shared<Circle>(), b = std::make_shared<Circle>();
        auto box = std::make_shared<geo::Box>();
        auto plain = std::make_shared<Shape>();
        a->colour = 1;
        a->radius = 2.5;
        b->colour = 2;
        b->radius = 4;
        box->colour = 3;
        box->w = 1.5f;
        box->h = 8;
        plain->colour = 4;
        shapes = {a, box, b, a, nullptr, plain};
        owned = std::make_unique<geo::Box>(*box);
        owned->colour = 5;
        selected = b;
    }

    static constexpr auto layout = R"({
  "root": [["shapes", "vector[shared_ptr[Shape]]"], ["owned", "unique_ptr[Shape]"], ["unset", "unique_ptr[Shape]"],
           ["selected", "weak_ptr[Shape]"]],
  "custom_types": {
    "Shape": {"derived": {"Circle": "Circle", "geo::Box": "Box"}, "members": [["colour", "int32"]]},
    "Circle": ["Shape", ["radius", "float64"]],
    "Box": ["Shape", ["w", "float32"], ["h", "float32"]]
  }
})";
};

int main(int argc, char **argv)
{
    return run(argc, argv,
               {entry<Classes>("classes"), entry<Pointers>("pointers"),
                entry<Polymorphic>("polymorphic")});
}
