# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The double free suites, on a kernel that zeroes memory at each free.
# kernels: uml-kasan
# tier: full
# needs: pool_test
# append: init_on_free=1 kunit.filter_glob=pool_double_free*

run_kunit
check_output "the case for init_on_free was not skipped" ' ok [0-9]+ init_on_free_[a-z_]*$' \
	cat /sys/kernel/debug/kunit/pool_double_free/results
