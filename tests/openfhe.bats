#!/usr/bin/env bats
# OpenFHE's entries in the catalogue. OpenFHE 1.5.1 wrote the files, with tiny rings and throwaway keys.
# bats sets stderr in run.
# shellcheck disable=SC2154

load helpers

OPENFHE=$FIXTURES/catalogue/openfhe

# assert_entry NAME FILE: the file fits that entry alone, and comes back from JSON and from its plain view.
assert_entry() {
    succeeds sercat info --json "$2"
    assert_equal "$(jq -r .types <<<"$output")" "openfhe/$1"
    sercat convert "$2" - --to json | sercat convert - from-text.bin --types "openfhe/$1"
    cmp from-text.bin "$2"
    sercat cat "$2" | sercat convert - from-view.bin --like "$2"
    cmp from-view.bin "$2"
}

# assert_value EXPECTED FILE PATH
assert_value() {
    succeeds sercat cat -c "$OPENFHE/$2" --path "$3"
    assert_output "$1"
}

@test "each kind of file opens with no option and comes back byte for byte" {
    for entry in {context,public-key,private-key}-1.3.0 ciphertext{,s}-1.3.1 {eval-key,mult-keys,rotation-keys}-1.4.0; do
        assert_entry "$entry" "$OPENFHE/bfv-${entry%-*}.bin"
    done
    assert_entry context-1.5.0 "$OPENFHE/ckks-bootstrapping.bin"
}

@test "the view shows parameters by name, integers as numbers and polynomials as lists" {
    assert_value 65537 bfv-context.bin .parameters.rlwe.base.encoding.plaintextModulus
    assert_value 8 bfv-context.bin '.parameters.rlwe.base.ring.towers[0].ringDimension'
    assert_value 4 ckks-ciphertext.bin .encodingType
    assert_value 8 ckks-bootstrapping.bin '.scheme.bootstrapping.setups[0].value.slots'
    succeeds sercat cat "$OPENFHE/bgv-ciphertext.bin" --path '.elements[1].towers[0].vector.values'
    assert_equal "$(jq -c 'map(numbers) | length' <<<"$output")" 16
}

@test "a key converts to the JSON that OpenFHE writes, and back" {
    succeeds sercat convert "$OPENFHE/bfv-private-key.bin" key.json
    cmp key.json "$OPENFHE/bfv-private-key.json"
    succeeds sercat convert key.json key.bin --types openfhe
    cmp key.bin "$OPENFHE/bfv-private-key.bin"
}

@test "ciphertexts from before and after their members were reordered are told apart" {
    for scheme in bfv bgv ckks; do
        assert_entry ciphertext-1.3.1 "$OPENFHE/$scheme-ciphertext.bin"
        sercat convert "$OPENFHE/$scheme-ciphertext.bin" text.json
        sercat convert text.json old.bin --types openfhe/ciphertext-1.3.0
        assert_entry ciphertext-1.3.0 old.bin
    done
}

@test "JSON from a build with 32-bit limbs is not taken for the default build's" {
    sercat convert "$OPENFHE/bfv-context.bin" - --to json |
        jq '(.. | objects | select(.m and (.v | type) == "array" and .m > 32)).v = [0, 0, 268435455, 4294967281]' >other.json
    refuses 'limbs[0] > 4294967295' sercat convert other.json out.bin --types openfhe/context-1.3.0
}

@test "a context with scheme switching is refused by the name of that class" {
    refuses lbcrypto::SWITCHCKKSRNS sercat cat "$OPENFHE/ckks-switching.bin"
    assert_contains "$stderr" 'starts like openfhe/context-1.3.0' .scheme.schemeSwitching
}

@test "a null pointer or an empty container is not OpenFHE's" {
    for zeros in '\0\0\0\0' '\0\0\0\0\0\0\0\0'; do
        printf '%b' "\\01$zeros" >empty.bin
        for kind in context public-key private-key ciphertext ciphertexts eval-key mult-keys rotation-keys; do
            exits 2 sercat cat empty.bin --types "openfhe/$kind-1.3.0"
        done
    done
}

@test "a library with a signature is tried only on binaries that hold it" {
    mkdir types
    echo '{"signature": "v1", "encoding": "binary", "root": [["tag", "string"], ["n", "uint8"]], "custom_types": {}}' >types/own.json
    export SERCAT_TYPES_PATH=$PWD/types
    printf '\2\0\0\0\0\0\0\0v1\7' >with.bin
    printf '\2\0\0\0\0\0\0\0v2\7' >without.bin
    succeeds sercat cat -c with.bin
    assert_output '{"tag":"v1","n":7}'
    refuses 'not recognised' sercat cat without.bin
}
