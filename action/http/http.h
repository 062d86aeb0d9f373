/* One HTTP request through libcurl, bounded in time and size. Any thread may call. */
#pragma once

#include "base/deadline.h"
#include "base/error.h"

typedef struct {
    const char *name;
    const char *value; /* NULL leaves the header out */
} FmHttpHeader;

typedef struct {
    const char *method;
    const char *url;             /* http or https */
    const FmHttpHeader *headers; /* up to one with a NULL name; a User-Agent is always sent */
    const char *body;            /* JSON, or NULL */
    gsize reply_limit;           /* bytes of the body, once decompressed */
} FmHttpRequest;

typedef struct {
    int status;
    GHashTable *headers; /* by name in lower case; the values of a repeated one joined by ", " */
    GString *body;
} FmHttpReply;

/*
 * Any status is a reply, also a redirect, which is not followed. The error is FM_ERROR_TIMEOUT at
 * the deadline, FM_ERROR_USAGE for what cannot get better by trying again (a malformed address, a
 * control character in a header, a reply past the limit), and FM_ERROR_FAILED otherwise.
 */
FmHttpReply *fm_http_send(const FmHttpRequest *request, FmDeadline deadline, GError **error);
void fm_http_reply_free(FmHttpReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmHttpReply, fm_http_reply_free)

/* One try, counted from 1. Where it fails and another may help, it sets `*wait` in seconds. */
typedef void *FmHttpTry(void *data, int number, double *wait, GError **error);

/* The result of the first of a few tries that gives one, or the error of the last. */
void *fm_http_retry(FmHttpTry *try, void *data, FmDeadline deadline, GError **error);

/* The header whose `name` is given in lower case, or NULL. */
const char *fm_http_header(const FmHttpReply *reply, const char *name);

/* The seconds that Retry-After asks for, as a number or a date, or -1 without one. */
double fm_http_retry_after(const FmHttpReply *reply);

/* The address that the Link header marks as the next page, or NULL. */
char *fm_http_next_page(const FmHttpReply *reply);
