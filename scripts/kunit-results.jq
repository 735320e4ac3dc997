# SPDX-License-Identifier: GPL-2.0
# Convert the JSON report of "kunit.py parse" into the result lines of scripts/verdict.

# A suite's cases. A parameterized case is a group, and counts as one.
def list_cases:
	(.test_cases[] | {name, result: ({PASS: "pass", SKIP: "skip"}[.status] // "fail")}),
	(.sub_groups[] | {name, result: (.misc |
		if .failed + .crashed > 0 then "fail" elif .passed > 0 then "pass" else "skip" end)});

[
	(.sub_groups[] | .name as $suite | list_cases |
		.name = "\($suite).\(if .name == "" then "(in the plan, but no result)" else .name end)"),
	# Suites without cases.
	(.sub_groups = [] | list_cases | .name = "suite \(.name)")
] as $cases |
(
	$cases[],
	# The totals also count format errors, and suites that failed outside their cases.
	(.misc | select(.errors + .failed + .crashed > 0 and all($cases[]; .result != "fail")) |
		{result: "fail", name: "kunit.py parse reports \(tojson)"})
) | [.result, $script, .name] | @tsv
