include src/Makemodule.am

# The program finds its plugins and its catalogue relative to itself,
# so that an installed tree can be moved.
plugindir = $(libdir)/sercat
cataloguedir = $(pkgdatadir)/catalogue
catalogue_from_bindir := $(shell realpath -m --relative-to='$(bindir)' '$(datadir)/sercat/catalogue')
plugins_from_bindir := $(shell realpath -m --relative-to='$(bindir)' '$(libdir)/sercat')

# The libraries' headers count as system headers, so that our warnings do not apply to them.
system_headers = $(patsubst -I%,-isystem %,$(1))

warnings = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 \
	-Wundef -Wvla -Wwrite-strings $(WERROR)

AM_CPPFLAGS = -I$(srcdir)/src -D_GNU_SOURCE \
	-DSERCAT_CATALOGUE_FROM_BINDIR='"$(catalogue_from_bindir)"' \
	-DSERCAT_PLUGINS_FROM_BINDIR='"$(plugins_from_bindir)"' \
	$(call system_headers,$(CORE_CFLAGS))
# The same input gives the same output on every machine: char is signed, and a * b + c rounds twice.
common_flags = -pthread -fvisibility=hidden -fsigned-char -ffp-contract=off $(HARDENING_CFLAGS) \
	$(warnings)
AM_CFLAGS = -std=c11 $(common_flags) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 $(common_flags)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
ARFLAGS = cr

# ---- The program ----

bin_PROGRAMS = sercat
noinst_LIBRARIES = libsercat.a

# Plugins take the sercat_* functions from the executable, so it keeps and exports them all.
sercat_LDFLAGS = $(AM_LDFLAGS) -rdynamic -Wl,--whole-archive,libsercat.a,--no-whole-archive
sercat_LDADD = $(CORE_LIBS)
EXTRA_sercat_DEPENDENCIES = libsercat.a
# Automake's way to ask for the C++ linker, which one file in the library needs.
nodist_EXTRA_sercat_SOURCES = none.cpp

# Where the program looks before it is installed.
all-local:
	@test -L catalogue || ln -s '$(srcdir)/src/catalogue' catalogue
CLEANFILES = catalogue

# ---- The plugins ----

plugin_PROGRAMS =
plugin_cflags = $(AM_CFLAGS) -fPIC $(call system_headers,$(1))
plugin_ldflags = $(AM_LDFLAGS) -shared -Wl,--as-needed

noinst_LIBRARIES += libplugins.a
libplugins_a_CFLAGS = $(call plugin_cflags,$(CODEC_CFLAGS))

if WITH_CLANG
plugin_PROGRAMS += plugins/clang.so
endif
plugins_clang_so_CFLAGS = $(call plugin_cflags,$(CLANG_CFLAGS))
plugins_clang_so_LDFLAGS = $(plugin_ldflags)
plugins_clang_so_LDADD = libplugins.a $(CLANG_LIBS)

if WITH_COMPRESS
plugin_PROGRAMS += plugins/compress.so
endif
plugins_compress_so_CFLAGS = $(call plugin_cflags,$(CODEC_CFLAGS))
plugins_compress_so_LDFLAGS = $(plugin_ldflags)
plugins_compress_so_LDADD = libplugins.a $(CODEC_LIBS) $(COMPRESS_LIBS)

if WITH_HDF5
plugin_PROGRAMS += plugins/hdf5.so
endif
plugins_hdf5_so_CFLAGS = $(call plugin_cflags,$(HDF5_CFLAGS))
plugins_hdf5_so_LDFLAGS = $(plugin_ldflags)
plugins_hdf5_so_LDADD = libplugins.a $(CODEC_LIBS) $(HDF5_LIBS)

if WITH_MSGPACK
plugin_PROGRAMS += plugins/msgpack.so
endif
plugins_msgpack_so_CFLAGS = $(call plugin_cflags,$(MSGPACK_CFLAGS))
plugins_msgpack_so_LDFLAGS = $(plugin_ldflags)
plugins_msgpack_so_LDADD = libplugins.a $(MSGPACK_LIBS)

if WITH_ZARR
plugin_PROGRAMS += plugins/zarr.so
endif
plugins_zarr_so_CFLAGS = $(call plugin_cflags,$(ZARR_CFLAGS))
plugins_zarr_so_LDFLAGS = $(plugin_ldflags)
plugins_zarr_so_LDADD = libplugins.a $(CODEC_LIBS) $(ZARR_LIBS)

pkginclude_HEADERS = src/sercat/array.h src/sercat/container.h src/sercat/context.h \
	src/sercat/filter.h src/sercat/frontend.h src/sercat/plugin.h src/sercat/tree.h

# Written while installing, because make install may be given another prefix than configure was.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	sed -e 's|%prefix%|$(prefix)|; s|%includedir%|$(includedir)|' \
	    -e 's|%plugindir%|$(plugindir)|; s|%version%|$(VERSION)|' \
	    $(srcdir)/src/sercat/sercat.pc.in >'$(DESTDIR)$(pkgconfigdir)/sercat.pc'
	chmod 644 '$(DESTDIR)$(pkgconfigdir)/sercat.pc'

uninstall-hook:
	rm -f '$(DESTDIR)$(pkgconfigdir)/sercat.pc'
	for directory in '$(DESTDIR)$(plugindir)' '$(DESTDIR)$(pkgincludedir)' \
	    '$(DESTDIR)$(cataloguedir)' '$(DESTDIR)$(pkgdatadir)'; do \
	    test ! -d "$$directory" || rmdir --ignore-fail-on-non-empty "$$directory"; \
	done

# ---- Manuals and completions ----

dist_man_MANS = man/sercat.1 man/sercat-formats.5 man/sercat-types.5 man/sercat-plugin.7

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_bashcompletion_DATA = completions/sercat
dist_zshcompletion_DATA = completions/_sercat
dist_fishcompletion_DATA = completions/sercat.fish

# ---- Distribution ----

EXTRA_DIST = bootstrap src/README src/plugins/example/series.c src/sercat/sercat.pc.in tests

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +

include tests/Makemodule.am
