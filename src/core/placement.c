// SPDX-License-Identifier: GPL-2.0
/*
 * Which node's memory may serve a request.
 *
 * A chunk belongs to the node that its pages are on. When growth for one node lands on another,
 * because of a mempolicy, a cpuset or a shortage, the first depot spills: it takes that many
 * objects from the second before it asks the page allocator again.
 */
#include <linux/cpuset.h>
#include <linux/mempolicy.h>

#include "base/gfp.h"
#include "core/slowpath.h"

/* The nodes of the mempolicy that applies to @req, or NULL. */
static const nodemask_t *get_policy_nodes(const struct pool_request *req)
{
#ifdef CONFIG_NUMA
	if (req->nid == NUMA_NO_NODE && in_task() && current->mempolicy &&
	    !nodes_empty(current->mempolicy->nodes))
		return &current->mempolicy->nodes;
#endif
	return NULL;
}

static bool is_in_cpuset(int nid)
{
	return !in_task() || node_isset(nid, cpuset_current_mems_allowed);
}

static bool is_allowed_node(int nid, const nodemask_t *policy_nodes)
{
	return is_in_cpuset(nid) && (!policy_nodes || node_isset(nid, *policy_nodes));
}

/* kmalloc() uses up its CPU's slab whatever the policy, so it has to be given a node. */
static int choose_kmalloc_nid(const struct pool_request *req)
{
	const nodemask_t *policy_nodes = get_policy_nodes(req);
	int nid = req->depot->node.nid;

	for (unsigned int i = 0; i < nr_node_ids; i++, nid = (nid + 1) % nr_node_ids)
		if (node_state(nid, N_MEMORY) && is_allowed_node(nid, policy_nodes))
			return i ? nid : NUMA_NO_NODE;
	return NUMA_NO_NODE;
}

/* The node to ask the backing for. */
int pool_get_growth_nid(const struct pool_core *pool, const struct pool_request *req, gfp_t gfp)
{
	if (gfp & __GFP_THISNODE)
		return req->depot->node.nid;
	if (req->nid == NUMA_NO_NODE && (pool->base.flags & (POOL_KMALLOC | POOL_PASSTHROUGH)))
		return choose_kmalloc_nid(req);
	return req->nid;
}

static bool accepts_nid(const struct pool_request *req, int nid)
{
	return !pool_gfp_requires_node(req->gfp) || nid == req->depot->node.nid;
}

/* Whether @req, which is the current task's, may take any free object of @node. */
bool pool_may_fall_back_to(const struct pool_request *req, const struct pool_node *node)
{
	return !node->emergency && accepts_nid(req, node->nid) &&
	       (!(req->gfp & __GFP_HARDWALL) || is_in_cpuset(node->nid));
}

/* Whether a freed or reserved object of @chunk may go to @req, which may be another task's. */
bool pool_request_accepts(const struct pool_request *req, const struct pool_chunk *chunk)
{
	return !chunk->emergency && !chunk->direct && accepts_nid(req, chunk->node->nid);
}

bool pool_may_spill(const struct pool_request *req)
{
	/* Pairs with pool_start_spill(). */
	return unlikely(atomic_read_acquire(&req->depot->spill_count) > 0) &&
	       !(req->gfp & __GFP_THISNODE) &&
	       is_allowed_node(READ_ONCE(req->depot->spill_nid), get_policy_nodes(req));
}

/* The spill may be another task's, or the shortage may be over. */
bool pool_prefers_own_node(const struct pool_request *req)
{
	return !get_policy_nodes(req) && is_in_cpuset(req->depot->node.nid);
}

/* Growth for @req has produced @chunk on another node. */
void pool_start_spill(struct pool_request *req, const struct pool_chunk *chunk)
{
	WRITE_ONCE(req->depot->spill_nid, pool_chunk_get_nid(chunk));
	atomic_set_release(&req->depot->spill_count, chunk->range.nr_slots);
	req->use_spill_node = true;
}

/* Interrupts must be off. A race between requests only makes the spill shorter or longer. */
unsigned int pool_take_spilled(struct pool_core *pool, struct pool_request *req, void **objs,
			       unsigned int max_count)
{
	struct pool_depot *depot = req->depot;
	const unsigned int taken =
		pool_depot_take(pool_cache_get_depot(&pool->cache, READ_ONCE(depot->spill_nid)),
				objs, max_count);

	req->use_spill_node = false;
	if (taken)
		atomic_sub(taken, &depot->spill_count);
	else
		atomic_set(&depot->spill_count, 0);
	return taken;
}
