/* What a report puts on the page of its workflow run. None of it needs a token. */
#pragma once

#include "report/markdown.h"

void fm_page_annotate(const FmReport *report);

/* The job summary, with the warnings that publishing added. */
void fm_page_summarise(FmReport *report, FmMarkdownOptions options);

/* The counts that later steps can read. */
void fm_page_set_outputs(const FmReport *report);
