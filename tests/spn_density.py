"""Prints what a LibSPN checkpoint computes for seeded values of its leaves."""
import itertools
import json
import math
import random
import sys

graph = json.load(open(sys.argv[1]))
nodes = {node["name"]: node for node in graph["nodes"]}


def outputs(name: str) -> list[float]:
    node = nodes[name]
    kind = node["node_type"]
    if kind == "IndicatorLeaf":
        values = random.Random(1)
        return [values.random() for _ in range(node["num_vars"] * node["num_vals"])]
    links = [[value[i] for i in indices or range(len(value))]
             for value, indices in ((outputs(child), indices) for child, indices in node["values"])]
    inputs = sum(links, [])
    if kind == "Product":
        return [math.prod(inputs)]
    if kind == "PermuteProducts":
        return [math.prod(factors) for factors in itertools.product(*links)]
    weights = nodes[node["weights"][0]]
    weigh = math.exp if weights["log"] else float
    return [sum(weigh(w) * x for w, x in zip(row, inputs)) for row in weights["value"]]


print(*(f"{value:.10g}" for value in outputs(graph["root"])))
