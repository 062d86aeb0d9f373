/* Brings what GitHub knows of findings into a state, before a run. */
#pragma once

#include "state/store/store.h"

/*
 * Notes the findings that a maintainer dismissed in an issue or an alert, so that the run dismisses
 * them. Takes back from alerts, issues and bundles the findings that the state lacks. On the
 * default branch it also queues the crashes that the runs of changes left for it. What GitHub does
 * not tell leaves the state as it is.
 */
bool fm_recall(FmStore *store, const char *category, GError **error);
