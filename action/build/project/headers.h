/* Finds a project's public headers, and the flags with which other code can include them. */
#pragma once

#include "build/project/layout.h"
#include "build/project/plan.h"

/* Fills in the project's headers, flags and C++ standard, once the plan has its library. */
void fm_headers_learn(FmPlan *plan, const FmLayout *layout);

/* The -I flags that let sources without a build system find the repository's headers. */
GPtrArray *fm_headers_guess_flags(const FmPlan *plan, const FmLayout *layout);
