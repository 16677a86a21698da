# What an installation has beside the programs, and the Debian package.
EXTRA_DIST += tools/package/completion.awk tools/package/completion.bash tools/package/deb \
	tools/package/gleaner.1.in tools/package/manual.awk

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = tools/package/gleaner
nodist_man1_MANS = tools/package/gleaner.1
dist_doc_DATA = CONTRIBUTING.md LICENSE NEWS README.md
CLEANFILES += tools/package/gleaner tools/package/gleaner.1 tools/package/help

# Every subcommand's --help, which the command makes from its tables of options.
tools/package/help: tools/gleaner$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && commands=$$(tools/gleaner --help) && \
	for name in $$(echo "$$commands" | sed -n 's/^  gleaner \([a-z][a-z]*\) .*/\1/p'); do \
		tools/gleaner $$name --help || exit; \
	done >$@.new && mv $@.new $@

tools/package/gleaner.1: tools/package/manual.awk tools/package/help tools/package/gleaner.1.in
	$(AM_V_GEN)$(AWK) -v version='$(VERSION)' -v docdir='$(docdir)' -f $^ >$@.new && mv $@.new $@

tools/package/gleaner: tools/package/completion.awk tools/package/help tools/package/completion.bash
	$(AM_V_GEN)$(AWK) -f $^ >$@.new && mv $@.new $@

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/*.md '$(DESTDIR)$(docdir)/docs'

# Nothing reads Libtool's archives, and they would tie the tree to its prefix.
install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/libgleaner.la' '$(DESTDIR)$(pkglibdir)'/gleaner-*.la
	ln -sf gleaner '$(DESTDIR)$(bindir)/gleaner-valgrind'

# Automake installs the build of libgc with the data. Nothing is to be linked against it.
install-data-hook:
	rm -f '$(DESTDIR)$(pkglibdir)/libgc.la' '$(DESTDIR)$(pkglibdir)/libgc.so'

# Without the archives, Libtool does not know what it installed.
uninstall-local:
	rm -f '$(DESTDIR)$(libdir)/libgleaner.so' '$(DESTDIR)$(pkglibdir)'/gleaner-*.so
	rm -f '$(DESTDIR)$(pkglibdir)'/libgc.so* '$(DESTDIR)$(bindir)/gleaner-valgrind'
	for page in $(srcdir)/docs/*.md; do rm -f '$(DESTDIR)$(docdir)/docs/'"$${page##*/}"; done

.PHONY: deb
deb: distdir
	@MAKE='$(MAKE)' $(srcdir)/tools/package/deb $(distdir) $(VERSION) CC='$(CC)' $(DEB_CONFIGURE_FLAGS); \
	status=$$?; $(am__remove_distdir); exit $$status
