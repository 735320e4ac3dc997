// SPDX-License-Identifier: GPL-2.0
/* tests/host/test-compile expects an error on each line marked "wrong", and on no other. */
#include "pool.h"

struct apple {
	int pips;
};

struct pear {
	int pips;
};

static int apple_init(struct apple *apple, const int *pips)
{
	return 0;
}

static void apple_fini(struct apple *apple)
{
}

DEFINE_TYPED_POOL(apple, struct apple, apple_init, apple_fini, const int *);
DEFINE_TYPED_POOL(pear, struct pear, NULL, NULL);
DEFINE_TYPED_POOL(bad_init, struct pear, apple_init, NULL, const int *);	/* wrong */
DEFINE_TYPED_POOL(bad_args, struct apple, apple_init, NULL, long);		/* wrong */
DEFINE_TYPED_POOL(bad_fini, struct pear, NULL, apple_fini);			/* wrong */

static void __used calls(struct apple_pool *apples, struct pear_pool *pears, struct pool *plain,
			 struct pool_heap *heap, const int *pips)
{
	struct apple *apple = apple_new(apples, GFP_KERNEL, pips);
	struct pear *pear = pear_new_array(heap, 2, GFP_KERNEL);

	pool_scoped_new(apple, right, apples, GFP_KERNEL, pips);
	pool_scoped_new(apple, other, pears, GFP_KERNEL, pips);		/* wrong */

	apple_delete(apples, apple);
	pear_delete_array(pear);
	apple_delete(apples, pear);					/* wrong */
	apple_delete_rcu(apples, pear, NULL);				/* wrong */
	apple_delete_rcu(apples, apple, &apple->pips);			/* wrong */
	apple_delete(pears, apple);					/* wrong */
	apple_delete(plain, apple);					/* wrong */
	apple_delete_array(pear);					/* wrong */
	apple_destruct(pear);						/* wrong */
	apple_pool_free(apples, pear);					/* wrong */
	pear = apple_new(apples, GFP_KERNEL, pips);			/* wrong */
	pear = apple_pool_alloc(apples, GFP_KERNEL);			/* wrong */
	pear = apple_new_array(heap, 2, GFP_KERNEL, pips);		/* wrong */
	apple = apple_new(apples, GFP_KERNEL, pear);			/* wrong */
	apple = apple_new(apples, GFP_KERNEL);				/* wrong */
	apples = pear_pool_create("pears", NULL);			/* wrong */
}
