# Builds tepui's C library for Linux, and installs it with its header and its pkg-config file.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CARGO ?= cargo
# The profile's name, and its folder in `target`.
PROFILE ?= release
FOLDER = $(PROFILE:dev=debug)
# `--no-default-features` leaves GLSL and WGSL out, and with it all C++.
CARGO_FLAGS ?=

BUILT = $(shell $(CARGO) metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')/$(FOLDER)
VERSION = $(shell $(CARGO) pkgid | sed 's/.*[\#@]//')
# A minor release may add fields to the structures.
SONAME = libtepui.so.$(basename $(VERSION))
CXX_LIBRARY = $(if $(findstring --no-default-features,$(CARGO_FLAGS)),,-lstdc++)

.PHONY: all install

all:
	$(CARGO) build --profile $(PROFILE) --package tepui-capi $(CARGO_FLAGS)

install: all
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 644 include/tepui.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 "$(BUILT)/libtepui_capi.a" "$(DESTDIR)$(LIBDIR)/libtepui.a"
	install -m 755 "$(BUILT)/libtepui_capi.so" "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libtepui.so"
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@CXX_LIBRARY@|$(CXX_LIBRARY)|' \
		tepui.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/tepui.pc"
