/* Tells whether a state belongs to the project at hand, wherever that is checked out. */
#pragma once

#include "record/project.h"
#include "repo/repo.h"
#include "state/store/store.h"

/* Refuses a state that plainly belongs to another project, or else records this one. */
bool fm_identity_claim(FmStore *store, const FmProject *project, const char *name, FmRepo *repo,
                       GError **error);

/* The same between two states. */
bool fm_identity_match(FmStore *store, FmStore *other, GError **error);
