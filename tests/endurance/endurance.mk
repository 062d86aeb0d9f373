# Checks that take too long for `make test`. Each script's --help lists its ENDURANCE_OPTIONS.
.PHONY: test-kills test-soak
test-kills: all
	@$(PYTHON) tests/endurance/kills.py $(ENDURANCE_OPTIONS)

test-soak: all
	@$(PYTHON) tests/endurance/soak.py $(ENDURANCE_OPTIONS)
