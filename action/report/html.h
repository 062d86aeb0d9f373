/* The page, as one file that may load nothing and run no script but its own. */
#pragma once

#include "record/report.h"
#include "report/sources.h"

/* report.html, with its data inside. */
char *fm_html_render(const FmReport *report, FmSources *sources);

/* The same page with no data, which it asks its server for. */
char *fm_html_render_served(void);
