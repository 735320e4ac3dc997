# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Poisoning on all slab caches makes pools pass through. Linux 6.1 lacks this spelling.
# kernels: stock-6.12
# tier: full
# needs: pool
# append: slab_debug=P

check_passthrough_default Y
