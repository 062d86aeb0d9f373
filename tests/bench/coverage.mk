# make bench runs everything. With BENCH_OPTIONS, such as '--repeats 1 expat', it only compares
# coverage. `tests/bench/coverage/compare.py --help` lists the options.
BENCH_PLACES = --binary $(BUILD)/fuzzmend --keep $(BUILD)/bench
.PHONY: bench
bench: all $(BUILD)/bench-starters
	@$(PYTHON) tests/bench/coverage/compare.py $(BENCH_PLACES) $(BENCH_OPTIONS)
	@$(if $(BENCH_OPTIONS),:,$(PYTHON) tests/bench/coverage/scale.py $(BENCH_PLACES) resume cores)

$(BUILD)/bench-starters: $(BUILD)/obj/tests/bench/coverage/starters.o $(BUILD)/libfuzzmend.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
