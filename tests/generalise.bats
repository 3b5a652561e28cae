#!/usr/bin/env bats
# Declarations from twins that also read other objects of the class.

# bats sets output and stderr in run.
# shellcheck disable=SC2154

load helpers

# twins NAME CODE: NAME.json and NAME.bin of the record that a Python expression gives. R(name,
# value, ...) is a record, in which None is no name; an int is an int32, and L(n) a long long.
twins() {
    "$PYTHON" -S - "$@" <<'PYTHON'
import json, struct, sys
class L(int): pass
R = lambda *members: tuple(zip(members[::2], members[1::2]))
def ptr(data): return R("ptr_wrapper", R("valid", Valid(1), "data", data))
class Valid(int): pass
def text(v):
    if isinstance(v, tuple):
        unnamed = iter(range(len(v)))
        return "{" + ",".join(f'"{n or f"value{next(unnamed)}"}":{text(m)}' for n, m in v) + "}"
    if isinstance(v, list):
        return "[" + ",".join(map(text, v)) + "]"
    return json.dumps(str(v) if isinstance(v, L) else v)
def binary(v):
    if isinstance(v, tuple):
        return b"".join(binary(m) for _, m in v)
    if isinstance(v, list):
        return struct.pack("<Q", len(v)) + b"".join(map(binary, v))
    return struct.pack("<" + {bool: "?", Valid: "B", int: "i", L: "q", float: "d"}[type(v)], v)
def matrix(rows, columns):
    return R("n_rows", L(rows), "n_cols", L(columns), "vec_state", L(0), *["elem", 0.3] * (rows * columns))
def tree(left=None, right=None, root=False):
    children = [m for child in (left, right) if child for m in (None, ptr(child))]
    return R("split", 0.1, "hasLeft", bool(left), "hasRight", bool(right), "hasParent", not root,
             *children, *([None, ptr(matrix(2, 2))] if root else []))
def branch(*children):
    return R("label", 7, "weight", 0.1, "size", len(children), *(m for c in children for m in (None, ptr(c))))
value = eval(sys.argv[2])
open(sys.argv[1] + ".json", "w").write(text(value))
open(sys.argv[1] + ".bin", "wb").write(binary(value))
PYTHON
}

# infers OPERAND...: leaves the declaration in types.json, and the notes in $notes.
infers() {
    exits 0 sercat types "$@"
    echo "$output" >types.json
    notes=$stderr
}

# declares FILTER EXPECTED
declares() {
    assert_equal "$(jq -c "$1" types.json)" "$2"
}

# opens CODE: types.json reads those twins too, and writes the binary from the text.
opens() {
    twins other "$1"
    sercat convert other.json back.bin --types types.json
    cmp other.bin back.bin
    succeeds sercat diff other.bin other.json --types types.json
}

@test "sizes that JSON has as strings count a repeat" {
    twins a 'R("m", matrix(3, 1))'
    infers a.json a.bin
    declares '.custom_types.M[3]' '["elem","repeat[float64,n_rows*n_cols]"]'
    opens 'R("m", matrix(2, 5))'
}

@test "a count may be one more than a member" {
    twins a 'R("n_cols", 4, *["col_ptr", 9] * 5)'
    infers a.json a.bin
    declares '.root[1]' '["col_ptr","repeat[int32?,n_cols+1]"]'
}

@test "a count that no member gives is frozen, and that is said" {
    twins a 'R("k", 3, *["x", 0.1] * 20)'
    infers a.json a.bin
    declares '.root[1]' '["x","repeat[float64,20]"]'
    assert_contains "$notes" "frozen as in the samples, since no earlier member gives them: root.x"
}

@test "a flag decides the members that only some objects have" {
    twins a 'R("v", [R("id", 1, "isLeaf", True, "mean", 0.1), R("id", 2, "isLeaf", False, "a", 3, "b", 0.1)])'
    infers a.json a.bin
    declares '.custom_types.VItem[2:] | sort' \
        '[{"if":"!isLeaf","then":[["a","int32?"],["b","float64"]]},{"if":"isLeaf","then":[["mean","float64"]]}]'
    assert_contains "$notes" "conditions guessed"
}

@test "a loop under a flag has its count in the same block" {
    twins a 'R("v", [R("on", False), R("on", True, "n", 2, "x", 0.1, "x", 0.2), R("on", True, "n", 3, *["x", 0.1] * 3)])'
    infers a.json a.bin
    declares '.custom_types.VItem[1]' '{"if":"on","then":[["n","int32?"],["x","repeat[float64,n]"]]}'
}

@test "a tree whose flags announce its children is one recursive class" {
    twins a 'R("t", ptr(tree(tree(tree(), tree()), tree(), root=True)))'
    infers a.json a.bin
    declares '[.custom_types.T[4:][].if]' '["hasLeft","hasRight","!hasParent"]'
    opens 'R("t", ptr(tree(None, tree(tree(None, tree(tree())), tree()), root=True)))'
    opens 'R("t", ptr(tree(root=True)))'
}

@test "three flags that agree in the sample are shared out among three members" {
    twins a 'R("t", ptr(tree(tree(), tree(), root=True)))'
    infers a.json a.bin
    declares '[.custom_types.T[4:][].if]' '["hasLeft","hasRight","!hasParent"]'
}

@test "a tree of one node cannot show what its flags decide, and that is said" {
    twins a 'R("t", tree(root=True))'
    infers a.json a.bin
    assert_contains "$notes" "may decide other members: T.hasLeft, T.hasRight, T.hasParent"
}

@test "a tree that counts its children is one recursive class" {
    twins a 'R("t", branch(branch(), branch(branch())))'
    infers a.json a.bin
    declares '.custom_types.T[3]' '"repeat[unique_ptr[T],size]"'
    opens 'R("t", branch(branch(branch(branch(), branch(), branch()))))'
}

@test "a record that only begins like the one around it stays another class" {
    twins a 'R("o", R("id", 0, "rank", 5, "items", [R("id", 1, "rank", 6, "price", 0.1)]))'
    infers a.json a.bin
    declares '.custom_types.Item' '[["id","int32?"],["rank","int32?"],["price","float64"]]'
}

@test "several pairs show what one does not, in either order" {
    twins a 'R("k", 2, None, 0.1, None, 0.2, "list", [], "extra", False)'
    twins b 'R("k", 3, None, 0.1, None, 0.2, None, 0.3, "list", [5], "extra", True, "more", 0.1)'
    infers a.json a.bin b.bin b.json
    declares .root \
        '[["k","int32?"],"repeat[float64,k]",["list","vector[int32?]"],["extra","bool"],{"if":"extra","then":[["more","float64"]]}]'
}

@test "unnamed members that an earlier sample lacked keep their place" {
    twins a 'R("size", 0, "id", 1, None, 5)'
    twins b 'R("size", 2, None, 0.1, None, 0.2, "id", 2, None, 6)'
    infers a.json a.bin b.json b.bin
    declares .root '[["size","int32?"],"repeat[float64,size]",["id","int32?"],"int32?"]'
}

@test "each pair has its own class versions and pointer ids" {
    for binary in bin be.pbin; do
        infers "$FIXTURES"/cereal/checkpoint.{json,$binary} "$FIXTURES"/cereal/checkpoint-next.{json,$binary}
        declares '.custom_types | [.Dense.versioned, .Layer.derived]' \
            '[true,{"dense":"Dense","dropout":"Dropout"}]'
    done
}

@test "of several pairs, the one that are no twins is named" {
    twins a 'R("x", 1, "y", 2)'
    twins b 'R("x", 3, "y", 4)'
    twins c 'R("x", 3, "y", 5)'
    refuses "b.json:1:12: these are not twins: c.bin does not have 4 at offset 4" \
        sercat types a.json a.bin b.json c.bin
    refuses "give one file, or pairs" sercat types a.json a.bin b.json
}

@test "twins that fit as plain and as portable are taken for plain, and that is said" {
    echo '{"step": 0, "loss": 0.0, "mode": 0}' >a.json
    head -c 17 /dev/zero >a.bin
    infers a.json a.bin
    declares '[.root[][1]]' '["uint64??","float64","uint8?"]'
    assert_contains "$notes" "(--from binary); they also fit as portable"
}

@test "thousands of zero members are solved" {
    twins a 'R(*(m for i in range(3000) for m in (f"k{i}", 0)))'
    for nbytes in 3000 12000 20001 24000; do
        head -c $nbytes /dev/zero >a.bin
        infers a.json a.bin --from binary
    done
    declares '[.root[][1]] | unique' '["uint64??"]'
}

@test "a member of one byte may be a char" {
    echo '{"grade": 65}' >a.json
    printf A >a.bin
    infers a.json a.bin
    assert_contains "$notes" "may be a char, which matters for XML: root.grade"
}

@test "--like with a binary's twin infers the declaration, also for the next file" {
    twins a 'R("m", matrix(1, 2), "epoch", 1)'
    twins b 'R("m", matrix(1, 2), "epoch", 2)'
    succeeds sercat diff a.bin a.json --like a.json
    exits 1 sercat diff --json a.bin b.bin --like a.json
    assert_equal "$(jq -r .path <<<"$output")" .epoch
    refuses "these are not twins: b.bin does not have 1" sercat cat b.bin --like a.json
}

@test "of two failed readings, the one with more values is reported, not more bytes" {
    echo '{"root": [["a", "string"], ["b", "string"], ["c", "string"], ["d", "bool"]]}' >types.json
    "$PYTHON" -S -c 'import struct, sys
sys.stdout.buffer.write(b"\1" + struct.pack("<Qs", 1, b"x") * 3 + b"\7" * 400)' >a.pbin
    refuses "offset 28: read as portable: a bool" sercat cat a.pbin --types types.json
}
