# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Owner tracking on all slab caches makes pools pass through.
# kernels: stock
# tier: full
# needs: pool
# append: slub_debug=U

check_passthrough_default Y
