/* Tells what one mention of a parameter or field does with it, from the expressions around it. */
#pragma once

#include "api/reader/facts.h"

/*
 * Adds to `*slot` the uses and flows of the expression `mention`. Returns the local variable that
 * the value is copied to, or the null cursor. Where that gets what the value leads to, `*slot`
 * becomes its inside.
 */
CXCursor fm_uses_note(FmFacts *facts, FmSlotFacts **slot, const FmCursorNode *mention);

/* Whether a binary operator is `=`, even inside a macro. */
bool fm_uses_is_assignment(CXCursor binary);
