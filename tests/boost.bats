#!/usr/bin/env bats
# Boost.Serialization's XML archives.
# shellcheck disable=SC2016 # $type and $ref are names in the view

load helpers

WORLD=$FIXTURES/boost/world.xml
MATRIX=$FIXTURES/boost/matrix.xml

@test "a collection is a list, and a class with a count is not" {
    succeeds sercat cat "$WORLD"
    assert_equal "$(jq -c '.world | [.none, .flags, .fixed, .weights, .seen, .tally]' <<<"$output")" \
        '[[],[1,0],[3,4],[{"first":"a","second":0.5}],[9],{"count":0}]'
    assert_equal "$(jq -c '.world.many | [length, add]' <<<"$output")" '[20,140]'
}

@test "text that Boost would not write for a number is a string" {
    succeeds sercat cat -c "$WORLD" --path .world.texts
    assert_output '[" padded ","","1.10","true","a<b&c"]'
}

@test "a pointer is its target, null or a reference, and a derived class is named each time" {
    succeeds sercat cat "$WORLD"
    assert_equal "$(jq -c '.world | .shapes[1:][], .chosen, .to_tally, .own' <<<"$output")" \
        "$(printf '%s\n' '{"$type":"shapes::Circle<2>","Shape":{"id":0},"radius":0.1}' null \
            '{"$ref":".world.shapes[1]"}' '{"$ref":".world.tally"}' '{"id":0}')"
}

@test "the items of a matrix are a list, however few" {
    succeeds sercat cat -c "$MATRIX" --path .parameter.item
    assert_output '[0.5,-1.25,2.0]'
    sed '/<item>[-2]/d' "$MATRIX" >one.xml
    succeeds sercat cat -c one.xml --path .parameter.item
    assert_output '[0.5]'
    sed '/<item>/d' "$MATRIX" >none.xml
    succeeds sercat cat -c none.xml --path .parameter.item
    assert_output '[]'
}

@test "a conversion equals the archive, as does a copy that an editor has saved" {
    succeeds sercat convert "$WORLD" world.json
    succeeds sercat diff "$WORLD" world.json
    { printf '\xef\xbb\xbf' && sed -E 's/$/\r/; s,(<item|<px [^>]*)></(item|px)>,\1/>,' "$WORLD"; } >saved.xml
    succeeds sercat diff --strict "$WORLD" saved.xml
}

@test "counts, ids and attributes are checked" {
    sed 's,<count>20<,<count>21<,' "$WORLD" >bad.xml
    refuses "must have 21 items and nothing else (at .world.many)" sercat cat bad.xml
    sed 's,reference="_3",reference="_9",' "$WORLD" >bad.xml
    refuses "an object that has not been saved" sercat cat bad.xml
    sed 's,object_id="_4",object_id="_3",' "$WORLD" >bad.xml
    refuses "does not follow" sercat cat bad.xml
    sed 's,<tally ,<tally colour="red" ,' "$WORLD" >bad.xml
    refuses '"colour" is not as Boost writes it' sercat cat bad.xml
}

@test "no entity is loaded" {
    echo 7 >secret
    sed 's,boost_serialization>$,boost_serialization [<!ENTITY e SYSTEM "secret">]>,; s,>3<,>\&e;<,' \
        "$MATRIX" >entity.xml
    refuses "entities are never loaded" sercat cat entity.xml
    sed 's,>3<,>\&e;<,' "$MATRIX" >entity.xml
    refuses "ill-formed XML" sercat cat entity.xml
}

@test "an archive that is cut anywhere is refused" {
    printf %s "$(<"$MATRIX")" >whole.xml
    refuses_every_cut whole.xml
}

@test "Boost's text archives are named and refused" {
    echo '22 serialization::archive 19 0 0 3' >archive.txt
    refuses "Boost.Serialization" sercat cat archive.txt
}
