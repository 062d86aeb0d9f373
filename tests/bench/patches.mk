# make bench-patches BENCH_OPTIONS=FOLDER, after make bench-bugs BENCH_OPTIONS='--keep FOLDER'.
.PHONY: bench-patches bench-triage
bench-patches: all
	@$(PYTHON) tests/bench/patches.py --binary $(BUILD)/fuzzmend $(BENCH_OPTIONS)

bench-triage: all
	@$(PYTHON) tests/bench/triage.py --binary $(BUILD)/fuzzmend $(BENCH_OPTIONS)
