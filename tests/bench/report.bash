# The two tables.

readonly GROWTH_BOUND=11

print_comparison_line() {
    printf '%-18s %8s %8s %-7s %8s %6s %6s %7s %6s %6s  %s\n' "$@"
}

print_growth_line() {
    printf '%-18s %8s %8s %7s %6s %7s %7s %9s %7s  %s\n' "$@"
}

# milliseconds SIDE
milliseconds() {
    calculate %.1f "$(time_of "$1") / 1000"
}

megabytes() {
    calculate %.0f "$1 / $MB"
}

# time_ratio SIDE SIDE
time_ratio() {
    calculate %f "$(time_of "$1") / $(time_of "$2")"
}

# peak_ratio SIDE SIDE
peak_ratio() {
    calculate %f "$(peak_of "$1") / $(peak_of "$2")"
}

# verdict [WHAT-WAS-MISSED...]
verdict() {
    local list=$*
    if [[ $list ]]; then
        echo "MISSED: ${list// /, }"
    else
        echo ok
    fi
}

# comparison_verdict TARGET BOUND
comparison_verdict() {
    local missed=()
    if [[ $1 ]] && holds "$(time_ratio theirs ours) < $1"; then
        missed+=(time)
    fi
    if [[ $2 ]] && holds "$(peak_of ours) > $2"; then
        missed+=(memory)
    fi
    verdict "${missed[@]}"
}

growth_verdict() {
    local missed=()
    if holds "$(time_ratio large base) > $GROWTH_BOUND"; then
        missed+=(time)
    fi
    if holds "$(peak_ratio large base) > $GROWTH_BOUND"; then
        missed+=(memory)
    fi
    verdict "${missed[@]}"
}

report_comparison_titles() {
    print_comparison_line row ms 'peer ms' peer speed-up target MB 'peer MB' ratio bound
}

# report_comparison ROW PEER TARGET BOUND DATA-LIMIT: all but the row may be empty.
report_comparison() {
    local name=$1
    local peer=$2
    local target=$3
    local bound=$4
    local limit=$5
    print_comparison_line "$name" \
        "$(milliseconds ours)" \
        "${peer:+$(milliseconds theirs)}" \
        "$peer" \
        "${peer:+$(calculate %.2fx "$(time_ratio theirs ours)")}" \
        "${target:+${target}x}" \
        "$(megabytes "$(peak_of ours)")" \
        "${peer:+$(megabytes "$(peak_of theirs)")}" \
        "${peer:+$(calculate %.2f "$(peak_ratio ours theirs)")}" \
        "${bound:+$(megabytes "$bound")}" \
        "$(comparison_verdict "$target" "$bound")${limit:+ $(describe_limit "$limit")}"
}

describe_limit() {
    echo "under ulimit -d of $(megabytes "$1") MB"
}

report_growth_titles() {
    echo
    print_growth_line "at $GROWTH times" 'base ms' ms 'base MB' MB \
        input time 'user time' memory
}

# report_growth ROW BASE-INPUT-NBYTES LARGE-INPUT-NBYTES
report_growth() {
    print_growth_line "$1" \
        "$(milliseconds base)" \
        "$(milliseconds large)" \
        "$(megabytes "$(peak_of base)")" \
        "$(megabytes "$(peak_of large)")" \
        "$(calculate %.1fx "$3 / $2")" \
        "$(calculate %.1fx "$(time_ratio large base)")" \
        "$(calculate %.1fx "$(user_time_of large) / $(user_time_of base)")" \
        "$(calculate %.1fx "$(peak_ratio large base)")" \
        "$(growth_verdict)"
}

# report_reason ROW OUTCOME REASON
report_reason() {
    printf '%-18s %s: %s\n' "$@"
}
