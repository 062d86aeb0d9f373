# Both need act, which .ci/install-tools installs.
.PHONY: test-action bench-action
test-action: all
	@$(PYTHON) -m pytest tests/e2e/test_action.py tests/e2e/slow_examples.py

bench-action: all
	@PYTHONPATH=tests/e2e $(PYTHON) tests/action/overhead.py
