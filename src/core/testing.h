/* SPDX-License-Identifier: GPL-2.0 */
/* Entry points for the tests. They exist only in a build with POOL_TESTS=y. */
#ifndef _POOL_TESTING_H
#define _POOL_TESTING_H

struct pool;

void pool_advance_aging(void);
void pool_simulate_depot_traffic(struct pool *pool);

#endif /* _POOL_TESTING_H */
