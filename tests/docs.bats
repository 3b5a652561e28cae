#!/usr/bin/env bats
# --help, the manual and the completions agree, and the examples in the docs print what they show.

load helpers

commands() {
    sercat --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z-]+).*/\1/p' | sort
}

# help_options COMMAND
help_options() {
    sercat "$1" --help | sed -n '/^Options:/,/^$/p' | cut -c1-22 | grep -oE -- '--[a-z-]+' | sort
}

# manual_section HEADING: the roff of one section or subsection of sercat(1).
manual_section() {
    sed 's/\\-/-/g' "$SOURCE/man/sercat.1" |
        awk -v heading="$1" '/^\.S[HS] / { gsub(/"/, ""); on = substr($0, 5) == heading } on'
}

# manual_options HEADING: the options that have a paragraph of their own there.
manual_options() {
    manual_section "$1" | grep -A1 '^\.T[PQ]' | grep -oE -- '--[a-z-]+' || true
}

# complete_in_SHELL WORD...: what the shell offers for the last word.

complete_in_bash() {
    bash -c 'source "$SOURCE/completions/sercat"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _sercat "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf "%s\n" "${COMPREPLY[@]}"' bash "$@"
}

complete_in_fish() {
    # shellcheck disable=SC2016 # fish expands them
    HOME=$PWD fish --no-config -c 'source $SOURCE/completions/sercat.fish
        complete --do-complete "$argv"' -- "$@" | cut -f1
}

complete_in_zsh() {
    zsh -f "$SOURCE/tests/complete.zsh" "$SOURCE/completions" "$*"
}

# completes SHELL
completes() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
    local complete=complete_in_$1 name
    assert_equal "$($complete sercat "" | grep -v ^- | sort)" "$(commands)"
    for name in $(commands); do
        assert_equal "$($complete sercat "$name" -- | sort)" "$(help_options "$name")"
    done
    assert_equal "$($complete sercat convert --to "" | sort)" "$(sercat plugins --formats | sort)"
    assert_equal "$($complete sercat cat --color n)" never
    assert_equal "$($complete sercat cat --types openmvg/s)" openmvg/scene
    assert_equal "$($complete sercat types openmvg/m)" openmvg/matches
    assert_equal "$($complete sercat diff --sort r)" relative
    assert_equal "$($complete sercat convert --layout DCS | sort | xargs)" "DCSC DCSR"
    assert_equal "$($complete sercat convert --dtype float8_e5 | sort | xargs)" \
        "float8_e5m2 float8_e5m2fnuz"
    assert_equal "$($complete sercat cat --dialect num)" numeric-sizes
}

enter_samples() {
    needs_plugin clang hdf5 zarr
    cp -R --no-preserve=mode "$FIXTURES/demo/." .
    export HOME=$PWD LC_ALL=C.UTF-8 TZ=UTC PKG_CONFIG_PATH=$SERCAT_PREFIX/lib/pkgconfig
    unset "${!GIT_@}" XDG_CONFIG_HOME
}

# examples_agree DOCUMENT
examples_agree() {
    command -v mandoc >/dev/null || skip "mandoc is not installed"
    enter_samples
    succeeds "$PYTHON" "$SOURCE/tests/examples.py" "$SOURCE/$1"
}

@test "the manual describes the commands that --help lists" {
    assert_contains "$(commands)" cat convert load-params
    assert_equal "$(sed -n 's/\\-/-/g; s/^\.SS "sercat \(.*\)"/\1/p' "$SOURCE/man/sercat.1" | sort)" \
        "$(commands)"
}

@test "the manual describes the options that --help lists, command by command" {
    for name in $(commands); do
        described=$(
            manual_options "sercat $name"
            manual_options "Options of every command"
            [[ $name == path || $name == plugins ]] || manual_options "Options for reading"
        )
        assert_equal "$name: $(sort -u <<<"$described" | xargs)" "$name: $(help_options "$name" | xargs)"
    done
}

@test "the table of formats has a row for each" {
    needs_plugin hdf5 msgpack zarr
    assert_equal "$(sed -n '/^_$/,/^\.TE/ s/\t.*//p' "$SOURCE/man/sercat-formats.5" | sort)" \
        "$(sercat plugins --formats | sort)"
}

@test "bash completes commands, options and their arguments" {
    completes bash
    assert_equal "$(complete_in_bash sercat convert --to = js)" json
}

@test "fish completes commands, options and their arguments" {
    completes fish
}

@test "zsh completes commands, options and their arguments" {
    completes zsh
}

@test "the example runner notices output that differs" {
    printf '    %s\n' '$ seq 3' 1 ... '$ echo a' b >README
    exits 1 "$PYTHON" "$SOURCE/tests/examples.py" README
    assert_equal "$(grep '^\$' <<<"$stderr")" '$ echo a'
}

@test "the examples in the README" {
    examples_agree README
}

@test "the examples in sercat(1), with git's diff driver, xargs and GNU parallel" {
    command -v parallel >/dev/null || skip "GNU parallel is not installed"
    examples_agree man/sercat.1
}

@test "the examples in sercat-formats(5)" {
    examples_agree man/sercat-formats.5
}

@test "the examples in sercat-types(5)" {
    examples_agree man/sercat-types.5
}

@test "the examples in sercat-plugin(7)" {
    needs_prefix
    examples_agree man/sercat-plugin.7
}

@test "the demo runs to its end" {
    succeeds "$SOURCE/tests/demo"
    assert_contains "$output" mlpack/softmax-regression 'NaN at .["layers.7.weight"]' \
        '~ .["layers.7.weight"]' CSR
}
