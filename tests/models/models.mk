MODELS ?= $(BUILD)/models

.PHONY: test-models
test-models: all
	tests/models/prepare $(MODELS)
	unshare --net --map-root-user $(PYTHON) tests/models/real_server.py $(MODELS)
