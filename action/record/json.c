/* Records to and from JSON. */
#include "record/field.h"

static cJSON *write_base64(const void *data, gsize size)
{
    g_autofree char *text = size ? g_base64_encode(data, size) : NULL;
    return cJSON_CreateString(text ? text : "");
}

static cJSON *write_bytes(GBytes *bytes)
{
    return bytes ? write_base64(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                 : cJSON_CreateNull();
}

static cJSON *write_string(const char *text)
{
    if (!text)
        return cJSON_CreateNull();
    if (g_utf8_validate(text, -1, NULL))
        return cJSON_CreateString(text);
    cJSON *wrapper = cJSON_CreateObject();
    cJSON_AddItemToObject(wrapper, "base64", write_base64(text, strlen(text)));
    return wrapper;
}

static cJSON *write_list(const FmField *field, const GPtrArray *list)
{
    cJSON *array = cJSON_CreateArray();
    FM_EACH(void, item, list) {
        cJSON_AddItemToArray(array, field->kind == FM_FIELD_STRINGS ? write_string(item)
                                    : field->kind == FM_FIELD_INPUTS
                                        ? write_bytes(item)
                                        : fm_record_to_json(field->detail, item));
    }
    return array;
}

static cJSON *write_numbers(const GArray *numbers)
{
    cJSON *array = cJSON_CreateArray();
    for (guint i = 0; i < numbers->len; i++)
        cJSON_AddItemToArray(array, cJSON_CreateNumber(g_array_index(numbers, guint32, i)));
    return array;
}

static cJSON *write_field(const FmField *field, void *slot)
{
    switch (field->kind) {
    case FM_FIELD_STRING:
        return write_string(AT(char *, slot));
    case FM_FIELD_INT:
        return cJSON_CreateNumber(AT(int, slot));
    case FM_FIELD_INT64:
        return cJSON_CreateNumber((double)AT(gint64, slot));
    case FM_FIELD_DOUBLE:
        return cJSON_CreateNumber(AT(double, slot));
    case FM_FIELD_BOOL:
        return cJSON_CreateBool(AT(bool, slot));
    case FM_FIELD_ENUM:
        return write_string(((const char *const *)field->detail)[AT(int, slot)]);
    case FM_FIELD_BYTES:
        return write_bytes(AT(GBytes *, slot));
    case FM_FIELD_NUMBERS:
        return write_numbers(AT(GArray *, slot));
    case FM_FIELD_STRUCT:
        return fm_record_to_json(field->detail, slot);
    case FM_FIELD_RECORD:
        return fm_record_to_json(field->detail, AT(void *, slot));
    default:
        return write_list(field, AT(GPtrArray *, slot));
    }
}

cJSON *fm_record_to_json(const FmRecordType *type, const void *record)
{
    if (!record)
        return cJSON_CreateNull();
    cJSON *object = cJSON_CreateObject();
    for (FIELDS(field, type))
        cJSON_AddItemToObjectCS(object, field->name, write_field(field, slot_of(field, record)));
    return object;
}

static GBytes *read_bytes(const cJSON *json)
{
    if (!cJSON_IsString(json))
        return NULL;
    gsize size;
    guchar *data = g_base64_decode(json->valuestring, &size);
    data[size] = '\0'; /* GLib allocates one byte more */
    return g_bytes_new_take(data, size);
}

static char *read_string(const cJSON *json)
{
    g_autoptr(GBytes) raw = read_bytes(fm_json_member(json, "base64"));
    return g_strdup(raw ? g_bytes_get_data(raw, NULL) : cJSON_GetStringValue(json));
}

static bool is_number_within(const cJSON *json, double least, double most)
{
    return cJSON_IsNumber(json) && json->valuedouble >= least && json->valuedouble <= most;
}

static bool read_list(const FmField *field, void *slot, const cJSON *json, GError **error)
{
    const cJSON *element;
    cJSON_ArrayForEach(element, json) {
        if (field->kind == FM_FIELD_NUMBERS) {
            if (!is_number_within(element, 0, G_MAXUINT32))
                return false;
            guint32 number = (guint32)element->valuedouble;
            g_array_append_val(AT(GArray *, slot), number);
            continue;
        }
        void *item = field->kind == FM_FIELD_STRINGS ? (void *)read_string(element)
                     : field->kind == FM_FIELD_INPUTS
                         ? (void *)read_bytes(element)
                         : fm_record_from_json(field->detail, element, error);
        if (!item)
            return false;
        g_ptr_array_add(AT(GPtrArray *, slot), item);
    }
    return true;
}

static bool read_fields(const FmRecordType *type, void *record, const cJSON *json, GError **error);

/* Sets `error` only for a fault inside another record. */
static bool read_field(const FmField *field, void *slot, const cJSON *json, GError **error)
{
    switch (field->kind) {
    case FM_FIELD_STRING:
        return (AT(char *, slot) = read_string(json)) != NULL;
    case FM_FIELD_INT:
        AT(int, slot) = json->valueint;
        return is_number_within(json, G_MININT, G_MAXINT);
    case FM_FIELD_INT64:
        AT(gint64, slot) = is_number_within(json, -0x1p63, 0x1p63 - 1024)
                               ? (gint64)json->valuedouble
                           : json->valuedouble < 0 ? G_MININT64
                                                   : G_MAXINT64;
        return cJSON_IsNumber(json);
    case FM_FIELD_DOUBLE:
        AT(double, slot) = json->valuedouble;
        return is_number_within(json, -G_MAXDOUBLE, G_MAXDOUBLE);
    case FM_FIELD_BOOL:
        AT(bool, slot) = cJSON_IsTrue(json);
        return cJSON_IsBool(json);
    case FM_FIELD_ENUM:
        return (AT(int, slot) = fm_record_parse_enum(field->detail, cJSON_GetStringValue(json))) >=
               0;
    case FM_FIELD_BYTES:
        return (AT(GBytes *, slot) = read_bytes(json)) != NULL;
    case FM_FIELD_STRUCT:
        return read_fields(field->detail, slot, json, error);
    case FM_FIELD_RECORD:
        return (AT(void *, slot) = fm_record_from_json(field->detail, json, error)) != NULL;
    default:
        return cJSON_IsArray(json) && read_list(field, slot, json, error);
    }
}

static bool read_fields(const FmRecordType *type, void *record, const cJSON *json, GError **error)
{
    if (!cJSON_IsObject(json))
        return fm_fail(error, FM_ERROR_USAGE, "expected an object");
    for (FIELDS(field, type)) {
        const cJSON *member = fm_json_member(json, field->name);
        g_autoptr(GError) inner = NULL;
        if (member && !cJSON_IsNull(member) &&
            !read_field(field, slot_of(field, record), member, &inner))
            return fm_fail(error, FM_ERROR_USAGE, "\"%s\": %s", field->name,
                           inner ? inner->message : "not a value that it can have");
    }
    return true;
}

void *fm_record_from_json(const FmRecordType *type, const cJSON *json, GError **error)
{
    void *record = fm_record_new(type);
    if (read_fields(type, record, json, error))
        return record;
    fm_record_free(type, record);
    return NULL;
}

char *fm_record_print(const FmRecordType *type, const void *record)
{
    g_autoptr(cJSON) json = fm_record_to_json(type, record);
    return fm_json_print(json, false);
}

void *fm_record_parse(const FmRecordType *type, const char *text, GError **error)
{
    g_autoptr(cJSON) json = fm_json_parse(text, -1, error);
    return json ? fm_record_from_json(type, json, error) : NULL;
}
