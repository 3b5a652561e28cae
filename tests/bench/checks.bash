# How the outputs of a row must agree. A check fails the row if they do not.

# same_bytes OUTPUT EXPECTED
same_bytes() {
    make_inputs "$2"
    cmp --quiet "$1" "$2" || fail "${1##*/} and ${2##*/} differ"
}

# check_loaded SAMPLE FORMAT: a double has several right spellings, so compare what cereal loads.
check_loaded() {
    local side
    for side in ours theirs; do
        run_command "$CEREAL_PEER" "convert-$1" "$OUTPUTS/$side.$2" "$OUTPUTS/$side-loaded.bin"
        same_bytes "$OUTPUTS/$side-loaded.bin" "$INPUTS/$1.bin"
    done
}

# print_view FILTER FILE
print_view() {
    run_command "$JQ" -c -L "$HERE" "include \"views\"; $1 | respell_numbers" "$2"
}

# check_view SAMPLE
check_view() {
    print_view . "$OUTPUTS/ours" >"$OUTPUTS/actual"
    print_view "$1_view" "$OUTPUTS/theirs" >"$OUTPUTS/expected"
    cmp --quiet "$OUTPUTS/actual" "$OUTPUTS/expected" || fail 'sercat and jq print different values'
}

# check_sercat_sees_difference [OPTION...]
check_sercat_sees_difference() {
    local files=("$INPUTS/large.bin" "$INPUTS/large-near.bin")
    make_inputs "${files[@]}"
    run_expecting 1 "$SERCAT" diff "${files[@]}" "$@" >/dev/null
}

# check_both_see_difference TOLERANCE
check_both_see_difference() {
    check_sercat_sees_difference --rtol "$1"
    run_expecting 1 "$H5DIFF" -q -p "$1" "$INPUTS/large.h5" "$INPUTS/large-near.h5" >/dev/null
}

# check_matrices EXPECTED OUTPUT...
check_matrices() {
    local output
    for output in "${@:2}"; do
        run_on_inputs "$PYTHON" "$HERE/scipy_peer.py" same "$output" "$1"
    done
}

# check_same_without_limit COMMAND...
check_same_without_limit() {
    run_command "$@" >"$OUTPUTS/unlimited"
    same_bytes "$OUTPUTS/ours" "$OUTPUTS/unlimited"
}

# check_printed TEXT
check_printed() {
    [[ $(<"$OUTPUTS/ours") == "$1" ]] || fail "sercat did not print $1"
}

# check_ends_with TEXT
check_ends_with() {
    [[ $(<"$OUTPUTS/ours") == *"$1" ]] || fail "sercat did not end with $1"
}

# check_one_difference PATH OLD NEW
check_one_difference() {
    run_expecting 1 "$SERCAT" diff --json "$2" "$3" >"$OUTPUTS/differences"
    [[ $("$JQ" -r .path "$OUTPUTS/differences") == "$1" ]] || fail "more than $1 has changed"
}

# check_summary OLD NEW
check_summary() {
    run_command "$PYTHON" "$HERE/numpy_peer.py" summarise "$@" "$OUTPUTS/numpy.txt" >/dev/null
    run_command "$PYTHON" "$HERE/numpy_peer.py" agree "$OUTPUTS/ours" "$OUTPUTS/numpy.txt"
}

check_npz() {
    run_on_inputs "$SERCAT" convert "$INPUTS/large.bin" "$OUTPUTS/expected.h5" --path .value0
    run_command "$SERCAT" diff "$OUTPUTS/expected.h5" "$OUTPUTS/ours.npz"
}

# The keys of the landmarks count up from 0.
check_scene_info() {
    local count
    count=$(scaled "$NLANDMARKS")
    # shellcheck disable=SC2016 # jq expands it
    run_command "$JQ" -e --argjson count "$count" '.. | objects | select(.path == ".structure[].key") |
        [.count, .min, .max, .mean] == [$count, 0, $count - 1, ($count - 1) / 2]' \
        "$OUTPUTS/ours" >/dev/null
}

check_scene_difference() {
    local files=("$INPUTS/scene.pbin" "$INPUTS/scene-longer.pbin")
    make_inputs "${files[@]}"
    run_expecting 1 "$SERCAT" diff --json "${files[@]}" >"$OUTPUTS/ours"
    # shellcheck disable=SC2016 # jq expands it
    run_command "$JQ" -e -s --arg path ".structure[$(scaled "$NLANDMARKS")]" \
        'map([.kind, .path]) == [["added", $path]]' "$OUTPUTS/ours" >/dev/null
}

check_layers_difference() {
    local files=("$INPUTS/layers.h5" "$INPUTS/layers-changed.h5")
    make_inputs "${files[@]}"
    run_expecting 1 "$SERCAT" diff "${files[@]}" >/dev/null
    run_expecting 1 "$H5DIFF" -q "${files[@]}"
}
