AC_INIT([words], [1])
AC_CONFIG_AUX_DIR([.])
AM_INIT_AUTOMAKE([foreign no-dependencies])
LT_INIT([disable-static])
AX_VALGRIND_DFLT([helgrind], [off])
AX_VALGRIND_DFLT([drd], [off])
AX_VALGRIND_DFLT([sgcheck], [off])
AX_VALGRIND_CHECK
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
