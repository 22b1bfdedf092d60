# make fuzz            run each libFuzzer target briefly, from a fixed seed; ONLY=name picks one
# make fuzz FOR=600    run each for so many seconds, and keep what it learns for the next time

# Compared values and stack depths vary with addresses, and would make no two runs alike.
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow \
              -fno-sanitize-coverage=trace-cmp,stack-depth -fno-sanitize-recover=all -fno-omit-frame-pointer -Wno-string-conversion
FUZZ := $(call objects,$(call sources,tests/fuzz))

.PHONY: fuzz

fuzz:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_FLAGS)' $(BUILD)/fuzz/run-fuzz
	@scripts/fuzz $(BUILD)/fuzz "$(ONLY)" "$(FOR)"

$(BUILD)/run-fuzz: $(FUZZ) $(SUPPORT) $(CORE)
	@echo "link $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBRARIES) -o $@

-include $(FUZZ:.o=.d)
