# Running and measuring one command.

readonly SKIPPED=77

# By side, which is ours and theirs, or base and large. Times are microseconds, peaks are bytes.
# What counts of a side's times is the shortest, or their mean.
declare -A latest=() counted=() peak=()
# Processor time in user mode, likewise.
declare -A latest_user=() counted_user=()
TIMEFORMAT=%3U

# The bytes of ulimit -d for what is measured, if a row sets any.
data_limit=
# The status that sercat must end with.
our_status=0
their_status=0

skip() {
    echo "$1" >&2
    exit "$SKIPPED"
}

fail() {
    echo "$1" >&2
    exit 1
}

# calculate FORMAT EXPRESSION
calculate() {
    awk "BEGIN { printf \"$1\", ($2) }"
}

# holds CONDITION
holds() {
    awk "BEGIN { exit !($1) }"
}

# demand_status EXPECTED ACTUAL COMMAND...
demand_status() {
    local words=("${@:3}")
    (($1 == $2)) || fail "${words[*]##*/}: status $2: $(<"$OUTPUTS/errors")"
}

# run_expecting STATUS COMMAND...
run_expecting() {
    local status=0
    "${@:2}" 2>"$OUTPUTS/errors" || status=$?
    demand_status "$1" "$status" "${@:2}"
}

run_command() {
    run_expecting 0 "$@"
}

under_gnu_time() (
    if [[ $data_limit ]]; then
        ulimit -d $((data_limit / 1024)) || exit
    fi
    exec time --quiet --format %M --output "$OUTPUTS/peak" "$@"
)

# measure SIDE COMMAND...: sets the side's latest times, and raises its peak.
measure() {
    local side=$1
    local status=0 expected=$their_status
    local start=${EPOCHREALTIME/./}
    { time under_gnu_time "${@:2}" 2>"$OUTPUTS/errors" || status=$?; } 2>"$OUTPUTS/user"
    latest[$side]=$((${EPOCHREALTIME/./} - start))
    [[ $side == theirs ]] || expected=$our_status
    demand_status "$expected" "$status" "${@:2}"
    latest_user[$side]=$(calculate %.0f "$(<"$OUTPUTS/user") * 1000000")
    raise_peak "$side" $(($(<"$OUTPUTS/peak") * 1024))
}

# time_batch SIDE COUNT COMMAND...: sets the side's latest time to that of so many runs.
time_batch() {
    local index
    local start=${EPOCHREALTIME/./}
    for ((index = 0; index < $2; index++)); do
        "${@:3}" >/dev/null 2>"$OUTPUTS/errors" || demand_status 0 $? "${@:3}"
    done
    latest[$1]=$((${EPOCHREALTIME/./} - start))
}

# raise_peak SIDE NBYTES
raise_peak() {
    if (($2 > ${peak[$1]:-0})); then
        peak[$1]=$2
    fi
}

keep_shortest() {
    local side
    for side in "${!latest[@]}"; do
        if [[ ! -v counted[$side] ]] || ((latest[$side] < counted[$side])); then
            counted[$side]=${latest[$side]}
        fi
    done
}

# add_to_mean SIDE NRUNS: counts the latest times as one of so many.
add_to_mean() {
    counted[$1]=$((${counted[$1]:-0} + latest[$1] / $2))
    counted_user[$1]=$((${counted_user[$1]:-0} + latest_user[$1] / $2))
}

# user_time_of SIDE
user_time_of() {
    echo "${counted_user[$1]}"
}

# time_of SIDE
time_of() {
    echo "${counted[$1]}"
}

# peak_of SIDE
peak_of() {
    echo "${peak[$1]}"
}
