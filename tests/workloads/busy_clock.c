// SPDX-License-Identifier: GPL-2.0
/* The parameter "microseconds": the time that the only CPU has not been idle, in any task. */
#include <linux/kernel_stat.h>
#include <linux/module.h>
#include <linux/tick.h>

#ifdef CONFIG_UML
/* The host counts this exactly, whereas the guest's idle time is off by up to a tick. */
static s64 get_busy_microseconds(void)
{
	const long host_clock_gettime = 228;
	struct __kernel_timespec time;
	long result;

	asm volatile("syscall"
		     : "=a"(result)
		     : "a"(host_clock_gettime), "D"(CLOCK_PROCESS_CPUTIME_ID), "S"(&time)
		     : "rcx", "r11", "memory");
	return result ?: time.tv_sec * USEC_PER_SEC + time.tv_nsec / NSEC_PER_USEC;
}
#else
static s64 get_busy_microseconds(void)
{
	const u64 idle = get_cpu_idle_time_us(0, NULL), iowait = get_cpu_iowait_time_us(0, NULL);

	if (num_online_cpus() > 1 || idle == U64_MAX)
		return -EOPNOTSUPP;
	return ktime_to_us(ktime_get()) - idle - iowait;
}
#endif

static int get_busy_time(char *buffer, const struct kernel_param *param)
{
	const s64 microseconds = get_busy_microseconds();

	return microseconds < 0 ? microseconds : sysfs_emit(buffer, "%lld\n", microseconds);
}

module_param_call(microseconds, NULL, get_busy_time, NULL, 0400);

MODULE_DESCRIPTION("A clock that stops while the CPU is idle");
MODULE_LICENSE("GPL");
