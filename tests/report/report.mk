# render-report lets tests and the benchmark render reports that no short run would give.
$(BUILD)/render-report: $(call objects,obj,tests/report/render.c) $(BUILD)/libfuzzmend.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

unit: $(BUILD)/render-report

.PHONY: bench-report
bench-report: all
	@action/setup.sh --tests
	@$(MAKE) --no-print-directory $(BUILD)/render-report
	@PYTHONPATH=tests/e2e $(PYTHON) tests/report/bench.py
