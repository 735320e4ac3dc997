# SPDX-License-Identifier: GPL-2.0
# Turns rows of results into a table: -v view=cases, comparisons, stack or chart; or view=targets,
# ratios, costs or workloads, with -v selections=FILE.
# Less is better in every unit, and a ratio is the best peer's figure over ours.

BEGIN {
	FS = ","
	OFS = "\t"
}

NF == 8 && $8 ~ /^[0-9.]+\r?$/ {
	key = $1 FS $7 FS $2 FS $3 FS $4
	# A seed can select the same case twice.
	if (!(key in latest) || ($6 == "ours" && latest[key] in ours)) {
		latest[key] = ++cases
		comparison[cases] = $1
		unit[cases] = $7
		workload[cases] = $2
		size[cases] = $3
		count[cases] = $4
	}
	i = latest[key]
	if ($6 == "ours") {
		ours[i] = $8 + 0
	} else if ($6 == "peer" && (!(i in best) || $8 + 0 < best[i])) {
		if (i in best)
			add_other(i, best_name[i], best[i])
		best[i] = $8 + 0
		best_name[i] = $5
	} else {
		add_other(i, $5, $8 + 0)
		if ($6 == "baseline")
			baseline[i] = $8 + 0
		if ($5 == "stack")
			stack[i] = $8 + 0
	}
}

function format_number(x) {
	return sprintf(x >= 100 || x == int(x) ? "%.0f" : "%.2f", x)
}

function add_other(i, name, value) {
	others[i] = others[i] (others[i] == "" ? "" : ", ") name " " format_number(value)
}

function has_ratio(i) {
	return (i in best) && ours[i] > 0 && best[i] > 0
}

function reset_totals() {
	case_total = ratio_count = log_total = max_ours = over_baseline = best_ratio = 0
}

# Of a case that ran on a fresh and on an aged allocator, only the lower ratio counts.
function mark_better_twins(    i, twin) {
	for (i = 1; i <= cases; i++) {
		twin = i - 1
		if (workload[i] == workload[twin] "/aged" && has_ratio(i) && has_ratio(twin))
			is_better[best[i] / ours[i] > best[twin] / ours[twin] ? i : twin] = 1
	}
}

function get_fresh_workload(i,    name) {
	name = workload[i]
	sub(/\/aged$/, "", name)
	return name
}

function accumulate_case(i,    ratio) {
	if (i in is_better)
		return
	case_total++
	if (ours[i] > max_ours)
		max_ours = ours[i]
	if ((i in baseline) && baseline[i] && ours[i] / baseline[i] > over_baseline)
		over_baseline = ours[i] / baseline[i]
	if (!has_ratio(i))
		return
	ratio = best[i] / ours[i]
	log_total += log(ratio)
	if (!ratio_count++ || ratio < worst) {
		worst = ratio
		worst_case = i
	}
	if (ratio > best_ratio)
		best_ratio = ratio
}

function print_cases(    i) {
	print "comparison", "unit", "workload", "size", "count", "ours", "best peer", "its figure",
		"ratio", "others"
	for (i = 1; i <= cases; i++)
		print comparison[i], unit[i], workload[i], size[i] ? size[i] : "-",
			count[i] ? count[i] : "-", format_number(ours[i]),
			(i in best) ? best_name[i] : "-", (i in best) ? format_number(best[i]) : "-",
			has_ratio(i) ? sprintf("%.2f", best[i] / ours[i]) : "-",
			others[i] == "" ? "-" : others[i]
}

# The core comparisons are also summarised for each workload.
function is_in_part(i, part) {
	return part == comparison[i] OFS unit[i] || part == comparison[i] ": " get_fresh_workload(i) OFS unit[i]
}

function add_part(part) {
	if (!(part in known))
		parts[known[part] = ++nr_parts] = part
}

function collect_parts(    i) {
	for (i = 1; i <= cases; i++) {
		add_part(comparison[i] OFS unit[i])
		if (comparison[i] ~ /^core/)
			add_part(comparison[i] ": " get_fresh_workload(i) OFS unit[i])
	}
}

function print_comparisons(    i, p) {
	collect_parts()
	if (view == "comparisons")
		print "comparison", "unit", "cases", "geometric mean", "worst", "best"
	for (p = 1; p <= nr_parts; p++) {
		reset_totals()
		for (i = 1; i <= cases; i++)
			if (is_in_part(i, parts[p]))
				accumulate_case(i)
		if (ratio_count && (view == "comparisons" || parts[p] ~ /\tns$/))
			printf "%s\t%d\t%.2f\t%.2f\t%.2f\n", parts[p], ratio_count, exp(log_total / ratio_count),
				worst, best_ratio
	}
}

# The stack has no allocator logic, so this ratio does not depend on the peers.
function print_stack_ratios(    i, p, case_count, log_sum) {
	collect_parts()
	print "comparison", "unit", "cases", "ours over the bare stack, geometric mean"
	for (p = 1; p <= nr_parts; p++) {
		case_count = log_sum = 0
		for (i = 1; i <= cases; i++) {
			if (is_in_part(i, parts[p]) && (i in stack) && stack[i] > 0 && ours[i] > 0) {
				case_count++
				log_sum += log(ours[i] / stack[i])
			}
		}
		if (case_count)
			printf "%s\t%d\t%.2f\n", parts[p], case_count, exp(log_sum / case_count)
	}
}

function is_selected(i, field,    bounds) {
	split(field[4] == "*" ? "0-1e9" : field[4], bounds, "-")
	return comparison[i] == field[1] && unit[i] == field[2] &&
		(field[3] == "*" || workload[i] "/" count[i] ~ "^(" field[3] ")(/|$)") &&
		size[i] + 0 >= bounds[1] + 0 && size[i] + 0 <= bounds[2] + 0
}

function accumulate_selection(field,    i) {
	reset_totals()
	for (i = 1; i <= cases; i++)
		if (is_selected(i, field))
			accumulate_case(i)
}

function print_target(field,    is_minimum, value, goal) {
	is_minimum = field[5] == "mean" || field[5] == "worst"
	goal = (is_minimum ? "at least " : "at most ") field[6] (field[5] == "max" ? "" : "x")
	if (!(is_minimum ? ratio_count : case_total)) {
		print field[7], goal, "-", "not measured"
		return
	}
	if (is_minimum)
		value = field[5] == "mean" ? exp(log_total / ratio_count) : worst
	else
		value = field[5] == "max" ? max_ours : over_baseline
	print field[7], goal, field[5] == "max" ? format_number(value) : sprintf("%.3fx", value),
		(is_minimum ? value >= field[6] + 0 : value <= field[6] + 0) ? "met" : "MISSED"
}

function print_ratio(field) {
	if (ratio_count)
		printf "%s\t%s\t%.1f\t%.1f\n", field[5], field[6], exp(log_total / ratio_count), worst
	else
		print field[5], "not measured"
}

function print_cost(field) {
	if (ratio_count)
		print field[5], field[2], format_number(ours[worst_case]), format_number(best[worst_case])
	else
		print field[5], "not measured"
}

# The change from slab's figure to ours.
function format_change(ratio) {
	return sprintf("%+.0f %%", 100 / ratio - 100)
}

function format_changes() {
	if (!ratio_count)
		return "not measured"
	return format_change(exp(log_total / ratio_count)) " (" format_change(best_ratio) " to " \
		format_change(worst) ")"
}

function print_workload(field,    instructions, time) {
	instructions = format_changes()
	field[2] = "ns"
	accumulate_selection(field)
	time = format_changes()
	field[2] = "bytes"
	accumulate_selection(field)
	print field[5], instructions, time, format_changes()
}

# Print a row for each line of the file "selections".
function print_selections(heading,    line, field) {
	print heading
	while ((getline line <selections) > 0) {
		if (line !~ /^[^#]/ || !split(line, field, /\t+/))
			continue
		accumulate_selection(field)
		if (view == "targets")
			print_target(field)
		else if (view == "ratios")
			print_ratio(field)
		else if (view == "workloads")
			print_workload(field)
		else
			print_cost(field)
	}
}

END {
	mark_better_twins()
	if (view == "cases")
		print_cases()
	else if (view == "stack")
		print_stack_ratios()
	else if (view == "targets")
		print_selections("target\tgoal\tmeasured\tverdict")
	else if (view == "ratios")
		print_selections("Case\tPeer\tMean\tWorst")
	else if (view == "workloads")
		print_selections("Workload\tInstructions\tTime\tPeak memory")
	else if (view == "costs")
		print_selections("Case\tUnit\tPool\tSlab")
	else
		print_comparisons()
}
