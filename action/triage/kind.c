#include "triage/kind.h"

#include "base/asset.h"

static void *load_table(void *unused)
{
    (void)unused;
    GKeyFile *table = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(table, fm_asset("triage/kinds.ini"), -1, 0, &error))
        g_error("kinds.ini: %s", error->message);
    return table;
}

static char *look_up(GKeyFile *table, const char *type, const char *key, FmAccess access)
{
    g_autofree char *special = g_strconcat(key, "-", fm_access_names[access], NULL);
    char *value = g_key_file_get_value(table, type, special, NULL);
    if (!value)
        value = g_key_file_get_value(table, type, key, NULL);
    g_autofree char *like = value ? NULL : g_key_file_get_value(table, type, "like", NULL);
    return like ? look_up(table, like, key, access) : value;
}

char *fm_kind_value(const FmCrash *crash, const char *key)
{
    static GOnce once = G_ONCE_INIT;
    GKeyFile *table = g_once(&once, load_table, NULL);
    const char *type = crash->type ? crash->type : "crash";
    if (g_str_has_suffix(type, "-param-overlap"))
        type = "param-overlap";
    else if (!g_key_file_has_group(table, type))
        type = crash->recovered ? "undefined-behavior" : "crash";
    return look_up(table, type, key, crash->access);
}

bool fm_kind_has(const FmCrash *crash, const char *key, const char *value)
{
    g_autofree char *actual = fm_kind_value(crash, key);
    return g_strcmp0(actual, value) == 0;
}

bool fm_kind_is_limit(const FmCrash *crash)
{
    return fm_kind_has(crash, "identity", "loop");
}

FmVerdict fm_kind_harm(const FmCrash *crash)
{
    g_autofree char *name = fm_kind_value(crash, "verdict");
    return fm_record_parse_enum(fm_verdict_names, name);
}

FmLevel fm_kind_severity(const FmCrash *crash)
{
    g_autofree char *name = fm_kind_value(crash, "severity");
    return fm_record_parse_enum(fm_level_names, name);
}

bool fm_kind_is_graver(const FmCrash *crash, const FmCrash *other)
{
    if (crash->recovered != other->recovered)
        return other->recovered;
    return fm_kind_severity(crash) < fm_kind_severity(other);
}
