PKG_CONFIG ?= pkg-config
CXXFLAGS += -std=c++17 $(shell $(PKG_CONFIG) --cflags irtrace)
LDLIBS += $(shell $(PKG_CONFIG) --libs irtrace)

tiny_host: main.o tiny_ir.o
	$(CXX) $(LDFLAGS) $^ $(LDLIBS) -o $@
