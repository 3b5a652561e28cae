#!/usr/bin/env bats
# sercat types --root: declarations from source, judged by what the real cereal reads and writes.

load helpers

# Parsing C++ is slow, so each header is declared once, with all its classes as roots.
setup_file() {
    local file roots=()
    [[ -e ${SERCAT%/*}/plugins/clang.so ]] || return 0
    cd "$BATS_FILE_TMPDIR" || return
    "$SERCAT_GENERATORS/source" make .
    for file in *.loaded; do
        roots+=(--root "logic::${file%.loaded}")
    done
    sercat types "$SOURCE/tests/generators/source_logic.hpp" "${roots[@]}" >logic.types
    sercat types "$SOURCE/tests/generators/source_types.hpp" --root types::Classes \
        --root types::Standard --root 'types::Hero<false>' --root types::TwoFaced \
        --root types::Scaled --root types::Encoded >types.types
}

setup() {
    common_setup
    needs_plugin clang
    SAMPLES=$BATS_FILE_TMPDIR
}

# choose_root DECLARATION TYPE: writes types.json, a shared declaration with that one root.
choose_root() {
    jq --arg type "$2" '.root = [$type]' "$SAMPLES/$1.types" >types.json
}

# header TEXT: writes x.hpp, which needs no library and is quick to parse.
header() {
    printf '%s\n' "$1" >x.hpp
}

# ---- What is understood ----

@test "a declaration reads exactly the bytes that its load function reads, and writes them back" {
    local file nchecked=0
    for file in "$SAMPLES"/*.loaded; do
        choose_root logic "array[logic::$(basename "$file" .loaded),40]"
        sercat cat "$file" --from binary --types types.json >view.json
        sercat convert view.json back.bin --types types.json
        cmp back.bin "$file"
        nchecked=$((nchecked + 1))
    done
    ((nchecked > 50))
}

@test "every kind of load function and standard type converts to cereal's own JSON" {
    local name
    for name in Classes Standard; do
        choose_root types "types::$name"
        succeeds sercat convert "$SAMPLES/${name,}.bin" out.json --from binary --types types.json
        assert_same_json out.json "$SAMPLES/${name,}.json"
    done
}

@test "the view has the names of variables and enums, and a base's members in the derived class" {
    choose_root types types::Classes
    succeeds sercat cat -c "$SAMPLES/classes.bin" --from binary --types types.json --path .value0
    assert_contains "$output" '"hidden":{"secret":-7},"free":{"y":2,"x":1}' '"colour":"Green"' \
        "{\"\$type\":\"both\",\"depth\":3,\"weight\":2.0,\"name\":\"top\"}"
    assert_equal "$(jq -c '.custom_types["types::Layer"].derived | keys' types.json)" \
        '["both","types::Weighted<int16_t>"]'
}

@test "the real program loads an upgraded file, and gets what it would from the old one" {
    choose_root types 'types::Hero<false>'
    succeeds sercat convert "$SAMPLES/old.bin" new.bin --upgrade --from binary --types types.json
    "$SERCAT_GENERATORS/source" load "$SAMPLES/old.bin" >expected.bin
    cmp new.bin expected.bin
    "$SERCAT_GENERATORS/source" load new.bin | cmp - expected.bin
    succeeds sercat cat -c new.bin --from binary --types types.json --path .value0.gold
    assert_output 1200
}

@test "a class whose text is not known is refused as text" {
    choose_root logic 'array[logic::Names,40]'
    refuses "a name is made while the program runs" \
        sercat convert "$SAMPLES/Names.loaded" out.json --from binary --types types.json
    choose_root types types::TwoFaced
    pack '<h' 1 >a.bin
    refuses "loads text archives in another way" sercat convert a.bin out.json --types types.json
}

@test "a struct that binary_data loads is not read from a big-endian archive" {
    choose_root logic logic::Packed
    printf '\1\1\0\7' >little.bin
    printf '\0\0\1\7' >big.bin
    succeeds sercat cat -c little.bin --from portable --types types.json --path .value0
    assert_output '{"head":{"count":1,"spare":0},"item":[7]}'
    refuses "big-endian" sercat cat big.bin --from portable --types types.json
}

@test "an upgrade is refused if what an old version gives a member is not understood" {
    choose_root types types::Scaled
    pack '<If' 0 120 >a.bin
    refuses "older version" sercat convert a.bin b.bin --upgrade --from binary --types types.json
    choose_root types types::Encoded
    pack '<I' 0 >a.bin
    refuses "older version" sercat convert a.bin b.bin --upgrade --from binary --types types.json
}

@test "an upgrade is refused if an old version is changed through a pointer, a loop or a call" {
    local case words roots=()
    local cases=('OldTarget Bi 1 5' 'OldValues Qii 1 2 5' 'OldItems Qi 1 5' 'OldFactor f 5'
        'OldMethod i 5' 'OldResult i 5' 'OldPart i 5' 'OldEncoding i 5')
    for case in "${cases[@]}"; do
        roots+=(--root "${case%% *}")
    done
    sercat types "$FIXTURES/source/migrations.hpp" "${roots[@]}" >"$SAMPLES/migrations.types"
    for case in "${cases[@]}"; do
        read -ra words <<<"$case"
        choose_root migrations "${words[0]}"
        pack "<I${words[1]}" 0 "${words[@]:2}" >old.bin
        pack "<I${words[1]}" 1 "${words[@]:2}" >current.bin
        refuses "older version" sercat convert old.bin a.bin --upgrade --from binary --types types.json
        sercat convert current.bin a.bin --upgrade --from binary --types types.json
        cmp a.bin current.bin
    done
}

@test "a trait of another file, or a prologue, can keep a class out of text" {
    echo 'template <class A> constexpr bool is_text = cereal::traits::is_text_archive<A>::value;' >trait.hpp
    header '#include <cereal/cereal.hpp>
            #include "trait.hpp"
            struct A { short n; template <class T> void serialize(T &ar) { if (!is_text<T>) ar(n); } };'
    succeeds sercat types x.hpp --root A
    assert_contains "$output" "loads text archives in another way"
    header '#include <cereal/archives/json.hpp>
            struct A { short n; template <class T> void serialize(T &ar) { ar(n); } };
            inline void prologue(cereal::JSONInputArchive &, const A &) {}
            inline void epilogue(cereal::JSONInputArchive &, const A &) {}'
    succeeds sercat types x.hpp --root A
    assert_contains "$output" "changes the form of text archives"
}

@test "matrices of Armadillo and Eigen are shown by rows, however they are saved" {
    pack '<QQ6h ii6f ii6f 3f qq6i' 2 3 {1..6} 2 3 {1..6} 2 3 {1..6} 7 8 9 2 3 {1..6} >m.bin
    sercat types "$FIXTURES/source/matrices.hpp" --root m=Matrices >types.json
    assert_equal "$(sercat cat m.bin --types types.json | jq -c '[.m[]]')" \
        '[[[1,3,5],[2,4,6]],[[1,3,5],[2,4,6]],[[1,2,3],[4,5,6]],[7,8,9],[[1,2,3],[4,5,6]]]'
}

# ---- What is not ----

@test "code that is not understood is named by its line, and leaves a hole" {
    local refused=$FIXTURES/source/refused.hpp line name roots=()
    while read -r _ name _; do
        roots+=(--root "$name")
    done < <(grep '^struct No' "$refused")
    exits 2 sercat types "$refused" "${roots[@]}"
    while IFS=: read -r line _; do
        assert_contains "$stderr" "refused.hpp:$line: "
    done < <(grep -n '^struct No' "$refused")

    jq '.root = ["NoBody"]' <<<"$output" >types.json
    pack '<ib' 1 5 >a.bin
    refuses "elsewhere(n)" sercat cat a.bin --from binary --types types.json
}

@test "an error of the compiler is named, and nothing is declared" {
    header 'struct A { int n; template <class T> void serialize(T &ar) { ar(absent); } };'
    refuses "x.hpp:1: use of undeclared identifier 'absent'" sercat types x.hpp --root A
    assert_output ""
}

@test "mistakes on the command line are named" {
    echo 'struct a { int n; };' >x.c
    refuses "--root struct b:" sercat types x.c --root 'struct b'
    refuses "NAME=TYPE" sercat types x.c --root 'a='
    refuses "absent.hpp: cannot open" sercat types absent.hpp --root A
    refuses "ordinary file" sercat types - --root A
    refuses "needs --root" sercat types x.c --cflags -DX
    refuses "open quote" sercat types x.c --root 'struct a' --cflags "'-DX"
}

# ---- Binaries, flags and the plugin ----

@test "binaries are checked, and a header need not include cereal's types" {
    header '#include <vector>
            struct A { std::vector<short> v; template <class T> void serialize(T &ar) { ar(v); } };'
    pack '<Qh' 1 7 >good.bin
    pack '<Qh' 2 7 >short.bin
    exits 1 sercat types x.hpp --root a=A good.bin short.bin
    assert_contains "$stderr" "good.bin: the declaration reads it" "short.bin: offset"
    assert_equal "$(jq -c .root <<<"$output")" '[["a","A"]]'
}

@test "flags come from compile_commands.json and --cflags, but none that loads or writes" {
    mkdir -p build include src
    echo 'typedef FIRST first;' >include/first.h
    printf '#include "first.h"\ntypedef struct { first a; SECOND b; } cell;\n' >src/cell.c
    jq -n --arg top "$PWD" '[{directory: "\($top)/build", file: "../src/cell.c", command:
        "cc -I../include -DFIRST=short -fplugin=./x.so -MD -MF \($top)/a.d -c ../src/cell.c"}]' \
        >build/compile_commands.json
    exits 0 sercat types src/cell.c --root cell \
        --cflags "-O2 '-DSECOND=unsigned char' -Xclang -load -Xclang ./x.so -MD -MF b.d @more"
    assert_equal "$(jq -c . <<<"$output")" '{"custom_types":{"cell":[["a","int16"],["b","uint8"]]}}'
    assert_contains "$stderr" "-Xclang is left out" "-MF is left out" "@more is left out"
    [[ ! -e a.d && ! -e b.d ]]
}

@test "a C struct gives custom types for Binsparse" {
    cat >cell.h <<'C'
typedef double real;
struct inner { _Bool class; long long id; };
typedef struct { real pos[3]; struct inner in; char name[8]; float _Complex z; } cell;
struct list { struct list *next; };
C
    exits 0 sercat types cell.h --root cell
    assert_equal "$(jq -c .custom_types <<<"$output")" "$(jq -c . <<<'{
        "cell": [["pos", "array[float64,3]"], ["in", "inner"], ["name", "bytes[8]"],
                 ["z", "complex[float32]"]],
        "inner": [["class", "bint8"], ["id", "int64"]]}')"
    refuses "cell.h:4:" sercat types cell.h --root list
}

@test "without the plugin, --root says what is missing" {
    [[ -z ${SERCAT_EMULATED-} ]] || skip "the program is a script"
    mkdir plugins
    cp "$SERCAT" .
    touch x.hpp
    refuses "needs the clang plugin" ./sercat types x.hpp --root A
}
