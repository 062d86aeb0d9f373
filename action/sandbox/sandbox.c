#include "sandbox/sandbox.h"

#include "base/asset.h"
#include "base/environment.h"
#include "base/text.h"

#define TMP_BYTES "1073741824"

typedef struct {
    char *path;
    FmMountAccess access;
} Mount;

struct FmSandbox {
    bool confined;
    bool network;
    GTree *mounts; /* by the name inside, whose order puts a folder before what is in it */
    GStrv environment;
};

/* Not all of /etc: root could read its secrets. */
static const char *const system_paths[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/os-release",
    "/etc/debian_version",
    "/etc/lsb-release",
};
static const char *const network_paths[] = {
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/ssl/certs",
};
static const char *const network_variables[] = {
    "http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
};

static void mount_free(void *data)
{
    Mount *mount = data;
    g_free(mount->path);
    g_free(mount);
}

static int compare_names(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static FmSandbox *sandbox_new(bool confined)
{
    FmSandbox *sandbox = g_new0(FmSandbox, 1);
    sandbox->confined = confined;
    sandbox->mounts = g_tree_new_full(compare_names, NULL, g_free, mount_free);
    return sandbox;
}

FmSandbox *fm_sandbox_new(bool confined)
{
    FmSandbox *sandbox = sandbox_new(confined);
    fm_sandbox_setenv(sandbox, "PATH",
                      FM_LLVM_HOME "/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    fm_sandbox_setenv(sandbox, "LC_ALL", "C");
    g_autofree char *libexec = fm_asset_libexec(NULL);
    fm_sandbox_show(sandbox, libexec, FM_MOUNT_READ);
    return sandbox;
}

FmSandbox *fm_sandbox_copy(const FmSandbox *sandbox)
{
    FmSandbox *copy = sandbox_new(sandbox->confined);
    copy->network = sandbox->network;
    copy->environment = g_strdupv(sandbox->environment);
    for (GTreeNode *node = g_tree_node_first(sandbox->mounts); node;
         node = g_tree_node_next(node)) {
        const Mount *mount = g_tree_node_value(node);
        fm_sandbox_alias(copy, mount->path, g_tree_node_key(node), mount->access);
    }
    return copy;
}

void fm_sandbox_free(FmSandbox *sandbox)
{
    if (!sandbox)
        return;
    g_tree_unref(sandbox->mounts);
    g_strfreev(sandbox->environment);
    g_free(sandbox);
}

void fm_sandbox_show(FmSandbox *sandbox, const char *path, FmMountAccess access)
{
    fm_sandbox_alias(sandbox, path, path, access);
}

const char *fm_sandbox_alias(FmSandbox *sandbox, const char *path, const char *alias,
                             FmMountAccess access)
{
    Mount *mount = g_new(Mount, 1);
    *mount = (Mount){g_strdup(path), access};
    g_tree_insert(sandbox->mounts, g_strdup(alias), mount);
    return sandbox->confined ? alias : path;
}

void fm_sandbox_setenv(FmSandbox *sandbox, const char *name, const char *value)
{
    sandbox->environment = g_environ_setenv(sandbox->environment, name, value, TRUE);
}

const char *fm_sandbox_getenv(const FmSandbox *sandbox, const char *name)
{
    return g_environ_getenv(sandbox->environment, name);
}

void fm_sandbox_allow_network(FmSandbox *sandbox)
{
    sandbox->network = true;
    for (gsize i = 0; i < G_N_ELEMENTS(network_paths); i++)
        fm_sandbox_show(sandbox, network_paths[i], FM_MOUNT_READ);
    for (gsize i = 0; i < G_N_ELEMENTS(network_variables); i++) {
        const char *value = fm_environment(network_variables[i]);
        if (value)
            fm_sandbox_setenv(sandbox, network_variables[i], value);
    }
}

bool fm_sandbox_is_confined(const FmSandbox *sandbox)
{
    return sandbox->confined;
}

void fm_sandbox_add_prefix(const FmSandbox *sandbox, GPtrArray *argv)
{
    if (!sandbox->confined)
        return;
    fm_strings_add(argv, "bwrap", "--unshare-all", "--as-pid-1", "--cap-drop", "ALL", NULL);
    if (sandbox->network)
        fm_strings_add(argv, "--share-net", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(system_paths); i++) {
        const char *path = system_paths[i];
        g_autofree char *link =
            g_str_has_prefix(path, "/etc/") ? NULL : g_file_read_link(path, NULL);
        fm_strings_add(argv, link ? "--symlink" : "--ro-bind-try", link ? link : path, path, NULL);
    }
    /* Root may write the kernel's settings even with no capability. */
    fm_strings_add(argv, "--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys", "--dev", "/dev",
                   "--size", TMP_BYTES, "--tmpfs", "/dev/shm", "--size", TMP_BYTES, "--tmpfs",
                   "/tmp", NULL);
    for (GTreeNode *node = g_tree_node_first(sandbox->mounts); node;
         node = g_tree_node_next(node)) {
        const Mount *mount = g_tree_node_value(node);
        fm_strings_add(argv, mount->access == FM_MOUNT_WRITE ? "--bind-try" : "--ro-bind-try",
                       mount->path, g_tree_node_key(node), NULL);
    }
    fm_strings_add(argv, "--remount-ro", "/dev", "--remount-ro", "/", "--", NULL);
}

GStrv fm_sandbox_environment(const FmSandbox *sandbox)
{
    return g_strdupv(sandbox->environment);
}

const char *fm_sandbox_writable_folder(const FmSandbox *sandbox)
{
    for (GTreeNode *node = g_tree_node_first(sandbox->mounts); node;
         node = g_tree_node_next(node)) {
        const Mount *mount = g_tree_node_value(node);
        if (mount->access == FM_MOUNT_WRITE)
            return sandbox->confined ? g_tree_node_key(node) : mount->path;
    }
    return NULL;
}
