/* Turns single declarations into records. */
#pragma once

#include "api/reader/cursor.h"

/* All that a function's declaration says. `path` is still absolute. */
FmApiFunction *fm_declaration_function(CXCursor declaration, FmLanguage language);

/* The same, with a prototype, for a definition that other files can call; or NULL. */
FmApiFunction *fm_declaration_without_header(CXCursor definition, FmLanguage language);

FmParameter *fm_declaration_parameter(CXCursor declaration, FmLanguage language);

/* The start of the comment on a declaration, or NULL. */
char *fm_declaration_comment(CXCursor declaration);
