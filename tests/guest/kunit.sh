# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The KUnit suites with the default backing, which under KASAN is pass-through.
# kernels: debug uml-kasan
# needs: pool_test
# cpus: 4
# nodes: 2
# mem: 1024
# timeout: 3600
# alone: yes

run_kunit
