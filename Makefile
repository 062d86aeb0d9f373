# Builds build/fuzzmend and, in build/libexec, the programs and libraries that it runs in the sandbox.
# A folder's module.mk adds what is particular to that folder.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
TESTS ?= -n 2 --dist loadfile tests/e2e

.DEFAULT_GOAL := all
.PHONY: all setup programs demo test unit clean
.DELETE_ON_ERROR:
.SECONDARY:

# The packages must be there before the rules below ask for their flags, hence the second make.
all: setup
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) programs

setup:
	@action/setup.sh

PACKAGES := glib-2.0 libcjson sqlite3 libgit2 libcurl yaml-0.1 libarchive libmicrohttpd libsodium
once = $(eval $1 := $$(shell $2 2>/dev/null))$($1)
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,pkg-config --cflags $(PACKAGES) | sed 's/-I/-isystem /g')
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,pkg-config --libs $(PACKAGES))
LLVM_HOME = $(call once,LLVM_HOME,action/setup.sh --llvm-home)
ifeq ($(origin CC),default)
CC = $(LLVM_HOME)/bin/clang
endif

WERROR ?= -Werror
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wwrite-strings -Wundef -Wno-missing-field-initializers $(WERROR)
LANGUAGE = -std=c11 -D_GNU_SOURCE -DFM_VERSION='"$(VERSION)"' -Iaction -I. $(PACKAGE_CFLAGS) \
	-DFM_LLVM_HOME='"$(LLVM_HOME)"' -isystem $(LLVM_HOME)/include -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) -MMD -MP
LIBS = -Wl,--as-needed $(PACKAGE_LIBS) -lm -pthread
LIBCLANG = -L$(LLVM_HOME)/lib -lclang
SANITIZE := -O0 -g -fsanitize=address,undefined -fno-sanitize-recover=all

MODULES := action/* $(addprefix action/,build/project build/target harness/misuse patch/propose patch/check state/store)
ENGINE := $(filter-out action/runtime/%,$(wildcard $(MODULES:=/*.c)))
ASSETS := $(sort $(wildcard $(MODULES:=/assets/*) action/runtime/* dictionaries/*.dict))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
objects = $(patsubst %.c,$(BUILD)/$1/%.o,$2)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) $(CFLAGS) -c $< -o $@

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	@$(COMPILE) $(SANITIZE) -c $< -o $@

$(BUILD)/assets.o: action/base/embed.sh $(ASSETS) $(sort $(dir $(ASSETS)))
	@mkdir -p $(@D)
	@action/base/embed.sh $(ASSETS) | $(CC) -x assembler -c - -o $@

# Appended, not replaced: modules have files of the same name.
$(BUILD)/libfuzzmend.a: $(call objects,obj,$(ENGINE)) $(BUILD)/assets.o
	@rm -f $@ && $(AR) qcs $@ $^
$(BUILD)/libfuzzmend-sanitized.a: $(call objects,sanitized,$(ENGINE)) $(BUILD)/assets.o
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/fuzzmend: $(call objects,obj,$(wildcard cmd/*.c)) $(BUILD)/libfuzzmend.a
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# $(eval $(call helper,NAME,FOLDER,MORE_LIBS)) builds FOLDER/*.c into libexec/fuzzmend-NAME.
define helper
LIBEXEC += $(BUILD)/libexec/fuzzmend-$1
$(BUILD)/libexec/fuzzmend-$1: $(call objects,obj,$(wildcard $2/*.c)) $(BUILD)/libfuzzmend.a
	@mkdir -p $$(@D)
	@$$(CC) $$(CFLAGS) $$(LDFLAGS) $$^ $$(LIBS) $3 -o $$@
endef

include $(wildcard action/*/*.mk mutators/*.mk tests/*/*.mk packaging/*.mk)

programs: $(BUILD)/fuzzmend $(LIBEXEC)

# Unit tests stand beside libexec, where the engine looks for its helpers.
$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/libfuzzmend-sanitized.a | $(LIBEXEC)
	@mkdir -p $(@D) && ln -sfn ../libexec $(@D)/libexec
	@$(CC) $(SANITIZE) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

unit: $(UNIT_TESTS)

demo: all
	$(BUILD)/fuzzmend run examples/demo --time 60s --fail-on never \
		--state $(BUILD)/demo/state --out $(BUILD)/demo/out

test: all
	@action/setup.sh --tests
	@$(MAKE) --no-print-directory -j$$(nproc) unit
	@$(PYTHON) -m pytest $(TESTS)

print-%:
	@echo '$(subst ','\'',$($*))'

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj $(BUILD)/sanitized -name '*.d' 2>/dev/null)
