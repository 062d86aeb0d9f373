/* The part of markdown.h that tells of one finding. */
#include "base/limits.h"
#include "report/bundle.h"
#include "report/compose.h"
#include "report/markdown.h"
#include "report/outpath.h"
#include "report/phrase.h"

#define MOST_FRAMES 12
#define MOST_EVENTS 20
#define MOST_INPUT_BYTES 256
#define LONGEST_COMMAND (16 * FM_KIB)
#define LONGEST_LISTING (16 * FM_KIB)
#define SHORT_COMMIT 12

static const char cut_note[] =
    "_Some parts are left out for size. The run's report has them all._\n";

static char *short_commit(const char *commit)
{
    return g_strndup(commit, SHORT_COMMIT);
}

static void write_lead(GString *out, const FmFinding *finding, const FmMarkdownOptions *options)
{
    const FmFrame *place = &finding->location;
    fm_compose(out, "**%T**", fm_phrase_fault(finding));
    if (place->function)
        fm_compose(out, " in %c", place->function);
    fm_compose(out, " at %S.", fm_markdown_place(place->path, place->line, options));
    if (finding->status == FM_STATUS_FIXED)
        fm_compose(out, " **It is fixed:** its inputs no longer crash.");
    else if (finding->introduced == FM_INTRODUCED_YES)
        fm_compose(out, " **This change introduced it.**");
    else if (finding->introduced == FM_INTRODUCED_NO)
        fm_compose(out, " It was there before this change.");
    if (finding->introduced_by)
        fm_compose(out, " It first crashes at commit %C.", short_commit(finding->introduced_by));
    if (finding->status == FM_STATUS_DISMISSED)
        fm_compose(out, " It was dismissed: %t", finding->dismissal);
    fm_compose(out, "\n");
}

static void write_verdict(GString *out, const FmFinding *finding,
                          G_GNUC_UNUSED const FmMarkdownOptions *options)
{
    fm_compose(out, "| Verdict | Severity | Confidence | CWE | Status | Id |\n");
    fm_compose(out, "|---|---|---|---|---|---|\n| %s | %s | %s | %t | %s | %c |\n\n%s",
               fm_verdict_names[finding->verdict], fm_level_names[finding->severity],
               fm_level_names[finding->confidence], finding->cwe ? finding->cwe : "none",
               fm_status_names[finding->status], finding->id, fm_phrase_verdict(finding->verdict));
    if (finding->verdict_reason && finding->verdict == finding->rule_verdict)
        fm_compose(out, " %t", finding->verdict_reason);
    if (finding->duplicate_of)
        fm_compose(out, " See %c.", finding->duplicate_of);
    if (finding->analysis.author == FM_AUTHOR_MODEL && finding->rule_verdict != finding->verdict)
        fm_compose(out, " A model gave this verdict; the rules said %s.",
                   fm_verdict_names[finding->rule_verdict]);
    fm_compose(out, "\n");
}

static void write_excerpt(GString *out, const FmFrame *place, FmSources *sources)
{
    int first;
    g_autofree char *excerpt = sources ? fm_sources_excerpt(sources, place, &first) : NULL;
    if (!excerpt)
        return;
    g_auto(GStrv) lines = g_strsplit(excerpt, "\n", -1);
    g_autoptr(GString) numbered = g_string_new(NULL);
    for (int index = 0; lines[index + 1]; index++)
        g_string_append_printf(numbered, "%s%6d  %s\n", first + index == place->line ? ">" : " ",
                               first + index, lines[index]);
    fm_compose(out, "\n%S", fm_markdown_block("c", numbered->str));
}

static void write_cause(GString *out, const FmFinding *finding, const FmMarkdownOptions *options)
{
    const FmAnalysis *analysis = &finding->analysis;
    if (analysis->root_cause)
        fm_compose(out, "%t%s\n", analysis->root_cause,
                   analysis->author == FM_AUTHOR_MODEL ? " _(Written by a model.)_" : "");
    else if (finding->crash.message)
        fm_compose(out, "%t\n", finding->crash.message);
    write_excerpt(out, &finding->location, options->sources);
}

static void write_frames(GString *out, const char *label, const GPtrArray *stack,
                         const FmMarkdownOptions *options)
{
    /* Below the harness there is only our runtime and libc's start-up. */
    guint depth = stack->len;
    while (depth > (label ? 0 : 1) &&
           ((FmFrame *)stack->pdata[depth - 1])->owner == FM_OWNER_SYSTEM)
        depth--;
    if (depth && label)
        fm_compose(out, "\n%s\n\n", label);
    for (guint index = 0; index < MIN(depth, MOST_FRAMES); index++) {
        const FmFrame *frame = stack->pdata[index];
        fm_compose(out, "%d. %c", (int)index + 1, frame->function ? frame->function : "?");
        if (frame->owner == FM_OWNER_PROJECT)
            fm_compose(out, " at %S\n", fm_markdown_place(frame->path, frame->line, options));
        else
            fm_compose(out, " (%s)\n", fm_owner_names[frame->owner]);
    }
    if (depth > MOST_FRAMES)
        fm_compose(out, "\n… and %S.\n", fm_phrase_count(depth - MOST_FRAMES, "more frame"));
}

static void write_stacks(GString *out, const FmFinding *finding, const FmMarkdownOptions *options)
{
    write_frames(out, NULL, finding->crash.stack, options);
    write_frames(out, "The memory was freed at:", finding->crash.release, options);
    write_frames(out, "The memory was allocated at:", finding->crash.allocation, options);
}

static void write_calls(GString *out, const FmFinding *finding,
                        const FmMarkdownOptions *options G_GNUC_UNUSED)
{
    if (finding->evidence.program)
        fm_compose(out, "%S",
                   fm_markdown_block(finding->harness.origin == FM_ORIGIN_PROGRAM ? "sh" : "c",
                                     finding->evidence.program));
}

static void write_command(GString *out, const FmFinding *finding, const FmMarkdownOptions *options)
{
    g_autofree char *bundle = fm_outpath_of_part(finding, FM_PART_BUNDLE);
    if (options->in_out_folder) {
        fm_compose(out, "Where the run's state is:\n\n```sh\nfuzzmend reproduce %s\n```\n",
                   finding->id);
        if (bundle)
            fm_compose(out, "\nAnywhere else, from this folder:\n\n```sh\nfuzzmend reproduce "
                            "--bundle " FM_BUNDLE_NAME " --source CHECKOUT\n```\n");
        if (bundle && fm_finding_is_open(finding))
            fm_compose(out,
                       "\nWith clang alone:\n\n```sh\ntar xf " FM_BUNDLE_NAME
                       " && sh fuzzmend-%s/reproduce.sh CHECKOUT\n```\n",
                       finding->id);
        return;
    }
    g_autofree char *command = fm_bundle_command(finding, LONGEST_COMMAND);
    if (command)
        fm_compose(out, "In a checkout of this commit, with no state folder:\n\n%S",
                   fm_markdown_block("sh", command));
    else
        fm_compose(out,
                   "Unpack the run's artifact in a checkout of this commit, and run:\n\n```sh\n"
                   "fuzzmend reproduce --bundle " FM_OUT_FINDINGS "/%s/" FM_BUNDLE_NAME "\n```\n",
                   finding->id);
}

char *fm_markdown_patch(const FmPatch *patch)
{
    static const char *const results[] = {
        [FM_CHECK_NOT_RUN] = "– not run",
        [FM_CHECK_PASSED] = "✓ passed",
        [FM_CHECK_FAILED] = "✗ **failed**",
    };
    GString *out = g_string_new(NULL);
    fm_compose(out, "**Patch by a %s: review required.** ", fm_author_names[patch->author]);
    if (patch->summary)
        fm_compose(out, "%t ", patch->summary);
    fm_compose(out, "%S; checks do not show that a patch is correct.\n\n%S",
               fm_phrase_checks(patch), fm_markdown_block("diff", patch->diff));
    if (patch->checks->len)
        fm_compose(out, "\n| Check | Result | Evidence |\n|---|---|---|\n");
    FM_EACH(const FmCheck, check, patch->checks)
        fm_compose(out, "| %t | %s | %T |\n", check->name, results[check->result],
                   fm_phrase_line(check->evidence, 400));
    return g_string_free(out, FALSE);
}

static void write_patch(GString *out, const FmFinding *finding, const FmMarkdownOptions *options)
{
    if (finding->patch && !options->without_patch)
        fm_compose(out, "%S", fm_markdown_patch(finding->patch));
}

static void write_impact(GString *out, const FmFinding *finding,
                         G_GNUC_UNUSED const FmMarkdownOptions *options)
{
    const FmAnalysis *analysis = &finding->analysis;
    const GPtrArray *chain = finding->call_chain;
    for (guint index = 0; index < MIN(chain->len, MOST_FRAMES); index++)
        fm_compose(out, "%s%c", index ? " → " : "- **Call chain:** ", chain->pdata[index]);
    if (chain->len)
        fm_compose(out, chain->len > MOST_FRAMES ? " → …\n" : "\n");
    g_autoptr(GPtrArray) places = fm_finding_places(finding);
    for (guint index = 1; index < places->len; index++) {
        const FmFrame *place = places->pdata[index];
        g_autofree char *line = g_strdup_printf("%s:%d", place->path, place->line);
        fm_compose(out, "%s%c (%c)%s", index > 1 ? ", " : "- **The same bug shows in:** ",
                   place->function ? place->function : "?", line,
                   index + 1 == places->len ? "\n" : "");
    }
    if (analysis->reachability)
        fm_compose(out, "- **Reachability:** %t\n", analysis->reachability);
    if (analysis->exploitability)
        fm_compose(out, "- **Exploitability:** %t\n", analysis->exploitability);
    if (analysis->attack_scenario)
        fm_compose(out, "- **Attack scenario:** %t\n", analysis->attack_scenario);
}

static void write_input(GString *out, const FmFinding *finding,
                        G_GNUC_UNUSED const FmMarkdownOptions *options)
{
    if (!finding->input)
        return;
    g_autofree char *dump = fm_phrase_hex_dump(finding->input, MOST_INPUT_BYTES);
    fm_compose(out, "%S, given to the harness %c.\n",
               fm_phrase_count(g_bytes_get_size(finding->input), "byte"), finding->harness.name);
    if (*dump)
        fm_compose(out, "\n%S", fm_markdown_block("text", dump));
}

static void write_listing(GString *out, const char *language, const char *text)
{
    if (!text)
        return;
    g_autofree char *clean = fm_phrase_clean(text);
    g_autofree char *clipped = fm_text_clip(clean, LONGEST_LISTING);
    fm_compose(out, "%S", fm_markdown_block(language, clipped));
}

static void write_test(GString *out, const FmFinding *finding,
                       G_GNUC_UNUSED const FmMarkdownOptions *options)
{
    write_listing(out, fm_language_names[finding->harness.language], finding->regression_test);
}

static void write_report(GString *out, const FmFinding *finding,
                         G_GNUC_UNUSED const FmMarkdownOptions *options)
{
    write_listing(out, "text", finding->crash.report);
}

static void write_history(GString *out, const FmFinding *finding,
                          G_GNUC_UNUSED const FmMarkdownOptions *options)
{
    const GPtrArray *history = finding->history;
    for (guint index = 0; index < history->len; index++) {
        const FmEvent *event = history->pdata[index];
        if (index > 0 && index + MOST_EVENTS <= history->len)
            continue;
        fm_compose(out, "- %t: %t", event->time, event->what);
        if (event->commit)
            fm_compose(out, " at commit %C", short_commit(event->commit));
        fm_compose(out, "\n");
    }
}

static void write_files(GString *out, const FmFinding *finding, const FmMarkdownOptions *options)
{
    for (FmPart part = FM_PART_INPUT; options->in_out_folder && part < FM_PART_COUNT; part++) {
        const char *name = fm_outpath_part_name(finding, part);
        if (name)
            fm_compose(out, "- [%c](%s)\n", name, name);
    }
}

typedef struct {
    const char *title;
    void (*write)(GString *out, const FmFinding *finding, const FmMarkdownOptions *options);
    int need; /* under a limit, the sections with the least give way first */
    bool folded;
} Section;

#define GREATEST_NEED 8

static const Section sections[] = {
    {NULL, write_lead, GREATEST_NEED},
    {NULL, write_verdict, 7},
    {"Root cause", write_cause, 6},
    {"Stack", write_stacks, 3},
    {"Reproduce", write_command, 5},
    {"What it takes", write_calls, 2},
    {"Proposed fix", write_patch, 4},
    {"Reach and impact", write_impact, 2, .folded = true},
    {"Input", write_input, 2, .folded = true},
    {"Regression test", write_test, 0, .folded = true},
    {"Sanitizer's report", write_report, 0, .folded = true},
    {"History", write_history, 1, .folded = true},
    {"Files", write_files, 1},
};

static char *render_section(const Section *section, const FmFinding *finding,
                            const FmMarkdownOptions *options)
{
    g_autoptr(GString) body = g_string_new(NULL);
    section->write(body, finding, options);
    GString *out = g_string_new(NULL);
    if (body->len && section->folded && !options->in_out_folder) {
        fm_compose(out, "<details><summary>%s</summary>\n\n%s\n</details>\n\n", section->title,
                   body->str);
    } else if (body->len) {
        if (section->title)
            fm_compose_heading(out, options->in_out_folder ? options->heading + 1 : 0,
                               g_strdup(section->title));
        fm_compose(out, "%s\n", body->str);
    }
    return g_string_free(out, FALSE);
}

/* Empties the `texts` of the sections that do not fit in `room`. Returns whether there were any. */
static bool fit(GPtrArray *texts, gsize room)
{
    bool cut = false;
    for (int need = GREATEST_NEED; need >= 0; need--) {
        for (guint index = 0; index < texts->len; index++) {
            char *text = texts->pdata[index];
            if (sections[index].need != need)
                continue;
            if (strlen(text) > room) {
                *text = '\0';
                cut = true;
            }
            room -= strlen(text);
        }
    }
    return cut;
}

char *fm_markdown_finding(const FmFinding *finding, const FmMarkdownOptions *options)
{
    static const FmMarkdownOptions defaults;
    options = options ? options : &defaults;
    GString *out = g_string_new(NULL);
    if (options->heading)
        fm_compose_heading(out, options->heading, fm_phrase_title(finding, options->disclose));
    if (finding->withheld && !(options->disclose && finding->crash.type)) {
        fm_compose(out, "Finding %c is %s. %t\n", finding->id, fm_status_names[finding->status],
                   fm_phrase_withheld);
        return g_string_free(out, FALSE);
    }

    g_autoptr(GPtrArray) texts = fm_strings_new();
    for (gsize index = 0; index < G_N_ELEMENTS(sections); index++)
        g_ptr_array_add(texts, render_section(&sections[index], finding, options));
    gsize taken = out->len + strlen(cut_note);
    bool cut = options->limit && fit(texts, options->limit - MIN(options->limit, taken));
    fm_compose(out, "%S%s", fm_strings_join(texts, ""), cut ? cut_note : "");
    return g_string_free(out, FALSE);
}
