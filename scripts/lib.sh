# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Shared by the scripts that run on the host. Source it; it sets -euo pipefail.

set -euo pipefail

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
CACHE=$(realpath -m "${POOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pool}")
BUILD=$(realpath -m "${POOL_BUILD:-$TOP/build}")
JOBS=${POOL_JOBS:-$(nproc)}
PATH=$PATH:/usr/sbin:/sbin

# A calling make must not leak its variables or its job server into kbuild.
unset MAKEFLAGS MAKELEVEL MFLAGS ARCH CROSS_COMPILE KDIR

log_message() {
	printf '%s\n' "$*" >&2
}

die() {
	log_message "${0##*/}: $*"
	exit 1
}

# reject_spaces DESCRIPTION PATH: the Makefile has the same check.
reject_spaces() {
	[[ $2 != *[[:space:]]* ]] || die "$1 '$2' contains a space, which kbuild does not support"
}

reject_spaces "the checkout" "$TOP"
reject_spaces POOL_CACHE "$CACHE"
reject_spaces POOL_BUILD "$BUILD"

# Print the comment at the top of the running script, and exit.
usage() {
	sed -n '3,/^$/s/^# \?//p' "$0" >&2
	exit 2
}

# run_locked FILE COMMAND...: run COMMAND in a subshell while holding a lock on FILE.
run_locked() (
	mkdir -p "$(dirname "$1")"
	exec 9>"$1"
	if ! flock -w 5 9; then
		log_message "Waiting for the lock ${1##*/}"
		flock 9
	fi
	"${@:2}"
)

run_as_root() {
	if [ "$EUID" = 0 ]; then
		"$@"
	else
		sudo "$@"
	fi
}

list_missing_packages() {
	local installed package

	installed=$(dpkg-query -Wf '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
	for package; do
		grep -qxF "$package installed" <<<"$installed" || echo "$package"
	done
}

install_packages() {
	local missing

	# Another process may have installed some while this one waited for the lock.
	mapfile -t missing < <(list_missing_packages "$@")
	[ ${#missing[@]} -gt 0 ] || return 0
	set -- "${missing[@]}"
	log_message "Installing $([ "$EUID" = 0 ] && echo as root || echo through sudo): $*"
	run_as_root apt-get -qq update >&2 || log_message "apt-get update failed; using the existing package lists"
	run_as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
		install --no-install-recommends "$@" >/dev/null || die "cannot install $*"
}

# require_packages PACKAGE...: install those of the Debian packages that are missing.
require_packages() {
	command -v dpkg-query >/dev/null || die "this needs Debian, with the packages: $*"
	[ -z "$(list_missing_packages "$@")" ] || run_locked "$CACHE/locks/install" install_packages "$@"
}

# run_with_progress LABEL LOG COMMAND...: save COMMAND's output in LOG; print a line every 20 s.
run_with_progress() {
	local label=$1 log=$2 start=$SECONDS last_print_time=$SECONDS line

	log_message "$label"
	"${@:3}" 2>&1 | tee "$log" | while read -r line; do
		((SECONDS - last_print_time >= 20)) || continue
		last_print_time=$SECONDS
		log_message "  ${label%%:*}, $((SECONDS - start)) s: $line"
	done && return
	tail -n 30 "$log" >&2
	die "failed: $label (see $log)"
}

# find_suite_files NAME: the KUnit files that have this name, or define a suite that has.
find_suite_files() (
	cd "$TOP"
	{
		ls tests/kunit/*/"$1.c" tests/kunit/*/"$1_test.c" 2>/dev/null || true
		grep -lE "\.name\s*= \"(pool[-_])?$1\"" tests/kunit/*/*.c || true
	} | sort -u | grep .
)

# print_totals RESULTS...: count the lines that scripts/verdict wrote.
print_totals() {
	awk '{ count[$1]++ } END { printf "%d passed, %d failed\n", count["pass"], count["fail"] }' "$@"
}

# print_failures LABEL RESULTS
print_failures() {
	awk -F '\t' -v label="$1" '$1 == "fail" { print "FAIL " label " " $2 ": " $3 }' "$2" >&2
}

# list_files [PATHSPEC...]: the project's files, committed or not, relative to the current directory.
list_files() {
	git ls-files --cached --others --exclude-standard --deduplicate -- "$@" |
		{ grep -vxFf <(git ls-files --deleted) || true; }
}
