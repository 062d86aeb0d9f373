#include "record/field.h"

static void initialise(const FmRecordType *type, void *record)
{
    for (FIELDS(field, type)) {
        void *slot = slot_of(field, record);
        const FmRecordType *inner = field->detail;
        if (field->kind == FM_FIELD_STRINGS)
            AT(GPtrArray *, slot) = fm_strings_new();
        else if (field->kind == FM_FIELD_INPUTS)
            AT(GPtrArray *, slot) = fm_inputs_new();
        else if (field->kind == FM_FIELD_RECORDS)
            AT(GPtrArray *, slot) = g_ptr_array_new_with_free_func(inner->destroy);
        else if (field->kind == FM_FIELD_NUMBERS)
            AT(GArray *, slot) = g_array_new(FALSE, TRUE, sizeof(guint32));
        else if (field->kind == FM_FIELD_STRUCT)
            initialise(inner, slot);
    }
}

static void clear(const FmRecordType *type, void *record)
{
    for (FIELDS(field, type)) {
        void *slot = slot_of(field, record);
        switch (field->kind) {
        case FM_FIELD_STRING:
            g_free(AT(char *, slot));
            break;
        case FM_FIELD_BYTES:
            g_bytes_unref(AT(GBytes *, slot));
            break;
        case FM_FIELD_STRINGS:
        case FM_FIELD_INPUTS:
        case FM_FIELD_RECORDS:
            g_clear_pointer((GPtrArray **)slot, g_ptr_array_unref);
            break;
        case FM_FIELD_NUMBERS:
            g_clear_pointer((GArray **)slot, g_array_unref);
            break;
        case FM_FIELD_STRUCT:
            clear(field->detail, slot);
            break;
        case FM_FIELD_RECORD:
            fm_record_free(field->detail, AT(void *, slot));
            break;
        default:
            break;
        }
    }
}

/* `to` is empty. */
static void fill(const FmRecordType *type, void *to, const void *from)
{
    for (FIELDS(field, type)) {
        void *slot = slot_of(field, to);
        void *source = slot_of(field, from);
        switch (field->kind) {
        case FM_FIELD_STRING:
            AT(char *, slot) = g_strdup(AT(char *, source));
            break;
        case FM_FIELD_INT:
        case FM_FIELD_ENUM:
            AT(int, slot) = AT(int, source);
            break;
        case FM_FIELD_INT64:
            AT(gint64, slot) = AT(gint64, source);
            break;
        case FM_FIELD_DOUBLE:
            AT(double, slot) = AT(double, source);
            break;
        case FM_FIELD_BOOL:
            AT(bool, slot) = AT(bool, source);
            break;
        case FM_FIELD_BYTES:
            AT(GBytes *, slot) = AT(GBytes *, source) ? g_bytes_ref(AT(GBytes *, source)) : NULL;
            break;
        case FM_FIELD_STRINGS:
            fm_strings_add_all(AT(GPtrArray *, slot), AT(GPtrArray *, source));
            break;
        case FM_FIELD_INPUTS:
            fm_inputs_add_all(AT(GPtrArray *, slot), AT(GPtrArray *, source));
            break;
        case FM_FIELD_NUMBERS:
            g_array_append_vals(AT(GArray *, slot), AT(GArray *, source)->data,
                                AT(GArray *, source)->len);
            break;
        case FM_FIELD_STRUCT:
            fill(field->detail, slot, source);
            break;
        case FM_FIELD_RECORD:
            AT(void *, slot) = fm_record_copy(field->detail, AT(void *, source));
            break;
        case FM_FIELD_RECORDS:
            fm_record_add_all(field->detail, AT(GPtrArray *, slot), AT(GPtrArray *, source));
            break;
        }
    }
}

void *fm_record_new(const FmRecordType *type)
{
    void *record = g_malloc0(type->size);
    initialise(type, record);
    return record;
}

void fm_record_free(const FmRecordType *type, void *record)
{
    if (record)
        clear(type, record);
    g_free(record);
}

void *fm_record_copy(const FmRecordType *type, const void *record)
{
    if (!record)
        return NULL;
    void *copy = fm_record_new(type);
    fill(type, copy, record);
    return copy;
}

void fm_record_assign(const FmRecordType *type, void *to, const void *from)
{
    g_autofree void *copy = fm_record_copy(type, from);
    clear(type, to);
    memcpy(to, copy, type->size);
}

void fm_record_add_all(const FmRecordType *type, GPtrArray *list, const GPtrArray *more)
{
    FM_EACH(const void, record, more)
        g_ptr_array_add(list, fm_record_copy(type, record));
}

int fm_record_parse_enum(const char *const *names, const char *name)
{
    for (int index = 0; name && names[index]; index++) {
        if (g_ascii_strcasecmp(names[index], name) == 0)
            return index;
    }
    return -1;
}
