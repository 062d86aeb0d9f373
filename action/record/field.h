/* Access to a record's fields by their descriptions, for record.c and json.c alone. */
#pragma once

#include "record/record.h"

// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot stand in parentheses
#define FIELDS(field, type)                       \
    const FmField *field = (type)->fields;        \
    field < (type)->fields + (type)->field_count; \
    field++
#define AT(Type, slot) (*(Type *)(slot))
// NOLINTEND(bugprone-macro-parentheses)

static inline void *slot_of(const FmField *field, const void *record)
{
    return (char *)record + field->offset;
}
