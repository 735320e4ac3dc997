# SPDX-License-Identifier: GPL-2.0

obj-m += pool.o

# The layers, lowest first. docs/design.md describes them.
pool-y := pool_main.o
pool-y += $(addprefix src/base/, defer.o fault.o instrumentation.o memory.o misuse.o stack_trace.o \
	trace.o zero.o)
pool-y += $(addprefix src/registry/, control.o debug_param.o debugfs.o input.o registry.o)
pool-y += $(addprefix src/chunk/, backing.o chunk.o coherent.o debug.o layout.o node.o \
	page_map.o slab.o slab_buckets.o slab_objects.o slots.o)
pool-y += $(addprefix src/cache/, cpu_cache.o depot.o magazine.o prefetch.o)
pool-y += $(addprefix src/core/, alloc.o create.o destroy.o double_free.o drain.o entry.o fill.o \
	free.o limit.o live_objects.o oom.o options.o placement.o pool_list.o quarantine.o rcu.o \
	reclaim.o region.o request.o reserve.o shrinker.o slowpath.o stats.o validate.o wait.o worker.o)
pool-y += $(addprefix src/core/, direct.o nmi.o slab.o stock.o)
pool-y += $(addprefix src/heap/, alloc.o arena.o block.o block_cache.o create.o destroy.o \
	entry.o stats.o subpools.o tlsf.o)
pool-y += $(addprefix src/dma/, create.o dmapool.o objects.o)
pool-y += $(addprefix src/typed/, devm.o typed.o)
pool-y += $(addprefix src/adapter/, cache_table.o caches.o kmalloc.o magazines.o objects.o \
	refill.o)
pool-y += $(addprefix src/ioctl/, handles.o ioctl.o scratch.o)

ccflags-y := -I$(src) -I$(src)/src -DPOOL_VERSION='"$(file <$(src)/VERSION)"'

ifeq ($(POOL_TESTS),y)
pool-y += src/core/testing.o src/heap/testing.o
obj-m += tests/ samples/
endif
