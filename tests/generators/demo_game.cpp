// Writes the saves of fixtures/demo: five days of the game there, on one of which things go wrong.
#include "../fixtures/demo/game.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>

constexpr uint32_t NDAYS = 5;
constexpr uint32_t BAD_DAY = 4;

void play(World &world)
{
    Player &player = world.player;

    world.tiles[world.day++] = 1;
    player.bag["gold"] += 10;
    if (world.day == BAD_DAY) {
        player.bag.erase("mushroom");
        player.mood = Mood::Poisoned;
    }
    if (player.mood == Mood::Poisoned)
        player.health -= 35;
}

int main(int argc, char **argv)
{
    if (argc != 3 || std::string(argv[1]) != "make") {
        std::cerr << "usage: make DIR\n";
        return 64;
    }
    const std::string directory = std::string(argv[2]) + "/saves";
    World world{0, {"Ann", 100, Mood::Calm, {{"mushroom", 1}}}, 3, 2, std::vector<uint8_t>(6)};

    std::filesystem::create_directories(directory);
    while (world.day < NDAYS) {
        play(world);
        std::ofstream file(directory + "/day" + std::to_string(world.day) + ".bin",
                           std::ios::binary);
        cereal::BinaryOutputArchive{file}(world);
    }
}
