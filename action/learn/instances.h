/* The objects that a call can get with no other call: those that exist, and those of our own. */
#pragma once

#include "learn/draft.h"

int fm_instances_zeroed(FmDraft *draft, const FmType *type, FmPhase phase);

bool fm_instances_suit(const FmDraft *draft, int object, const FmType *type);

/* One object can be both arguments of a call only where neither is changed. */
int fm_instances_existing(const FmDraft *draft, const FmRequest *request, const FmType *type,
                          bool may_share);

FmValue *fm_instances_pass(int object, const FmType *type);

/* A struct of the harness's own, with callbacks or bytes where it has fields for them. */
FmValue *fm_instances_own_struct(FmDraft *draft, FmRequest *request, int position);

FmValue *fm_instances_receive(FmDraft *draft, FmRequest *request, int position);
