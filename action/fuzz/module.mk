# afl-fuzz loads the relay, so it is built without sanitizers and with libc alone.
LIBEXEC += $(BUILD)/libexec/libfuzzmend-relay.so
$(BUILD)/libexec/libfuzzmend-relay.so: action/fuzz/relay/relay.c action/runtime/protocol.h
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC $< -o $@
