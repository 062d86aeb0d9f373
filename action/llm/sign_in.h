/* Trades a GitHub workflow's OIDC token for a provider's short-lived one, so that no key is stored.
 */
#pragma once

#include "base/deadline.h"
#include "base/error.h"

typedef struct FmSignIn FmSignIn;

/*
 * NULL unless the provider allows it and the variable that names the user's rule there is set.
 * `endpoint` is NULL for the provider's own.
 */
FmSignIn *fm_sign_in_new(const char *provider, const char *endpoint);
void fm_sign_in_free(FmSignIn *sign_in);

/* The value of an Authorization header, renewed once half its life is over. For one thread at a
 * time. */
const char *fm_sign_in_authorization(FmSignIn *sign_in, FmDeadline deadline, GError **error);
