# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Lockdep reports the free of a constructed object that holds a locked mutex.
# kernels: uml-kasan
# needs: ported_client
# alone: yes

check_held_lock_report ctor 256
