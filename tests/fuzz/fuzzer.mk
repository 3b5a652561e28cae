# Builds the fuzzer in the current directory, from all but the command line and the plugins.
top := $(dir $(lastword $(MAKEFILE_LIST)))../..
sources := $(shell cd $(top) && find src tests/fuzz \( -name cli -o -name plugins \) -prune \
	-o \( -name '*.c' -o -name '*.cpp' \) -print)
objects := $(sources:%=objects/%.o)

libraries := yajl libxml-2.0 zlib
sanitize := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
flags := -O1 -g -MMD -MP $(sanitize) -I$(top)/src -D_GNU_SOURCE -DPACKAGE_VERSION='"fuzz"' \
	-DSERCAT_PLUGINS_FROM_BINDIR='"none"' $(shell pkg-config --cflags $(libraries))

fuzzer: $(objects)
	clang++ $(sanitize) -Wl,--wrap=mmap -o $@ $^ $(shell pkg-config --libs $(libraries))

objects/%.c.o: $(top)/%.c
	mkdir -p $(@D)
	clang -std=c11 $(flags) -c -o $@ $<

objects/%.cpp.o: $(top)/%.cpp
	mkdir -p $(@D)
	clang++ -std=c++17 $(flags) -c -o $@ $<

-include $(objects:.o=.d)
