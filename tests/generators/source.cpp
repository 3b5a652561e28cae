// What the real cereal makes of the classes that source.bats has sercat declare.
//
//   source make DIR   writes an archive for each class
//   source load FILE  loads a Hero of the current version, and saves it to the standard output
#include <cereal/archives/json.hpp>

#include "source_logic.hpp"
#include "source_types.hpp"

#include <fstream>
#include <iostream>
#include <random>

constexpr int NOBJECTS = 40;
constexpr size_t MAX_OBJECT_NBYTES = 4000;

// Gives each read a small number, or at times one that a narrower or a signed type changes.
struct MadeUpBytes : std::streambuf {
    std::mt19937 &random;
    std::string taken;
    bool follows_size = false;

    explicit MadeUpBytes(std::mt19937 &random) : random(random)
    {
    }

    std::streamsize xsgetn(char *bytes, std::streamsize nbytes) override
    {
        // What follows eight bytes may be the text of a string, which must stay ASCII.
        const unsigned choice = follows_size ? 2 : random() % 12;
        uint64_t value = random() % (nbytes == 1 ? 2 : 5);

        if (taken.size() + nbytes > MAX_OBJECT_NBYTES)
            return 0;
        if (choice == 0 && (nbytes == 2 || nbytes == 4))
            value += 254;
        if (choice == 1 && nbytes == 2)
            value = 0xffff - value;
        for (std::streamsize i = 0; i < nbytes; i++, value >>= 8)
            taken += bytes[i] = char(value);
        follows_size = nbytes == 8;
        return nbytes;
    }
};

template <class T> void write_loaded(const std::string &path)
{
    std::ofstream file(path, std::ios::binary);
    std::mt19937 random;

    for (int nloaded = 0; nloaded < NOBJECTS;) {
        MadeUpBytes bytes(random);
        std::istream stream(&bytes);
        cereal::BinaryInputArchive archive(stream);
        try {
            T object{};
            archive(object);
            file << bytes.taken;
            nloaded++;
        } catch (const std::exception &) {
            // The program refuses these bytes, so they are no sample.
        }
    }
}

template <class T> void write_twins(const std::string &path)
{
    const T object{};
    std::ofstream binary(path + ".bin", std::ios::binary), text(path + ".json");

    cereal::BinaryOutputArchive{binary}(object);
    cereal::JSONOutputArchive{text}(object);
}

int main(int argc, char **argv)
{
    const std::string command = argc == 3 ? argv[1] : "";

    if (command == "make") {
        const std::string directory = std::string(argv[2]) + "/";
#define WRITE(name) write_loaded<logic::name>(directory + #name ".loaded");
        LOGIC_CASES(WRITE)
        write_twins<types::Classes>(directory + "classes");
        write_twins<types::Standard>(directory + "standard");
        write_twins<types::Hero<true>>(directory + "old");
    } else if (command == "load") {
        std::ifstream file(argv[2], std::ios::binary);
        types::Hero<false> hero;
        cereal::BinaryInputArchive{file}(hero);
        cereal::BinaryOutputArchive{std::cout}(hero);
    } else {
        std::cerr << "usage: make DIR | load FILE\n";
        return 64;
    }
}
