/* The default branch's alerts in code scanning, which remember what a public cache may not. */
#pragma once

#include "github/client.h"
#include "record/finding.h"

typedef struct {
    gint64 number;
    FmFinding finding; /* what the alert tells of it; `status` is known or fixed */
    char *text;
    char *commit;    /* where it was last seen */
    char *dismissal; /* the reason, where a maintainer dismissed it in the Security tab */
} FmAlert;
FM_DECLARE_RECORD(FmAlert, fm_alert)

#define FM_ALERT_DISMISSAL "alert "

/* One for each finding of the category, which may be NULL: an open one if it has any. */
GPtrArray *fm_alert_read_all(FmGitHub *github, const char *category, GError **error);

/* The one of `findings` that the alert is about, or NULL. */
FmFinding *fm_alert_find_finding(const FmAlert *alert, const GPtrArray *findings);
