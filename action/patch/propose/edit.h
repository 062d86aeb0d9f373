/* Rewrites the text of a site in the file's own formatting. */
#pragma once

#include "patch/propose/site.h"

typedef struct FmEdit FmEdit;

FmEdit *fm_edit_new(const FmSite *site);
void fm_edit_free(FmEdit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmEdit, fm_edit_free)

const FmSite *fm_edit_site(const FmEdit *edit);

/* The file with all replacements made. One that overlaps an earlier one is left out. */
char *fm_edit_result(const FmEdit *edit);

/* Replaces the bytes from `start` up to `end` of the original. */
void fm_edit_replace(FmEdit *edit, int start, int end, const char *text);

/* Puts `lines`, which are not indented, next to `statement`, adding braces where it has none. */
void fm_edit_insert_before(FmEdit *edit, const FmNode *statement, const char *lines);
void fm_edit_insert_after(FmEdit *edit, const FmNode *statement, const char *lines);

void fm_edit_remove(FmEdit *edit, const FmNode *statement);

/* Puts "if (condition) body" before `statement`. */
void fm_edit_guard(FmEdit *edit, const FmNode *statement, const char *condition, const char *body);

/* Includes a system header, unless the file does. */
void fm_edit_include(FmEdit *edit, const char *header);

/* How the file writes a null pointer, and the test of `pointer` for one. */
const char *fm_edit_null(const FmSite *site);
const char *fm_edit_null_test(const FmSite *site, const char *pointer);
