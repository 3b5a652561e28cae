#!/usr/bin/env bats
# Matrix Market.
# bats sets stderr in run.
# shellcheck disable=SC2154

load helpers

# mtx FILE KIND LINE...
mtx() {
    printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}

# assert_entries EXPECTED ARGUMENT...: the lines of cat --entries, joined by spaces.
assert_entries() {
    succeeds sercat cat --entries "${@:2}"
    assert_equal "${lines[*]}" "$1"
}

# is_invalid PART KIND LINE...
is_invalid() {
    mtx bad.mtx "${@:2}"
    refuses "$1" sercat cat bad.mtx
    exits 1 sercat validate bad.mtx
}

# is_departure ENTRIES KIND LINE...: it is read, and only validate --strict objects.
is_departure() {
    mtx odd.mtx "${@:2}"
    assert_entries "$1" odd.mtx
    exits 0 sercat validate odd.mtx
    exits 1 sercat validate --strict odd.mtx
}

# assert_written FILTER FILE LINE...: what the file becomes after a jq filter.
assert_written() {
    sercat cat "$2" | jq "$1" >edited.json
    succeeds sercat convert edited.json - --to mtx
    assert_output "$(printf '%s\n' "${@:3}")"
}

@test "coordinates become a sorted COOR tensor, and comments an attribute" {
    mtx a.mtx 'coordinate real general' '% one' '%%two' '2 3 2' '2 1 -0' '1 3 1e-3'
    succeeds sercat cat -c a.mtx
    assert_output '{"binsparse":{"version":"0.1.0","format":"COOR","shape":[2,3],"number_of_stored_values":2,"data_types":{"indices_0":"int64","indices_1":"int64","values":"float64"}},"comment":"one\n%two","arrays":{"indices_0":[0,1],"indices_1":[2,0],"values":[0.001,-0.0]}}'
    succeeds sercat convert a.mtx - --to mtx
    assert_output "$(printf '%s\n' '%%MatrixMarket matrix coordinate real general' '% one' '%%two' \
        '2 3 2' '1 3 0.001' '2 1 -0')"
}

@test "the bare % that SciPy writes is no comment" {
    mtx a.mtx 'array integer general' '%' '1 1' 5
    assert_equal "$(sercat cat a.mtx | jq 'has("comment")')" false
}

@test "every field and symmetry is read and written again" {
    mtx 1.mtx 'coordinate pattern symmetric' '2 2 1' '2 1'
    assert_entries '[0,1,true] [1,0,true]' 1.mtx
    mtx 2.mtx 'coordinate complex hermitian' '2 2 1' '2 1 1.5 2'
    assert_entries '[0,1,[1.5,-2.0]] [1,0,[1.5,2.0]]' 2.mtx
    mtx 3.mtx 'coordinate integer skew-symmetric' '2 2 1' '2 1 -9223372036854775808'
    assert_entries '[0,1,9223372036854775808] [1,0,-9223372036854775808]' 3.mtx
    mtx 4.mtx 'array real general' '2 2' 1 inf nan 4
    assert_entries '[0,0,1.0] [0,1,"NaN"] [1,0,"Infinity"] [1,1,4.0]' 4.mtx
    mtx 5.mtx 'array unsigned-integer general' '1 1' 18446744073709551615
    assert_entries '[0,0,18446744073709551615]' 5.mtx
    for file in [1-5].mtx; do
        sercat convert "$file" - | sercat convert - - --to mtx | cmp - "$file"
    done
}

@test "an array with a symmetry lists its lower triangle by columns" {
    mtx a.mtx 'array integer symmetric' '2 2' 1 2 3
    assert_entries '[0,0,1] [0,1,2] [1,0,2] [1,1,3]' a.mtx
    mtx b.mtx 'array integer skew-symmetric' '3 3' 1 2 3
    assert_entries '[0,1,-1] [0,2,-2] [1,0,1] [1,2,-3] [2,0,2] [2,1,3]' b.mtx
}

@test "an array with a symmetry stays an array, and coordinates stay coordinates" {
    mtx a.mtx 'array real symmetric' '3 3' 1 2 3 4 5 6
    mtx b.mtx 'array integer skew-symmetric' '3 3' 1 2 3
    mtx c.mtx 'coordinate real symmetric' '1 1 1' '1 1 5'
    for file in [abc].mtx; do
        sercat convert "$file" - --to mtx | cmp - "$file"
    done
}

@test "what other readers accept is read where its meaning is certain" {
    is_departure '[0,0,0.5]' 'coordinate float general' '1 1 1' '1 1 0.5'
    is_departure '[0,0,0.5]' 'array DOUBLE general' '1 1' 0.5
    is_departure '[0,1,5.0] [1,0,5.0]' 'coordinate real hermitian' '2 2 1' '2 1 5'
    is_departure '[0,0,4.0]' 'coordinate real skew-symmetric' '2 2 1' '1 1 4'
    is_departure '[0,1,3] [1,0,-3]' 'coordinate integer skew-symmetric' '2 2 1' '1 2 3'
    is_departure '[0,1,[1.0,2.0]] [1,0,[1.0,-2.0]]' 'coordinate complex hermitian' '2 2 1' '1 2 1 2'
    is_departure '[0,1,[1.0,2.0]] [1,0,[-1.0,-2.0]]' 'coordinate complex skew-symmetric' '2 2 1' '1 2 1 2'
    is_departure '[0,0,100000] [1,0,-12] [2,0,0] [3,0,9007199254740993] [4,0,10]' \
        'array integer general' '5 1' 1e+05 -1.20E1 0.0 9007199254740993.0 1000e-2
}

@test "a vector is a tensor of rank 1" {
    printf '%s\n' '%%MatrixMarket vector coordinate real general' '4 2' '3 5' '1 2' >sparse.mtx
    assert_entries '[0,2.0] [2,5.0]' sparse.mtx
    printf '%s\n' '%%MatrixMarket vector array integer general' 2 7 8 >dense.mtx
    assert_entries '[0,7] [1,8]' dense.mtx
    exits 1 sercat validate --strict dense.mtx
}

@test "--duplicates adds repeated entries up, or keeps the last" {
    mtx a.mtx 'coordinate complex general' '2 2 4' '2 1 1 1' '1 1 7 0' '2 1 2 3' '2 1 4 5'
    refuses '--duplicates sum' sercat cat a.mtx
    assert_entries '[0,0,[7.0,0.0]] [1,0,[7.0,9.0]]' a.mtx --duplicates sum
    assert_entries '[0,0,[7.0,0.0]] [1,0,[4.0,5.0]]' a.mtx --duplicates last
    exits 1 sercat validate --strict a.mtx --duplicates sum
    mtx b.mtx 'coordinate pattern general' '2 2 3' '1 1' '2 2' '1 1'
    assert_entries '[0,0,2] [1,1,1]' b.mtx --duplicates sum
    assert_entries '[0,0,true] [1,1,true]' b.mtx --duplicates last
    mtx c.mtx 'coordinate integer general' '1 1 2' '1 1 9223372036854775807' '1 1 1'
    refuses 'does not fit' sercat cat c.mtx --duplicates sum
    refuses 'sum or last' sercat cat c.mtx --duplicates first
}

@test "an untidy file reads like a tidy one" {
    printf '\xef\xbb\xbf  %%MatrixMarket  MATRIX Coordinate\tReal General \r\n\r\n 2\t2  2 \r\n' >a.mtx
    printf '\r\n  2 2  +1.5E+01 \r\n%% late remark\r\n+1\t01 12.' >>a.mtx
    assert_entries '[0,0,12.0] [1,1,15.0]' a.mtx
}

@test "faults are reported with their line" {
    local real='coordinate real general'
    is_invalid ':1:34: expected real, integer' 'coordinate text general' '1 1 0'
    is_invalid ':2:1: a symmetric matrix must be square' 'coordinate real symmetric' '1 2 0'
    is_invalid ':2:4: expected the number of entries' "$real" '2 2'
    is_invalid ':3:1: expected a row from 1 to 2, found "0"' "$real" '2 2 1' '0 1 1'
    is_invalid ':3:3: expected a column from 1 to 2, found "3"' "$real" '2 2 1' '1 3 1'
    is_invalid 'found "1,5"' "$real" '2 2 1' '1 1 1,5'
    is_invalid 'found "1 2"' "$real" '2 2 1' '1 1 1 2'
    is_invalid 'found "1e999"' "$real" '2 2 1' '1 1 1e999'
    is_invalid 'fits an int64' 'coordinate integer general' '1 1 1' '1 1 9223372036854775808'
    is_invalid 'no value in a pattern' 'coordinate pattern general' '2 2 1' '1 1 1'
    is_invalid ':5:1: duplicate entry: (2, 1)' "$real" '2 2 3' '2 1 1' '1 1 1' '2 1 1'
    is_invalid ':4:1: duplicate entry' 'coordinate real symmetric' '2 2 2' '1 2 1' '2 1 1'
    is_invalid 'negative does not fit' 'coordinate unsigned-integer skew-symmetric' '2 2 1' '1 2 1'
    for number in 2.5 1e-1 1.0000000000000000001 1e19 nan 1e; do
        is_invalid 'or the field real' 'array integer general' '1 1' $number
    done
    is_invalid 'ends after 1 of 2 entries' "$real" '2 2 2' '1 1 1'
    is_invalid 'ends after 1 of 99999999999 entries' "$real" '2 2 99999999999' '1 1 1'
    is_invalid ':4:1: there are more entries' "$real" '2 2 1' '1 1 1' '2 2 1'
}

@test "validate goes on after a faulty line" {
    mtx bad.mtx 'coordinate real general' '2 2 3' '1 1 x' '1 2 1' '3 1 1'
    exits 1 sercat validate bad.mtx
    assert_contains "$output$stderr" bad.mtx:3:5: bad.mtx:5:1:
}

@test "an upper triangle is mirrored, and a skew diagonal makes the matrix general" {
    mtx a.mtx 'coordinate integer general' '2 2 1' '1 2 5'
    assert_written '.binsparse.structure = "skew_symmetric_upper"' a.mtx \
        '%%MatrixMarket matrix coordinate integer skew-symmetric' '2 2 1' '2 1 -5'
    mtx b.mtx 'coordinate integer general' '2 2 2' '1 1 3' '1 2 5'
    assert_written '.binsparse.structure = "skew_symmetric_upper"' b.mtx \
        '%%MatrixMarket matrix coordinate integer general' '2 2 3' '1 1 3' '1 2 5' '2 1 -5'
}

@test "a zero on the diagonal leaves a matrix skew-symmetric" {
    mtx a.mtx 'coordinate integer skew-symmetric' '3 3 2' '2 2 0' '3 1 -7'
    sercat convert a.mtx - --to mtx | cmp - a.mtx
}

@test "nested lists are written column by column" {
    echo '[[1, 2, 3], [4, 5, 6]]' >lists.json
    assert_written . lists.json '%%MatrixMarket matrix array integer general' '2 3' 1 4 2 5 3 6
}

@test "what Matrix Market cannot hold is refused" {
    local csr=$FIXTURES/binsparse/csr.json
    jq '.binsparse.fill = true | .binsparse.data_types.fill_value = "float64"
        | .arrays.fill_value = [9]' "$csr" >fill.json
    refuses 'fill other than zero' sercat convert fill.json out.mtx
    jq '.author = "a lab"' "$csr" >author.json
    refuses '(at .author)' sercat convert author.json out.mtx
    echo '[[[1]]]' >cube.json
    refuses 'rank 3' sercat convert cube.json out.mtx
    echo '[1, 2]' >vector.json
    refuses 'one column' sercat convert vector.json out.mtx
    [[ ! -e out.mtx ]]
    exits 0 sercat convert vector.json out.mtx --lossy
    assert_entries '[0,0,1] [1,0,2]' out.mtx
}

@test "a large shuffled file is sorted alike by any number of threads" {
    # The coordinates have more bits than one round of sorting takes.
    "$PYTHON" -S - <<'PYTHON'
import random
random.seed(1)
entries = [(random.randrange(500) << 31 | 1, random.randrange(1, 2**40), k) for k in range(150000)]
for name, rows in ("shuffled", entries), ("sorted", sorted(entries)):
    with open(name + ".mtx", "w") as file:
        print("%%MatrixMarket matrix coordinate integer general", file=file)
        print(2**40, 2**40, len(rows), file=file)
        file.writelines("%d %d %d\n" % row for row in rows)
PYTHON
    for threads in 1 3; do
        sercat convert shuffled.mtx - --to mtx --threads $threads | cmp - sorted.mtx
    done
    sercat convert shuffled.mtx - --layout DCSC | sercat convert - - --layout DCSR --to mtx |
        cmp - sorted.mtx
    sed -i '140000s/$/x/' shuffled.mtx
    refuses shuffled.mtx:140000: sercat cat shuffled.mtx --threads 3
}

@test "entries are sorted whether or not row and column fit one word" {
    for shape in "1 40" "40 1" "31 32" "32 32" "62 1" "1 62" "62 62"; do
        "$PYTHON" -S - "$shape" >expected <<'PYTHON'
import random, sys
random.seed(1)
nrows, ncolumns = (2 ** int(nbits) for nbits in sys.argv[1].split())
rows = [nrows - 1] + [random.randrange(nrows) for _ in range(30)]
places = {(row, random.randrange(ncolumns)) for row in rows * 5} | {(0, ncolumns - 1)}
entries = [(row, column, value) for value, (row, column) in enumerate(sorted(places))]
for entry in entries:
    print(list(entry))
random.shuffle(entries)
with open("in.mtx", "w") as file:
    print("%%MatrixMarket matrix coordinate integer general", file=file)
    print(nrows, ncolumns, len(entries), file=file)
    for row, column, value in entries:
        print(row + 1, column + 1, value, file=file)
PYTHON
        assert_equal "$(sercat cat --entries in.mtx | tr -d ' ')" "$(tr -d ' ' <expected)"
    done
}

@test "a CR at the end of a comment's line is written back" {
    printf '%%%%MatrixMarket matrix array real general\n%% a\r\r\n%% b\r\r\n1 1\n5\n' >in.mtx
    succeeds sercat convert in.mtx out.mtx
    succeeds sercat cat --path .comment out.mtx
    assert_output '"a\r\nb\r"'
}
