#!/usr/bin/env bats
# cereal's pointers, polymorphic types and class versions in the plain view.

load helpers

NEW=2147483648

@test "cereal's samples have their plain view, from JSON and from XML" {
    local name kind
    for name in pointers polymorphic classes checkpoint naming wrappers; do
        for kind in json xml; do
            sercat cat "$FIXTURES/cereal/$name.$kind" >view.json
            assert_same_json view.json "$FIXTURES/cereal/$name.plain.json"
        done
    done
}

@test "a reference is a path that --path and jq both follow" {
    cat >in.json <<END
{"two words": {"value0": 0, "value1": {"ptr_wrapper": {"id": $((NEW + 1)), "data": 5}}},
 "again": {"ptr_wrapper": {"id": 1}}}
END
    local path
    path=$(sercat cat in.json | jq -r '.again["$ref"]')
    assert_equal "$path" '.["two words"][1]'
    assert_equal "$(sercat cat in.json --path "$path")" 5
    assert_equal "$(sercat cat in.json | jq "$path")" 5
}

@test "a reference resolves although merged namesakes put it before its target" {
    cat >in.json <<END
{"x": 0, "y": {"ptr_wrapper": {"id": $((NEW + 1)), "data": 5}}, "x": {"ptr_wrapper": {"id": 1}}}
END
    succeeds sercat cat -c in.json
    assert_output "{\"x\":[0,{\"\$ref\":\".y\"}],\"y\":5}"
}

@test "a derived class that is no record still shows its type" {
    cat >in.json <<END
{"p": {"polymorphic_id": $((NEW + 1)), "polymorphic_name": "Tag", "ptr_wrapper": {"valid": 1, "data": 5}}}
END
    succeeds sercat cat -c in.json
    assert_output "{\"p\":{\"\$type\":\"Tag\",\"value0\":5}}"
}

@test "an id without a definition is an error with its place" {
    echo '{"a": [{"ptr_wrapper": {"id": 3}}]}' >in.json
    refuses "in.json:1:31: pointer id 3 is not defined (at .a[0])" sercat cat in.json
    echo '{"a": {"polymorphic_id": 7, "ptr_wrapper": {"valid": 1, "data": {}}}}' >in.json
    refuses "polymorphic id 7 is not defined (at .a)" sercat cat in.json
}

@test "an id that is used too early or defined twice is an error" {
    local definition="{\"ptr_wrapper\": {\"id\": $((NEW + 1)), \"data\": 5}}"
    echo "{\"a\": {\"ptr_wrapper\": {\"id\": 1}}, \"b\": $definition}" >in.json
    refuses "used before it is defined (at .a)" sercat cat in.json
    echo "{\"a\": $definition, \"b\": $definition}" >in.json
    refuses "defined twice" sercat cat in.json
}

@test "data that a pointer would hide is an error, not dropped" {
    echo '{"a": {"ptr_wrapper": {"valid": 0, "data": 5}}}' >in.json
    refuses "can have no data" sercat cat in.json
    echo '{"a": {"ptr_wrapper": {"valid": 1}}}' >in.json
    refuses "must have its data" sercat cat in.json
}

@test "records that only resemble pointers stay as they are" {
    local text='{"a":{"valid":1,"data":2},"b":{"ptr_wrapper":3},"c":{"polymorphic_id":1,"x":2}}'
    succeeds sercat cat -c <<<"$text"
    assert_output "$text"
}

@test "a second ptr_wrapper is shown, not dropped" {
    succeeds sercat cat -c <<<'{"a":{"ptr_wrapper":{"valid":0},"ptr_wrapper":{"valid":1,"data":2}}}'
    assert_output '{"a":{"ptr_wrapper":[{"valid":0},{"valid":1,"data":2}]}}'
}

@test "the path of a refusal is the plain view's" {
    cat >in.json <<END
{"p": {"ptr_wrapper": {"valid": 1, "data": {"cereal_class_version": 1, "value0": 1, "value1": null}}}}
END
    refuses "(at .p[1])" sercat convert in.json out.xml
}

@test "the paths to a chain of shared targets share their memory" {
    "$PYTHON" -c '
node = "{\"ptr_wrapper\":{\"id\":%d,\"data\":{\"prev\":{\"ptr_wrapper\":{\"id\":%d}},\"next\":"
print("{\"v\":" + "".join(node % (2**31 + i + 1, i) for i in range(3000)) + "1" + "}}}" * 3000 + "}")' >chain.json
    succeeds sercat cat --max-size 4M -c --path ".v.next.next.next.prev.\$ref" chain.json
    assert_output '".v.next.next"'
}
