#!/usr/bin/env bats
# Typed XML, and the types command.

# bats sets output and stderr in run.
# shellcheck disable=SC2154

load helpers

CEREAL=$FIXTURES/cereal
SAMPLES=(bits checkpoint classes containers empties floats naming pointers polymorphic raw-strings
    scalars simple strings wrappers)

# pack FILE FORMAT VALUE...: a little-endian binary, by Python's struct.
pack() {
    "$PYTHON" -S -c 'import struct, sys
sys.stdout.buffer.write(struct.pack("<" + sys.argv[1], *map(eval, sys.argv[2:])))' "${@:2}" >"$1"
}

# declares FILTER EXPECTED: a part of the declaration that the last run printed.
declares() {
    assert_equal "$(jq -c "$1" <<<"$output")" "$2"
}

# reads_as BINARY PLAIN OPTION...: with types.json, the binary has that plain view.
reads_as() {
    sercat cat "$1" --types types.json "${@:3}" >plain.json
    assert_same_json plain.json "$2"
}

@test "typed XML converts to cereal's binary with no declaration" {
    for name in "${SAMPLES[@]}" lookalikes; do
        succeeds sercat convert "$CEREAL/$name.typed.xml" out.bin
        cmp out.bin "$CEREAL/$name.bin"
    done
}

@test "typed XML: libc++ names, no size attributes, and strings that look like numbers" {
    {
        echo '<cereal><v type="std::__1::vector&lt;std::__1::basic_string&lt;char> >">'
        for i in {0..39}; do
            echo "<value$i type=\"std::__1::basic_string&lt;char>\">$i</value$i>"
        done
        echo '</v><e type="std::__1::unordered_set&lt;short const>"/><c type="char">7</c></cereal>'
    } >in.xml
    succeeds sercat cat -c in.xml
    assert_equal "$(jq -c '[.v[39], .e, .c]' <<<"$output")" '["39",[],55]'
    exits 0 sercat types in.xml
    declares .root '[["v","vector[string]"],["e","set[int16]"],["c","char"]]'
}

@test "typed XML from MSVC has its names and its widths" {
    cat >in.xml <<'XML'
<cereal>
<n type="long">-2</n>
<p type="struct geo::Point"><x type="unsigned __int64">3</x><y type="long double">0.5</y></p>
<s type="class std::basic_string&lt;char,struct std::char_traits&lt;char> >"></s>
<v type="class std::vector&lt;unsigned long,class std::allocator&lt;unsigned long> >" size="dynamic"/>
<a type="class std::array&lt;enum Mode,1>"><value0 type="short">7</value0></a>
</cereal>
XML
    succeeds sercat convert in.xml out.bin
    pack expected.bin iQdQQh -2 3 0.5 0 0 7
    cmp out.bin expected.bin
    exits 0 sercat types in.xml
    declares '[.root[][1]]' '["int32","Point","string","vector[uint32]","array[int16,1]"]'
    declares .custom_types '{"Point":[["x","uint64"],["y","float64"]]}'
}

@test "typed XML that contradicts its types is refused by path" {
    echo '<cereal><a type="short">70000</a></cereal>' >range.xml
    refuses "out of range for int16 (at .a)" sercat cat range.xml
    echo '<cereal><a type="int">1</a><b>2</b></cereal>' >missing.xml
    refuses "lacks the type attribute" sercat cat missing.xml
    echo '<cereal><a type="__int128">1</a></cereal>' >unknown.xml
    refuses "C++ type __int128" sercat cat unknown.xml
    echo '<cereal><a type="int [2]"><value0 type="int">1</value0></a></cereal>' >short.xml
    refuses "C++ type int [2]" sercat cat short.xml
}

@test "the declaration from typed XML reads the binary" {
    for name in "${SAMPLES[@]}"; do
        exits 0 sercat types "$CEREAL/$name.typed.xml"
        assert_contains "$stderr" "is exact"
        echo "$output" >types.json
        sercat convert "$CEREAL/$name.bin" out.pbin --types types.json --from binary
        sercat convert "$CEREAL/$name.json" out.bin --types types.json
        cmp out.pbin "$CEREAL/$name.pbin"
        cmp out.bin "$CEREAL/$name.bin"
    done
}

@test "typed XML gives the C++ names, a type a line" {
    exits 0 sercat types "$CEREAL/classes.typed.xml"
    assert_output <<'JSON'
{
  "root": [["mode", "int32"], ["sensors", "vector[Sensor]"], ["spare", "Device"]],
  "custom_types": {
    "Sensor": {
      "members": ["Device", ["level", "uint8"], ["reading", "float64"]],
      "versioned": true
    },
    "Device": {"members": [["serial", "string"]], "versioned": true}
  }
}
JSON
}

@test "typed XML serves as a --like sample" {
    sercat cat "$CEREAL/checkpoint.bin" --like "$CEREAL/checkpoint-next.typed.xml" >plain.json
    assert_same_json plain.json "$CEREAL/checkpoint.plain.json"
}

@test "the declaration from a Shogun archive reads its binary" {
    for name in vectors matrices; do
        for kind in json bin; do
            sercat types "$FIXTURES/shogun/$name.$kind" >types.json
            succeeds sercat convert "$FIXTURES/shogun/$name.bin" out.bin --types types.json
            cmp out.bin "$FIXTURES/shogun/$name.bin"
        done
    done
    assert_contains "$(<types.json)" "repeat[float64,num_rows*num_cols]" "2*num_rows*num_cols"
}

@test "twins are solved from JSON or XML, plain or portable in either byte order" {
    for name in "${SAMPLES[@]}"; do
        for pair in json:bin:binary xml:pbin:portable json:be.pbin:portable; do
            IFS=: read -r text binary format <<<"$pair"
            exits 0 sercat types "$CEREAL/$name.$text" "$CEREAL/$name.$binary"
            assert_contains "$stderr" "solved from twins (--from $format)"
        done
    done
}

@test "a declaration from twins reads another file of the class" {
    for text in json xml; do
        sercat types "$CEREAL/checkpoint-next.$text" "$CEREAL/checkpoint-next.bin" >types.json
        reads_as "$CEREAL/checkpoint.bin" "$CEREAL/checkpoint.plain.json"
    done
}

@test "twins show the standard library's types" {
    exits 0 sercat types "$CEREAL/containers.json" "$CEREAL/containers.bin"
    declares '[.root[1,7,8,9][1]]' \
        '["array[float32,3]","map[int32,vector[float64]]","pair[int32?,string]","tuple[bool,float64,string]"]'
    exits 0 sercat types "$CEREAL/wrappers.xml" "$CEREAL/wrappers.bin"
    declares '[.root[0,2,3][1]]' \
        '["optional[int32?]","vector[variant[int32?,string,float64]]","complex[float64]"]'
    exits 0 sercat types "$CEREAL/bits.json" "$CEREAL/bits.bin"
    declares '[.root[0,2,3][1]]' '["bitset[16]","bitset[70]","bytes[5]"]'
    exits 0 sercat types "$CEREAL/lookalikes.json" "$CEREAL/lookalikes.bin"
    declares '[.root[][1]]' '["array[int16?,3]","array[int16?,3]","longlong","ulonglong"]'
}

@test "the binary tells lists from arrays in XML without size attributes" {
    exits 0 sercat types "$CEREAL/containers.nosize.xml" "$CEREAL/containers.bin"
    declares '[.root[0,1][1]]' '["vector[bool]","array[float32,3]"]'
    exits 0 sercat types "$CEREAL/empties.nosize.xml" "$CEREAL/empties.bin"
    declares '[.root[3,4][1]]' '["vector[Empty]","vector[vector[int32?]]"]'
}

@test "pointers give recursive and polymorphic classes" {
    exits 0 sercat types "$CEREAL/pointers.json" "$CEREAL/pointers.bin"
    declares .custom_types.Head \
        '[["value","int32?"],["next","shared_ptr[Head]"],["previous","shared_ptr[Head]"]]'
    exits 0 sercat types "$CEREAL/polymorphic.json" "$CEREAL/polymorphic.bin"
    declares .custom_types.Shape \
        '{"derived":{"Circle":"Circle","geo::Box":"Box"},"members":[["colour","int32?"]]}'
    declares .custom_types.Circle '["Shape",["radius","float64"]]'
}

@test "look-alike classes stay apart when widths or versions differ" {
    echo '{"a": {"x": 1}, "b": {"x": 2}, "c": {"x": 3}}' >widths.json
    pack widths.bin ihi 1 2 3
    exits 0 sercat types widths.json widths.bin
    declares '[.root[][1]]' '["A","B","A"]'
    echo '{"a": {"cereal_class_version": 1, "x": 1}, "b": {"cereal_class_version": 1, "x": 2},
           "c": {"x": 3}}' >versions.json
    pack versions.bin 5i 1 1 1 2 3
    exits 0 sercat types versions.json versions.bin
    declares '[.root[][1]]' '["A","B","A"]'
}

@test "a later instance settles widths that zeros left open" {
    echo '{"first": {"a": 0, "b": 0}, "second": {"a": 1, "b": 2}}' >in.json
    pack in.bin qiqi 0 0 1 2
    exits 0 sercat types in.json in.bin
    declares .custom_types '{"First":[["a","uint64?"],["b","int32?"]]}'
    [[ $stderr != *"widths guessed"* ]]
}

@test "an empty XML element is a string if it can be, and otherwise a NUL char" {
    echo '<cereal><n>10</n><s></s></cereal>' >in.xml
    pack string.bin BQ 10 0
    exits 0 sercat types in.xml string.bin
    declares .root '[["n","uint8?"],["s","string"]]'
    pack char.bin ib 10 0
    exits 0 sercat types in.xml char.bin
    declares .root '[["n","int32?"],["s","char"]]'
}

@test "many zeros do not make the search explode" {
    "$PYTHON" -S - <<'PYTHON'
import json, struct
layout = "qbhi" * 8
rows = [[0] * 32] * 500 + [range(1, 33)]
json.dump({"rows": [{f"m{i}": v for i, v in enumerate(row)} for row in rows]}, open("in.json", "w"))
open("in.bin", "wb").write(struct.pack("<Q", len(rows)) + b"".join(struct.pack("<" + layout, *r) for r in rows))
PYTHON
    exits 0 sercat types in.json in.bin
    declares '[.custom_types.Row[28:][][1]]' '["uint64?","uint8?","int16?","int32?"]'
}

@test "a long list of blank records is solved" {
    "$PYTHON" -S - <<'PYTHON'
import json, struct
json.dump({"rows": [{f"m{i}": 0 for i in range(10)}] * 20000, "end": 1}, open("in.json", "w"))
open("in.bin", "wb").write(struct.pack("<Q", 20000) + bytes(80 * 20000) + struct.pack("<i", 1))
PYTHON
    exits 0 sercat types in.json in.bin
    declares '[.custom_types.Row[][1]] | unique' '["uint64?"]'
}

@test "members that a loop saved become a repeat" {
    echo '{"mats": [{"n_rows": 0, "n_cols": 0, "vec_state": 0},
                    {"n_rows": 2, "n_cols": 1, "vec_state": 1, "elem": 0.5, "elem": 1.5}],
           "pointers": {"vecSize": 2, "value0": "a", "value1": "b"}}' >in.json
    pack in.bin 7Q2d2Q1sQ1s 2 0 0 0 2 1 1 0.5 1.5 2 1 'b"a"' 1 'b"b"'
    exits 0 sercat types in.json in.bin
    declares '.custom_types | [.Mat[3], .Pointers[1]]' \
        '[["elem","repeat[float64,n_rows*n_cols]"],"repeat[string,vecSize]"]'
}

@test "an unnamed count and its items become a repeat, however many" {
    for count in 3 5000; do
        "$PYTHON" -S - "$count" <<'PYTHON'
import json, struct, sys
values = [int(sys.argv[1])] + [i + 0.5 for i in range(int(sys.argv[1]))]
json.dump({f"value{i}": value for i, value in enumerate(values)}, open("in.json", "w"))
open("in.bin", "wb").write(struct.pack(f"<i{values[0]}d", *values))
PYTHON
        exits 0 sercat types in.json in.bin
        declares .root '["int32?","repeat[float64,value0]"]'
    done
}

@test "a class that only looks like a variant or a bitset is not taken for one" {
    echo '{"v": {"index": 1, "data": 2}, "m": {"type": 0, "data": 5}, "s": "x"}' >in.json
    pack in.bin BBHHQ1s 1 2 0 5 1 'b"x"'
    exits 0 sercat types in.json in.bin --from binary
    declares '[.root[][1]]' '["V","M","string"]'
}

@test "what the samples leave open is said" {
    echo '{"none": [], "a": 5, "b": 0}' >in.json
    pack in.bin Qqi 0 5 0
    exits 0 sercat types in.json in.bin
    declares '[.root[0][1], .custom_types]' '["vector[Unknown]",{"Unknown":[]}]'
    assert_contains "$stderr" "no sample shows what they hold: root.none" \
        "or of bitsets: root.a, root.b" "signs guessed: root.a, root.b"
}

@test "files that are not twins are refused where they part" {
    echo '{"a": 1, "v": [7, 8]}' >in.json
    pack other.bin iQii 1 2 7 9
    refuses "not twins: other.bin does not have 8 at offset 16 (at .v[1])" \
        sercat types in.json other.bin
    pack long.bin iQii9s 1 2 7 8 'b"leftovers"'
    refuses "the text ends at offset 20 of long.bin, which has 29 bytes" \
        sercat types in.json long.bin
    pack short.bin iQi 1 2 7
    refuses "short.bin ends before 8" sercat types in.json short.bin
    echo '<cereal><a type="int">2</a></cereal>' >typed.xml
    pack one.bin i 1
    refuses "the binary has another value here (at .a)" sercat types typed.xml one.bin
}

@test "the twin may come through a pipe" {
    exits 0 sercat types "$CEREAL/simple.json" - <"$CEREAL/simple.bin"
    declares '.root[3]' '["counts","vector[int32?]"]'
}

@test "text alone gives a draft that reads it" {
    for name in "${SAMPLES[@]}"; do
        for text in json xml; do
            exits 0 sercat types "$CEREAL/$name.$text"
            assert_contains "$stderr" "a draft"
            echo "$output" >types.json
            exits 0 sercat validate "$CEREAL/$name.$text" --types types.json
        done
    done
}

@test "text that no declaration fits is refused by path" {
    echo '{"v": [1, "a"]}' >mixed.json
    refuses "items of a list can have only one type (at .v[1])" sercat types mixed.json
    echo '{"v": [{"a": 1.5}, {"b": 1.5}]}' >members.json
    refuses "other members" sercat types members.json
    echo '{"p": {"ptr_wrapper": {"id": 2147483649, "data": [{"ptr_wrapper": {"id": 1}}]}}}' >cycle.json
    refuses "nested more than" sercat types cycle.json
    echo '[1]' >list.json
    refuses "this is a list" sercat types list.json
}

@test "a declaration is checked and printed back" {
    succeeds sercat types "$CEREAL/checkpoint.layout.json"
    echo "$output" >again.json
    assert_same_json again.json "$CEREAL/checkpoint.layout.json"
    echo '{"root": ["int24"]}' >bad.json
    refuses int24 sercat types bad.json
}

@test "--offsets and --header take an archive or a tensor too" {
    exits 0 sercat types --offsets "$CEREAL/simple.typed.xml"
    declares .Point '{"size":16,"alignment":8,"offsets":[0,8]}'
    exits 0 sercat types --header "$CEREAL/simple.json" "$CEREAL/simple.bin"
    assert_contains "$output" "struct Origin"
    succeeds sercat types "$FIXTURES/binsparse/records.json"
    declares .custom_types "$(jq -c .binsparse.custom_types "$FIXTURES/binsparse/records.json")"
    refuses "no custom_types" sercat types "$FIXTURES/binsparse/csr.json"
    refuses "not both" sercat types --offsets --header "$CEREAL/simple.layout.json"
}
