# Whether other projects build and fuzz as they are: make bench-builds BENCH_OPTIONS='zlib lz4'
.PHONY: bench-builds
bench-builds: all
	@$(PYTHON) tests/bench/bugs.py --binary $(BUILD)/fuzzmend --libraries tests/bench/builds.toml \
		--time 90s --jobs 1 --run-option=--generate=auto --run-option=--no-patch $(BENCH_OPTIONS)
