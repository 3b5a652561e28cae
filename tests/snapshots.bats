#!/usr/bin/env bats
# Numbered paths, the path command, and what replacing a file keeps.

load helpers
load bulk

# save NUMBER OUT [OPTION...]: writes a small archive that holds the number.
save() {
    sercat convert - "${@:2}" <<<"{\"n\": $1}"
}

# assert_holds PATH NUMBER
assert_holds() {
    succeeds sercat cat -c "$1"
    assert_output "{\"n\":$2}"
}

@test "{} counts from 1 on writing, and the name made is printed" {
    succeeds save 1 'model{}.json'
    assert_output model1.json
    succeeds save 2 'model{}.json'
    assert_output model2.json
    assert_holds model1.json 1
    assert_files model1.json model2.json
}

@test "a name without a field is replaced in silence" {
    save 1 model.json
    succeeds save 2 model.json
    assert_output ""
    assert_holds model.json 2
    assert_files model.json
}

@test "{} reads the largest number, and {-1} steps back over gaps" {
    for n in 2 9 10; do save $n model$n.json; done
    touch model.json modelx11.json model11.json.bak model-12.json model99999999999999999999.json
    assert_holds 'model{}.json' 10
    assert_holds 'model{-1}.json' 9
    assert_holds 'model{-2}.json' 2
    refuses "only 3 snapshots match" sercat cat 'model{-3}.json'
    succeeds save 11 'model{}.json'
    assert_output model11.json
}

@test "{:04} pads, and grows past its width" {
    succeeds save 1 'm{:04}.json'
    assert_output m0001.json
    save 9999 m9999.json
    succeeds save 10000 'm{:04}.json'
    assert_output m10000.json
    assert_holds 'm{-1:04}.json' 9999
}

@test "doubled braces, other braces and wildcards are literal" {
    save 1 '{{}}.json'
    save 2 '{draft}.json'
    save 3 'a[1]*%s{{{}}}.json'
    assert_files '{}.json' '{draft}.json' 'a[1]*%s{1}.json'
    assert_holds '{{}}.json' 1
    assert_holds 'a[1]*%s{{{}}}.json' 3
}

@test "a mistaken field is refused and nothing is written" {
    refuses "only one" save 1 'a{}b{}.json'
    refuses "{:04}" save 1 'a{:x}.json'
    refuses "{:04}" save 1 'a{:0999999999999}.json'
    refuses "count back" save 1 'a{-1}.json'
    refuses "nothing{}: no snapshot matches" sercat cat 'nothing{}'
    refuses "No such file" save 1 'missing/a{}.json'
    assert_files
}

@test "numbers do not wrap round" {
    touch m18446744073709551615.json
    refuses "no snapshot number is left" save 1 'm{}.json'
}

@test "the field may stand in a directory's name" {
    mkdir run3
    succeeds save 4 'run{}/out/model.json'
    assert_output run4/out/model.json
    mkdir run5
    assert_holds 'run{}/out/model.json' 4
    assert_files run3 run4 run5
}

# shellcheck disable=SC2088
@test "~ is the home directory, whatever braces its name has" {
    export HOME="$PWD/my {} home"
    mkdir "$HOME"
    succeeds save 1 '~/model{}'
    assert_output "$HOME/model1.spn"
    assert_holds '~/model1' 1
}

@test "no extension means .spn, and a file of that very name comes first" {
    save 1 model
    assert_files model.spn
    assert_holds model 1
    save 2 model --to json
    assert_holds model 2
}

@test "snapshots with and without .spn are one series" {
    save 1 'v1.{}' --to json
    succeeds save 2 'v1.{}'
    assert_output v1.2.spn
    assert_holds 'v1.{}' 2
    assert_holds 'v1.{-1}' 1
}

@test "path names the newest, the next and all, and changes nothing" {
    touch model{1,2,9,10}.spn
    succeeds sercat path 'model{}'
    assert_output model10.spn
    succeeds sercat path --next 'model{}'
    assert_output model11.spn
    succeeds sercat path --all 'model{}.spn'
    assert_output "$(printf '%s\n' model{1,2,9,10}.spn)"
    cmp <(sercat path --all -0 'model{}') <(printf '%s\0' model{1,2,9,10}.spn)
    assert_files model{1,2,9,10}.spn
}

@test "path before the first snapshot" {
    succeeds sercat path --next 'run{:03}/model'
    assert_output run001/model.spn
    succeeds sercat path --all 'model{}'
    assert_output ""
    refuses "no snapshot" sercat path 'model{}'
    refuses "needs {}" sercat path model
    refuses "together" sercat path --next --all 'model{}'
}

@test "writers that run at once never share a number" {
    for pattern in 's{}.json' 'run{}/s.json'; do
        for n in {1..16}; do save "$n" "$pattern" >>names & done
        wait
        assert_equal "$(sercat path --all "$pattern" | xargs sercat cat --path .n | sort -n)" "$(seq 16)"
    done
    assert_files names s{1..16}.json run{1..16}
    assert_equal "$(sort -u names | wc -l)" 32
}

@test "a new file obeys the umask, and a replaced one keeps its mode" {
    umask 027
    save 1 model.json
    assert_equal "$(stat -c %a model.json)" 640
    chmod 604 model.json
    save 2 model.json
    assert_equal "$(stat -c %a model.json)" 604
}

@test "symbolic links are followed, also to a file that is not there yet" {
    mkdir links store
    ln -s ../store/model.json links/inner.json
    ln -s links/inner.json outer.json
    save 1 outer.json
    save 2 outer.json
    [[ -L outer.json && -L links/inner.json ]]
    assert_holds store/model.json 2
    ln -s loop.json loop.json
    refuses "symbolic links" save 1 loop.json
}

@test "a read-only file is not replaced" {
    local -a unprivileged=()
    if ((EUID == 0)); then
        unprivileged=(setpriv --bounding-set -dac_override --inh-caps -dac_override)
    fi
    save 1 model.json
    chmod a-w model.json
    "${unprivileged[@]}" test ! -w model.json || skip "root cannot give up writing to anything here"
    refuses "model.json: cannot replace: Permission denied" \
        "${unprivileged[@]}" sercat convert - model.json <<<'{"n": 2}'
    assert_holds model.json 1
}

@test "a file does not take the place of a directory" {
    mkdir model.json
    refuses "Is a directory" save 1 model.json
    assert_files model.json
}

@test "a Zarr store is replaced whole, and numbered like a file" {
    needs_plugin zarr
    save 1 model.zarr
    mkdir -p model.zarr/stale elsewhere
    cp model.zarr/.zgroup model.zarr/stale
    touch elsewhere/precious
    ln -s "$PWD/elsewhere" model.zarr/link
    save 2 model.zarr/
    [[ ! -e model.zarr/stale && -e model.zarr/link/precious ]]
    rm model.zarr/link
    assert_holds model.zarr 2
    [[ -e elsewhere/precious ]]
    succeeds save 3 'model{}.zarr'
    assert_output model1.zarr
    assert_holds 'model{}.zarr' 3
    assert_files elsewhere model.zarr model1.zarr
}

@test "a Zarr store takes the place of nothing else" {
    needs_plugin zarr
    mkdir thesis.zarr
    touch thesis.zarr/chapter1.tex file.zarr
    refuses "will not replace" save 1 thesis.zarr
    refuses "Not a directory" save 1 file.zarr
    refuses "directory" save 1 - --to zarr
    refuses "compressed" save 1 model.zarr.gz
    assert_equal "$(ls -A thesis.zarr)" chapter1.tex
    assert_files file.zarr thesis.zarr
}

@test "writers that pad their numbers differently never share one" {
    echo '[1]' >one.json
    mkdir run
    for pattern in 'm{}.json' 'm{:05}.json' 'm{:03}.json'; do
        for _ in {1..25}; do sercat convert one.json "run/$pattern"; done >>names &
    done
    wait
    assert_equal "$(sed 's|run/m0*||' names | sort -u | wc -l)" 75
}
