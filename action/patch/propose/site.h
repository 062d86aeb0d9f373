/*
 * The function around one frame of a stack, and the questions that repair rules ask of its syntax.
 * Every string that these functions return belongs to the site.
 */
#pragma once

#include "build/build.h"
#include "patch/syntax.h"
#include "record/crash.h"

typedef struct {
    const FmProject *project;
    char *path;
    char *text; /* of the whole file */
    int line;
    int column; /* from 1, or 0 where unknown */
    FmNode *tree;
    const FmNode *function;
    GPtrArray *strings;
} FmSite;

/* NULL where the frame's function cannot be read. `stack` suggests units that include a header. */
FmSite *fm_site_read(FmBuild *build, const FmFrame *frame, const GPtrArray *stack,
                     FmDeadline deadline);
void fm_site_free(FmSite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmSite, fm_site_free)

const char *fm_site_printf(const FmSite *site, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *fm_site_text(const FmSite *site, const FmNode *node);

/* The same, in parentheses where it would not bind as the operand of arithmetic. */
const char *fm_site_operand(const FmSite *site, const FmNode *node);

/* The same for a number to compare with a size: cast, so that a negative one is too large. */
const char *fm_site_as_size(const FmSite *site, const FmNode *number);

/* The operator of a unary or binary node; "" for others and for those that a macro made. */
const char *fm_site_operator(const FmSite *site, const FmNode *node);

/* Whether that is one of `operators`, which are separated by spaces. */
bool fm_site_operator_is(const FmSite *site, const FmNode *node, const char *operators);

/* The nodes of a kind that touch the site's line. Borrows them. */
GPtrArray *fm_site_find(const FmSite *site, FmNodeKind kind);

/* Whether the frame's column lies in `node`, which must stand on one line. */
bool fm_site_points_at(const FmSite *site, const FmNode *node);

/* Whether evaluating `node` once more changes nothing. */
bool fm_site_is_pure(const FmSite *site, const FmNode *node);

/* Whether a variable or member in the tree of `node` is written as `text`. */
bool fm_site_mentions(const FmSite *site, const FmNode *node, const char *text);

/* What `lvalue` was last given before the offset `before`, without casts, or NULL. */
const FmNode *fm_site_value_of(const FmSite *site, const char *lvalue, int before);

/* The variable or member that `value` is stored in, or NULL. */
const char *fm_site_holder_of(const FmSite *site, const FmNode *value);

/* What a call such as free, or a delete, releases. NULL for any other node. */
const char *fm_site_released(const FmSite *site, const FmNode *node);

/* The statement that holds `node`, or NULL. */
const FmNode *fm_site_statement_of(const FmNode *node);

/* The condition of an if or loop in whose header `node` stands, or NULL. */
const FmNode *fm_site_condition_around(const FmNode *node);

/* Whether `pattern` matches somewhere in `text`, in any letter case. */
bool fm_site_name_matches(const char *text, const char *pattern);
