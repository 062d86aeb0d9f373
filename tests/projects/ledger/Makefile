# Broken on purpose: version.h comes from a tool that no machine has.
libledger.a: src/ledger.o
	$(AR) rcs $@ $^

src/ledger.o: src/ledger.c include/version.h
	$(CC) -Iinclude -c $< -o $@

include/version.h:
	ledger-release-tool >$@
