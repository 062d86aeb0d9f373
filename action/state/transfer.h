/*
 * Moves a state to and from where it is kept between runs, and says how much was moved. Secrets
 * come from FUZZMEND_STATE_KEY and FUZZMEND_STORAGE_TOKEN.
 *
 * Where findings stay encrypted, the step's output `locked` is set, since the run will not know
 * them.
 */
#pragma once

#include "config/options.h"
#include "state/store/store.h"

bool fm_transfer_pack(FmStore *store, const FmOptions *options, GError **error);
bool fm_transfer_unpack(FmStore *store, const FmOptions *options, GError **error);
bool fm_transfer_push(FmStore *store, const FmOptions *options, GError **error);
bool fm_transfer_pull(FmStore *store, const FmOptions *options, GError **error);
