/* Brings what GitHub knows of findings into a state, before a run. */
#pragma once

#include "store/store.h"

/*
 * Notes the findings whose issue a person closed as not planned, so that the run dismisses them.
 * On the default branch it also takes back, from the reproducers in open issues and alerts, the
 * findings that the state has lost. What GitHub does not tell leaves the state as it is.
 */
bool fm_recall(FmStore *store, const char *category, GError **error);
