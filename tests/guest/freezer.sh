# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A task that waits for an object does not stop a suspend, and gets its object afterwards.
# needs: ported_client

is_waiting() {
	[ "$(get_result 2)" = 1 ] && grep -q '^State:.[SD]' "/proc/$waiter/status"
}

suspend_system() {
	echo mem >/sys/power/state
}

# check_suspend NAME KIND CALL: CALL is a value of enum wait_call.
check_suspend() {
	create_allocator "$2" 1024
	[ "$2" = region_heap ] || run_verbs set_limit 64
	run_verbs alloc 100
	run_verbs wait "$3" &
	waiter=$!
	wait_until 10 is_waiting
	check "$1: freezing succeeds" suspend_system
	check "$1: the task still waits" wait_until 5 is_waiting
	run_verbs free 1
	check "$1: the task gets its object" wait "$waiter"
}

echo freezer >/sys/power/pm_test
echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo 3000 >/sys/power/pm_freeze_timeout
load_client ported_client
check_suspend pool_alloc_wait limited 0
check_suspend __GFP_NOFAIL limited 1
check_suspend "a pool with a reserve" reserve 2
check_suspend "__GFP_NOFAIL in a full region" region_heap 1
echo none >/sys/power/pm_test
