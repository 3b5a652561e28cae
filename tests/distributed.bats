#!/usr/bin/env bats
# Checkpoints of torch.distributed.checkpoint, with what PyTorch assembles from them as the judge.
# shellcheck disable=SC2016 # names of members begin with $

load helpers

SAMPLES=$FIXTURES/directories

# edit_metadata: makes dcp a copy of the sample, whose metadata the standard input changes in Python.
edit_metadata() {
    rm -rf dcp
    cp -r "$SAMPLES/dcp" dcp
    python pickle,sys,types <<PYTHON
class Anything:
    def __init__(self, *arguments): self.arguments = arguments
    def __setstate__(self, state): self.__dict__.update(state) if isinstance(state, dict) else vars(self).update(state=state)
    def __reduce__(self):
        return type(self), vars(self).pop("arguments", ()), vars(self).get("state", vars(self)) or None

class Loader(pickle.Unpickler):
    def find_class(self, module, name):
        for length in range(module.count(".") + 1):
            parent = ".".join(module.split(".")[:length + 1])
            sys.modules.setdefault(parent, types.ModuleType(parent))
        return vars(sys.modules[module]).setdefault(name, type(name, (Anything,), {"__module__": module}))

metadata = Loader(open("dcp/.metadata", "rb")).load()
rows = metadata.state_dict_metadata["model.rows"]
def move(chunk, *start):
    for key in metadata.storage_data:
        if key.fqn == "model.rows" and key.offset.arguments == chunk.offsets.arguments:
            key.offset.arguments = (start,)
    chunk.offsets.arguments = (start,)
$(cat)
pickle.dump(metadata, open("dcp/.metadata", "wb"))
PYTHON
}

@test "chunks that are uneven, empty or cut along several axes are joined as PyTorch joins them" {
    succeeds sercat validate "$SAMPLES/dcp"
    assert_same_view "$SAMPLES/dcp" "$SAMPLES/dcp.pt"
    sercat convert "$SAMPLES/dcp.pt" --path .model wanted.safetensors
    sercat convert "$SAMPLES/dcp" --path .model whole.safetensors
    SERCAT_TINY_THRESHOLDS=1 sercat convert "$SAMPLES/dcp" --path .model blocks.safetensors
    cmp whole.safetensors wanted.safetensors
    cmp blocks.safetensors wanted.safetensors
    succeeds sercat cat -c "$SAMPLES/dcp" --path '.model.grid[2][1][2:4]'
    assert_output '[27.0,28.0]'
}

@test "a chunk that is missing, overlaps or lies outside is a fault" {
    edit_metadata <<<'pass'
    succeeds sercat validate dcp
    edit_metadata <<<'del rows.chunks[1]'
    refuses "model.rows: a chunk of this tensor is missing" sercat cat dcp
    edit_metadata <<<'move(rows.chunks[1], 1, 0)'
    refuses "model.rows: two chunks of this tensor overlap" sercat cat dcp
    edit_metadata <<<'rows.chunks.append(rows.chunks[0])'
    refuses "model.rows: two chunks of this tensor overlap" sercat cat dcp
    edit_metadata <<<'move(rows.chunks[1], 2, 1)'
    refuses "model.rows: a chunk lies outside" sercat cat dcp
    edit_metadata <<<'rows.chunks[0].sizes.arguments = ((1, 2),)'
    refuses "another type or shape" sercat cat dcp
    exits 1 sercat validate dcp
}

@test "a file that is missing or short is a fault, and more bytes are unread" {
    cp -r "$SAMPLES/dcp" dcp
    echo junk >>dcp/__1_0.distcp
    exits 0 sercat cat -c dcp --path '."$__1_0.distcp"'
    assert_output '{"$unread":"5 bytes of __1_0.distcp belong to no value"}'
    exits 2 sercat convert dcp out.json
    truncate -s -6 dcp/__1_0.distcp
    refuses "__1_0.distcp ends before" sercat cat dcp
    rm dcp/__1_0.distcp
    refuses "cannot open __1_0.distcp" sercat cat dcp
    rm dcp/.metadata
    refuses "no .metadata" sercat cat dcp
}

@test "one file of a checkpoint is refused with the way out" {
    refuses "name its directory" sercat cat "$SAMPLES/dcp/__0_0.distcp"
    refuses "joined end to end" sercat cat <"$SAMPLES/dcp/__0_0.distcp"
}

@test "metadata that is cut anywhere is not valid" {
    python os,subprocess <<'PYTHON'
sample = os.environ["FIXTURES"] + "/directories/dcp-2rank"
data = open(f"{sample}/.metadata", "rb").read()
cuts = [f"cut-{length}" for length in range(len(data))]
for length, cut in enumerate(cuts):
    os.mkdir(cut)
    open(f"{cut}/.metadata", "wb").write(data[:length])
result = subprocess.run(["sercat", "validate", "--from", "dcp", *cuts], capture_output=True, text=True)
assert result.returncode == 1 and result.stdout.count(": invalid") == len(cuts), result.stderr
PYTHON
}
