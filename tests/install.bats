#!/usr/bin/env bats
# make install and make uninstall, run in the build directory of the program under test.

load helpers

setup() {
    common_setup
    [[ -e ${SERCAT%/*}/config.status ]] || skip "the program is not in a build directory"
}

run_make() {
    make -s -C "${SERCAT%/*}" "$@"
}

@test "the program, header, manuals and completions are installed" {
    run_make install DESTDIR="$PWD" prefix=/opt
    succeeds bash -c "find opt -type f ! -name '*.so' ! -name '*.json' | LC_ALL=C sort"
    assert_output <<'TEXT'
opt/bin/sercat
opt/include/sercat/array.h
opt/include/sercat/container.h
opt/include/sercat/context.h
opt/include/sercat/filter.h
opt/include/sercat/frontend.h
opt/include/sercat/plugin.h
opt/include/sercat/tree.h
opt/lib/pkgconfig/sercat.pc
opt/share/bash-completion/completions/sercat
opt/share/fish/vendor_completions.d/sercat.fish
opt/share/man/man1/sercat.1
opt/share/man/man5/sercat-formats.5
opt/share/man/man5/sercat-types.5
opt/share/man/man7/sercat-plugin.7
opt/share/zsh/site-functions/_sercat
TEXT
}

@test "an installed program finds its catalogue" {
    run_make install prefix="$PWD/prefix"
    succeeds prefix/bin/sercat cat "$FIXTURES/demo/classifier.bin" --path .numClasses
    assert_output 2
}

@test "pkg-config names the prefix that was installed into" {
    run_make install DESTDIR="$PWD" prefix=/opt
    export PKG_CONFIG_PATH=$PWD/opt/lib/pkgconfig
    assert_contains "$(pkg-config --cflags sercat)" -I/opt/include
    assert_equal "$(pkg-config --variable=plugindir sercat)" /opt/lib/sercat
    assert_equal "sercat $(pkg-config --modversion sercat)" "$(sercat --version)"
}

@test "an installed tree that was moved uses its own plugins, also through a symbolic link" {
    needs_plugin hdf5
    run_make install prefix="$PWD/first"
    mv first "second place"
    ln -s "second place/bin/sercat" link

    succeeds ./link plugins
    assert_contains "$output" "lib/sercat/hdf5.so" "second place"
    succeeds ./link convert "$FIXTURES/cereal/simple.json" simple.h5
    succeeds ./link diff "$FIXTURES/cereal/simple.json" simple.h5
}

@test "an installed program never falls back on the build tree's plugins" {
    needs_plugin hdf5
    sercat convert "$FIXTURES/cereal/simple.json" simple.h5
    run_make install prefix="$PWD/prefix"
    rm prefix/lib/sercat/hdf5.so
    refuses hdf5 prefix/bin/sercat cat simple.h5
}

@test "the program itself links none of the plugins' libraries" {
    succeeds objdump -p "$SERCAT"
    assert_contains "$output" libyajl libxml2 libz.so
    run -1 grep -E 'NEEDED.*(hdf5|libzip|zstd|blosc)' <<<"$output"
}

@test "uninstall removes all that was installed, and leaves a user's plugin" {
    run_make install prefix="$PWD/prefix"
    mkdir -p prefix/lib/sercat
    touch prefix/lib/sercat/mine.so
    run_make uninstall prefix="$PWD/prefix"
    assert_equal "$(find prefix -type f)" prefix/lib/sercat/mine.so
    [[ ! -e prefix/include/sercat ]]
}
