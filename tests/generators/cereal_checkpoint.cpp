// Two consecutive training checkpoints for fixtures/cereal.
#include "cereal_case.hpp"
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>

struct Tensor {
    std::vector<uint32_t> shape;
    std::vector<float> data;
    MEMBERS(N(shape), N(data))
};

struct Layer {
    virtual ~Layer() = default;
    virtual void forward() = 0;
};

struct Dense : Layer {
    std::shared_ptr<Tensor> weight;
    Tensor bias;

    void forward() override
    {
    }
    VERSIONED_MEMBERS(1, N(weight), N(bias))
};

struct Dropout : Layer {
    float rate = 0;

    void forward() override
    {
    }
    MEMBERS(N(rate))
};

struct Adam {
    double lr, beta1, beta2;
    uint64_t step;
    std::vector<Tensor> moments;
    MEMBERS(N(lr), N(beta1), N(beta2), N(step), N(moments))
};

struct Model {
    std::string name;
    std::vector<std::unique_ptr<Layer>> layers;
    VERSIONED_MEMBERS(2, N(name), N(layers))
};
CEREAL_CLASS_VERSION(Dense, 1)
CEREAL_CLASS_VERSION(Model, 2)
CEREAL_REGISTER_TYPE_WITH_NAME(Dense, "dense")
CEREAL_REGISTER_TYPE_WITH_NAME(Dropout, "dropout")
CEREAL_REGISTER_POLYMORPHIC_RELATION(Layer, Dense)
CEREAL_REGISTER_POLYMORPHIC_RELATION(Layer, Dropout)

template <int Epoch> struct Checkpoint : CaseBase {
    int32_t epoch;
    Model model;
    Adam optimizer;
    std::map<std::string, std::vector<double>> history;
    std::optional<double> best_loss;
    std::array<uint64_t, 2> rng;
    MEMBERS(N(epoch), N(model), N(optimizer), N(history), N(best_loss), N(rng))

    Tensor random(std::vector<uint32_t> shape)
    {
        Tensor t{shape, std::vector<float>(size_t(shape[0]) * (shape.size() > 1 ? shape[1] : 1))};
        for (float &v : t.data) {
            rng[0] = rng[0] * 6364136223846793005u + 1442695040888963407u;
            v = float(rng[0] >> 40) / (1 << 23) - 1;
        }
        return t;
    }

    void fill()
    {
        epoch = Epoch;
        rng = {2024, 0xFEDCBA9876543210u};
        model.name = "tied autoencoder";
        auto encoder = std::make_unique<Dense>(), decoder = std::make_unique<Dense>();
        auto dropout = std::make_unique<Dropout>();
        encoder->weight = decoder->weight = std::make_shared<Tensor>(random({4, 6}));
        encoder->bias = random({4});
        decoder->bias = random({6});
        dropout->rate = 0.2f;
        optimizer = {1e-3, 0.9, 0.999, 500u * Epoch, {random({4}), random({6})}};
        for (int e = 1; e <= Epoch; e++) {
            history["loss"].push_back(1.0 / (e + 2));
            history["val/loss"].push_back(1.0 / (e + 1.5));
        }
        if (Epoch > 3) {
            encoder->weight->data[5] += 1e-6f;
            encoder->weight->data[17] -= 0.25f;
            best_loss = history["val/loss"].back();
        }
        model.layers.push_back(std::move(encoder));
        model.layers.push_back(std::move(dropout));
        model.layers.push_back(std::move(decoder));
    }

    static constexpr auto layout = R"({
  "root": [["epoch", "int32"], ["model", "Model"], ["optimizer", "Adam"], ["history", "map[string,vector[float64]]"],
           ["best_loss", "optional[float64]"], ["rng", "array[uint64,2]"]],
  "custom_types": {
    "Tensor": [["shape", "vector[uint32]"], ["data", "vector[float32]"]],
    "Layer": {"derived": {"dense": "Dense", "dropout": "Dropout"}},
    "Dense": {"members": [["weight", "shared_ptr[Tensor]"], ["bias", "Tensor"]], "versioned": true},
    "Dropout": [["rate", "float32"]],
    "Adam": [["lr", "float64"], ["beta1", "float64"], ["beta2", "float64"], ["step", "uint64"], ["moments", "vector[Tensor]"]],
    "Model": {"members": [["name", "string"], ["layers", "vector[unique_ptr[Layer]]"]], "versioned": true}
  }
})";
};

int main(int argc, char **argv)
{
    return run(argc, argv,
               {entry<Checkpoint<3>>("checkpoint"), entry<Checkpoint<4>>("checkpoint-next")});
}
