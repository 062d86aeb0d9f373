# make bench BENCH_OPTIONS='--repeats 1 expat'. `tests/bench/coverage/compare.py --help` lists the options.
.PHONY: bench
bench: all $(BUILD)/bench-starters
	@$(PYTHON) tests/bench/coverage/compare.py --binary $(BUILD)/fuzzmend --keep $(BUILD)/bench $(BENCH_OPTIONS)

$(BUILD)/bench-starters: $(BUILD)/obj/tests/bench/coverage/starters.o $(BUILD)/libfuzzmend.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
