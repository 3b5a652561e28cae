// Writes the samples of fixtures/demo: a linear model in Shogun's form, the snapshots of a training
// run that diverges, and a sparse matrix.
#include "shogun_model.hpp"
#include <filesystem>

constexpr int NSNAPSHOTS = 12;
constexpr int FIRST_BAD_SNAPSHOT = 7;
constexpr int STEPS_PER_SNAPSHOT = 10;
constexpr int GRID_SIDE = 8;

void write_model(const std::string &directory)
{
    const sg::Object model{"Model",
                           {
                               sg::scalar<double>("bias", sg::F64, {0.25}),
                               sg::vector<double>("weights", sg::F64, {0.5, -1.25, 2}),
                               sg::matrix<int32_t>("confusion", sg::I32, 2, 2, {50, 3, 7, 40}),
                           }};
    for (const char *kind : {"bin", "json", "xml"})
        write(model, directory + "/model." + kind, kind);
}

// Gradient descent on a quadratic bowl, until the rate is raised far too much.
void write_run(const std::string &directory)
{
    const std::vector<float> best = {0.5f, -1.25f, 2, 0.75f};
    std::vector<float> weights(best.size());
    for (int number = 1; number <= NSNAPSHOTS; number++) {
        const float rate = number < FIRST_BAD_SNAPSHOT ? 0.03125f : 32;
        float loss = 0;
        for (size_t i = 0; i < best.size(); i++) {
            for (int step = 0; step < STEPS_PER_SNAPSHOT; step++)
                weights[i] -= rate * (weights[i] - best[i]);
            loss += std::abs(weights[i] - best[i]);
        }
        const sg::Object snapshot{"Model",
                                  {
                                      sg::scalar<float>("rate", sg::F32, {rate}),
                                      sg::scalar<float>("loss", sg::F32, {loss}),
                                      sg::vector<float>("weights", sg::F32, weights).unowned(),
                                  }};
        write(snapshot, directory + "/run/model" + std::to_string(number) + ".json", "json");
    }
}

// The five-point Laplacian of a square grid; the file holds the lower triangle.
void write_grid(const std::string &directory)
{
    const int nrows = GRID_SIDE * GRID_SIDE;
    std::ofstream file(directory + "/grid.mtx");
    file << "%%MatrixMarket matrix coordinate real symmetric\n"
         << nrows << ' ' << nrows << ' ' << nrows + 2 * (nrows - GRID_SIDE) << '\n';
    for (int row = 1; row <= nrows; row++) {
        if (row > GRID_SIDE)
            file << row << ' ' << row - GRID_SIDE << " -1\n";
        if (row % GRID_SIDE != 1)
            file << row << ' ' << row - 1 << " -1\n";
        file << row << ' ' << row << " 4\n";
    }
}

int main(int argc, char **argv)
{
    if (argc != 3 || std::string(argv[1]) != "make") {
        std::cerr << "usage: make DIR\n";
        return 64;
    }
    std::filesystem::create_directories(std::string(argv[2]) + "/run");
    write_model(argv[2]);
    write_run(argv[2]);
    write_grid(argv[2]);
}
