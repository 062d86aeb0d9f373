/* cJSON with scope cleanup, valid UTF-8 on the way out and defaults on the way in. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* A syntax error is FM_ERROR_USAGE and names its line. A negative `size` means a string. */
cJSON *fm_json_parse(const char *text, gssize size, GError **error);

/* Always valid UTF-8: other bytes become U+FFFD. */
char *fm_json_print(const cJSON *json, bool indented);

/* Members of `object`, which may be NULL. A missing one, or another type, is NULL, 0 or false. */
const cJSON *fm_json_member(const cJSON *object, const char *name);
const char *fm_json_string(const cJSON *object, const char *name);
gint64 fm_json_integer(const cJSON *object, const char *name);
bool fm_json_bool(const cJSON *object, const char *name);

/* Adds a string member, or null where `text` is NULL. */
void fm_json_add_string(cJSON *object, const char *name, const char *text);
