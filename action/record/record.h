/*
 * Describes plain data once, as a table of fields, from which come new, free, copy and JSON.
 *
 * A record owns all that it points to. Its lists are never NULL; its strings, bytes and pointers to
 * other records may be. Reading JSON ignores unknown members and leaves missing ones empty, so a
 * field can be added without a migration. Renaming or retyping one needs a migration.
 */
#pragma once

#include <stddef.h>

#include "base/json.h"
#include "base/text.h"

typedef enum {
    FM_FIELD_STRING,  /* char * */
    FM_FIELD_INT,     /* int */
    FM_FIELD_INT64,   /* gint64 */
    FM_FIELD_DOUBLE,  /* double */
    FM_FIELD_BOOL,    /* bool */
    FM_FIELD_ENUM,    /* an enum; `detail` is its NULL-terminated names */
    FM_FIELD_BYTES,   /* GBytes *, base64 in JSON */
    FM_FIELD_STRINGS, /* GPtrArray of char * */
    FM_FIELD_INPUTS,  /* GPtrArray of GBytes * */
    FM_FIELD_NUMBERS, /* GArray of guint32 */
    FM_FIELD_STRUCT,  /* a record held by value; `detail` is its FmRecordType, as below */
    FM_FIELD_RECORD,  /* a pointer to a record */
    FM_FIELD_RECORDS, /* GPtrArray of records */
} FmFieldKind;

typedef struct {
    const char *name;
    size_t offset;
    FmFieldKind kind;
    const void *detail;
} FmField;

typedef struct {
    size_t size;
    GDestroyNotify destroy;
    const FmField *fields;
    size_t field_count;
} FmRecordType;

void *fm_record_new(const FmRecordType *type);
void fm_record_free(const FmRecordType *type, void *record);
void *fm_record_copy(const FmRecordType *type, const void *record);

/* Replaces the content of `to`, such as a record held by value, with a copy of `from`. */
void fm_record_assign(const FmRecordType *type, void *to, const void *from);

/* Appends a copy of each of `more`. */
void fm_record_add_all(const FmRecordType *type, GPtrArray *list, const GPtrArray *more);

/* A string that is not UTF-8, such as Latin-1 source, is kept whole as {"base64": ...}. */
cJSON *fm_record_to_json(const FmRecordType *type, const void *record);

/* A member of the wrong type, or an unknown name of an enum, is FM_ERROR_USAGE. */
void *fm_record_from_json(const FmRecordType *type, const cJSON *json, GError **error);

/* The same to and from JSON text. */
char *fm_record_print(const FmRecordType *type, const void *record);
void *fm_record_parse(const FmRecordType *type, const char *text, GError **error);

/* The index of `name` in the NULL-terminated `names`, in any letter case, or -1. */
int fm_record_parse_enum(const char *const *names, const char *name);

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses

/* In a header: PREFIX_type, PREFIX_new, _free, _copy, _list_new (an owning GPtrArray), g_autoptr.
 */
#define FM_DECLARE_RECORD(Type, prefix)      \
    extern const FmRecordType prefix##_type; \
    Type *prefix##_new(void);                \
    void prefix##_free(Type *record);        \
    Type *prefix##_copy(const Type *record); \
    GPtrArray *prefix##_list_new(void);      \
    G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, prefix##_free)

/* In a source file, with one FM_FIELD or FM_FIELD_OF per member. */
#define FM_DEFINE_RECORD(Type, prefix, ...)                                              \
    Type *prefix##_new(void)                                                             \
    {                                                                                    \
        return fm_record_new(&prefix##_type);                                            \
    }                                                                                    \
    void prefix##_free(Type *record)                                                     \
    {                                                                                    \
        fm_record_free(&prefix##_type, record);                                          \
    }                                                                                    \
    Type *prefix##_copy(const Type *record)                                              \
    {                                                                                    \
        return fm_record_copy(&prefix##_type, record);                                   \
    }                                                                                    \
    static void prefix##_destroy(void *record)                                           \
    {                                                                                    \
        prefix##_free(record);                                                           \
    }                                                                                    \
    GPtrArray *prefix##_list_new(void)                                                   \
    {                                                                                    \
        return g_ptr_array_new_with_free_func(prefix##_destroy);                         \
    }                                                                                    \
    static const FmField prefix##_fields[] = {__VA_ARGS__};                              \
    const FmRecordType prefix##_type = {sizeof(Type), prefix##_destroy, prefix##_fields, \
                                        G_N_ELEMENTS(prefix##_fields)}

#define FM_FIELD(Type, member, kind) FM_FIELD_OF(Type, member, kind, NULL)
#define FM_FIELD_OF(Type, member, kind, detail)                  \
    {                                                            \
#member, offsetof(Type, member), FM_FIELD_##kind, detail \
    }

// NOLINTEND(bugprone-macro-parentheses)
