# make              build build/rackcast
# make setup        install the Debian packages that building and testing need; before other goals, only theirs
# make demo         run a published cluster through a failed tray
# make test         run the quick tests, which need only CUnit; ONLY=word runs every test whose file or name holds it
# make test-tools   run the tests that drive other programs, such as Chromium, Slurm and Prometheus
# make test-long    run the tests that need many runs or a large site
# make test-docs    run the commands that the manual and the examples show, and check their output
# make test-sanitized, make fuzz   look for memory errors and undefined behaviour
# make bench        time the speed targets; ONLY=word picks commands; DATA=folder uses the real request trace
# make validate DATA=folder   compare with published measurements
# make calibrate DATA=folder  fit the shipped constants to them again
# make install      into PREFIX, /usr/local by default; make uninstall undoes it
# make binary-dist  a tarball that runs on other Linux systems with no root and no packages, in build/
# make dist, make deb   a source tarball and a Debian package, in build/
# make test-installs    as root: build and install in fresh Debian systems, which it makes with debootstrap
# make lint, make format, make docs

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -flto=auto
# The folder of dygraph.min.js and dygraph.css: npm's copy if one was fetched, or else Debian's.
DYGRAPHS ?= $(firstword $(wildcard build/tools/node_modules/dygraphs/dist) /usr/share/javascript/dygraphs)

# The libraries may not exist until `setup` has run, so every other goal is then handed to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)

LATER := $(filter-out setup,$(MAKECMDGOALS))
FOR_USERS := $(if $(filter-out all demo test install dist binary-dist deb,$(LATER)),,$(LATER))
.PHONY: setup $(LATER)
setup:
	@scripts/setup $(if $(FOR_USERS),$(if $(filter deb,$(LATER)),--deb,$(if $(filter test,$(LATER)),--test,--build)))
	$(if $(LATER),@$(MAKE) --no-print-directory -j$$(nproc) $(LATER))
$(LATER): setup
	@:

else

# scripts/check-needs lists the same libraries, with what to install for each.
PACKAGES := gsl libcjson hdf5 zlib libedit libmicrohttpd yaml-0.1 xlsxwriter libprotobuf-c
OPTIONAL := $(foreach name,simgrid cunit,$(shell pkg-config --exists $(name) 2>/dev/null && echo $(name)))
# Libraries are system headers, so that their warnings are not ours.
INCLUDES := -I. $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(PACKAGES) $(OPTIONAL) 2>/dev/null))
LANGUAGE := -std=c17 -D_GNU_SOURCE -ffp-contract=off $(INCLUDES)
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
            -Wundef -Wvla -Wwrite-strings
# A library in a folder of your own is looked for there at run time too.
libraries = $(foreach flag,$(shell pkg-config --libs $(1) 2>/dev/null),$(flag) \
                $(patsubst -L%,-Xlinker -rpath=%,$(filter-out -L/usr/lib% -L/lib%,$(filter -L%,$(flag)))))
LIBRARIES := $(call libraries,$(PACKAGES)) -lhdf5_hl -lcsv -lm -pthread

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

CORE := $(call objects,$(call sources,sim models analysis teaching)) $(BUILD)/assets.o
CLI := $(call objects,$(filter-out cli/simgrid/%,$(call sources,cli)))
HELPER := $(call objects,cli/simgrid/helper.c sim/base/memory.c sim/base/text.c)
# Without SimGrid everything works but --solver simgrid.
PROGRAMS := $(BUILD)/rackcast $(if $(filter simgrid,$(OPTIONAL)),$(BUILD)/rackcast-simgrid)
SUPPORT := $(call objects,$(call sources,tests/support))
TESTS := $(call objects,tests/main.c $(filter %_test.c,$(call sources,tests)))
BENCH := $(call objects,$(call sources,tests/bench))
VALIDATE := $(call objects,$(call sources,tests/validate))
PAGE_FILES := $(wildcard analysis/report/web/*/* teaching/web/*/*)
ASSETS := $(sort $(wildcard models/catalog/*.json models/catalog/*/*.json models/bringup/*.json scenarios/*.json scenarios/*/*.json) $(filter-out %.ts,$(PAGE_FILES)))
VENDOR_ASSETS := $(DYGRAPHS)/dygraph.min.js $(DYGRAPHS)/dygraph.css
C_FILES := $(sort $(shell find sim models analysis teaching cli tests -name '*.[ch]'))
WEB_FILES := $(filter %.js %.ts,$(PAGE_FILES))

.PHONY: all demo test test-tools test-long test-docs cunit bench validate calibrate docs format lint clean
.DELETE_ON_ERROR:

all: $(PROGRAMS)

include models/workload/graphs/chakra.mk

# Nothing is compiled until every tool and library has been found.
$(BUILD)/needs-met: scripts/check-needs Makefile
	@scripts/check-needs $(DYGRAPHS) $(CC) $(CPPFLAGS) $(LDFLAGS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c Makefile | $(BUILD)/needs-met
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(TESTS): | cunit
cunit:
	@pkg-config --exists cunit || { echo "CUnit is missing: install it, or on Debian run 'make setup test'" >&2; exit 1; }

# The folders are listed so that removing an asset rebuilds the table too.
$(BUILD)/assets.o: $(ASSETS) $(wildcard $(VENDOR_ASSETS) models/catalog/*/) scenarios scenarios/drills scripts/embed \
                   | $(BUILD)/needs-met
	@mkdir -p $(@D)
	@echo "embed $(words $(ASSETS) $(VENDOR_ASSETS)) files"
	@scripts/embed $(ASSETS) --vendor $(VENDOR_ASSETS) >$(BUILD)/assets.c
	@$(CC) $(LANGUAGE) $(CFLAGS) -c $(BUILD)/assets.c -o $@

$(BUILD)/rackcast: $(CLI) $(CORE)
$(BUILD)/run-tests: $(TESTS) $(SUPPORT) $(CORE)
$(BUILD)/run-bench: $(BENCH) $(SUPPORT) $(CORE)
$(BUILD)/run-validate: $(VALIDATE) $(SUPPORT) $(CORE)
$(BUILD)/rackcast-simgrid: $(HELPER)
$(BUILD)/run-tests: LIBRARIES += $(call libraries,cunit)
$(BUILD)/rackcast-simgrid: LIBRARIES = $(call libraries,simgrid) -lm
$(BUILD)/rackcast $(BUILD)/rackcast-simgrid $(BUILD)/run-tests $(BUILD)/run-bench $(BUILD)/run-validate:
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(LIBRARIES) -o $@

demo: $(PROGRAMS)
	$(BUILD)/rackcast run scenarios/tray-failure.json --out $(BUILD)/demo

test: TEST_GROUPS = $(if $(ONLY),,--quick)
test-tools: TEST_GROUPS = --tools
test-long: TEST_GROUPS = --long
test test-tools test-long: $(PROGRAMS) $(BUILD)/run-tests
	RACKCAST=$(abspath $(BUILD)/rackcast) $(BUILD)/run-tests $(TEST_GROUPS) $(ONLY)

test-docs: $(PROGRAMS)
	RACKCAST=$(abspath $(BUILD)/rackcast) scripts/transcripts

bench: $(PROGRAMS) $(BUILD)/run-bench
	RACKCAST=$(abspath $(BUILD)/rackcast) $(BUILD)/run-bench $(ONLY)

validate: $(BUILD)/run-validate
	$(BUILD)/run-validate "$(DATA)" "$(PLOT)"

calibrate: $(BUILD)/rackcast
	$(BUILD)/rackcast calibrate --from-scratch --out models/catalog/fitted.json \
	    $(addprefix "$(DATA)"/performance/,\
	        moe_alltoall.csv collectives.csv models_wide.csv training.csv training_wide.csv inference.csv inference_wide.csv)

docs: $(BUILD)/rackcast
	$(BUILD)/rackcast explain --markdown >docs/reference.md

format:
	@clang-format -i $(C_FILES) $(WEB_FILES)

# The steps that clang's analyzer may take along the paths of one function. Its own default, 225000, takes three times
# as long.
ANALYZER_STEPS ?= 25000

# Selenium has no types, so mypy lets the tests call it.
lint:
	@echo "clang-format"; clang-format --dry-run --Werror $(C_FILES) $(WEB_FILES)
	@echo "shellcheck"; shellcheck .ci/run scripts/* packaging/deb packaging/*dist packaging/launcher packaging/completion/*.bash $(shell find tests -name '*.sh')
	@echo "tsc"; tsc --noEmit --strict --allowJs --checkJs --target es2021 --lib es2021,dom,dom.iterable --typeRoots analysis/report/web/shared $(WEB_FILES)
	@echo "mypy"; /usr/bin/python3 -m mypy --strict --allow-untyped-calls --ignore-missing-imports --cache-dir $(BUILD)/mypy $(shell find tests examples -name '*.py')
	@echo "clang-tidy"; printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $$(nproc) -I FILE clang-tidy --quiet FILE -- \
	    $(LANGUAGE) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)

clean:
	rm -rf $(BUILD)

include packaging/packaging.mk tests/fuzz/fuzz.mk

-include $(patsubst %.o,%.d,$(CORE) $(CLI) $(HELPER) $(SUPPORT) $(TESTS) $(BENCH) $(VALIDATE))

endif
