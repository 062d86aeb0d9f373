/* Tells the pointers to void that stand for objects from those that are plain memory. */
#pragma once

#include "record/api.h"

/* Makes each handle's type a record. The uses of all parameters must be known. */
void fm_handles_settle(FmApi *api);
