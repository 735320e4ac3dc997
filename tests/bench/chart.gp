# SPDX-License-Identifier: GPL-2.0
# Draws $bars, whose columns are: comparison, unit, cases, geometric mean, worst, best.

rows = |$bars|
max_ratio = 8
clamp_ratio(ratio) = ratio < max_ratio ? ratio : max_ratio
get_colour(name) = strstrt(name, "zeroing") ? 0xe0a050 : name[1:4] eq "core" ? 0x4a86c5 : 0x9dbbd8

set terminal svg size 760, 110 + 19 * rows font "sans-serif,12" noenhanced background "white"
set datafile separator tab
set title "Speed against the best peer: geometric mean, with the worst and best case"
set xrange [0:max_ratio]
set yrange [rows - 0.3:-0.7]
set format x "%gx"
set xtics nomirror
set ytics scale 0
set grid xtics
set border 1
set rmargin 8
unset key
set style fill solid noborder
set arrow from 1, graph 0 to 1, graph 1 nohead front linecolor "#c03030"

plot $bars using 4:0:(0):(clamp_ratio($4)):($0 - 0.36):($0 + 0.36):(get_colour(strcol(1))):ytic(1) \
		with boxxyerror linecolor rgb variable, \
	$bars using (clamp_ratio($5)):0:(clamp_ratio($6) - clamp_ratio($5)):(0) \
		with vectors nohead linecolor "#303030", \
	$bars using (max_ratio):0:(sprintf("%.1fx", $4)) with labels left offset 1, 0
