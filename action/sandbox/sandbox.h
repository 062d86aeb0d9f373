/*
 * What a child may see. By default that is the system's programs and libexec, read-only, an empty
 * /tmp of 1 GiB, no network, and an environment of ours, with the right LLVM first in PATH.
 */
#pragma once

#include "base/error.h"

typedef struct FmSandbox FmSandbox;

typedef enum {
    FM_MOUNT_READ,
    FM_MOUNT_WRITE,
} FmMountAccess;

/* Proves that a child can start, or names the remedy. `confined` is false for --no-sandbox. */
FmSandbox *fm_sandbox_open(bool confined, GError **error);
FmSandbox *fm_sandbox_copy(const FmSandbox *sandbox);
void fm_sandbox_free(FmSandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmSandbox, fm_sandbox_free)

/* Shows an existing file or folder under its own absolute path. A later call for it wins. */
void fm_sandbox_show(FmSandbox *sandbox, const char *path, FmMountAccess access);

/* Shows `path` as `alias` too. Returns the name to give children: `path` without a sandbox. */
const char *fm_sandbox_alias(FmSandbox *sandbox, const char *path, const char *alias,
                             FmMountAccess access);

void fm_sandbox_setenv(FmSandbox *sandbox, const char *name, const char *value);
const char *fm_sandbox_getenv(const FmSandbox *sandbox, const char *name);
void fm_sandbox_allow_network(FmSandbox *sandbox);
bool fm_sandbox_is_confined(const FmSandbox *sandbox);

/* For the runner: one that is not proved yet. */
FmSandbox *fm_sandbox_new(bool confined);

/* For the runner: appends the words that start a program inside, and gives its environment. */
void fm_sandbox_add_prefix(const FmSandbox *sandbox, GPtrArray *argv);
GStrv fm_sandbox_environment(const FmSandbox *sandbox);

/* One of the mounts that a child may write to, under the name that it sees, or NULL. */
const char *fm_sandbox_writable_folder(const FmSandbox *sandbox);
