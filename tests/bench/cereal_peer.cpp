// The converter that a user would write with cereal itself, and the inputs of the benchmark.
// Reference counting is off in the Shogun checkpoint, since cereal cannot load the XML that it
// writes for "refcount number".
#include "../generators/shogun_model.hpp"
#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <random>

struct Record {
    std::string name;
    int64_t id;
    int32_t label;
    uint16_t count;
    std::array<float, 4> features;

    template <class A> void serialize(A &ar)
    {
        ar(CEREAL_NVP(name), CEREAL_NVP(id), CEREAL_NVP(label), CEREAL_NVP(count),
           CEREAL_NVP(features));
    }
};

using Records = std::vector<Record>;
const char *const records_layout = R"({
  "root": [["records", "vector[Record]"]],
  "custom_types": {
    "Record": [["name", "string"], ["id", "int64"], ["label", "int32"], ["count", "uint16"], ["features", "array[float32,4]"]]
  }
}
)";

void write(const Records &records, const std::string &path, const std::string &kind)
{
    std::ofstream f(path, std::ios::binary);
    if (kind == "bin")
        cereal::BinaryOutputArchive{f}(CEREAL_NVP(records));
    else if (kind == "json")
        cereal::JSONOutputArchive{f}(CEREAL_NVP(records));
    else if (kind == "xml")
        cereal::XMLOutputArchive{f}(CEREAL_NVP(records));
    else
        throw std::runtime_error("unknown kind " + kind);
    if (!f.flush())
        throw std::runtime_error("cannot write " + path);
}

void read(Records &records, const std::string &path, const std::string &kind)
{
    std::ifstream f(path, std::ios::binary);
    if (!f)
        throw std::runtime_error("cannot open " + path);
    if (kind == "bin")
        cereal::BinaryInputArchive{f}(CEREAL_NVP(records));
    else if (kind == "json")
        cereal::JSONInputArchive{f}(CEREAL_NVP(records));
    else if (kind == "xml")
        cereal::XMLInputArchive{f}(CEREAL_NVP(records));
    else
        throw std::runtime_error("unknown kind " + kind);
}

// The class and parameter names, which a Shogun program has compiled in.
sg::Object blank_checkpoint()
{
    sg::Object o{"Checkpoint", {}};
    for (auto name : {"iteration", "learning_rate", "weights_in", "weights_out", "alphas", "bias"})
        o.params.emplace_back().name = name;
    return o;
}

double uniform(std::mt19937_64 &random)
{
    return double(random() >> 11) / (1ULL << 52) - 1;
}

void fill(sg::Param &parameter, sg::Shape shape, int rows, int columns, double factor)
{
    std::mt19937_64 random(uint64_t(rows) * 31 + columns);
    parameter = {parameter.name, shape, sg::F64, rows, columns, {false, 0}, {}};
    parameter.allocate();
    for (size_t i = 0; i < parameter.components(); i++)
        parameter.data<double>()[i] = uniform(random) / 3 * factor;
}

// A checkpoint of about nvalues doubles, each multiplied by factor.
sg::Object make_checkpoint(size_t nvalues, double factor)
{
    const int thousands = std::max(1, int(nvalues / 1000));
    sg::Object checkpoint = blank_checkpoint();
    auto &parameters = checkpoint.params;
    parameters[0] = sg::scalar<int32_t>(parameters[0].name, sg::I32, {12000});
    parameters[1] = sg::scalar<double>(parameters[1].name, sg::F64, {0.001});
    fill(parameters[2], sg::MATRIX, 500, thousands, factor);
    fill(parameters[3], sg::MATRIX, thousands, 300, factor);
    fill(parameters[4], sg::VECTOR, 190 * thousands, 1, factor);
    fill(parameters[5], sg::VECTOR, 10 * thousands, 1, factor);
    return checkpoint;
}

Records make_records(size_t nrecords)
{
    std::mt19937_64 random(1);
    Records records(nrecords);
    int64_t id = 5000000000;
    for (Record &record : records) {
        record.name = "sample-" + std::to_string(random() % 10000000);
        record.id = id++;
        record.label = int32_t(random() % 21) - 10;
        record.count = uint16_t(random());
        for (float &feature : record.features)
            feature = float(uniform(random));
    }
    return records;
}

// OpenMVG's sfm_data with landmarks alone. Its root path is "images".
void write_scene(uint32_t nlandmarks, const std::string &path)
{
    std::ofstream f(path, std::ios::binary);
    cereal::PortableBinaryOutputArchive ar{f};
    std::mt19937_64 random(1);
    const auto point = [&](size_t rank) {
        std::vector<double> coordinates(rank);
        for (double &coordinate : coordinates)
            coordinate = 1000 * uniform(random);
        return coordinates;
    };
    const std::map<uint32_t, uint32_t> none;

    ar(std::string("0.3"), std::string("images"), none, none, none, uint64_t(nlandmarks));
    for (uint32_t landmark = 0; landmark < nlandmarks; landmark++) {
        ar(landmark, point(3), uint64_t(4));
        for (uint32_t view = 0; view < 4; view++)
            ar(view, uint32_t(random() % 10000), point(2));
    }
    ar(none);
    if (!f.flush())
        throw std::runtime_error("cannot write " + path);
}

// A file's extension tells its kind: bin, json or xml.
std::string kind_of(const std::string &path)
{
    return path.substr(path.rfind('.') + 1);
}

template <class Object> void convert(Object object, const std::string &in, const std::string &out)
{
    read(object, in, kind_of(in));
    write(object, out, kind_of(out));
}

int main(int argc, char **argv)
try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    auto is = [&](const char *command, size_t noperands) {
        return words.size() == noperands + 1 && words[0] == command;
    };

    if (is("make-shogun", 3)) {
        write(make_checkpoint(std::stoul(words[1]), std::stod(words[2])), words[3],
              kind_of(words[3]));
    } else if (is("make-records", 2)) {
        write(make_records(std::stoul(words[1])), words[2], kind_of(words[2]));
    } else if (is("make-scene", 2)) {
        write_scene(std::stoul(words[1]), words[2]);
    } else if (is("records-layout", 0)) {
        std::cout << records_layout;
    } else if (is("convert-shogun", 2)) {
        convert(blank_checkpoint(), words[1], words[2]);
    } else if (is("convert-records", 2)) {
        convert(Records(), words[1], words[2]);
    } else {
        std::cerr << "usage: make-shogun NVALUES FACTOR OUT | make-records NRECORDS OUT\n"
                     "     | make-scene NLANDMARKS OUT | records-layout\n"
                     "     | convert-shogun IN OUT | convert-records IN OUT\n";
        return 64;
    }
} catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << "\n";
    return 2;
}
