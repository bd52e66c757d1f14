/* SPDX-License-Identifier: MIT */
/*
 * Shows SQLite a database through descriptors. So it can read a file that has no name, and has no
 * way to lock, create or change anything in the user's folder.
 */
#pragma once

#include <sqlite3.h>

#include "libtrace/io/env.h"

/* The name to open the database by. */
#define PK_VFS_DATABASE "database"

struct pk_vfs_input {
	int fd; /* -1 stands for an empty file */
	uint64_t size;
};

struct pk_vfs {
	sqlite3_vfs base;
	const struct pk_env *env;
	struct pk_vfs_input database, log;
	struct pk_error failure; /* of the system; its code is 0 until there is one */
	char name[32];
};

/* SQLite knows it by vfs->name until it is unregistered. Returns one of SQLite's codes. */
int pk_vfs_register(struct pk_vfs *vfs);
void pk_vfs_unregister(struct pk_vfs *vfs);
