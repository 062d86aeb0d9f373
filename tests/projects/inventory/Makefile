libinventory.a: src/inventory.o
	$(AR) rcs $@ $^

src/inventory.o: src/inventory.c
	$(CC) $(CFLAGS) -Iinclude -c $< -o $@

test: libinventory.a
	$(CC) $(CFLAGS) -Iinclude tests/test_inventory.c libinventory.a -o test_inventory
	./test_inventory

.PHONY: test
