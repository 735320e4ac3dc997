# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The hardening suite, on a kernel that zeroes memory at each allocation.
# kernels: rt
# needs: pool_test
# append: init_on_alloc=1 kunit.filter_glob=pool_hardening

run_kunit
check_output "the case for init_on_alloc was not skipped" ' ok [0-9]+ init_on_alloc_[a-z_]*$' dmesg
