AC_PREREQ([2.69])
AC_INIT([Gleaner], [0.1.0], [], [gleaner])
AC_CONFIG_SRCDIR([src/options/options.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux/m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
m4_ifndef([LT_INIT], [m4_fatal([Gleaner needs Libtool (package libtool)])])
AC_CANONICAL_HOST
AS_CASE([$host], [x86_64-*-linux-gnu], [],
        [AC_MSG_ERROR([Gleaner needs Linux on x86-64 with glibc, and this is $host])])

AS_IF([! ${MAKE-make} --version 2>/dev/null | grep GNU >/dev/null],
      [AC_MSG_ERROR([building Gleaner needs GNU make (package make)])])

AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CHECK_PROGS([CC], [gcc cc clang])
AS_IF([test "x$CC" = x], [AC_MSG_ERROR([building Gleaner needs a C compiler (package gcc)])])
AC_PROG_CC
AC_PROG_AWK
AM_PROG_AS
AM_PROG_AR

AC_CHECK_FUNC([_Fork], [], [AC_MSG_ERROR([Gleaner needs glibc 2.34 or later (package libc6-dev)])])

AC_CHECK_DECL([PR_SET_SYSCALL_USER_DISPATCH], [],
              [AC_MSG_ERROR([Gleaner needs the headers of Linux 5.11 or later (package linux-libc-dev)])],
              [#include <sys/prctl.h>])

dnl Only the command links libelf: the library links libc alone.
AC_CHECK_HEADER([gelf.h], [AC_CHECK_LIB([elf], [elf_begin], [LIBELF_LIBS=-lelf])])
AS_IF([test "x$LIBELF_LIBS" = x],
      [AC_MSG_ERROR([the gleaner command needs libelf (package libelf-dev)])])
AC_SUBST([LIBELF_LIBS])

AC_CHECK_PROG([PKG_CONFIG], [pkg-config], [pkg-config])
AS_IF([test "x$PKG_CONFIG" = x], [AC_MSG_ERROR([building Gleaner needs pkg-config (package pkg-config)])])
for need in libdw:libdw-dev 'jansson >= 2.11:libjansson-dev' 'glib-2.0 >= 2.68:libglib2.0-dev'; do
    $PKG_CONFIG --exists "${need%:*}" ||
        AC_MSG_ERROR([leak reports need ${need%:*} (package ${need@%:@*:})])
done
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test "x$PROTOC_C" = x], [AC_MSG_ERROR([heap profiles need protoc-c (package protobuf-c-compiler)])])
$PKG_CONFIG --exists libprotobuf-c || AC_MSG_ERROR([heap profiles need libprotobuf-c (package libprotobuf-c-dev)])
AC_SUBST([PROTOBUF_LIBS], ["$($PKG_CONFIG --libs libprotobuf-c)"])
AC_CHECK_LIB([supc++], [__cxa_demangle], [:],
             [AC_MSG_ERROR([leak reports need the C++ runtime's demangler (package g++)])])
dnl As system headers, so that our warnings stay out of them.
AC_SUBST([LEAKS_CPPFLAGS], [$($PKG_CONFIG --cflags libdw jansson glib-2.0 libprotobuf-c | sed 's/^-I/-isystem /; s/ -I/ -isystem /g')])
AC_SUBST([LEAKS_LIBS], ["$($PKG_CONFIG --libs libdw jansson glib-2.0) -lsupc++"])

AC_ARG_WITH([boehm],
            [AS_HELP_STRING([--without-boehm], [leave out gleaner run --gc, and Boehm's collector in gleaner compare])])
AS_IF([test "x$with_boehm" != xno],
      [AC_CHECK_HEADER([gc/gc.h], [AC_CHECK_LIB([gc], [GC_set_markers_count], [have_libgc=yes])])])
AS_CASE([$with_boehm,$have_libgc],
        [yes,], [AC_MSG_ERROR([--with-boehm needs libgc 8.2 or later (package libgc-dev)])],
        [,], [AC_MSG_WARN([gleaner run will lack --gc, and gleaner compare Boehm, without libgc 8.2 or later (package libgc-dev)])])
AM_CONDITIONAL([HAVE_LIBGC], [test "x$have_libgc" = xyes])

AC_ARG_ENABLE([werror],
              [AS_HELP_STRING([--enable-werror], [make the compiler's warnings errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

dnl Last, since it is slow, and whoever lacks a package should hear so at once.
LT_INIT([disable-static])
AS_CASE([$enable_shared,$enable_static,$pic_mode], [yes,no,default | yes,no,yes],
        [LIBTOOL='$(top_srcdir)/tools/quick-libtool '$LIBTOOL])

AC_CONFIG_FILES([Makefile src/gleaner.pc])
AC_OUTPUT
