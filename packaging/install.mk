PREFIX ?= /usr/local
HOME_FOLDER = $(DESTDIR)$(PREFIX)/lib/fuzzmend
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: install uninstall deb

# The manual page is written from the binary's own help.
$(BUILD)/fuzzmend.1: packaging/manual.sh packaging/fuzzmend.1.in $(BUILD)/fuzzmend
	@packaging/manual.sh $(BUILD)/fuzzmend >$@

install: all
	@$(MAKE) --no-print-directory $(BUILD)/fuzzmend.1
	install -D -t "$(HOME_FOLDER)" $(BUILD)/fuzzmend
	install -D -t "$(HOME_FOLDER)/libexec" $(LIBEXEC)
	chmod 644 "$(HOME_FOLDER)"/libexec/lib*
	install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sf ../lib/fuzzmend/fuzzmend "$(DESTDIR)$(PREFIX)/bin/fuzzmend"
	install -D -m 644 -t "$(SHARE)/man/man1" $(BUILD)/fuzzmend.1
	install -D -m 644 packaging/completion.bash "$(SHARE)/bash-completion/completions/fuzzmend"
	install -D -m 644 -t "$(SHARE)/doc/fuzzmend" LICENSE README.md docs/*.md

uninstall:
	rm -rf "$(HOME_FOLDER)" "$(SHARE)/doc/fuzzmend"
	rm -f "$(DESTDIR)$(PREFIX)/bin/fuzzmend" "$(SHARE)/man/man1/fuzzmend.1" \
		"$(SHARE)/bash-completion/completions/fuzzmend"

deb: all
	@action/setup.sh dpkg-dev
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/fuzzmend
	packaging/deb.sh $(BUILD)/deb $(VERSION)
