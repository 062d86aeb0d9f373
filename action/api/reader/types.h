/* Turns libclang's types into FmType. */
#pragma once

#include "api/reader/cursor.h"

/* Fills in an empty `type`. With `plain`, its spelling needs none of the project's typedefs. */
void fm_type_describe(FmType *type, CXType source, bool plain);

/* The FmType.name of a record or enum. */
char *fm_type_name_of(CXCursor declaration);
