#!/usr/bin/env bats
# The real cereal loads what sercat wrote. Each generator fills a sample in memory, loads the file
# into the same C++ classes, and compares the two bit for bit.

load helpers

setup() {
    common_setup
    [[ -x $SERCAT_GENERATORS/shogun ]] || skip "the generators are not built; make check builds them"
}

# loads GENERATOR SAMPLE FILE [OPTION]
loads() {
    "$SERCAT_GENERATORS/$1" check "$2" "$3" "${3##*.}" "${@:4}" || fail "$2: cereal rejects $3"
}

# converts_shogun FROM TO [SAMPLE-TO-LEAVE-OUT]
converts_shogun() {
    local samples sample
    samples=$("$SERCAT_GENERATORS/shogun" list | grep -vx "${3-}")
    for sample in $samples; do
        sercat convert "$FIXTURES/shogun/$sample.$1" "$sample.$2"
        loads shogun "$sample" "$sample.$2"
    done
}

# converts_declared FROM TO [SAMPLES-TO-LEAVE-OUT]
converts_declared() {
    local generator samples sample from=()
    # A few samples fit their declaration both with and without the byte that marks the order.
    [[ $1 != *pbin ]] || from=(--from portable)
    for generator in cereal_{checkpoint,classes,std,values}; do
        samples=$("$SERCAT_GENERATORS/$generator" list | grep -vxE "${3-}")
        for sample in $samples; do
            sercat convert "$FIXTURES/cereal/$sample.$1" "$sample.$2" "${from[@]}" \
                --types "$FIXTURES/cereal/$sample.layout.json"
            loads "$generator" "$sample" "$sample.$2"
        done
    done
}

@test "the generators notice a changed value and a file that cereal cannot load" {
    sed 's/"id": 42/"id": 43/' "$FIXTURES/cereal/simple.json" >changed.json
    exits 1 "$SERCAT_GENERATORS/cereal_values" check simple changed.json json
    exits 2 "$SERCAT_GENERATORS/shogun" check readme "$FIXTURES/shogun/readme.xml" xml
}

@test "the samples are what the generators write" {
    "$SOURCE/tests/generators/generate" "$SERCAT_GENERATORS" .
    find . -type f -print0 | xargs -0 -I{} cmp {} "$FIXTURES/{}"
    [[ -s demo/run/model12.json ]]
}

# The binary of no-params is an empty file, and the XML of floatmax-digits has lost digits already.

@test "Shogun: JSON to binary" {
    converts_shogun json bin
}

@test "Shogun: JSON to XML, which cereal cannot load when it wrote it itself" {
    converts_shogun json xml
}

@test "Shogun: binary to JSON and XML" {
    converts_shogun bin json no-params
    converts_shogun bin xml no-params
}

@test "Shogun: XML to binary and JSON" {
    converts_shogun xml bin floatmax-digits
    converts_shogun xml json floatmax-digits
}

@test "Shogun: the plain view goes back to a binary with --like" {
    for sample in scalars vectors matrices extremes nonfinite; do
        sercat cat "$FIXTURES/shogun/$sample.json" >plain.json
        sercat convert plain.json "$sample.bin" --like "$FIXTURES/shogun/$sample.json"
        loads shogun "$sample" "$sample.bin" --ignore-refcount
    done
}

# lossy holds values that cereal cannot load from text. The C array in lookalikes is swapped as one
# value in its big-endian archive.

@test "cereal: binary to JSON" {
    converts_declared bin json lossy
}

@test "cereal: binary to XML" {
    converts_declared bin xml lossy
}

@test "cereal: binary to portable binary, and back from either byte order" {
    converts_declared bin pbin
    converts_declared pbin bin
    converts_declared be.pbin bin lookalikes
}

@test "cereal: JSON to binary and XML" {
    converts_declared json bin lossy
    converts_declared json xml lossy
}

@test "cereal: XML to binary and JSON" {
    converts_declared xml bin lossy
    converts_declared xml json lossy
}

@test "cereal: typed XML needs no declaration" {
    sercat convert "$FIXTURES/cereal/checkpoint.typed.xml" checkpoint.bin
    loads cereal_checkpoint checkpoint checkpoint.bin
    sercat convert "$FIXTURES/cereal/polymorphic.typed.xml" polymorphic.json
    loads cereal_classes polymorphic polymorphic.json
}
