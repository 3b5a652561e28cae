#!/usr/bin/env bats
# Finding, loading and listing plugins, and the example plugin built as a user would build it.
# shellcheck disable=SC2154

load helpers

# build OUTPUT [SED-SCRIPT]: compiles the example, edited by the script, against the installed header.
build() {
    local flags
    needs_prefix
    read -ra flags < <(PKG_CONFIG_PATH=$SERCAT_PREFIX/lib/pkgconfig pkg-config --cflags sercat)
    sed "${2-}" "$SOURCE/src/plugins/example/series.c" >series.c
    mkdir -p "$(dirname "$1")"
    cc -std=c11 -Wall -Werror -shared -fPIC "${flags[@]}" -o "$1" series.c
    printf '#series kelvin\r\n273.25\r\n\r\n4\r\n' >in.series
}

# A copy of the program with no plugins, as bin/sercat.
bare_copy() {
    mkdir -p bin/plugins
    cp "$SERCAT" bin/sercat
}

@test "the example's encoding and schema work in cat, convert and validate" {
    build series.so
    succeeds sercat cat -c --plugin series.so in.series
    assert_output '{"unit":"kelvin","samples":[273.25,4.0]}'
    succeeds sercat convert --plugin series.so in.series out.json
    succeeds sercat convert --plugin series.so out.json OUT.SERIES
    assert_equal "$(<OUT.SERIES)" $'#series kelvin\n273.25\n4'

    echo '{"unit": "kelvin", "samples": [-1, 2, -3]}' >cold.json
    exits 0 sercat validate cold.json
    exits 1 sercat validate --plugin series.so cold.json
    assert_contains "$output$stderr" "absolute zero (at .samples[0])" "(at .samples[2])"
    echo warm >>in.series
    refuses "in.series:5:1: a sample must be a number" sercat cat --plugin series.so in.series
}

@test "a plugin's schema labels records and names its bookkeeping, as a built-in one does" {
    local hooks='static bool label(const sercat_node *record, sercat_label *label)\
        { *label = (sercat_label){.name = sercat_member(NULL, record, "id")}; return label->name; }\
        static sercat_meaning explain(const sercat_trail *value)\
        { return (sercat_meaning){.subject = value->depth == 1 ? value->name : NULL}; }'
    build hooks.so "s/^static const void \*series_schema/$hooks\n&/
        s/\.bid = schema_bid/.label = label, .explain = explain, &/
        s/return is_series(stored) ?/return sercat_count(stored) == 2 ?/"
    echo '{"serial": 1, "probe": {"id": "north", "t": 4}}' >a.json
    echo '{"serial": 2, "probe": {"id": "north", "t": 5}}' >b.json
    exits 1 sercat diff --plugin hooks.so a.json b.json
    assert_contains "$output" north
    exits 1 sercat diff --plugin hooks.so --strict --json a.json b.json
    assert_contains "$output" '"serial"'
}

@test "a schema that fails without a report is named" {
    build mute.so '/^static sercat_node \*check/,/^{/ s/^{/{ return NULL;/'
    refuses "the series schema failed and gave no reason" sercat cat --plugin mute.so in.series
    exits 1 sercat validate --plugin mute.so in.series
}

@test "the same file twice is one plugin" {
    build lib/series.so
    ln -s lib/series.so link.so
    SERCAT_PLUGIN_PATH=lib succeeds sercat plugins --plugin link.so --plugin lib/series.so --json
    assert_equal "$(jq -c 'select(.description == "Series of measurements") |
        [.file, (.exports[] | .name, .interface, .extensions)]' <<<"$output")" \
        "[\"$(realpath link.so)\",\"series\",\"encoding\",[\".series\"],\"series\",\"schema\",null]"
}

@test "SERCAT_PLUGIN_PATH is searched, and the current directory is not" {
    build series.so
    SERCAT_PLUGIN_PATH=:absent: refuses "no such format" sercat cat --from series in.series
    SERCAT_PLUGIN_PATH=absent:$PWD succeeds sercat cat in.series
}

@test "a name that is taken is an error for --plugin, and a warning in the search path" {
    build lib/clash.so 's/"series", SERCAT_ENCODING/"json", SERCAT_ENCODING/'
    refuses '"json", but that name is taken by sercat itself' sercat plugins --plugin lib/clash.so
    SERCAT_PLUGIN_PATH=lib exits 0 sercat cat -c <<<'[1]'
    assert_output '[1]'
    assert_contains "$stderr" warning "is taken"
}

@test "equal bids are not settled in silence" {
    build lib/a.so
    build lib/b.so 's/EXPORT("series"/EXPORT("twin"/'
    SERCAT_PLUGIN_PATH=lib refuses "series or twin; say which with --from" sercat cat in.series
    SERCAT_PLUGIN_PATH=lib exits 0 sercat cat --from twin in.series
    assert_contains "$stderr" "the schemas series and twin fit equally well"
}

@test "what is no plugin for this sercat is refused with the reason" {
    build future.so 's/^#define BANNER .*/&\n#undef SERCAT_ABI_VERSION\n#define SERCAT_ABI_VERSION 99/'
    refuses "future.so has ABI version 99" sercat plugins --plugin future.so
    build past.so 's/^#define BANNER .*/&\n#undef SERCAT_ABI_VERSION\n#define SERCAT_ABI_VERSION 2/'
    refuses "past.so has ABI version 2, but this sercat has 3; rebuild it" sercat plugins --plugin past.so
    build lacking.so 's/\.bid = schema_bid/.bid = 0 ? schema_bid : NULL/'
    refuses "no complete encoding or schema" sercat plugins --plugin lacking.so
    cc -shared -o empty.so -x c - <<<'int nothing;'
    refuses "it has no manifest" sercat plugins --plugin empty.so
    refuses "cannot load the plugin series.c" sercat plugins --plugin series.c
    refuses "absent.so: cannot load the plugin: No such file" sercat plugins --plugin absent.so
}

@test "an installed plugin is loaded by content, by name and by extension" {
    bare_copy
    build bin/plugins/series.so
    succeeds bin/sercat convert in.series out.json
    succeeds bin/sercat convert out.json out.series
    succeeds bin/sercat convert out.json - --to series
    assert_output "$(<out.series)"
}

@test "a file or a name that needs an absent plugin says which" {
    bare_copy
    printf '\x89HDF\r\n\x1a\n' >in.h5
    refuses "needs the hdf5 plugin" bin/sercat cat in.h5
    refuses "needs the hdf5 plugin" bin/sercat convert - out.H5 <<<'[1]'
    refuses "needs the zarr plugin" bin/sercat convert - out --to zarr <<<'[1]'
}

@test "only HDF5 work loads libhdf5" {
    needs_plugin hdf5 zarr
    echo '[1, 2]' >in.json
    for file in out.xml out.npz out.zarr; do
        LD_DEBUG=files sercat convert in.json $file 2>>loaded
        LD_DEBUG=files sercat cat $file >view 2>>loaded
    done
    run ! grep -q libhdf5 loaded
    LD_DEBUG=files sercat convert in.json out.h5 2>loaded
    grep -q libhdf5 loaded
}

@test "plugins lists what is built in, and --formats only the encodings" {
    bare_copy
    succeeds bin/sercat plugins
    assert_contains "$output" "(built in)" "encoding  npy" "schema    shogun"
    succeeds bin/sercat plugins --formats
    assert_equal "$(sort <<<"$output" | xargs)" "binary boost-xml dcp directory gguf json keras mtx npy npz pickle plain portable safetensors scipy shards shogun-ascii spn torch xml"
}
