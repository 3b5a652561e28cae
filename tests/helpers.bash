# shellcheck shell=bash
# Loaded by every test file. Each test starts in an empty directory of its own, with the program
# under test on PATH as sercat. A file that defines its own setup calls common_setup from it.
#
#   SERCAT             the program; build/sercat unless set
#   SERCAT_PREFIX      an installed copy (bin/, include/, lib/); make check puts one beside it
#   SERCAT_GENERATORS  the programs built from tests/generators; likewise
#   SERCAT_SANITIZED   not empty if the program was built with sanitizers
#   SERCAT_EMULATED    not empty if it is a script that runs the program under an emulator
#   SERCAT_COVERAGE    not empty if it was built to count lines
#   FIXTURES           tests/fixtures
#   SOURCE             the top of the source tree
#   PYTHON             a Python with numpy, scipy, h5py and zarr

bats_require_minimum_version 1.8.0

SOURCE=$(realpath "${BASH_SOURCE[0]%/*}/..")
FIXTURES=$SOURCE/tests/fixtures
SERCAT=$(realpath "${SERCAT:-$SOURCE/build/sercat}")
SERCAT_PREFIX=${SERCAT_PREFIX:-${SERCAT%/*}/test-tools/prefix}
SERCAT_GENERATORS=${SERCAT_GENERATORS:-${SERCAT%/*}/test-tools/generators}
PYTHON=${PYTHON:-/usr/bin/python3}
PATH=${SERCAT%/*}:$PATH
export SOURCE FIXTURES SERCAT SERCAT_PREFIX SERCAT_GENERATORS PYTHON
unset SERCAT_PLUGIN_PATH NO_COLOR

common_setup() {
    [[ -x $SERCAT ]] || fail "$SERCAT is not built"
    # One level down, because bats keeps files of its own in the test's directory.
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

setup() {
    common_setup
}

# fail LINE...
fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

# assert_contains TEXT PART...
assert_contains() {
    local text=$1 part
    for part in "${@:2}"; do
        [[ $text == *"$part"* ]] || fail "missing: $part" "   from: $text" || return
    done
}

# assert_output [EXPECTED]: the output of the last run is EXPECTED, or else the standard input.
assert_output() {
    assert_equal "$output" "${1-$(cat)}"
}

# assert_same_json FILE FILE: equal values in equal order, whatever the spacing. Python compares,
# because jq 1.6 rounds integers past 2^53.
assert_same_json() {
    "$PYTHON" -S - "$1" "$2" <<'PYTHON'
import json, sys
actual, expected = (json.load(open(name, "rb"), object_pairs_hook=tuple) for name in sys.argv[1:])
if actual != expected:
    sys.exit(f"expected: {expected}\n  actual: {actual}")
PYTHON
}

# assert_same_view FILE FILE [OPTION...]: cat succeeds for both, and prints the same. The options
# are for the first.
assert_same_view() {
    local expected
    succeeds sercat cat "$2" || return
    expected=$output
    succeeds sercat cat "$1" "${@:3}" && assert_output "$expected"
}

# exits STATUS COMMAND...: runs the command, leaving $output and $stderr, and demands the status.
exits() {
    run --separate-stderr "${@:2}"
    ((status == $1)) || fail "${*:2}" "status $status, expected $1" "$stderr"
}

# succeeds COMMAND...: status 0 and nothing on standard error.
succeeds() {
    exits 0 "$@" && assert_equal "$stderr" ""
}

# refuses PART COMMAND...: status 2 and a message of one line that holds PART.
refuses() {
    exits 2 "${@:2}" || return
    [[ $stderr == "sercat: "* && $stderr != *$'\n'* ]] || fail "not one message: $stderr" || return
    assert_contains "$stderr" "$1"
}

# declare_types ROOT [CUSTOM_TYPES]: writes types.json.
declare_types() {
    printf '{"root": [%s], "custom_types": {%s}}' "$1" "${2-}" >types.json
}

# pack FORMAT VALUE...: prints the values as Python's struct module packs them.
pack() {
    "$PYTHON" -S -c 'import struct, sys
sys.stdout.buffer.write(struct.pack(sys.argv[1], *map(eval, sys.argv[2:])))' "$@"
}

# python MODULES: runs the standard input as Python, with those modules and NumPy as np.
python() {
    "$PYTHON" -W ignore -c "import numpy as np, $1"$'\n'"$(cat)"
}

# with_arrays: runs the standard input as Python, with all of arrays.py.
with_arrays() {
    { echo 'from arrays import *' && cat; } | PYTHONPATH=$BATS_TEST_DIRNAME PYTHONDONTWRITEBYTECODE=1 python os
}

# needs_plugin NAME...: skips the test if a bundled plugin was configured out.
needs_plugin() {
    local name
    for name; do
        [[ -e ${SERCAT%/*}/plugins/$name.so ]] || skip "built without the $name plugin"
    done
}

# needs_library NAME: skips the test if the plugins were configured --without-NAME.
needs_library() {
    ! grep -qs "^ac_cs_config=.*--without-$1\>" "${SERCAT%/*}/config.status" || skip "built without $1"
}

# needs_prefix: skips the test unless there is an installed copy.
needs_prefix() {
    [[ -d $SERCAT_PREFIX ]] || skip "there is no installed copy; make check makes one"
}

# needs_plain_build: skips a test that limits memory or preloads a library.
needs_plain_build() {
    [[ -z ${SERCAT_SANITIZED-}${SERCAT_EMULATED-} ]] || skip "cannot run under sanitizers or an emulator"
}

# refuses_every_cut FILE...: each start of each file, of any length, is reported as not valid.
refuses_every_cut() {
    "$PYTHON" -S - "$@" <<'PYTHON'
import subprocess, sys
for name in sys.argv[1:]:
    data = open(name, "rb").read()
    cuts = [f"cut-{length}" for length in range(len(data))]
    for length, cut in enumerate(cuts):
        with open(cut, "wb") as file:
            file.write(data[:length])
    result = subprocess.run(["sercat", "validate", "--json", *cuts], capture_output=True, text=True)
    rows = result.stdout.splitlines()
    assert result.returncode in (1, 2) and len(rows) == len(cuts), (name, result.returncode, len(rows))
    assert not [row for row in rows if '"valid":true' in row], name
PYTHON
}
