// SPDX-License-Identifier: GPL-2.0
/* A typed pool: new with an init that can fail, delete, and an object that ends with its scope. */

#include <linux/module.h>
#include <linux/string.h>

#include "pool.h"

struct session {
	char *user;
	u16 port;
};

static int session_init(struct session *session, const char *user, u16 port)
{
	if (!port)
		return -EINVAL;
	session->port = port;
	session->user = kstrdup(user, GFP_KERNEL);
	return session->user ? 0 : -ENOMEM;
}

static void session_fini(struct session *session)
{
	kfree(session->user);
}

DEFINE_TYPED_POOL(session, struct session, session_init, session_fini, const char *, u16);

static ushort port = 22;
module_param(port, ushort, 0444);
MODULE_PARM_DESC(port, "Port of the session; 0 and ports above 1023 are refused");

static struct session_pool *sessions;
static struct session *admin;

static struct session *session_open_privileged(const char *user)
{
	pool_scoped_new(session, session, sessions, GFP_KERNEL, user, port);

	if (IS_ERR(session))
		return session;
	/* An early return deletes the session. */
	if (session->port > 1023)
		return ERR_PTR(-EACCES);
	return_ptr(session);
}

static int __init typed_sessions_init(void)
{
	sessions = session_pool_create("sessions", NULL);
	if (IS_ERR(sessions))
		return PTR_ERR(sessions);

	admin = session_open_privileged("admin");
	if (IS_ERR(admin)) {
		session_pool_destroy(sessions);
		return PTR_ERR(admin);
	}
	pr_info("typed_sessions: %s is on port %u\n", admin->user, admin->port);
	return 0;
}
module_init(typed_sessions_init);

static void __exit typed_sessions_exit(void)
{
	session_delete(sessions, admin);
	session_pool_destroy(sessions);
}
module_exit(typed_sessions_exit);

MODULE_DESCRIPTION("Sample pool client: typed new and delete");
MODULE_LICENSE("GPL");
