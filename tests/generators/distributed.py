"""usage: distributed.py DIRECTORY

Saves DIRECTORY/dcp with torch.distributed.checkpoint from four processes, and DIRECTORY/dcp.pt,
which is what PyTorch itself assembles from it.
"""
import math
import os
import sys
import tempfile

import torch
import torch.distributed.checkpoint
from torch.distributed.checkpoint.format_utils import dcp_to_torch_save
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Shard, distribute_tensor

NRANKS = 4


def counting(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.arange(math.prod(shape)).reshape(shape).to(dtype)


def save(rank: int, meeting: str) -> None:
    torch.distributed.init_process_group("gloo", init_method=f"file://{meeting}", rank=rank, world_size=NRANKS)
    line, grid = init_device_mesh("cpu", (NRANKS,)), init_device_mesh("cpu", (2, 2))
    model = {
        "rows": distribute_tensor(counting(5, 2), line, [Shard(0)]),
        "grid": distribute_tensor(counting(3, 2, 5, dtype=torch.bfloat16), grid, [Shard(0), Shard(2)]),
        "none": torch.zeros(0, 3),
        "scalar": torch.tensor(2.5),
    }
    optimizer = {"groups": [{"lr": 0.1, "betas": (0.9, 0.99)}], "steps": [1, torch.ones(1)]}
    torch.distributed.checkpoint.save({"model": model, "optimizer": optimizer}, checkpoint_id="dcp")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as scratch:
        torch.multiprocessing.start_processes(save, (f"{scratch}/meeting",), NRANKS, start_method="fork")
    dcp_to_torch_save("dcp", "dcp.pt")
