/*
 * A library's examples as harnesses. One that reads a file calls the library as its authors meant,
 * through steps that no analysis may find, but it is seldom careful.
 */
#pragma once

#include "build/build.h"
#include "learn/catalog.h"
#include "record/finding.h"

/*
 * FmHarness for the few examples that link, and that together reach most of the library. As a last
 * resort any will do: the call graph does not show what a call through a table of methods reaches.
 */
GPtrArray *fm_examples_choose(FmBuild *build, FmCatalog *catalog, bool is_last_resort,
                              FmDeadline deadline);

/* Where an example gave the finding, records whether a check that it leaves out may be the cause.
 */
void fm_examples_review(const FmProject *project, FmFinding *finding);
