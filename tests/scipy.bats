#!/usr/bin/env bats
# SciPy's sparse matrices, as save_npz, anndata and 10x store them. SciPy judges what is written.
# bats sets stderr in run.
# shellcheck disable=SC2154

load helpers

ENTRIES='[0,1,1.5] [1,0,-2.0] [1,5,3.0] [3,2,4.0]'

# scipy: runs the script on standard input, in which dense is the matrix of ENTRIES.
scipy() {
    "$PYTHON" -c '
import h5py, numpy, sys
from scipy import sparse
dense = numpy.zeros((4, 6))
dense[[0, 1, 1, 3], [1, 0, 5, 2]] = 1.5, -2, 3, 4
exec(sys.stdin.read())'
}

# assert_entries EXPECTED ARGUMENT...: the entries that are not zero, joined by spaces.
assert_entries() {
    succeeds sercat cat --entries "${@:2}"
    assert_equal "$(grep -v ',0.0]' <<<"$output" | paste -sd ' ')" "$1"
}

save_every_layout() {
    scipy <<'PYTHON'
for layout in "csr", "csc", "coo", "dia":
    sparse.save_npz(layout, sparse.coo_matrix(dense).asformat(layout))
sparse.save_npz("bsr", sparse.bsr_matrix(dense, blocksize=(2, 3)))
PYTHON
}

@test "all five layouts keep their view, and count as the same tensor" {
    save_every_layout
    for layout in csr csc coo dia bsr; do
        assert_equal "$(sercat cat $layout.npz --path .format)" "\"$layout\""
        assert_entries "$ENTRIES" $layout.npz
        succeeds sercat diff csr.npz $layout.npz
        succeeds sercat convert $layout.npz out.mtx
        succeeds sercat diff out.mtx $layout.npz
    done
    succeeds sercat convert dia.npz out.json --layout CSC
    assert_equal "$(jq -c .arrays.pointers_to_1 out.json)" '[0,1,2,3,3,3,4]'
    succeeds sercat info --json csr.npz
    assert_equal "$(jq -c '.outline[0] | [.path, .layout, .shape, .stored]' <<<"$output")" '[".","CSR",[4,6],4]'
}

@test "diff finds a changed entry between two layouts" {
    save_every_layout
    scipy <<<'dense[1, 5] = 7; sparse.save_npz("other", sparse.csc_matrix(dense))'
    exits 1 sercat diff --json csr.npz other.npz
    assert_equal "$(jq -c '.differences' <<<"$output")" '[{"at":[1,5],"old":3,"new":7}]'
}

@test "entries may be in any order, and those that repeat are added up as SciPy does" {
    scipy <<'PYTHON'
sparse.save_npz("coo", sparse.coo_matrix(([1, 2, 4], ([1, 0, 1], [1, 0, 1]))))
sparse.save_npz("csr", sparse.csr_matrix(([1, 2, 4], [1, 0, 1], [0, 3])))
PYTHON
    assert_entries '[0,0,2] [1,1,5]' coo.npz
    assert_entries '[0,0,2] [0,1,5]' csr.npz
}

@test "a group of anndata or 10x is a tensor" {
    needs_plugin hdf5
    scipy <<'PYTHON'
with h5py.File("cells.h5", "w") as file:
    for name, matrix in ("X", sparse.csr_matrix(dense)), ("matrix", sparse.csc_matrix(dense)):
        for array in "data", "indices", "indptr":
            file[f"{name}/{array}"] = getattr(matrix, array)
    file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": dense.shape})
    file["matrix/shape"], file["matrix/barcodes"] = dense.shape, list("abcdef")
PYTHON
    assert_entries "$ENTRIES" cells.h5 --path .X
    assert_entries "$ENTRIES" cells.h5 --path .matrix
    refuses 'there are 2 tensors' sercat cat --entries cells.h5
    refuses barcodes sercat convert cells.h5 out.mtx --path .matrix
}

@test "arrays that contradict each other are refused" {
    scipy <<'PYTHON'
sound = dict(format="csr", shape=[2, 2], data=[1.0], indices=[0], indptr=[0, 1, 1])
for name, change in dict(index=dict(indices=[2]), pointer=dict(indptr=[0, 2, 1]), short=dict(indptr=[0, 1]),
                         length=dict(data=[1.0, 2.0]), shape=dict(shape=[2, -1])).items():
    numpy.savez(name, **sound | change)
PYTHON
    for name in index pointer short length shape; do
        refuses 'no sound sparse matrix' sercat cat --entries $name.npz
    done
}

@test "--to scipy writes what load_npz reads" {
    save_every_layout
    for layout in csr csc coo dia; do
        succeeds sercat convert $layout.npz out-$layout.npz --to scipy
    done
    printf '%s\n' '%%MatrixMarket matrix coordinate pattern symmetric' '2 2 1' '2 1' >pattern.mtx
    succeeds sercat convert pattern.mtx pattern.npz --to scipy
    echo '[[0, 5], [6, 0]]' | sercat convert - lists.npz --to scipy
    scipy <<'PYTHON'
for layout, wanted in ("csr", "csr"), ("csc", "csc"), ("coo", "coo"), ("dia", "coo"):
    matrix = sparse.load_npz(f"out-{layout}.npz")
    assert matrix.format == wanted and (matrix.toarray() == dense).all()
assert sparse.load_npz("pattern.npz").toarray().tolist() == [[False, True], [True, False]]
assert sparse.load_npz("lists.npz").toarray().tolist() == [[0, 5], [6, 0]]
PYTHON
    echo '[1, 2]' >vector.json
    refuses 'needs a matrix' sercat convert vector.json out.npz --to scipy
}
