#include "report/sarif.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "report/bundle.h"
#include "report/compose.h"
#include "report/markdown.h"
#include "report/output.h"
#include "report/phrase.h"

#define SCHEMA                                                                         \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-" \
    "2.1.0.json"

/* GitHub keeps no more than these. */
#define MOST_RESULTS 5000
#define MOST_TAGS 10
#define MOST_STEPS 100

#define LONGEST_NAME 200
#define LONGEST_COMMAND (48 * FM_KIB)
#define LONGEST_DIFF (16 * FM_KIB)
#define MOST_INPUT_BYTES (3 * FM_KIB)

static const char *const security_severities[] = {
    [FM_LEVEL_CRITICAL] = "9.5",
    [FM_LEVEL_HIGH] = "8.0",
    [FM_LEVEL_MEDIUM] = "5.5",
    [FM_LEVEL_LOW] = "2.0",
};

/* The verdicts that have no level get no alert. */
static const char *const levels[FM_VERDICT_NEEDS_INVESTIGATION + 1] = {
    [FM_VERDICT_VULNERABILITY] = "error",       [FM_VERDICT_ASSERTION_FAILURE] = "error",
    [FM_VERDICT_LIBRARY_HARDENING] = "warning", [FM_VERDICT_OOM] = "warning",
    [FM_VERDICT_WRONG_RESULT] = "warning",      [FM_VERDICT_TIMEOUT] = "warning",
    [FM_VERDICT_NEEDS_INVESTIGATION] = "note",
};

static bool is_in_repository(const FmFrame *frame)
{
    return frame->path && fm_path_is_confined(frame->path);
}

bool fm_sarif_has_alert(const FmFinding *finding)
{
    return fm_finding_is_open(finding) && !fm_output_is_redacted(finding) &&
           levels[finding->verdict] && is_in_repository(&finding->location);
}

static cJSON *append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static cJSON *add_message(cJSON *parent, const char *name, const char *text)
{
    cJSON *message = cJSON_AddObjectToObject(parent, name);
    cJSON_AddStringToObject(message, "text", text);
    return message;
}

/* GitHub takes the severity from the rule, so each type has a rule for each severity. */
static char *rule_id(const FmFinding *finding)
{
    g_autofree char *type =
        fm_phrase_line(finding->crash.type ? finding->crash.type : "crash", LONGEST_NAME);
    g_strcanon(type, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-');
    return g_strdup_printf("%s/%s", type, fm_level_names[finding->severity]);
}

static void add_rule(cJSON *rules, const char *id, const FmFinding *finding)
{
    g_autofree char *type = g_strndup(id, strcspn(id, "/"));
    g_autofree char *brief = g_strdup_printf("%s found by fuzzing", type);
    g_autofree char *full =
        g_strdup_printf("An input makes the project fail with %s. Its severity is %s.", type,
                        fm_level_names[finding->severity]);
    cJSON *rule = append_object(rules);
    cJSON_AddStringToObject(rule, "id", id);
    cJSON_AddStringToObject(rule, "name", type);
    add_message(rule, "shortDescription", brief);
    add_message(rule, "fullDescription", full);
    const char *help = fm_asset("report/alert-help.md");
    cJSON_AddStringToObject(add_message(rule, "help", help), "markdown", help);
    cJSON *properties = cJSON_AddObjectToObject(rule, "properties");
    cJSON_AddStringToObject(properties, "security-severity",
                            security_severities[finding->severity]);
    const char *const tags[] = {"security", "fuzzing"};
    cJSON_AddItemToObject(properties, "tags", cJSON_CreateStringArray(tags, G_N_ELEMENTS(tags)));
}

static void tag_with_cwe(cJSON *rule, const char *cwe)
{
    guint64 number;
    if (!cwe || !g_str_has_prefix(cwe, "CWE-") ||
        !g_ascii_string_to_unsigned(cwe + strlen("CWE-"), 10, 1, G_MAXUINT16, &number, NULL))
        return;
    g_autofree char *wanted = g_strdup_printf("external/cwe/cwe-%03d", (int)number);
    cJSON *tags = cJSON_GetObjectItem(cJSON_GetObjectItem(rule, "properties"), "tags");
    for (const cJSON *tag = tags->child; tag; tag = tag->next) {
        if (g_str_equal(tag->valuestring, wanted))
            return;
    }
    if (cJSON_GetArraySize(tags) < MOST_TAGS)
        cJSON_AddItemToArray(tags, cJSON_CreateString(wanted));
}

/* Adds the rule unless it is there, and returns its index. */
static int declare_rule(cJSON *rules, const char *id, const FmFinding *finding)
{
    int index = 0;
    for (const cJSON *rule = rules->child; rule && !g_str_equal(fm_json_string(rule, "id"), id);
         rule = rule->next)
        index++;
    if (index == cJSON_GetArraySize(rules))
        add_rule(rules, id, finding);
    tag_with_cwe(cJSON_GetArrayItem(rules, index), finding->cwe);
    return index;
}

static void set_location(cJSON *location, const FmFrame *frame)
{
    cJSON *physical = cJSON_AddObjectToObject(location, "physicalLocation");
    g_autofree char *uri = g_uri_escape_string(frame->path, "/", FALSE);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(physical, "artifactLocation"), "uri", uri);
    cJSON *region = cJSON_AddObjectToObject(physical, "region");
    cJSON_AddNumberToObject(region, "startLine", MAX(frame->line, 1));
    cJSON_AddNumberToObject(region, "startColumn", MAX(frame->column, 1));
    cJSON_AddNumberToObject(region, "endLine", MAX(frame->line, 1));
    cJSON_AddNumberToObject(region, "endColumn", MAX(frame->column, 1) + 1.0);
}

/* The project's own frames, innermost first. */
static GPtrArray *project_frames(const GPtrArray *stack)
{
    GPtrArray *frames = g_ptr_array_new();
    FM_EACH(FmFrame, frame, stack) {
        if (frame->owner == FM_OWNER_PROJECT && is_in_repository(frame) && frames->len < MOST_STEPS)
            g_ptr_array_add(frames, frame);
    }
    return frames;
}

static void add_flow(cJSON *flows, const char *title, const GPtrArray *stack)
{
    g_autoptr(GPtrArray) frames = project_frames(stack);
    if (!frames->len)
        return;
    cJSON *flow = append_object(flows);
    add_message(flow, "message", title);
    cJSON *thread = append_object(cJSON_AddArrayToObject(flow, "threadFlows"));
    cJSON *steps = cJSON_AddArrayToObject(thread, "locations");
    for (guint index = frames->len; index-- > 0;) {
        const FmFrame *frame = frames->pdata[index];
        cJSON *location = cJSON_AddObjectToObject(append_object(steps), "location");
        g_autofree char *function = fm_markdown_text(frame->function ? frame->function : "?");
        set_location(location, frame);
        add_message(location, "message", function);
    }
}

/* Adds the top of `stack` as a related place, and a sentence that links to it. */
static void add_related(cJSON *related, GString *text, const char *verb, const GPtrArray *stack)
{
    g_autoptr(GPtrArray) frames = project_frames(stack);
    if (!frames->len)
        return;
    cJSON *location = append_object(related);
    int id = cJSON_GetArraySize(related);
    cJSON_AddNumberToObject(location, "id", id);
    set_location(location, frames->pdata[0]);
    add_message(location, "message", verb);
    fm_compose(text, " The memory was [%s here](%d).", verb, id);
}

static void write_reproducer(GString *text, const FmFinding *finding)
{
    gsize size = 0;
    const guchar *input = finding->input ? g_bytes_get_data(finding->input, &size) : NULL;
    if (size > 0 && size <= MOST_INPUT_BYTES)
        fm_compose(text, "\n\nThe input, in base64: `%S`", g_base64_encode(input, size));
    g_autofree char *command = fm_bundle_command(finding, LONGEST_COMMAND);
    if (command)
        fm_compose(text, "\n\nReproduce it in a checkout of this commit:\n\n%S",
                   fm_markdown_block("sh", command));
    else
        fm_compose(text, "\n\nReproduce it where the run's state is: `fuzzmend reproduce %s`\n",
                   finding->id);
}

static void write_patch(GString *text, const FmPatch *patch)
{
    if (!patch || !patch->diff)
        return;
    fm_compose(text, "\nProposed patch, review required (%S)", fm_phrase_checks(patch));
    if (strlen(patch->diff) <= LONGEST_DIFF)
        fm_compose(text, ":\n\n%S", fm_markdown_block("diff", patch->diff));
    else
        fm_compose(text, ". It is too long to show here; the run's report has it.\n");
}

#define NO_DIGEST "000000000000"

static const char *as_digest(const char *text)
{
    return text && g_regex_match_simple("^[0-9a-f]{12}\\z", text, G_REGEX_RAW, 0) ? text
                                                                                  : NO_DIGEST;
}

static const char *real_id(const FmFinding *finding)
{
    return finding->private_id ? finding->private_id : finding->id;
}

static void write_reference(GString *text, const FmFinding *finding)
{
    g_string_append_printf(text, "\n\nReference fm%s%s%s%s", as_digest(real_id(finding)),
                           as_digest(finding->alias), as_digest(finding->crash.id),
                           as_digest(finding->crash.function_digest));
}

FmFinding *fm_sarif_read_reference(const char *text)
{
    /* An alert that is older than references has only its id. */
    g_autoptr(GRegex) pattern =
        g_regex_new("(?s)^(?|.*\\bfm([0-9a-f]{12})([0-9a-f]{12})([0-9a-f]{12})([0-9a-f]{12})\\b|.*?"
                    "\\bFinding ([0-9a-f]{12})\\b)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(pattern, text, 0, &match))
        return NULL;
    FmFinding *finding = fm_finding_new();
    char **parts[] = {&finding->id, &finding->alias, &finding->crash.id,
                      &finding->crash.function_digest};
    for (int i = 0; i < (int)G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_match_info_fetch(match, i + 1);
        *parts[i] = part && *part && (i == 0 || !g_str_equal(part, NO_DIGEST))
                        ? g_steal_pointer(&part)
                        : NULL;
    }
    return finding;
}

/* A pull request's workflow can read alerts, so this tells no more than any scanner's would. */
static void add_withheld_text(cJSON *result, const FmFinding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name = finding->alias ? finding->alias : finding->id;
    fm_compose(text,
               "A crash of the kind %t. This is the withheld finding %t: fuzzmend fetch %t gets "
               "its reproducer and patch.",
               finding->crash.type ? finding->crash.type : "crash", name, name);
    write_reference(text, finding);
    add_message(result, "message", text->str);
}

static void add_text(cJSON *result, const FmFinding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    fm_compose(text, "%T", fm_phrase_fault(finding));
    if (finding->location.function)
        fm_compose(text, " in %t", finding->location.function);
    fm_compose(text, ".");
    if (finding->analysis.root_cause)
        fm_compose(text, " %t", finding->analysis.root_cause);
    cJSON *related = cJSON_AddArrayToObject(result, "relatedLocations");
    add_related(related, text, "allocated", finding->crash.allocation);
    add_related(related, text, "freed", finding->crash.release);
    fm_compose(text, "\n\nFinding %s: %s, with %s confidence.", finding->id,
               fm_verdict_names[finding->verdict], fm_level_names[finding->confidence]);
    write_reproducer(text, finding);
    write_patch(text, finding->patch);
    write_reference(text, finding);
    add_message(result, "message", text->str);
}

static void add_result(cJSON *results, cJSON *rules, const FmFinding *finding)
{
    cJSON *result = append_object(results);
    g_autofree char *id = rule_id(finding);
    cJSON_AddStringToObject(result, "ruleId", id);
    cJSON_AddNumberToObject(result, "ruleIndex", declare_rule(rules, id, finding));
    cJSON_AddStringToObject(result, "level", levels[finding->verdict]);
    set_location(append_object(cJSON_AddArrayToObject(result, "locations")), &finding->location);
    /* GitHub reads no other fingerprint. The id outlives moved lines, as an alert should. */
    cJSON_AddStringToObject(cJSON_AddObjectToObject(result, "partialFingerprints"),
                            "primaryLocationLineHash", real_id(finding));
    if (finding->withheld) {
        add_withheld_text(result, finding);
        return;
    }
    if (finding->recalled && finding->analysis.root_cause) {
        add_message(result, "message", finding->analysis.root_cause);
        return;
    }
    add_text(result, finding);
    cJSON *flows = cJSON_AddArrayToObject(result, "codeFlows");
    add_flow(flows, "Calls that lead to the crash", finding->crash.stack);
    g_autoptr(GPtrArray) trail = g_ptr_array_new();
    g_ptr_array_extend(trail, finding->evidence.trail, NULL, NULL);
    if (trail->len > 0 && fm_crash_site(&finding->crash))
        g_ptr_array_insert(trail, 0, (FmFrame *)fm_crash_site(&finding->crash));
    add_flow(flows, "Where the bad value comes from", trail);
    add_flow(flows, "Calls that freed the memory", finding->crash.release);
    add_flow(flows, "Calls that allocated the memory", finding->crash.allocation);
}

char *fm_sarif_render(const FmReport *report, const char *category)
{
    g_autoptr(cJSON) log = cJSON_CreateObject();
    cJSON_AddStringToObject(log, "$schema", SCHEMA);
    cJSON_AddStringToObject(log, "version", "2.1.0");
    cJSON *run = append_object(cJSON_AddArrayToObject(log, "runs"));
    cJSON *driver = cJSON_AddObjectToObject(cJSON_AddObjectToObject(run, "tool"), "driver");
    cJSON_AddStringToObject(driver, "name", "fuzzmend");
    cJSON_AddStringToObject(driver, "semanticVersion", FM_VERSION);
    cJSON *rules = cJSON_AddArrayToObject(driver, "rules");

    /* GitHub's category is whatever precedes the last slash. */
    g_autofree char *analysis = g_build_path("/", "fuzzmend", category ? category : "", "/", NULL);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(run, "automationDetails"), "id", analysis);

    cJSON *results = cJSON_AddArrayToObject(run, "results");
    int count = 0;
    FM_EACH(const FmFinding, finding, report->findings) {
        /* Results for another branch can show as annotations, which anybody sees. */
        if (fm_sarif_has_alert(finding) && (!finding->withheld || report->run.default_branch) &&
            count++ < MOST_RESULTS)
            add_result(results, rules, finding);
    }
    return fm_json_print(log, true);
}
