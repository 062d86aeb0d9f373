# The mutators run inside the engines, so they are optimised and uninstrumented whatever CFLAGS says.
MUTATORS := $(filter-out mutators/afl.c,$(wildcard mutators/*.c))
LIBEXEC += $(BUILD)/libexec/libfuzzmend-mutator.so $(BUILD)/libexec/libfuzzmend-mutator.a

$(BUILD)/obj/mutators/%.o: mutators/%.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -O2 -fPIC -fvisibility=hidden -c $< -o $@

$(BUILD)/libexec/libfuzzmend-mutator.so: $(call objects,obj,$(MUTATORS) mutators/afl.c)
	@mkdir -p $(@D)
	@$(CC) -shared $(LDFLAGS) $^ -o $@

$(BUILD)/libexec/libfuzzmend-mutator.a: $(call objects,obj,$(MUTATORS))
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) qcs $@ $^

# fuzzmend itself inflates inputs with them.
$(BUILD)/libfuzzmend.a: $(call objects,obj,$(MUTATORS))
$(BUILD)/libfuzzmend-sanitized.a: $(call objects,sanitized,$(MUTATORS))
