# make bench-bugs BENCH_OPTIONS='--time 2m cjson expat'. `tests/bench/bugs.py --help` lists the options.
.PHONY: bench-bugs
bench-bugs: all
	@$(PYTHON) tests/bench/bugs.py --binary $(BUILD)/fuzzmend $(BENCH_OPTIONS)

.PHONY: bench-start
bench-start: all
	@$(PYTHON) tests/bench/start.py --binary $(BUILD)/fuzzmend

.PHONY: bench-changes
bench-changes: all
	@$(PYTHON) tests/bench/changes.py --binary $(BUILD)/fuzzmend $(BENCH_OPTIONS)

.PHONY: bench-first-sight
bench-first-sight: all
	@$(PYTHON) tests/bench/first_sight.py --binary $(BUILD)/fuzzmend $(BENCH_OPTIONS)

.PHONY: bench-names
bench-names: all
	@$(PYTHON) tests/bench/names.py --binary $(BUILD)/fuzzmend $(BENCH_OPTIONS)

.PHONY: bench-programs
bench-programs:
	@$(PYTHON) tests/bench/programs.py $(BENCH_OPTIONS)
