"""Usage: references.py SERCAT NCASES

Shows random graphs of shared objects with their members in random orders, so that each view holds
the objects at other places, and checks that no result depends on that.
"""

import json
import random
import subprocess
import sys

NAMES = "abc"


def make_graph(chance):
    """The root is object 0. A member is a number, or a list that holds the number of an object."""
    size = chance.randint(2, 5)
    return [
        {name: [chance.randrange(size)] if chance.random() < 0.6 else chance.randrange(2) for name in NAMES}
        for _ in range(size)
    ]


def show(graph, chance, root=0):
    paths = {}

    def visit(number, path):
        if number in paths:
            return {"$ref": paths[number] or "."}
        paths[number] = path
        members = list(graph[number].items())
        if chance:
            chance.shuffle(members)
        return {n: visit(v[0], f"{path}.{n}") if isinstance(v, list) else v for n, v in members}

    return visit(root, "")


def read_graph(view):
    """The reverse of show(), with paths for the numbers of objects."""
    graph = {}

    def visit(value, path):
        if not isinstance(value, dict):
            return value
        if "$ref" in value:
            return [value["$ref"].rstrip(".")]
        graph[path] = {name: visit(value[name], f"{path}.{name}") for name in sorted(value)}
        return [path]

    visit(view, "")
    return graph


def run(*arguments):
    done = subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)
    assert done.returncode < 2, (arguments, done.stderr)
    return done


def write(name, view):
    with open(name, "w", encoding="ascii") as file:
        json.dump(view, file)


def check(chance):
    old = make_graph(chance)
    new = [dict(members) for members in old]
    changed = chance.choice(new), chance.choice(NAMES)
    is_number = not isinstance(changed[0][changed[1]], list)
    changed[0][changed[1]] = chance.randrange(2) if is_number else [chance.randrange(len(new))]
    write("old.json", show(old, chance))
    write("new.json", show(new, chance))

    findings = run("diff", "--json", "old.json", "new.json").stdout.splitlines()
    assert bool(findings) == (show(old, None) != show(new, None)), findings
    assert len(findings) <= 1 or not is_number, findings

    number, path = 0, ""
    for name in chance.choices(NAMES, k=3):
        if isinstance(old[number][name], list):
            number, path = old[number][name][0], f"{path}.{name}"
    part = json.loads(run("cat", "old.json", "--path", path or ".").stdout)
    assert show(read_graph(part), None, "") == show(old, None, number), path

    name = chance.choice(NAMES)
    rest = run("convert", "old.json", "-", "--to", "plain", "--ignore", f"{path}.{name}").stdout
    del old[number][name]
    assert show(read_graph(json.loads(rest)), None, "") == show(old, None), (path, name)


for seed in range(int(sys.argv[2])):
    print("seed", seed)
    check(random.Random(seed))
