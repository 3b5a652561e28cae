# What the benchmark compares: a row is sercat's command, its peer's, and how they must agree.
# shellcheck disable=SC2034 # run reads the fields of a row

# A name, the function that defines the row, and its arguments. A number is the target speed-up.
readonly ROWS=(
    'shogun-bin-json     convert_row shogun bin json 5'
    'shogun-json-bin     convert_row shogun json bin 4'
    'shogun-bin-xml      convert_row shogun bin xml 15'
    'shogun-xml-bin      convert_row shogun xml bin 1.5'
    'records-bin-json    convert_row records bin json 7'
    'records-json-bin    convert_row records json bin 7'
    'records-bin-xml     convert_row records bin xml 14'
    'records-xml-bin     convert_row records xml bin 1.8'
    'pipe-json-bin       pipe_row'
    'gzip-json-bin       gzip_row'
    'like-plain-bin      like_row'
    'like-records-bin    like_records_row'
    'bin-npz             npz_row'
    'cat-shogun          cat_row shogun 12'
    'cat-records         cat_row records 4'
    'scene-value         scene_value_row 1'
    'scene-info          scene_info_row 1'
    'scene-diff          scene_diff_row 0.3'
    'scene-set           scene_set_row 0.4'
    'forest-diff         forest_diff_row 0.1'
    'hdf5-attribute      attribute_row 0.5'
    'diff-hdf5           diff_hdf5_row 2'
    'diff-equal          diff_equal_row 1'
    'diff-rtol           diff_rtol_row 4'
    'diff-summary        diff_summary_row 4'
    'weights-pt          pt_row 0.8'
    'weights-dtype       dtype_row 3'
    'weights-load        load_params_row 2.5'
    'weights-noise       diff_weights_row next 0.7'
    'weights-scaled      diff_weights_row scaled 0.7'
    'weights-q4k         diff_quantised_row 10'
    'weights-info        info_weights_row 0.6'
    'weights-finite      finite_row 0.8'
    'columns-convert     convert_columns_row 0.5'
    'columns-dtype       convert_columns_row 0.5 --dtype bfloat16'
    'columns-diff        diff_columns_row 0.5'
    'mtx-hdf5            read_matrix_row csr 1'
    'mtx-by-column-hdf5  read_matrix_row csc'
    'hdf5-mtx            write_matrix_row csr 1'
    'start-up            start_up_row 1'
    'ulimit-cat          limited_row cat -c'
    'ulimit-info         limited_row info'
    'ulimit-diff         limited_diff_row'
    'ulimit-convert      limited_row convert - --to portable'
)

# Room for sercat's stack and buffers under ulimit -d.
readonly SMALLEST_DATA_LIMIT=$((100 * MB))

row_names() {
    printf '%s\n' "${ROWS[@]%% *}"
}

clear_row() {
    ours=()         # sercat's command; its standard output goes to $OUTPUTS/ours
    theirs=()       # the peer's; to $OUTPUTS/theirs
    check=()        # a command from checks.bash
    memory_bound=() # a command that prints the bytes that sercat may use
    peer=
    target=
    piped_input=
    data_limit=
    our_status=0
    their_status=0
    timing=wall_clock # or peer_times_itself, or mean_of_starts
}

# define_row NAME
define_row() {
    local row words
    clear_row
    for row in "${ROWS[@]}"; do
        read -ra words <<<"$row"
        if [[ ${words[0]} == "$1" ]]; then
            "${words[@]:1}"
        fi
    done
}

has_memory_bound() {
    ((${#memory_bound[@]} > 0))
}

# bulk_bound BINARY...
bulk_bound() {
    local nbytes
    nbytes=$(size_of_inputs "$@")
    echo $((nbytes * 3 / 2 + 32 * MB))
}

# records_bound TEXT: what cereal needs to load it.
records_bound() {
    make_inputs "$1"
    measure load "$CEREAL_PEER" convert-records "$1" "$OUTPUTS/load.bin"
    peak_of load
}

# convert_row SAMPLE FROM TO TARGET
convert_row() {
    local sample=$1
    local from=$2
    local to=$3
    ours=("$SERCAT" convert "$INPUTS/$sample.$from" "$OUTPUTS/ours.$to")
    if [[ $sample == records ]]; then
        ours+=(--types "$INPUTS/records.layout.json")
    fi
    theirs=("$CEREAL_PEER" "convert-$sample" "$INPUTS/$sample.$from" "$OUTPUTS/theirs.$to")
    peer=cereal
    target=$4
    check=(check_loaded "$sample" "$to")
    memory_bound=(bulk_bound "$INPUTS/$sample.bin")
}

# peerless_row SOURCE [OPTION...]
peerless_row() {
    ours=("$SERCAT" convert "$1" "$OUTPUTS/ours.bin" "${@:2}")
    check=(same_bytes "$OUTPUTS/ours.bin" "$INPUTS/shogun.bin")
    memory_bound=(bulk_bound "$INPUTS/shogun.bin")
}

pipe_row() {
    peerless_row -
    piped_input=$INPUTS/shogun.json
}

gzip_row() {
    peerless_row "$INPUTS/shogun.json.gz"
}

like_row() {
    peerless_row "$INPUTS/plain.json" --like "$INPUTS/shogun.bin"
}

like_records_row() {
    ours=("$SERCAT" convert "$INPUTS/records.plain.json" "$OUTPUTS/ours.bin"
        --types "$INPUTS/records.layout.json" --like "$INPUTS/records.bin")
    check=(same_bytes "$OUTPUTS/ours.bin" "$INPUTS/records.bin")
    memory_bound=(bulk_bound "$INPUTS/records.bin")
}

npz_row() {
    ours=("$SERCAT" convert "$INPUTS/large.bin" "$OUTPUTS/ours.npz" --path .value0)
    check=(check_npz)
    memory_bound=(bulk_bound "$INPUTS/large.bin")
}

# scene_row TARGET COMMAND [ARGUMENT...]: the catalogue knows the scene, so it needs no --types.
scene_row() {
    ours=("$SERCAT" "$2" "$INPUTS/scene.pbin" "${@:3}")
    theirs=(sha1sum "$INPUTS/scene.pbin")
    peer=sha1sum
    target=$1
    memory_bound=(echo $((64 * MB)))
}

# scene_value_row TARGET
scene_value_row() {
    scene_row "$1" cat --path .root_path
    check=(check_printed '"images"')
}

# scene_info_row TARGET
scene_info_row() {
    scene_row "$1" info --json
    check=(check_scene_info)
}

# scene_diff_row TARGET
scene_diff_row() {
    scene_row "$1" diff "$INPUTS/scene.pbin"
    check=(check_scene_difference)
}

# scene_set_row TARGET
scene_set_row() {
    scene_row "$1" set "$OUTPUTS/ours.pbin" '.structure[1].value.X[0]=0.5'
    theirs=(cp "$INPUTS/scene.pbin" "$OUTPUTS/theirs.pbin")
    peer='cp'
    check=(check_one_difference '.structure[1].value.X' "$INPUTS/scene.pbin" "$OUTPUTS/ours.pbin")
}

# forest_diff_row TARGET
forest_diff_row() {
    local files=("$INPUTS/forest.bin" "$INPUTS/forest-changed.bin")
    ours=("$SERCAT" diff "${files[@]}")
    theirs=(sha1sum "${files[@]}")
    our_status=1
    peer=sha1sum
    target=$1
    check=(check_ends_with '1 difference: 1 changed')
    memory_bound=(echo $((200 * MB)))
}

# attribute_row TARGET
attribute_row() {
    ours=("$SERCAT" cat "$INPUTS/layers.h5" --path .note)
    theirs=("$H5DUMP" -a note "$INPUTS/layers.h5")
    peer=h5dump
    target=$1
    check=(check_printed '"layers"')
    memory_bound=(echo $((40 * MB)))
}

# diff_hdf5_row TARGET
diff_hdf5_row() {
    local files=("$INPUTS/layers.h5" "$INPUTS/layers-copy.h5")
    ours=("$SERCAT" diff "${files[@]}")
    theirs=("$H5DIFF" -q "${files[@]}")
    peer=h5diff
    target=$1
    check=(check_layers_difference)
    memory_bound=(echo $((96 * MB)))
}

# cat_row SAMPLE TARGET
cat_row() {
    ours=("$SERCAT" cat -c "$INPUTS/$1.json")
    theirs=("$JQ" -c . "$INPUTS/$1.json")
    peer=jq
    target=$2
    check=(check_view "$1")
    case $1 in
        shogun) memory_bound=(bulk_bound "$INPUTS/shogun.bin") ;;
        records) memory_bound=(records_bound "$INPUTS/records.json") ;;
    esac
}

# diff_equal_row TARGET
diff_equal_row() {
    local files=("$INPUTS/large.bin" "$INPUTS/large-copy.bin")
    ours=("$SERCAT" diff "${files[@]}")
    theirs=(cmp "${files[@]}")
    peer='cmp'
    target=$1
    check=(check_sercat_sees_difference)
    memory_bound=(bulk_bound "${files[@]}")
}

# diff_rtol_row TARGET
diff_rtol_row() {
    local files=("$INPUTS/large.bin" "$INPUTS/large-near.bin")
    ours=("$SERCAT" diff "${files[@]}" --rtol 1e-6)
    theirs=("$H5DIFF" -q -p 1e-6 "$INPUTS/large.h5" "$INPUTS/large-near.h5")
    peer=h5diff
    target=$1
    check=(check_both_see_difference 1e-12)
    memory_bound=(bulk_bound "${files[@]}")
}

# diff_summary_row TARGET
diff_summary_row() {
    local files=("$INPUTS/model.safetensors" "$INPUTS/model-next.safetensors")
    ours=("$SERCAT" diff --summary "${files[@]}")
    theirs=("$PYTHON" "$HERE/numpy_peer.py" summarise "${files[@]}" "$OUTPUTS/theirs.txt")
    our_status=1
    peer=NumPy
    target=$1
    timing=peer_times_itself
    check=(run_command "$PYTHON" "$HERE/numpy_peer.py" agree "$OUTPUTS/ours" "$OUTPUTS/theirs.txt")
    memory_bound=(echo $((64 * MB)))
}

# weights_row PEER TARGET
weights_row() {
    peer=$1
    target=$2
    memory_bound=(echo $((64 * MB)))
}

# beside_cat TARGET FILE...: the peer only reads the files.
beside_cat() {
    weights_row cat "$1"
    theirs=(sh -c 'exec cat "$@" >/dev/null' sh "${@:2}")
}

# beside_pytorch TARGET
beside_pytorch() {
    weights_row PyTorch "$1"
    theirs=("$TORCH_PYTHON" "$HERE/checkpoint_peer.py" cast "$INPUTS/single.safetensors"
        "$OUTPUTS/theirs.safetensors")
    timing=peer_times_itself
    check=(run_command "$PYTHON" "$HERE/checkpoint_peer.py" same "$OUTPUTS"/{ours,theirs}.safetensors)
}

# pt_row TARGET
pt_row() {
    weights_row cp "$1"
    ours=("$SERCAT" convert "$INPUTS/single.pt" "$OUTPUTS/ours.safetensors")
    theirs=(cp "$INPUTS/single.pt" "$OUTPUTS/theirs.pt")
    check=(run_on_inputs "$PYTHON" "$HERE/checkpoint_peer.py" same "$OUTPUTS/ours.safetensors"
        "$INPUTS/single.safetensors")
}

# dtype_row TARGET
dtype_row() {
    beside_pytorch "$1"
    ours=("$SERCAT" convert "$INPUTS/single.safetensors" "$OUTPUTS/ours.safetensors" --dtype bfloat16)
}

# load_params_row TARGET
load_params_row() {
    beside_pytorch "$1"
    ours=("$SERCAT" load-params "$INPUTS"/{model,single}.safetensors "$OUTPUTS/ours.safetensors" --lossy)
}

# diff_weights_row VARIANT TARGET
diff_weights_row() {
    local files=("$INPUTS/model.safetensors" "$INPUTS/model-$1.safetensors")
    beside_cat "$2" "${files[@]}"
    ours=("$SERCAT" diff --summary "${files[@]}")
    our_status=1
    check=(check_summary "${files[@]}")
}

# diff_quantised_row TARGET
diff_quantised_row() {
    local files=("$INPUTS/model.safetensors" "$INPUTS/model.gguf")
    weights_row gguf "$1"
    ours=("$SERCAT" diff --summary "${files[@]}" --ignore .__metadata__)
    theirs=("$TORCH_PYTHON" "$HERE/checkpoint_peer.py" summarise "${files[@]}" "$OUTPUTS/theirs.txt")
    our_status=1
    timing=peer_times_itself
    check=(run_command "$PYTHON" "$HERE/numpy_peer.py" agree "$OUTPUTS/ours" "$OUTPUTS/theirs.txt")
}

# info_weights_row TARGET
info_weights_row() {
    beside_cat "$1" "$INPUTS/single.safetensors"
    ours=("$SERCAT" info --json "$INPUTS/single.safetensors")
    check=(run_command "$PYTHON" "$HERE/numpy_peer.py" statistics "$OUTPUTS/ours" "$INPUTS/single.safetensors")
}

# finite_row TARGET
finite_row() {
    beside_cat "$1" "$INPUTS/single.safetensors"
    ours=("$SERCAT" validate --finite "$INPUTS/single.safetensors")
    check=(check_ends_with ': valid')
}

# convert_columns_row TARGET [OPTION...]: the peer is sercat itself, with the same matrix in row order.
convert_columns_row() {
    weights_row rows "$1"
    ours=("$SERCAT" convert "$INPUTS/columns.npy" "$OUTPUTS/ours.safetensors" "${@:2}")
    theirs=("$SERCAT" convert "$INPUTS/rows.npy" "$OUTPUTS/theirs.safetensors" "${@:2}")
    check=(same_bytes "$OUTPUTS"/{ours,theirs}.safetensors)
}

# diff_columns_row TARGET
diff_columns_row() {
    weights_row rows "$1"
    ours=("$SERCAT" diff --summary "$INPUTS"/{columns,rows-next}.npy)
    theirs=("$SERCAT" diff --summary "$INPUTS"/{rows,rows-next}.npy)
    our_status=1
    their_status=1
    check=(same_bytes "$OUTPUTS"/{ours,theirs})
}

# read_matrix_row ORDER [TARGET]
read_matrix_row() {
    ours=("$SERCAT" convert "$INPUTS/$1.mtx" "$OUTPUTS/ours.h5")
    theirs=("$PYTHON" "$HERE/scipy_peer.py" read "$INPUTS/$1.mtx" "$OUTPUTS/theirs.npz")
    peer=SciPy
    target=${2-}
    timing=peer_times_itself
    check=(check_matrices "$INPUTS/$1.mtx" "$OUTPUTS/ours.h5" "$OUTPUTS/theirs.npz")
    memory_bound=(bulk_bound "$INPUTS/$1.h5")
}

# write_matrix_row ORDER TARGET
write_matrix_row() {
    ours=("$SERCAT" convert "$INPUTS/$1.h5" "$OUTPUTS/ours.mtx")
    theirs=("$PYTHON" "$HERE/scipy_peer.py" write "$INPUTS/$1.h5" "$OUTPUTS/theirs.mtx")
    peer=SciPy
    target=$2
    timing=peer_times_itself
    check=(check_matrices "$INPUTS/$1.mtx" "$OUTPUTS/ours.mtx" "$OUTPUTS/theirs.mtx")
    memory_bound=(bulk_bound "$INPUTS/$1.h5")
}

# start_up_row TARGET
start_up_row() {
    ours=("$SERCAT" cat -c "$INPUTS/small.json")
    theirs=("$JQ" -c . "$INPUTS/small.json")
    peer=jq
    target=$1
    timing=mean_of_starts
    check=(check_view records)
}

# limited_row COMMAND [ARGUMENT...]: on a binary that is larger than ulimit -d.
limited_row() {
    local nbytes
    nbytes=$(size_of_inputs "$INPUTS/large.bin")
    data_limit=$((nbytes * 2 / 3))
    ((data_limit >= SMALLEST_DATA_LIMIT)) || skip 'needs --scale 1 or more'
    ours=("$SERCAT" "$1" "$INPUTS/large.bin" "${@:2}")
    check=(check_same_without_limit "${ours[@]}")
}

limited_diff_row() {
    limited_row diff "$INPUTS/large-near.bin" --rtol 1e-6
}
