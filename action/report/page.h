/* The data that the page's scripts show: report.json with what they need beside it, cut to size. */
#pragma once

#include "record/report.h"
#include "report/sources.h"

/* Has no annotated source. Its member "omitted" says what was left out for size. */
cJSON *fm_page_describe(const FmReport *report, FmSources *sources);

/* One of the files that coverage counts, with its text. NULL for any other path. */
cJSON *fm_page_source(const FmReport *report, const FmSources *sources, const char *path);

/* The files that matter most and fit beside `page`, where it notes which those are. */
cJSON *fm_page_embed_sources(cJSON *page, const FmReport *report, const FmSources *sources);

/* JSON that can stand in a <script> element. */
char *fm_page_print(const cJSON *json);
