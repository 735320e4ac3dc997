# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the tests that run on the host. Each prints result lines, as scripts/verdict does.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

TEMP_DIR=$(mktemp -d)
trap 'rm -rf "$TEMP_DIR"' EXIT

# check_command NAME EXPECTED_STATUS PATTERN COMMAND...: COMMAND exits with EXPECTED_STATUS, and
# its whole output matches PATTERN, an extended regular expression.
check_command() {
	local output status=0

	output=$("${@:4}" 2>&1) || status=$?
	if [[ $status == "$2" && $output =~ $3 ]]; then
		printf 'pass\t%s\t%s\n' "${0##*/}" "$1"
	else
		printf 'fail\t%s\t%s: status %s, output %q; expected status %s, pattern %q\n' \
			"${0##*/}" "$1" "$status" "$output" "$2" "$3"
	fi
}
