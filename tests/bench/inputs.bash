# The files in $INPUTS, each made when a row first names it.
# A function that takes the words of a command ignores those that are not such files.

# At scale 1.
readonly NDOUBLES=2000000
readonly NLARGE_DOUBLES=20000000
readonly NRECORDS=200000
readonly NENTRIES=2000000
readonly NLAYERS=96
readonly NCELLS=100000000
readonly NLANDMARKS=600000
readonly NDATASETS=20
readonly NTREES=92

readonly NEARLY_ONE=1.000000001

use_scale() {
    SCALE=$(calculate %g "$1")
    INPUTS=${KEEP:-$SCRATCH}/scale-$SCALE
    mkdir -p "$INPUTS"
}

scaled() {
    calculate %.0f "$1 * $SCALE"
}

is_input() {
    [[ $1 == "$INPUTS"/* ]]
}

# run_on_inputs COMMAND...
run_on_inputs() {
    make_inputs "$@"
    run_command "$@"
}

# write_layers TYPE FACTOR NOISE FILE
write_layers() {
    require_peer NumPy
    run_command "$PYTHON" "$HERE/numpy_peer.py" make "$(scaled "$NLAYERS")" "$@"
}

# write_square ORDER NOISE FILE
write_square() {
    require_peer NumPy
    run_command "$PYTHON" "$HERE/numpy_peer.py" square "$(scaled "$NCELLS")" "$@"
}

# write_input NAME FILE
write_input() {
    local stem=${1%%.*}
    case $1 in
        *.gz)
            run_on_inputs gzip -1 --stdout "$INPUTS/${1%.gz}" >"$2"
            ;;
        shogun.*)
            run_command "$CEREAL_PEER" make-shogun "$(scaled "$NDOUBLES")" 1 "$2"
            ;;
        plain.json)
            run_on_inputs "$SERCAT" cat "$INPUTS/shogun.bin" >"$2"
            ;;
        records.layout.json)
            run_command "$CEREAL_PEER" records-layout >"$2"
            ;;
        records.plain.json)
            run_on_inputs "$SERCAT" cat "$INPUTS/records.bin" --types "$INPUTS/records.layout.json" >"$2"
            ;;
        records.*)
            run_command "$CEREAL_PEER" make-records "$(scaled "$NRECORDS")" "$2"
            ;;
        small.json)
            run_command "$CEREAL_PEER" make-records 3 "$2"
            ;;
        scene.pbin)
            run_command "$CEREAL_PEER" make-scene "$(scaled "$NLANDMARKS")" "$2"
            ;;
        scene-longer.pbin)
            run_command "$CEREAL_PEER" make-scene $(($(scaled "$NLANDMARKS") + 1)) "$2"
            ;;
        layers.h5 | layers-changed.h5)
            require_h5py
            run_command "$PYTHON" "$HERE/h5py_peer.py" "$(scaled "$NDATASETS")" "$stem" "$2"
            ;;
        layers-copy.h5)
            run_on_inputs cp --reflink=never "$INPUTS/layers.h5" "$2"
            ;;
        large.bin)
            run_command "$CEREAL_PEER" make-shogun "$(scaled "$NLARGE_DOUBLES")" 1 "$2"
            ;;
        large-near.bin)
            run_command "$CEREAL_PEER" make-shogun "$(scaled "$NLARGE_DOUBLES")" "$NEARLY_ONE" "$2"
            ;;
        large-copy.bin)
            run_on_inputs cp --reflink=never "$INPUTS/large.bin" "$2"
            ;;
        large*.h5)
            run_on_inputs "$SERCAT" convert "$INPUTS/$stem.bin" "$2"
            ;;
        model.safetensors) write_layers BF16 1 0 "$2" ;;
        model-next.safetensors) write_layers BF16 1 0.01 "$2" ;;
        model-scaled.safetensors) write_layers BF16 1.01 0 "$2" ;;
        single.safetensors) write_layers F32 1 0.01 "$2" ;;
        rows.npy) write_square C 0 "$2" ;;
        rows-next.npy) write_square C 0.01 "$2" ;;
        columns.npy) write_square F 0 "$2" ;;
        single.pt)
            run_on_inputs "$SERCAT" convert "$INPUTS/single.safetensors" "$2"
            ;;
        model.gguf)
            run_on_inputs "$TORCH_PYTHON" "$HERE/checkpoint_peer.py" quantise "$INPUTS/model.safetensors" "$2"
            ;;
        forest.bin)
            run_command "$PYTHON" "$HERE/forest.py" "$(scaled "$NTREES")" 0.25 "$2"
            ;;
        forest-changed.bin)
            run_command "$PYTHON" "$HERE/forest.py" "$(scaled "$NTREES")" 0.125 "$2"
            ;;
        cs[rc].mtx)
            run_command "$PYTHON" "$HERE/scipy_peer.py" make "$(scaled "$NENTRIES")" "$stem" "$2"
            ;;
        cs[rc].h5)
            run_on_inputs "$SERCAT" convert "$INPUTS/$stem.mtx" "$2"
            ;;
        *)
            fail "there is no recipe for $1"
            ;;
    esac
}

# make_input NAME: outside $INPUTS at first, or --keep could reuse half a file.
make_input() {
    local partial=$INPUTS-partial-$1
    write_input "$1" "$partial"
    mv "$partial" "$INPUTS/$1"
}

# make_inputs WORD...
make_inputs() {
    local word
    for word; do
        if is_input "$word" && [[ ! -e $word ]]; then
            make_input "${word##*/}"
        fi
    done
}

# size_of_inputs WORD...
size_of_inputs() {
    local word
    local nbytes=0
    make_inputs "$@"
    for word; do
        if is_input "$word"; then
            nbytes=$((nbytes + $(stat --dereference --format %s "$word")))
        fi
    done
    echo "$nbytes"
}

# remove_inputs_except WORD...
remove_inputs_except() {
    local file
    for file in "$INPUTS"/*; do
        [[ " $* " == *" $file "* ]] || rm "$file"
    done
}
