#!/usr/bin/env bats
# Reading and writing cereal's XML.

# shellcheck disable=SC2154
load helpers

# archive BODY: in.xml, with printf's escapes in BODY undone.
archive() {
    printf '<?xml version="1.0" encoding="utf-8"?>\n<cereal>\n%b\n</cereal>\n' "$1" >in.xml
}

# reads BODY VIEW
reads() {
    archive "$1"
    succeeds sercat cat -c in.xml && assert_output "$2"
}

# rejects BODY PART...
rejects() {
    archive "$1"
    refuses "$2" sercat cat in.xml && assert_contains "$stderr" "${@:2}" && assert_output ""
}

# items NAME TEXT...: a list of those texts.
items() {
    local index=0 text
    printf '\t<%s size="dynamic">\n' "$1"
    for text in "${@:2}"; do
        printf '\t\t<value%d>%s</value%d>\n' "$index" "$text" "$index"
        index=$((index + 1))
    done
    printf '\t</%s>\n' "$1"
}

@test "untyped text is a number or boolean only if it is spelled like one" {
    reads '<a>42</a><b>007</b><c>1.5</c><d>true</d><e>null</e><f>-inf</f><g>-0</g>' \
        '{"a":42,"b":"007","c":1.5,"d":true,"e":"null","f":"-Infinity","g":-0.0}'
}

@test "empty records, strings and lists are told apart" {
    reads '<a/><b></b><c size="dynamic"/><d size="dynamic">\n</d><e />' \
        '{"a":{},"b":"","c":[],"d":[],"e":{}}'
}

@test "text is trimmed unless it asks to be preserved" {
    reads '<a>\n x y\t</a><b xml:space="preserve"> 5 </b><c xml:space="preserve"> </c><d> &#10;z</d>' \
        '{"a":"x y","b":" 5 ","c":" ","d":"\nz"}'
}

@test "references, CDATA and comments are decoded" {
    reads '<!-- <x> --><a>&lt;&amp;&#x41;&#1;&#233;</a><b><![CDATA[<&>]]></b><c>1<!-- -->2</c>' \
        '{"a":"<&A\u0001é","b":"<&>","c":12}'
}

@test "characters of the private use area keep their identity" {
    reads '<a>\xef\x9c\x81&#xF701;&#xFFFF;</a>' "$(printf '{"a":"\xef\x9c\x81\xef\x9c\x81\xef\xbf\xbf"}')"
}

@test "the ill-formed names that cereal writes are read" {
    reads '<refcount number>3</refcount number><2n>1</2n><a[0]>2</a[0]><a<b>4</a<b><>5</><x y size="dynamic"/>' \
        '{"refcount number":3,"2n":1,"a[0]":2,"a<b":4,"":5,"x y":[]}'
}

@test "XML from cereal is written back byte for byte" {
    local name
    for name in raw-strings strings naming empties pointers floats checkpoint strings.typed pointers.typed; do
        succeeds sercat convert "$FIXTURES/cereal/$name.xml" out.xml
        cmp out.xml "$FIXTURES/cereal/$name.xml"
    done
}

@test "only names that cereal cannot load are escaped, and all come back" {
    local names='{"a b":1,"2n":2,"":3,"!x/>?":4,"a_x0020_":5,"a_x0020 ":6,"reg_x1000_low":7,"\u0000":8}'
    succeeds sercat convert - out.xml <<<"$names"
    assert_contains "$(<out.xml)" '<a_x0020_b>1<' '<2n>2<' '<a_x005F_x0020_>5<' '<reg_x1000_low>7<'
    succeeds sercat cat -c out.xml
    assert_output "$names"
}

@test "a number stands between matching tags, whatever the length of its name" {
    local name=n
    local members=()
    local expected=()
    while ((${#name} <= 40)); do
        members+=("\"$name\": ${#name}")
        expected+=("<$name>${#name}</$name>")
        name+=$((${#name} % 10))
    done
    (IFS=, && echo "{${members[*]}}") >in.json
    succeeds sercat convert in.json - --to xml
    assert_contains "$output" "${expected[@]}"
}

@test "long lists keep their spelling from XML to XML" {
    archive "$(items a 1.{10..50}0 7 1e2 0.33333333333333333333)"
    succeeds sercat convert in.xml out.xml
    assert_equal "$(<out.xml)" "$(<in.xml)"
}

@test "a long list is read again as chars or strings, around comments and references" {
    archive "$(items a {0..9} {0..9} '&#55;' ' 8 ' '9<!-- > -->' {0..9} {0..9}; items b 1.{10..29}0)"
    echo '{"root": [["a", "vector[char]"], ["b", "vector[string]"]]}' >types.json
    succeeds sercat cat -c --types types.json in.xml
    local digits
    digits=$(seq -s, 48 57)
    assert_contains "$output" "[$digits,$digits,55,56,57,$digits,$digits]" '["1.100","1.110",' '"1.290"]'
}

@test "a file saved with other line ends reads like the clean one" {
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$FIXTURES/cereal/strings.xml"; } >saved.xml
    succeeds sercat convert saved.xml out.xml
    cmp out.xml "$FIXTURES/cereal/strings.xml"
    tr '\n' '\r' <"$FIXTURES/cereal/strings.xml" >saved.xml
    succeeds sercat convert saved.xml out.xml
    cmp out.xml "$FIXTURES/cereal/strings.xml"
}

@test "a CR is data in a file whose lines end with LF" {
    reads '<a>x\r\ny\rz</a>' '{"a":"x\r\ny\rz"}'
}

@test "XML that is no archive is refused with position and path" {
    rejects '<a><b id="1">2</b></a>' 'in.xml:3:4:' '"id"' '(at .a.b)'
    rejects '<a size="3"/>' '"size"' '(at .a)'
    rejects '<a xmlns="urn:x"/>' '"xmlns"'
    rejects '<a>text<b/></a>' 'in.xml:3:4:' 'mixed content' '(at .a)'
    rejects '<a><b/>text</a>' 'in.xml:3:8:' 'mixed content' '(at .a)'
    rejects '<a size="dynamic">5</a>' 'text where elements belong' '(at .a)'
    echo '<html><p>1</p></html>' >page.xml
    refuses 'the root element is <html>' sercat cat page.xml
    echo '<!DOCTYPE cereal [<!ENTITY e "x">]><cereal><a>&e;</a></cereal>' >entity.xml
    refuses 'DOCTYPE' sercat cat entity.xml
}

@test "under --from xml the root may have any name, and keeps it" {
    printf '<?xml version="1.0" encoding="utf-8"?>\n<settings>\n\t<a>1</a>\n</settings>\n\n' >own.xml
    refuses "--from xml" sercat cat own.xml
    succeeds sercat cat -c --from xml own.xml
    assert_output '{"a":1}'
    sercat convert --from xml own.xml out.xml
    cmp out.xml own.xml
    declare_types '["a", "int8"]'
    sercat convert --from xml own.xml out.xml --types types.json
    cmp out.xml own.xml
}

@test "an untyped list that has a string has only strings" {
    archive "<a size=\"dynamic\">$(printf '<v>%s</v>' 1.10 true Q {1..20})</a><b>1.10</b>"
    sercat convert in.xml out.json
    assert_equal "$(jq -c '[.a[0, 1, 2, 22], .b]' out.json)" '["1.10","true","Q","20",1.1]'
    echo '{"a": [1, true, "Q"]}' >mixed.json
    sercat convert mixed.json mixed.xml
    succeeds sercat diff mixed.json mixed.xml
    jq '.tags = ["a", 1]' "$FIXTURES/binsparse/csr.json" | sercat convert - tensor.xml
    assert_equal "$(sercat cat -c tensor.xml --path .tags)" '["a",1]'
}

@test "ill-formed XML is refused with position and path" {
    rejects '<a><b>1</c></a>' 'in.xml:3:8:' 'does not match <b>' '(at .a.b)'
    rejects '<a>1</a><b>x&nbsp;</b><c>2</c>' 'in.xml:3:12:' 'nbsp' '(at .b)'
    rejects '<a>1</a><b size=dynamic></b>' 'in.xml:3:9:' 'ill-formed' '(at .b)'
    rejects '<a>x\0y</a>' 'NUL' '(at .a)'
    rejects '</cereal><cereal>' 'after the end of the root'
}

@test "an archive that is cut anywhere says so" {
    archive '<a type="x">&lt;</a><!-- c --><b/>'
    local nbytes
    for nbytes in $(seq 5 3 $(($(wc -c <in.xml) - 2))); do
        head -c "$nbytes" in.xml >cut.xml
        refuses truncated sercat cat cut.xml
    done
}

@test "nesting past the limit is refused, and indentation stops long before" {
    { printf '<cereal>' && printf '<a>%.0s' {1..10001}; } >deep.xml
    refuses nest sercat cat deep.xml
    { printf '{"a":%.0s' {1..9000} && printf 1 && printf '}%.0s' {1..9000}; } >deep.json
    succeeds sercat convert deep.json out.xml
    assert_equal "$(tr -cd '\t\n' <out.xml | awk '{ if (length > most) most = length } END { print most }')" 100
    succeeds sercat cat -c out.xml
    assert_output "$(<deep.json)"
}

@test "what XML cannot hold is refused by path, or gives way under --lossy" {
    refuses '(at .a[1])' sercat convert - out.xml <<<'{"a": [1, null]}'
    refuses 'NUL' sercat convert - out.xml <<<'{"s": "x\u0000y"}'
    refuses 'alone' sercat convert - out.xml <<<'5'
    [[ ! -e out.xml ]]
    exits 0 sercat convert --lossy - out.xml <<<'{"a": null, "s": "x\u0000y"}'
    assert_contains "$stderr" '(at .a)' '(at .s)'
    succeeds sercat cat -c out.xml
    assert_output '{"a":{},"s":"x"}'
}

@test "a large archive gives the same result on one thread and on several" {
    "$PYTHON" -S - >in.json <<'PYTHON'
import json
print(json.dumps({"numbers": [i + 0.5 for i in range(60000)],
                  "records": [{"id": i, "name": f" n<{i}"} for i in range(20000)],
                  "text": "é&\r" * 50000}, separators=(",", ":"), ensure_ascii=False))
PYTHON
    succeeds sercat convert --threads 1 in.json one.xml
    succeeds sercat convert --threads 3 in.json three.xml
    cmp one.xml three.xml
    sercat cat -c --threads 1 one.xml | cmp - in.json
    sercat cat -c --threads 3 one.xml | cmp - in.json
    sed 's|</value59000>|</value5900>|' one.xml >bad.xml
    refuses '(at .numbers[59000])' sercat cat --threads 3 bad.xml
}

@test "an element reads the same in the bulk of a document as near its end" {
    local near
    for body in '<a>x y</a>' '<a> 1</a>' '<a>1 </a>' '<a></a>' '<a>\n</a>' '<a/>' '<é>\xff></é>' \
        '<a size="dynamic"/>' '<a size="dynamic"></a>' '<a size="dynamic">1</a>' '<a>&lt;</a>' \
        '<a size="dynamic"><b>1</b>\n<c><d/></c></a>' '<a>1</b>' '<a>1</ab>' '<a><b/></c>' \
        '<a><b/>x</a>' '<a>x<b/></a>' 'x' '<>1</>' '<a>\0</a>' '<a b="1">1</a>' '<a>1</a >'; do
        archive "<first>1</first>$body"
        run sercat cat -c in.xml
        near="$status $output"
        printf '%2000s' '' >>in.xml
        run sercat cat -c in.xml
        assert_equal "$status $output" "$near"
    done
}
