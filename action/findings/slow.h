/* The inputs of a harness that were slow, and that no run has yet had the time to wait for. */
#pragma once

#include "state/store/store.h"

/* They wait under a name of their own, so that one run does not keep coming back to them. */
bool fm_slow_put_off(FmStore *store, const FmHarness *harness, const GPtrArray *inputs,
                     GError **error);

GPtrArray *fm_slow_inputs(FmStore *store, const FmHarness *harness, GError **error);
int fm_slow_count(FmStore *store, const FmHarness *harness);
bool fm_slow_remove(FmStore *store, const FmHarness *harness, const GPtrArray *inputs,
                    GError **error);

/* Makes them pending again. */
bool fm_slow_resume(FmStore *store, const FmHarness *harness, GError **error);
