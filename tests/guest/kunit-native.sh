# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The KUnit suites with the native engine, which on most of these kernels is not the default.
# kernels: kunit
# needs: pool_test
# cpus: 4
# nodes: 2
# mem: 1024
# timeout: 3600
# alone: yes

run_kunit passthrough=0
