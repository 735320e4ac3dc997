# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What "make demo" runs in its guest.

print_step() {
	printf '\n== %s\n' "$1"
}

run_command() {
	printf '# %s\n' "$1"
	eval "$1"
}

has_churned() {
	[ "$(get_pool_stat conn_table frees)" -gt 20000 ]
}

is_empty() {
	[ "$(get_pool_stat conn_table live)" = 0 ]
}

print_step "Load the pool on Linux $(uname -r), and a client that tracks 50,000 connections"
run_command 'insmod pool.ko'
run_command 'insmod conn_table.ko connections=50000'
wait_until 60 has_churned

print_step "Connections come and go"
run_command 'cat /sys/kernel/debug/pool/summary'
run_command 'poolctl show conn_table'

print_step "Traffic stops. The pool would give its memory back within 10 s; ask for it now"
run_command 'echo 0 >/sys/module/conn_table/parameters/connections'
wait_until 60 is_empty
run_command 'cat /sys/kernel/debug/pool/summary'
run_command 'poolctl shrink conn_table'
run_command 'cat /sys/kernel/debug/pool/summary'

print_step "Unload both"
run_command 'rmmod conn_table pool'
