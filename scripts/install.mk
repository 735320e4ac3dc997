# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; included by the Makefile.

PREFIX ?= /usr/local
VERSION := $(file <VERSION)

INCLUDE_DIR = $(DESTDIR)$(PREFIX)/include/pool
MAN_DIR = $(DESTDIR)$(PREFIX)/share/man
POOLCTL = $(DESTDIR)$(PREFIX)/bin/poolctl
COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/poolctl
SOURCE_DIR = $(DESTDIR)$(PREFIX)/src/pool-$(VERSION)

# The kernel that KDIR is for. Once its headers are gone, give RELEASE= to uninstall.
RELEASE ?= $(or $(shell cut -d '"' -f 2 -s "$(KDIR)/include/generated/utsrelease.h"), \
	$(error No kernel headers in $(KDIR): set KDIR, or RELEASE to the kernel's release))
# depmod prefers updates/ to any older copy elsewhere.
MODULE_DIR = $(DESTDIR)/lib/modules/$(RELEASE)/updates
DEPMOD = $(if $(DESTDIR),,depmod $(RELEASE))

.PHONY: tools install install-module install-headers install-tools install-source uninstall \
	deb test-install

tools: ## Build tools/poolctl [TOOLS_CC=its compiler, if not cc]
	$(MAKE) -C tools $(if $(TOOLS_CC),CC="$(TOOLS_CC)")

install: install-module install-headers install-tools ## Install module, headers and poolctl [DESTDIR=] [PREFIX=]

install-module: modules
	install -D -m 644 pool.ko "$(MODULE_DIR)/pool.ko"
	install -m 644 Module.symvers "$(MODULE_DIR)/pool.symvers"
	$(DEPMOD)

install-headers:
	install -D -m 644 -t "$(INCLUDE_DIR)" pool.h pool.mk
	install -D -m 644 -t "$(INCLUDE_DIR)/include" include/*.h

install-tools: tools
	install -D tools/poolctl "$(POOLCTL)"
	install -D -m 644 tools/poolctl.bash "$(COMPLETION)"
	install -D -m 644 -t "$(MAN_DIR)/man4" tools/pool.4
	install -D -m 644 -t "$(MAN_DIR)/man8" tools/poolctl.8

# What DKMS needs to build pool.ko. It reads dkms.conf from copies, so the version is filled in.
install-source:
	install -d "$(SOURCE_DIR)"
	find Kbuild Makefile VERSION pool.h pool.mk pool_main.c include src scripts/install.mk \
		scripts/dkms-keep-symbols scripts/kernel-compiler \
		-type f ! -name '*.o' ! -name '.*' -exec cp --parents -t "$(SOURCE_DIR)" {} +
	sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION=$(VERSION)/' dkms.conf >"$(SOURCE_DIR)/dkms.conf"

uninstall: ## Remove what "make install" installed [DESTDIR=] [PREFIX=]
	rm -f "$(MODULE_DIR)/pool.ko" "$(MODULE_DIR)/pool.symvers"
	rm -f "$(POOLCTL)" "$(COMPLETION)" "$(MAN_DIR)/man4/pool.4" "$(MAN_DIR)/man8/poolctl.8"
	rm -rf "$(INCLUDE_DIR)"
	$(DEPMOD)

deb: ## Build the packages pool-dkms and pool-tools, into build/deb
	@scripts/deb

test-install: ## Install by each method in a temporary root, and load the results in a guest
	@tests/install/run
