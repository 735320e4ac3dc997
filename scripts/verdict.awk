# SPDX-License-Identifier: GPL-2.0
# The first pass of scripts/verdict over kernel.log and output.log. It matches kernel reports
# (splats) with their declarations, prints the result of each "pool-test:" token, and copies each
# KTAP document into ktap_directory.

BEGIN {
	HEADLINE = "^(WARNING: |BUG[: ]|UBSAN: |Oops|kernel BUG at |Kernel panic|Internal error" \
		"|general protection fault|Unable to handle |watchdog: BUG|irq [0-9]+: nobody cared" \
		"|INFO: (task .* blocked|trying to register non-static)|(rcu: )?INFO: rcu.* stall" \
		"|kmemleak: ([0-9]+ new suspected|Kernel memory leak detector disabled))"
	script = "boot"
}

function print_result(result, text) {
	gsub(/\t/, " ", text)
	print result "\t" script "\t" text
}

function match_splat(text,    i) {
	for (i = 1; i <= declaration_count; i++)
		if (pending_count[i] > 0 && text ~ pattern[i]) {
			pending_count[i]--
			return
		}
	print_result("fail", "undeclared splat: " text)
}

# WARN() prints its message before the headline on some kernels and after it on others.
function end_warning() {
	if (in_warning)
		match_splat(warning)
	in_warning = 0
	warning = ""
}

# At the end of a KUnit case or a script, every splat that it declared must have appeared.
function check_declarations(    i) {
	end_warning()
	for (i = 1; i <= declaration_count; i++)
		if (pending_count[i] > 0)
			print_result("fail", pending_count[i] " declared splat(s) missing: " pattern[i])
	declaration_count = 0
}

function begin_script(name) {
	check_declarations()
	script = name
	ktap_file = ""
}

FNR == 1 { begin_script("boot") }

{
	sub(/\r+$/, "")
	sub(/^\[ *[0-9]+\.[0-9]+\] /, "")
}

match($0, /pool-test: (begin|expect|pass|fail|skip|finished)( |$)/) {
	$0 = substr($0, RSTART + length("pool-test: "))
	arguments = substr($0, length($1) + 2)
	if ($1 == "begin") {
		begin_script(arguments)
	} else if ($1 == "expect") {
		if (FILENAME !~ /kernel\.log$/)
			next
		pending_count[++declaration_count] = $2 + 0
		pattern[declaration_count] = substr(arguments, length($2) + 2)
	} else if ($1 == "finished") {
		finished = 1
	} else {
		print_result($1, arguments)
	}
	next
}

# A script's output contains no kernel report, even if it quotes dmesg.
FILENAME !~ /kernel\.log$/ { next }

# kunit.py reads one document a file. Linux 6.1 prints no top-level header for a module.
script != "boot" && (/^K?TAP version / || (ktap_file == "" && /^ +(KTAP version |# Subtest: )/)) {
	ktap_file = ktap_directory "/" script "." ++ktap_count ".ktap"
	if (/^ /)
		print "KTAP version 1" >ktap_file
}

ktap_file != "" { print >ktap_file }

/^ *(not )?ok [0-9]+ / {
	check_declarations()
	if (ktap_file == "")
		print_result("fail", "a KUnit result without a KTAP header: " $0)
	next
}

/-\[ cut here \]-/ {
	end_warning()
	in_warning = 1
	next
}

in_warning {
	if (/^(Modules linked in|CPU):/)
		end_warning()
	else
		warning = warning (warning == "" ? "" : " ") $0
	next
}

# The rest of the kernel has data races of its own. Ours have a module in a stack trace.
/^BUG: KCSAN: / { race = $0 }
race != "" {
	if (/\+0x[0-9a-f]+\/0x[0-9a-f]+ \[/ || /^BUG: KCSAN: .*\[/) {
		match_splat(race)
		race = ""
	} else if (/^Reported by Kernel Concurrency Sanitizer/) {
		race = ""
	}
	next
}

/^\*\* [0-9]+ printk messages dropped/ { print_result("fail", "the log is incomplete: " $0) }

$0 ~ HEADLINE { match_splat($0) }

END {
	check_declarations()
	if (!finished)
		print_result("fail", "the guest did not finish: " exit_reason)
}
