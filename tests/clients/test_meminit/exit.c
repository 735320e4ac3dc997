// SPDX-License-Identifier: GPL-2.0
/* Without an exit function, the kernel's test could not be unloaded and run again. */
#include <linux/module.h>

static void __exit meminit_exit(void)
{
}
module_exit(meminit_exit);
