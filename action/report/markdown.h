/*
 * Findings and runs as GitHub's Markdown, in which text from a target or a model stays text.
 *
 * A `withheld` finding comes out as its id and a pointer, unless the options say `disclose`.
 */
#pragma once

#include "record/report.h"
#include "report/sources.h"

/*
 * One line of prose that makes no mention, reference, link, emphasis or HTML, in a table or outside
 * one. Words in `backticks` stay code. NULL is empty.
 */
char *fm_markdown_text(const char *text);

/* One line as a code span. */
char *fm_markdown_code(const char *text);

/* A fenced block that `text` cannot close, ending in a line feed. `language` is trusted. */
char *fm_markdown_block(const char *language, const char *text);

/* All zero is a valid choice, and so is NULL. */
typedef struct {
    const char *blob_url; /* "https://github.com/OWNER/REPO/blob/COMMIT", for links to lines */
    FmSources *sources;   /* for an excerpt of the source */
    int heading;          /* the level of the first heading; 0 leaves it out */
    gsize limit;          /* in bytes; the least needed parts give way, and the text says so */
    bool in_out_folder;   /* for findings/ID/report.md: nothing is folded, files are linked */
    bool without_patch;   /* the caller shows the patch elsewhere */
    bool disclose;        /* the place is private, so a withheld finding is shown in full */
} FmMarkdownOptions;

/* `path`:`line` as a code span, linked where the options have a `blob_url`. */
char *fm_markdown_place(const char *path, int line, const FmMarkdownOptions *options);

/*
 * What broke, where and whether the change did it; then the verdict, the root cause, the stack, a
 * command that needs no state folder, the patch marked "review required", and the rest, folded.
 */
char *fm_markdown_finding(const FmFinding *finding, const FmMarkdownOptions *options);

/* The patch alone: "review required", its diff and its checks. */
char *fm_markdown_patch(const FmPatch *patch);

/* The changed lines that no input reached, or an empty string for a run with no change. */
char *fm_markdown_unreached(const FmReport *report, const FmMarkdownOptions *options);

/* The job summary: why the run passed or failed, findings, harnesses, coverage and warnings. */
char *fm_markdown_summary(const FmReport *report, const FmMarkdownOptions *options);
