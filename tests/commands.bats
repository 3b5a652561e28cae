#!/usr/bin/env bats
# The command line, --path, and how convert chooses a format.

load helpers

setup() {
    common_setup
    echo '{"a": {"two words": [10, 20, 30]}, "s": "x"}' >in.json
}

@test "--version and --help succeed; no command, or a wrong one, is trouble" {
    succeeds sercat --version
    [[ $output =~ ^sercat\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    succeeds sercat convert --help
    assert_contains "$output" "Usage: sercat convert" --lossy Example:
    exits 2 sercat
    assert_contains "$stderr" Usage:
    refuses "'frobnicate' is not a command" sercat frobnicate
    refuses "use sercat cat" sercat in.json
}

@test "wrong options and operands are named" {
    refuses "cat has no option --to" sercat cat --to xml in.json
    refuses "no option --comp" sercat cat --comp in.json
    refuses "--path needs its PATH" sercat cat in.json --path
    refuses "--compact takes no argument" sercat cat --compact=yes in.json
    refuses "too few operands" sercat convert in.json
    refuses "--threads takes" sercat cat --threads 0 in.json
    refuses "--max-size takes" sercat cat --max-size 1X in.json
    refuses "--from yaml: there is no such format" sercat cat --from yaml in.json
}

@test "options may follow operands, and -- ends them" {
    cp in.json ./-c
    succeeds sercat cat in.json --path=.s -c -- -c
    assert_output $'"x"\n"x"'
}

@test "cat goes on after a bad file, and ends with status 2" {
    exits 2 sercat cat --path .s in.json absent.json in.json
    assert_output $'"x"\n"x"'
    assert_contains "$stderr" "sercat: absent.json: "
}

@test "--path takes jq's spellings" {
    local path
    for path in '.a["two words"][2]' '.a."two words"[-1]' '.["a"].["two\u0020words"].[2]'; do
        succeeds sercat cat in.json --path "$path"
        assert_output 30
    done
}

@test "--path says what is there instead" {
    refuses 'no member "b", only a, s (at .)' sercat cat in.json --path .b
    refuses "no item 3 in a list of 3" sercat cat in.json --path '.a."two words"[3]'
    refuses "a string has no items (at .s)" sercat cat in.json --path '.s[0]'
    refuses "is not a path" sercat cat in.json --path '.a | keys'
}

@test "colour is for a terminal, unless --color says otherwise, and never for a file" {
    [[ $(sercat cat in.json) != *$'\e'* ]]
    [[ $(sercat cat in.json --color) == *$'\e[1;34m"a"\e[0m'* ]]
    [[ $(TERM=xterm script -qec 'sercat cat in.json' /dev/null) == *$'\e'* ]]
    [[ $(TERM=xterm NO_COLOR=1 script -qec 'sercat cat in.json' /dev/null) != *$'\e'* ]]
    sercat convert in.json out --to plain --color always
    sercat cat in.json | cmp - out
}

@test "the output's format comes from --to, then the extension, then the input" {
    sercat convert in.json out.json --to xml
    assert_equal "$(head -c 5 out.json)" '<?xml'
    sercat convert in.json OUT.XML.GZ
    gzip -dc OUT.XML.GZ | cmp - out.json
    cp out.json model.cereal
    sercat convert model.cereal copy.cereal
    cmp model.cereal copy.cereal
    refuses "give one with --to" sercat convert in.json out.jsn
    assert_equal "$(sercat convert model.cereal - | head -c 1)" '{'
}

@test "binary is not written to a terminal" {
    run script -qec "sercat convert '$FIXTURES/shogun/readme.json' - --to binary" /dev/null
    assert_equal "$status" 2
    assert_contains "$output" "not written to a terminal"
}

@test "binary without types is refused both ways, with the cure" {
    refuses --types sercat convert "$FIXTURES/cereal/simple.json" out.bin
    refuses --types sercat cat "$FIXTURES/cereal/simple.bin"
    refuses --guess sercat cat "$FIXTURES/cereal/simple.bin"
    [[ ! -e out.bin ]]
}

@test "convert --path writes that part of the view" {
    sercat convert "$FIXTURES/shogun/matrices.bin" out.json --like "$FIXTURES/shogun/matrices.json" \
        --path .AllMatrices.m_int16
    assert_equal "$(jq -c . out.json)" '[[11,12],[21,-22]]'
}

@test "with --path, a writer still names the whole path" {
    printf '{"a": {"b": [1, null], "s": "\351"}}' >in.json
    refuses "(at .a.b[1])" sercat convert in.json out.xml --path .a
    refuses "(at .a.b[1])" sercat convert in.json out.xml --path .a.b
    refuses "(at .a.s)" sercat convert in.json out.spn --path .a.s
    exits 0 sercat cat in.json --path .a
    assert_contains "$stderr" "(at .a.s)"
}

@test "--lossy warns of the first ten losses, and says that there are more" {
    echo "{\"a\": [$(printf 'null,%.0s' {1..30}) 1]}" >nulls.json
    refuses "(at .a[0])" sercat convert nulls.json out.xml
    exits 0 sercat convert nulls.json out.xml --lossy
    assert_equal "$(grep -c warning <<<"$stderr")" 11
    assert_contains "$stderr" "not listed"
}
