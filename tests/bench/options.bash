# The command line.
# shellcheck disable=SC2034 # the other files read the settings

BASE_SCALE=1
NRUNS=5
WITH_GROWTH=false
KEEP=
CHOSEN_ROWS=()

print_help() {
    cat <<END
Usage: tests/bench/run [OPTION...] SERCAT CEREAL_PEER [ROW...]

Runs sercat and its peers in turn on the same files, and prints the ratios beside the targets.
The status is 1 if a command failed or two outputs disagree. A missed target is only marked.
A ROW is a name or a shell pattern; without one, all rows run.

  --scale FACTOR  multiply the sizes; the targets are meant for 1
  --runs N        measure so many times; the default is 5
  --growth        also run at ten times the sizes
  --keep DIR      keep and reuse the inputs there
  -h, --help      show this help

\$JQ, \$PYTHON, \$H5DIFF and \$H5DUMP name the peers. \$TORCH_PYTHON, or else \$PYTHON, has
PyTorch and gguf.

Rows:
END
    row_names | fmt --width=96 | sed 's/^/  /'
}

usage_error() {
    echo "$0: $1" >&2
    exit 2
}

# matches_any NAME PATTERN...
matches_any() {
    local pattern
    for pattern in "${@:2}"; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ $1 != $pattern ]] || return 0
    done
    return 1
}

# rows_matching PATTERN...
rows_matching() {
    local name
    for name in $(row_names); do
        if matches_any "$name" "$@"; then
            echo "$name"
        fi
    done
}

# choose_rows [PATTERN...]
choose_rows() {
    local pattern
    for pattern; do
        [[ $(rows_matching "$pattern") ]] || usage_error "no row matches $pattern"
    done
    mapfile -t CHOSEN_ROWS < <(rows_matching "${@:-*}")
}

parse_operands() {
    (($# >= 2)) || usage_error 'SERCAT and CEREAL_PEER are needed; see --help'
    SERCAT=$(realpath --canonicalize-missing "$1")
    CEREAL_PEER=$(realpath --canonicalize-missing "$2")
    choose_rows "${@:3}"
}

check_numbers() {
    [[ $NRUNS =~ ^[1-9][0-9]*$ ]] || usage_error '--runs needs a positive integer'
    if [[ ! $BASE_SCALE =~ ^[0-9]*\.?[0-9]+(e-?[0-9]+)?$ ]] || holds "$BASE_SCALE == 0"; then
        usage_error '--scale needs a positive number'
    fi
}

parse_options() {
    local words
    words=$(getopt --name "$0" --options h --long scale:,runs:,growth,keep:,help -- "$@") || exit 2
    eval "set -- $words"
    while [[ $1 != -- ]]; do
        case $1 in
            --scale)
                BASE_SCALE=$2
                shift
                ;;
            --runs)
                NRUNS=$2
                shift
                ;;
            --keep)
                KEEP=$(realpath --canonicalize-missing "$2")
                shift
                ;;
            --growth)
                WITH_GROWTH=true
                ;;
            -h | --help)
                print_help
                exit
                ;;
        esac
        shift
    done
    check_numbers
    parse_operands "${@:2}"
}
