#include "base/environment.h"

#include "base/log.h"

const char *fm_environment(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

const char *fm_environment_secret(const char *name)
{
    const char *value = fm_environment(name);
    if (value)
        fm_log_add_secret(value);
    return value;
}

char *fm_environment_pasted_secret(const char *name)
{
    const char *value = fm_environment_secret(name);
    g_autofree char *secret = g_strstrip(g_strdup(value ? value : ""));
    fm_log_add_secret(secret);
    return *secret ? g_steal_pointer(&secret) : NULL;
}
