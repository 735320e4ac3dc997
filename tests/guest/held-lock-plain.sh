# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Lockdep reports the free of a native object that holds a locked mutex.
# kernels: uml-kasan
# needs: ported_client
# alone: yes

check_held_lock_report plain 256
