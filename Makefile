# SPDX-License-Identifier: GPL-2.0
# User-facing targets; Kbuild has the objects. "make help" prints the ## comments.

KDIR ?= /lib/modules/$(shell uname -r)/build

# scripts/lib.sh has the same check.
reject-spaces = $(if $(word 2,$2),$(error $1 '$2' contains a space, which kbuild does not support))
$(call reject-spaces,the checkout,$(CURDIR))
$(foreach name,KDIR POOL_CACHE POOL_BUILD,$(call reject-spaces,$(name),$($(name))))

# Unless the caller selects a toolchain, use the compiler that built the kernel.
ifeq ($(filter command,$(origin CC))$(LLVM)$(CROSS_COMPILE),)
select-compiler = compiler=$$(scripts/kernel-compiler "$(KDIR)") &&
compiler-argument = CC="$$compiler"
endif

.PHONY: modules clean help demo shell test test-full test-clients test-matrix torture lint coverage docs
.PHONY: format bench bench-docs bench-budget bench-module

modules: ## Build pool.ko for the running kernel, or for KDIR=
	@test -e "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (Debian: apt install linux-headers-$$(uname -r)) or set KDIR."; \
		echo "'make demo' needs none: it runs in a guest."; \
		exit 1; } >&2
	@$(select-compiler) $(MAKE) -C "$(KDIR)" M="$(CURDIR)" $(compiler-argument) modules

demo: ## Watch a sample client use the pool, in a guest
	@scripts/demo

shell: ## Get a prompt in a guest with pool.ko loaded [KERNEL=]
	@scripts/shell $(KERNEL)

test: ## Run KUnit under KASAN, and the scenarios on a stock kernel [SUITE=suite or scenario] [KERNEL=]
	@scripts/test $(addprefix --kernel ,$(KERNEL)) $(SUITE)

test-full: ## Run "make test", and the tests on the debug and PREEMPT_RT kernels [SUITE=]
	@scripts/test --full $(SUITE)

test-clients: ## Build real drivers with the adapters and run them [ONLY=jffs2 ...] [KERNEL=] [MEASURE=1]
	@scripts/clients $(if $(MEASURE),--measure) $(addprefix --kernel ,$(KERNEL)) $(ONLY)

test-matrix: ## Run the tests on every supported kernel [KERNEL=]
	@scripts/matrix $(KERNEL)

torture: ## Run the concurrent stress test [KERNEL=] [MINUTES=] [SEED=]
	@scripts/torture $(addprefix --minutes ,$(MINUTES)) $(addprefix --seed ,$(SEED)) $(KERNEL)

bench: ## Measure speed and memory in guests [ONLY=runs of scripts/bench --list] [SEED=]
	@scripts/bench $(addprefix --seed ,$(SEED)) $(or $(ONLY),all)

bench-docs: ## Put the figures of the last whole "make bench" into docs/performance.md
	@scripts/bench-report --docs build/bench/results.csv

bench-budget: ## Fail if the fast path takes more instructions than tests/bench/budget allows
	@scripts/bench pair >/dev/null
	@scripts/bench-report --budget build/bench/pair.csv

bench-module: ## Build tests/pool_bench.ko too, to measure on your own hardware [KDIR=]
	@$(MAKE) modules POOL_TESTS=y POOL_MODULES=pool_bench

format: ## Reformat C files in the kernel's clang-format style [FILES=files or directories]
	@scripts/format $(FILES)

lint: ## Run the layer check, checkpatch, W=1, sparse, kernel-doc and shellcheck
	@scripts/lint

docs: ## Generate build/reference.rst from the kernel-doc comments
	@scripts/reference

coverage: ## Measure which lines of src/ the tests run [SUITE=]
	@scripts/coverage $(SUITE)

include scripts/install.mk

clean: ## Remove what was built here; the kernel cache stays
	rm -rf build Module.symvers modules.order tools/poolctl
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' -o -name modules.order \) \
		-exec rm {} +

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)
	@echo
	@echo "KERNEL is one or more of:" $$(scripts/kernel --list) | fmt
