# shellcheck shell=bash
# Inputs that are too large to keep as fixtures.

# int32 NUMBER...: each as four little-endian bytes.
int32() {
    local n
    for n; do
        printf '%b' "$(printf '\\x%02x' $((n & 255)) $((n >> 8 & 255)) $((n >> 16 & 255)) $((n >> 24 & 255)))"
    done
}

# vector_head COUNT: the start of a Shogun binary that holds one vector of float64.
vector_head() {
    int32 2 12
    printf '\0'
    int32 "$1"
}

# zero_vector COUNT FILE: the whole of such a binary, which takes no room on the disk.
zero_vector() {
    vector_head "$1" >"$2"
    truncate --size "+$((8 * $1))" "$2"
}

# rising_vector COUNT FILE: the same with the values 0.0, 1.0, 2.0, ...
rising_vector() {
    vector_head "$1" >"$2"
    "$PYTHON" -S -c "import array, sys; array.array('d', range($1)).tofile(sys.stdout.buffer)" >>"$2"
}

# repeat COUNT TEXT
repeat() {
    yes -- "$2" | head -n "$1" | tr -d '\n'
}

# limited OPTION VALUE COMMAND...: runs the command under that ulimit.
limited() (
    ulimit "$1" "$2" && exec "${@:3}"
)

# assert_files NAME...: the current directory holds just these, hidden ones included.
assert_files() {
    assert_equal "$(LC_ALL=C ls -A)" "$(printf '%s\n' "$@" | LC_ALL=C sort)"
}
