# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Red zones on all slab caches make pools pass through.
# kernels: stock
# tier: full
# needs: pool
# append: slub_debug=Z

check_passthrough_default Y
