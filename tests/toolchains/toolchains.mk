DEBIAN13 ?= $(BUILD)/debian13

.PHONY: test-debian13
test-debian13:
	tests/toolchains/debian13 $(DEBIAN13) $(if $(filter command line,$(origin TESTS)),$(TESTS))
