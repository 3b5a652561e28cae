"""Usage: checkpoints.py OUT

Writes the samples of PyTorch, safetensors and joblib. Debian has none that is recent enough, so
"make fixtures" does not run this. A .json beside a sample is what its own library reads back.
"""
import argparse
import datetime
import json
import os
import pickle
import sys

import joblib
import numpy as np
import torch
from safetensors.torch import save_file


def expect(name, value):
    with open(f"{name}.json", "w") as file:
        print(json.dumps(value, default=lambda array: array.tolist()), file=file)


def save_tensors():
    w = torch.arange(24.0).reshape(2, 3, 4) / 4 - 1
    views = {"w": w, "tied": w, "permuted": w.permute(2, 0, 1), "part": w[1, ::2, 1:3], "one": w[1, 1, 1],
             "expanded": torch.ones(1, 2).expand(3, 2), "empty": torch.zeros(2, 0),
             "parameter": torch.nn.Parameter(w[0]), "buffer": torch.nn.Buffer(torch.ones(2)),
             "half": w[0, 0].half(), "brain": w[0, 0].bfloat16(), "flags": w[0, 1] > 0, "count": torch.tensor(7)}
    torch.save(views, "views.pt")
    torch.save(views, "views-legacy.pt", _use_new_zipfile_serialization=False)
    with open("views.pkl", "wb") as file:
        pickle.dump({"part": views["part"], "brain": views["brain"]}, file, 2)
    save_file({name: view.detach().contiguous().clone() for name, view in views.items()}, "views.safetensors")
    expect("views", views)
    scale, pair = torch.tensor(2.5), torch.tensor([1.0, 2.0])
    torch.save({"scale": scale, "same_scale": scale.detach(), "encoder": {"w": pair, "steps": 1},
                "layers": [pair.detach(), pair.clone()]}, "tied.pt")
    small = {name: torch.tensor([1.5, -0.25, 448]).to(getattr(torch, name))
             for name in ("float8_e4m3fn", "float8_e5m2", "bfloat16")}
    torch.save(small, "small.pt")
    save_file(small, "small.safetensors", {"format": "pt"})


def save_models():
    model = torch.nn.Sequential(torch.nn.Linear(2, 1))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2)).backward()
    optimizer.step()
    training = {"epoch": 3, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
    torch.save(training, "training.ckpt")
    expect("training", training)
    torch.save(model, "module.pt")
    eye = torch.eye(2)
    torch.save({"sparse": eye.to_sparse(), "quantized": torch.quantize_per_tensor(eye, 0.5, 3, torch.qint8),
                "conjugate": torch.tensor([1j]).conj(),
                "options": argparse.Namespace(dtype=torch.float32, size=eye.shape)}, "unusual.pt")

    os.makedirs("shards", exist_ok=True)
    files = {name: f"model-0000{i + 1}-of-00002.safetensors" for i, name in enumerate(training["model"])}
    for name, file in files.items():
        save_file({name: training["model"][name]}, f"shards/{file}", {"format": "pt"})
    expect("shards/model.safetensors.index", {"weight_map": files})


def save_arrays():
    arrays = {"f": np.asfortranarray(np.arange(6.0).reshape(2, 3)), "objects": np.array([1, "a"], object),
              "k": np.arange(8, dtype="i2").reshape(2, 2, 2).transpose(1, 0, 2), "after": 1}
    joblib.dump(arrays, "arrays-joblib.pkl")
    expect("arrays", arrays)
    more = {"scalar": np.float32(1.5), "date": datetime.date(2020, 1, 2), "set": {1, 2}, "long": 10**30,
            "record": np.array([(1, [2, 3])], np.dtype([("a", "u1"), ("b", ">f8", 2)], align=True))}
    for name, value, protocol in ("arrays", arrays, 5), ("mixed-0", more, 0), ("mixed-4", more, 4):
        with open(f"{name}.pkl", "wb") as file:
            pickle.dump(value, file, protocol)


os.makedirs(sys.argv[1], exist_ok=True)
os.chdir(sys.argv[1])
torch.manual_seed(0)
save_tensors()
save_models()
save_arrays()
