// Usage: boost >world.xml
// Saves collections, pointers and derived classes with the real Boost.Serialization.
#include <boost/archive/xml_oarchive.hpp>
#include <boost/serialization/array.hpp>
#include <boost/serialization/export.hpp>
#include <boost/serialization/library_version_type.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/unique_ptr.hpp>
#include <boost/serialization/unordered_set.hpp>
#include <boost/serialization/vector.hpp>
#include <boost/serialization/weak_ptr.hpp>
#include <iostream>

#define NVP BOOST_SERIALIZATION_NVP

struct Shape {
    int id = 0;
    virtual ~Shape() = default;
    template <class Archive> void serialize(Archive &archive, unsigned /*version*/)
    {
        archive &NVP(id);
    }
};

struct Circle : Shape {
    double radius = 0.1;
    template <class Archive> void serialize(Archive &archive, unsigned /*version*/)
    {
        archive &BOOST_SERIALIZATION_BASE_OBJECT_NVP(Shape) & NVP(radius);
    }
};
BOOST_CLASS_EXPORT_GUID(Circle, "shapes::Circle<2>")

struct Tally {
    int count = 0;
    template <class Archive> void serialize(Archive &archive, unsigned /*version*/)
    {
        archive &NVP(count);
    }
};

struct World {
    std::vector<std::string> texts{" padded ", "", "1.10", "true", "a<b&c"};
    std::vector<double> none;
    std::vector<int> many = std::vector<int>(20, 7);
    std::vector<bool> flags{true, false};
    std::array<int, 2> fixed{3, 4};
    std::map<std::string, float> weights{{"a", 0.5F}};
    std::unordered_set<int> seen{9};
    Tally tally;
    Tally *to_tally = &tally;
    std::vector<std::shared_ptr<Shape>> shapes{std::make_shared<Circle>(),
                                               std::make_shared<Circle>(), nullptr};
    std::weak_ptr<Shape> chosen = shapes[1];
    std::unique_ptr<Shape> own = std::make_unique<Shape>();

    template <class Archive> void serialize(Archive &archive, unsigned /*version*/)
    {
        archive &NVP(texts) & NVP(none) & NVP(many) & NVP(flags) & NVP(fixed) & NVP(weights);
        archive &NVP(seen) & NVP(tally) & NVP(to_tally) & NVP(shapes) & NVP(chosen) & NVP(own);
    }
};

int main()
try {
    const World world;
    boost::archive::xml_oarchive archive(std::cout);

    archive << NVP(world);
} catch (...) {
    return 1;
}
