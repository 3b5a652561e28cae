AC_INIT([sercat], [0.3.1])
AC_CONFIG_SRCDIR([src/sercat/plugin.h])
AC_CONFIG_AUX_DIR([.build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is needed to generate configure])])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_RANLIB
AM_PROG_AR
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl Arrays are borrowed from mapped files as they are, and those are little-endian.
AC_C_BIGENDIAN([AC_MSG_ERROR([sercat needs a little-endian machine])], [:], [:], [:])

AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether <charconv> handles floating point])
saved_CXXFLAGS=$CXXFLAGS
CXXFLAGS="-std=c++17 $CXXFLAGS"
AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <charconv>]], [[
        char text[32];
        double value = 0.5;
        std::from_chars(text, std::to_chars(text, text + 32, value).ptr, value);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([a C++17 compiler with libstdc++ 11 or later is needed])])
CXXFLAGS=$saved_CXXFLAGS
AC_LANG_POP([C++])

dnl SERCAT_HARDEN(VARIABLE, FLAGS, [CONDITION]): adds FLAGS to VARIABLE if a program builds with
dnl them. The user's own flags come later on the command line, and so have the last word.
AC_DEFUN([SERCAT_HARDEN], [
    AC_MSG_CHECKING([whether to build with $2])
    saved_CFLAGS=$CFLAGS
    CFLAGS="-Werror $2 $CFLAGS"
    AC_LINK_IFELSE([AC_LANG_SOURCE([[
#include <string.h>
#if !(]m4_default([$3], [1])[)
#error not wanted
#endif
int main(int argc, char **argv) { char copy[64]; return *strcpy(copy, argv[argc - 1]); }]])],
        [$1="$$1 $2"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
    CFLAGS=$saved_CFLAGS
    AC_SUBST([$1])
])
SERCAT_HARDEN([HARDENING_CFLAGS], [-fstack-protector-strong])
SERCAT_HARDEN([HARDENING_LDFLAGS], [-Wl,-z,relro,-z,now])
dnl _FORTIFY_SOURCE needs optimisation. A level that the user or the compiler has chosen stays.
AS_CASE(["$CPPFLAGS $CFLAGS $($CC $CFLAGS -dM -E - </dev/null)"], [*_FORTIFY_SOURCE*], [],
    [SERCAT_HARDEN([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2], [defined __OPTIMIZE__])])

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([sqrt], [m])
PKG_CHECK_MODULES([CORE], [yajl >= 2.1 libxml-2.0 >= 2.9 zlib libdeflate])

dnl SERCAT_PLUGIN(NAME, MODULES): a plugin that is built unless --without-NAME is given.
AC_DEFUN([SERCAT_PLUGIN], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do not build the $1 plugin])],
        [], [with_$1=yes])
    AS_IF([test "$with_$1" != no],
        [PKG_CHECK_MODULES(m4_toupper([$1]), [$2], [],
            [AC_MSG_ERROR([the $1 plugin needs $2; install that, or pass --without-$1])])])
    AM_CONDITIONAL([WITH_]m4_toupper([$1]), [test "$with_$1" != no])
])
SERCAT_PLUGIN([hdf5], [hdf5 >= 1.10.3 libdeflate])
SERCAT_PLUGIN([zarr], [zlib libdeflate])
SERCAT_PLUGIN([compress], [zlib libdeflate])
PKG_CHECK_EXISTS([msgpack-c], [msgpack_module=msgpack-c], [msgpack_module=msgpack])
SERCAT_PLUGIN([msgpack], [$msgpack_module >= 3])

dnl pkg-config does not know libclang. Debian keeps each version in a directory of its own.
AC_ARG_WITH([clang],
    [AS_HELP_STRING([--without-clang], [do not build the plugin that reads C++ source])
AS_HELP_STRING([--with-clang=PREFIX], [take libclang from PREFIX/include and PREFIX/lib])],
    [], [with_clang=yes])
AS_IF([test "$with_clang" = yes],
    [with_clang=$(ls -dv /usr/lib/llvm-*/include/clang-c 2>/dev/null | sed -n '$s,/include/.*,,p')])
AS_IF([test "$with_clang" != no], [
    CLANG_CFLAGS=${with_clang:+-I$with_clang/include}
    CLANG_LIBS="${with_clang:+-L$with_clang/lib -Wl,-rpath,$with_clang/lib} -lclang"
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CLANG_CFLAGS $CPPFLAGS"
    AC_CHECK_HEADER([clang-c/Index.h], [],
        [AC_MSG_ERROR([the clang plugin needs libclang; install that, or pass --without-clang])])
    CPPFLAGS=$saved_CPPFLAGS])
AM_CONDITIONAL([WITH_CLANG], [test "$with_clang" != no])
AC_SUBST([CLANG_CFLAGS])
AC_SUBST([CLANG_LIBS])

dnl SERCAT_CODEC(LIBRARY, CODECS, [HEADER, LIBS]): a library that the plugins use unless
dnl --without-LIBRARY is given. HEADER and LIBS are for one that pkg-config does not know.
AC_DEFUN([SERCAT_CODEC], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build the plugins without $2])],
        [], [with_$1=yes])
    AS_IF([test "$with_$1" != no && test "$with_hdf5$with_zarr$with_compress" != nonono], [
        found=no
        m4_ifval([$3],
            [AC_CHECK_HEADER([$3], [found=yes m4_toupper([$1])_LIBS=$4])],
            [PKG_CHECK_MODULES(m4_toupper([$1]), [$1], [found=yes], [:])])
        AS_IF([test $found = no],
            [AC_MSG_ERROR([the plugins need $1 for $2; install it, or pass --without-$1])])
        CODEC_CFLAGS="$CODEC_CFLAGS -DHAVE_[]m4_toupper([$1]) $m4_toupper([$1])_CFLAGS"
        CODEC_LIBS="$CODEC_LIBS $m4_toupper([$1])_LIBS"])
])
SERCAT_CODEC([blosc], [Blosc])
SERCAT_CODEC([libbz2], [bzip2], [bzlib.h], [-lbz2])
SERCAT_CODEC([liblz4], [LZ4])
SERCAT_CODEC([liblzf], [LZF])
SERCAT_CODEC([liblzma], [LZMA])
SERCAT_CODEC([libzstd], [Zstandard])
SERCAT_CODEC([lzo2], [LZO], [lzo/lzo1x.h], [-llzo2])
AC_SUBST([CODEC_CFLAGS])
AC_SUBST([CODEC_LIBS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
