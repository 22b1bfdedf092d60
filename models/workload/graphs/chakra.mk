# Chakra's messages, as C that protoc writes into the build folder. Only the files that include it are told where.
GENERATED := $(BUILD)/generated
CHAKRA_USERS := $(call objects,$(wildcard models/workload/graphs/chakra_*.c))
CORE += $(GENERATED)/chakra.pb-c.o

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: models/workload/graphs/%.proto | $(BUILD)/needs-met
	@mkdir -p $(@D)
	@protoc --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/chakra.pb-c.o: $(GENERATED)/chakra.pb-c.c
	@$(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(CHAKRA_USERS) lint: $(GENERATED)/chakra.pb-c.h
$(CHAKRA_USERS) lint: private LANGUAGE += -isystem $(GENERATED)
