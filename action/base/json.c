#include "base/json.h"

/* Up to here a double holds every integer. */
#define LARGEST_INTEGER 9007199254740992.0

cJSON *fm_json_parse(const char *text, gssize size, GError **error)
{
    /* Some releases of cJSON read past a buffer that has no NUL. */
    g_autofree char *copy = size < 0 ? NULL : g_strndup(text ? text : "", size);
    const char *start = copy ? copy : text;
    const char *end = start;
    cJSON *json = cJSON_ParseWithOpts(start, &end, true);
    if (!json) {
        int line = 1;
        for (const char *at = start; at < end && *at; at++)
            line += *at == '\n';
        fm_fail(error, FM_ERROR_USAGE, "not valid JSON at line %d", line);
    }
    return json;
}

char *fm_json_print(const cJSON *json, bool indented)
{
    char *raw = indented ? cJSON_Print(json) : cJSON_PrintUnformatted(json);
    char *text = g_utf8_make_valid(raw, -1);
    cJSON_free(raw);
    return text;
}

const cJSON *fm_json_member(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *fm_json_string(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(fm_json_member(object, name));
}

gint64 fm_json_integer(const cJSON *object, const char *name)
{
    const cJSON *member = fm_json_member(object, name);
    if (!cJSON_IsNumber(member))
        return 0;
    return (gint64)CLAMP(member->valuedouble, -LARGEST_INTEGER, LARGEST_INTEGER);
}

bool fm_json_bool(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(fm_json_member(object, name));
}

void fm_json_add_string(cJSON *object, const char *name, const char *text)
{
    cJSON_AddItemToObject(object, name, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}
