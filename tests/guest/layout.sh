# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A client that was built against another layout of the inline fast path does not load.
# kernels: stock rt
# needs: pool_client

# A copy with a renamed symbol is equivalent to a rebuild.
symbol=$(strings pool.ko | grep -m 1 -x 'pool_layout_[0-9]*')
sed "s/$symbol/$(echo "$symbol" | tr 0-9 1-90)/g" pool_client.ko >/stale.ko
sed "s/$symbol/$symbol/g" pool_client.ko >/fresh.ko

insmod pool.ko
check_fails "a client of another layout is refused" 'nknown symbol' insmod /stale.ko
check_output "the log names the layout" 'Unknown symbol pool_layout_' dmesg
check "the same client of this layout loads" insmod /fresh.ko
