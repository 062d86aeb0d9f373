/* How a function fails, and what it has to release on the way out. */
#pragma once

#include "patch/propose/site.h"

/*
 * The statements (const char *, lines without indentation) with which the site's function could
 * refuse its input just before `statement`, the likeliest first.
 */
GPtrArray *fm_exits_before(const FmSite *site, const FmNode *statement);

/* Whether the function has checks of its own, which tell its caller that it failed. */
bool fm_exits_can_fail(const FmSite *site);

/* A statement that releases `holder`, which got its content from `value`, or NULL. */
const char *fm_exits_release(const FmSite *site, const char *holder, const FmNode *value);

/* A statement that releases `holder` on every way to `node`, or NULL. */
const FmNode *fm_exits_release_before(const FmSite *site, const char *holder, const FmNode *node);
