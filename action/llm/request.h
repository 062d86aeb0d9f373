/* Sends one request to a provider, again where that can help. */
#pragma once

#include "base/json.h"
#include "http/http.h"

/*
 * The JSON of a successful reply, with our secrets hidden. `*status` is the last HTTP status, or 0
 * where there was no reply.
 */
cJSON *fm_request_send(const char *url, const FmHttpHeader *headers, const char *body,
                       FmDeadline deadline, int *status, GError **error);
