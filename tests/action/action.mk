# Needs act, which .ci/install-tools installs.
.PHONY: bench-action
bench-action: all
	@PYTHONPATH=tests/e2e $(PYTHON) tests/action/overhead.py $(BENCH_OPTIONS)
