# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Debugging of one unrelated slab cache leaves pools native.
# kernels: stock
# tier: full
# needs: pool
# append: slub_debug=FZPU,dentry

check_passthrough_default N
