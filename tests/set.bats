#!/usr/bin/env bats
# sercat set: some values change, and nothing else.
# shellcheck disable=SC2154

load helpers

CEREAL=$FIXTURES/cereal

# sets IN PATH=JSON...: into out with the same extension. $output is its view, on one line.
sets() {
    succeeds sercat set "$1" "out.${1##*.}" "${@:2}" || return
    output=$(sercat cat -c "out.${1##*.}")
}

@test "a binary keeps its types and all other bytes, in either byte order" {
    declare_types '["id", "int16"], ["name", "string"], ["v", "vector[pair[float32,bool]]"]'
    for order in '<B 1' '>B 0'; do
        read -r code mark <<<"$order"
        pack "${code}hQ3sQf?f?" "$mark" 7 3 'b"ann"' 2 1.5 True 2.5 False >save
        pack "${code}hQ4sQf?f?" "$mark" -300 4 'b"a=bc"' 2 0.1 True 0.1 True >expected
        succeeds sercat set save save .id=1 .id=-300 '.name="a=bc"' '.v[].first=0.1' \
            '.v[-1].second=true' --types types.json
        cmp save expected
        succeeds sercat set save save '.v=[{"first": 2, "second": false}]' --types types.json
        pack "${code}hQ4sQf?" "$mark" -300 4 'b"a=bc"' 1 2 False | cmp - save
    done
}

@test "patching bytes gives what lowering the view gives" {
    for name in checkpoint classes containers pointers polymorphic scalars wrappers; do
        types=(--types "$CEREAL/$name.layout.json")
        sercat cat "$CEREAL/$name.bin" "${types[@]}" |
            jq -r '[paths(type == "number" and . > 1 and . < 99) | select(.[-1] != "index")] |
                (.[0], .[length / 2 | floor], .[-1]) // empty | "." + (map([.] | tojson) | add) + "=1"' >edits
        mapfile -t edits <edits
        succeeds sercat set "$CEREAL/$name.bin" patched.bin "${edits[@]}" "${types[@]}"
        succeeds sercat set "$CEREAL/$name.pbin" lowered.bin "${edits[@]}" "${types[@]}"
        cmp patched.bin lowered.bin
        run ! cmp -s patched.bin "$CEREAL/$name.bin"
    done
}

@test "a value that decides the layout must agree with the rest" {
    declare_types '["n", "int32"], ["x", "repeat[int8,n]"], ["o", "optional[int8]"]'
    pack '<i2b?' 2 5 6 True >a.bin
    refuses "(at .x)" sercat set a.bin out.bin .n=3 --types types.json
    refuses data sercat set a.bin out.bin .o.nullopt=false --types types.json
    succeeds sercat set a.bin out.bin .n=3 '.x=[1,2,3]' .o.nullopt=false .o.data=9 --types types.json
    pack '<i3b?b' 3 1 2 3 False 9 | cmp - out.bin
}

@test "a bad path or value is named, and no output appears" {
    simple=("$CEREAL/simple.bin" out.bin --types "$CEREAL/simple.layout.json")
    refuses "(at .id)" sercat set "${simple[@]}" .id=0.5
    refuses "out of range" sercat set "${simple[@]}" .id=5000000000
    refuses absent sercat set "${simple[@]}" .absent=1
    refuses "no item 3" sercat set "${simple[@]}" '.counts[3]=1'
    refuses "needs its quotes" sercat set "${simple[@]}" .label=ann
    refuses "PATH=JSON" sercat set "${simple[@]}" .label
    refuses "is not a path" sercat set "${simple[@]}" '.a[=1'
    refuses "2 items" sercat set "${simple[@]}" '.counts[1:]=[1]'
    [[ ! -e out.bin ]]
}

@test "a model of the catalogue is set through its views" {
    sercat cat "$FIXTURES/demo/classifier.bin" | jq -c '.lambda = 0.25 | .parameters[0][1] = 7' >expected.json
    succeeds sercat set "$FIXTURES/demo/classifier.bin" out.bin .lambda=0.25 '.parameters[0][1]=7'
    sercat cat out.bin >actual.json
    assert_same_json actual.json expected.json
}

@test "cereal's text keeps its bookkeeping without a declaration" {
    echo '{"a": {"ptr_wrapper": {"id": 2147483649, "data": {"cereal_class_version": 3, "value0": 1.5,
        "value1": "x"}}}, "b": {"ptr_wrapper": {"id": 1}}, "e": 1, "e": 2}' >a.json
    succeeds sercat set a.json - '.a=[2, "x"]' '.a[1]="y"' '.e[1]=5' '.new.deep=[]'
    assert_equal "$(tr -d ' \n' <<<"$output")" \
        '{"a":{"ptr_wrapper":{"id":2147483649,"data":{"cereal_class_version":3,"value0":2.0,"value1":"y"}}},"b":{"ptr_wrapper":{"id":1}},"e":1,"e":5,"new":{"deep":[]}}'
    refuses "expected a string" sercat set a.json - '.a[1]=7'
    refuses --types sercat set a.json - .b=null
    refuses "expected a record" sercat set a.json - '.a=[1, "x", 3]'
    refuses --types sercat set a.json - '.={"a": 1}'
}

@test "typed XML keeps its types, and new items get them" {
    succeeds sercat set "$CEREAL/simple.typed.xml" out.xml '.counts=[1,2,3,4]' '.label="1.10"'
    succeeds sercat convert out.xml out.bin
    assert_equal "$(sercat cat -c out.bin --types "$CEREAL/simple.layout.json" | jq -c '[.label, .counts]')" \
        '["1.10",[1,2,3,4]]'
    refuses "(at .id)" sercat set "$CEREAL/simple.typed.xml" out.xml .id=0.5
}

@test "a Shogun archive is set through its view" {
    sets "$FIXTURES/demo/model.json" .Model.bias=2 '.Model.weights=[1,2]'
    assert_equal "$(jq -c '.Model | [.bias, .weights]' <<<"$output")" '[2,[1,2]]'
    succeeds sercat convert out.json out.bin
}

@test "arrays keep their types, and the other arrays their bytes" {
    python sys <<'PYTHON'
np.savez("a.npz", w=np.asfortranarray(np.arange(60, dtype="f2").reshape(20, 3)), n=np.arange(3, dtype="u1"),
         r=np.array([(1, 2j), (3, 4j)], [("i", "i2"), ("c", "c8")]), s=np.array(["ab", "cd"]))
PYTHON
    sets a.npz '.w[][1]=-1' '.w[0]=[7,8,9]' '.r[1].c[0]=5' '.s[0]="x"' '.extra=[0.5]'
    python sys <<'PYTHON'
old, new = dict(np.load("a.npz")), np.load("out.npz")
old["w"][:, 1], old["w"][0], old["r"]["c"][1], old["s"][0], old["extra"] = -1, [7, 8, 9], 5 + 4j, "x", np.array([0.5])
assert list(old) == list(new) and all(old[k].dtype == new[k].dtype and (old[k] == new[k]).all() for k in old)
PYTHON
    refuses "(at .n[1])" sercat set a.npz out.npz '.n[1]=256'
    refuses "(at .w[0])" sercat set a.npz out.npz '.w[0]=[1]'
}

@test "every container is set in place, and its attributes stay" {
    needs_plugin hdf5 zarr
    python h5py <<'PYTHON'
with h5py.File("a.h5", "w") as file:
    file.create_dataset("g/w", data=np.ones((4, 2), "f4"), chunks=(2, 2)).attrs["unit"] = np.int8(3)
PYTHON
    sercat convert a.h5 a.zarr
    for file in a.h5 a.zarr; do
        succeeds sercat set "$file" "$file" '.g.w[3][1]=0.5' '.g."w@unit"=4' '.g."w@new"=6' '.g.note="hi"'
    done
    python 'h5py, zarr' <<'PYTHON'
for file in h5py.File("a.h5"), zarr.open("a.zarr"):
    w = file["g/w"]
    assert (w.dtype, w.chunks, w[3, 1], w[:].sum(), w.attrs["unit"], file["g"].attrs["note"]) == ("f4", (2, 2), 0.5, 7.5, 4, "hi")
    assert w.attrs["new"] == 6
assert h5py.File("a.h5")["g/w"].attrs["unit"].dtype == "i1"
PYTHON
}

@test "snapshots are read and written by their patterns, and metadata may be new" {
    echo '{"w": [1, 2]}' >a.json
    sercat convert a.json m1.safetensors
    succeeds sercat set 'm{}.safetensors' 'm{}.safetensors' '.__metadata__.by="ann"'
    assert_output m2.safetensors
    assert_equal "$(sercat cat m2.safetensors | jq -cS .)" '{"__metadata__":{"by":"ann"},"w":[1,2]}'
}

@test "a tensor is checked again" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 2' '1 1 5' '2 2 6' >a.mtx
    succeeds sercat set a.mtx out.mtx '.arrays.values[1]=0.5'
    assert_equal "$(tail -1 out.mtx)" "2 2 0.5"
    refuses indices_1 sercat set a.mtx out.mtx '.arrays.indices_1[1]=2'
}

@test "a large array and a long list are not held" {
    python struct <<'PYTHON'
np.save("a.npy", np.zeros((2000, 1000), "f4"))
item = struct.pack("<Q2sQ2d", 2, b"ab", 2, 1, 2)
open("a.bin", "wb").write(struct.pack("<Q", 200000) + item * 200000)
PYTHON
    succeeds sercat set a.npy out.npy '.[1999][3]=2' --max-size 6M
    assert_equal "$(sercat cat out.npy --path '.[1999][3]')" 2.0
    declare_types '["all", "vector[pair[string,vector[float64]]]"]'
    succeeds sercat set a.bin out.bin '.all[150000].second[1]=4' --types types.json --max-size 2M
    assert_equal "$(cmp -l a.bin out.bin | wc -l)" 1
    assert_equal "$(sercat cat -c out.bin --types types.json --path '.all[150000].second')" '[1.0,4.0]'
    succeeds sercat set a.bin out.bin '.all[7].second=[3]' '.all[8]={"first": "x", "second": []}' \
        --types types.json --max-size 2M
    assert_equal "$(sercat cat -c out.bin --types types.json --path '.all[7:9]')" \
        '[{"first":"ab","second":[3.0]},{"first":"x","second":[]}]'
    declare_types '["all", "vector[pair[string,vector[float64]]]"], ["more", "vector[string]"]'
    pack '<Q' 0 >>a.bin
    succeeds sercat set a.bin out.bin '.more=["z"]' --types types.json --max-size 2M
    cmp out.bin <(head -c -8 a.bin && pack '<QQs' 1 1 'b"z"')
}

# shellcheck disable=SC2016
@test "a path goes through a reference, unless it gets null or another reference" {
    declare_types '["a", "shared_ptr[W]"], ["b", "shared_ptr[W]"]' '"W": [["w", "int8"]]'
    echo '{"a": {"ptr_wrapper": {"id": 2147483649, "data": {"w": 1}}}, "b": {"ptr_wrapper": {"id": 1}}}' >a.json
    sets a.json .b.w=5 .b.n=2
    assert_output '{"a":{"w":5,"n":2},"b":{"$ref":".a"}}'
    sercat convert a.json a.bin --types types.json
    succeeds sercat set a.bin out.bin '.b={"w": 3}' --types types.json
    pack '<IbI' 2147483649 3 1 | cmp - out.bin
    succeeds sercat set a.bin out.bin .b=null --types types.json
    pack '<IbI' 2147483649 1 0 | cmp - out.bin
}

@test "a path reaches joined names" {
    echo '{"layers": [{"w": [1, 2], "b": 3}, {"w": [4, 5], "b": 6}]}' >a.json
    sercat convert a.json a.safetensors
    sets a.safetensors '.layers[1].w[0]=7' '.layers[].b=0' '.layers[0]={"w": [8], "b": 9}' '.layers[1].c=1'
    assert_output '{"layers.0.w":[8],"layers.0.b":9,"layers.1.w":[7,5],"layers.1.b":0,"layers.1.c":1}'
    refuses "(at .layers)" sercat set a.safetensors out.safetensors .layers=1
    refuses "any depth" sercat set a.safetensors out.safetensors ..absent=1
}

@test "a value is set for all the links that lead to it" {
    needs_plugin hdf5
    python h5py <<'PYTHON'
with h5py.File("a.h5", "w") as file:
    file["g/w"] = np.zeros(4)
    file["g/w"].attrs["u"] = 1
    file["hard"] = file["g/w"]
    for name, target in ("g/near", "w"), ("group", "/g"), ("far", "/group/near"), ("g2/up", "/"):
        file[name] = h5py.SoftLink(target)
PYTHON
    succeeds sercat set a.h5 out.h5 '.g.w[0]=1' '.hard[1]=2' '.far[2]=3' '.group.w[3]=4' \
        '."hard@u"=5' '."far@new"=6' '.group.x=[7]'
    python h5py <<'PYTHON'
file = h5py.File("out.h5")
assert list(file["g/w"]) == [1, 2, 3, 4] and dict(file["g/w"].attrs) == {"u": 5, "new": 6}
assert file["hard"] == file["g/w"] and file.get("far", getlink=True).path == "/group/near"
assert list(file["g/x"]) == [7]
PYTHON
    succeeds sercat set a.h5 - --to plain '.far=[8]' '."g"."w@u"=9'
    assert_equal "$(jq -c '[.hard, .group.near, ."hard@u"]' <<<"$output")" '[[8],[8],9]'
    refuses "no item 3" sercat set a.h5 out.h5 '.g.w=[1]' '.far[3]=2'
}

@test "a model's directory keeps its files, and each array its shard" {
    echo '{"a": [1.5, 2.5], "b": [3.5], "c": [4.5, 5.5]}' >a.json
    sercat convert a.json model --to shards --shard-size 24
    index=model.safetensors.index.json
    jq '.metadata.note = 1' model/$index >edited && mv edited model/$index
    succeeds sercat set model out '.c[0]=7'
    assert_equal "$(diff -rq model out | grep -o 'out/[^ ]*')" out/model-00002-of-00002.safetensors
    succeeds sercat set model model '.b=[1,2,3]' '.d.e=[1]'
    assert_equal "$(jq -c '[.metadata.total_size, (.weight_map | map_values(.[10:11]))]' model/$index)" \
        '[64,{"a":"1","b":"1","c":"2","d.e":"2"}]'
    succeeds sercat set model model '.c[0]=7' --shard-size 1M
    assert_equal "$(ls model)" model.safetensors
}

@test "weights keep the name and the format that their library loads" {
    echo '{"w": [1.5, 2.5], "b": [3.5]}' >a.json
    for name in adapter_model.safetensors diffusion_pytorch_model.safetensors pytorch_model.bin; do
        mkdir "$name.d"
        sercat convert a.json "$name.d/$name" --to "$([[ $name == *.bin ]] && echo torch || echo safetensors)"
        succeeds sercat set "$name.d" "$name.d" '.w[0]=7'
        assert_equal "$(ls "$name.d")" "$name"
        assert_equal "$(sercat cat -c "$name.d/$name" --path .w)" '[7.0,2.5]'
    done
    mkdir named && sercat convert a.json named/own.safetensors
    echo '{"transformers_weights": "own.safetensors"}' >named/config.json
    succeeds sercat set named copy '.w[0]=1.5'
    diff -r named copy
    refuses "cannot hold metadata" sercat set pytorch_model.bin.d out '.__metadata__.by="ann"'
    unet=diffusion_pytorch_model
    succeeds sercat convert $unet.safetensors.d $unet.safetensors.d --to shards --shard-size 16
    assert_equal "$(cd $unet.safetensors.d && LC_ALL=C ls)" \
        "$(printf "$unet%s\n" -0000{1,2}-of-00002.safetensors .safetensors.index.json)"
}

@test "a tensor is set in every container, at the root or in a group" {
    needs_plugin hdf5 zarr
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 2' '1 1 5' '2 2 6' >a.mtx
    sercat cat a.mtx | jq '{m: ., n: [1]}' >nested.json
    for extension in h5 npz zarr; do
        sercat convert a.mtx "a.bsp.$extension"
        succeeds sercat set "a.bsp.$extension" "out.$extension" '.arrays.values[1]=0.5'
        assert_equal "$(sercat convert "out.$extension" - --to mtx | tail -1)" "2 2 0.5"
        refuses "(at .arrays.indices_1" sercat set "a.bsp.$extension" "out.$extension" '.arrays.indices_1[1]=2'
        [[ $extension != npz ]] || continue
        sercat convert nested.json "b.$extension"
        succeeds sercat set "b.$extension" "b.$extension" '.m.arrays.values[1]=0.5'
        assert_equal "$(sercat convert "b.$extension" - --to mtx --path .m | tail -1)" "2 2 0.5"
    done
}

@test "a --like sample that has none of the names gets a warning" {
    sercat convert - like.safetensors --dtype float16 <<<'{"w": [1.5]}'
    echo '{"module.w": [2.5]}' >a.json
    exits 0 sercat convert a.json out.safetensors --like like.safetensors --rename 'module.*=*'
    assert_contains "$stderr" "--like gives no types" "before --rename"
}
