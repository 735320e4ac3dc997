# SPDX-License-Identifier: GPL-2.0
# poolctl. It needs GCC 16 or clang 22, pkg-config, libsmartcols-dev and libncurses-dev.

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
LIBRARIES := smartcols ncurses
SOURCES := $(wildcard *.c)

poolctl: $(SOURCES) poolctl.h $(addprefix ../include/pool_, ioctl.h name.h stats.h) ../VERSION \
		| check-compiler
	@$(PKG_CONFIG) --exists $(LIBRARIES) || { \
		echo "poolctl needs (Debian): apt install pkg-config libsmartcols-dev libncurses-dev"; \
		exit 1; } >&2
	$(CC) -std=gnu23 -D_GNU_SOURCE -DPOOL_VERSION='"$(file <../VERSION)"' -I../include $(CPPFLAGS) \
		-Wall -Wextra $(CFLAGS) $(shell $(PKG_CONFIG) --silence-errors --cflags $(LIBRARIES)) \
		$(LDFLAGS) -o $@ $(SOURCES) $(shell $(PKG_CONFIG) --silence-errors --libs $(LIBRARIES))

# clang defines __GNUC__ as 4, and GCC does not define __clang_major__.
.PHONY: check-compiler
check-compiler:
	@printf '\043if __GNUC__ < 16 && __clang_major__ < 22\n\043error\n\043endif\n' | \
		$(CC) -E - >/dev/null 2>&1 || { \
		echo "GCC 16 or clang 22 is required, but CC=$(CC) is version" \
			"$$($(CC) -dumpversion 2>/dev/null || echo unknown)"; \
		exit 1; } >&2
