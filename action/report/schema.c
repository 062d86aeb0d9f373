#include "report/schema.h"

#include "base/file.h"
#include "report/outpath.h"
#include "report/output.h"
#include "report/phrase.h"

#define SCHEMA 1

/*
 * One member of the document and its place in a record's own JSON. Only what these tables name is
 * published, so that a record can change without changing the interface.
 */
typedef struct Member {
    const char *published;
    const char *stored;        /* NULL for the same path */
    const struct Member *each; /* for a list, the members of its items */
} Member;

static const Member frame_members[] = {{"function"}, {"path"},  {"line"},
                                       {"column"},   {"owner"}, {0}};

static const Member finding_members[] = {
    {"id"},
    {"status"},
    {"introduced"},
    {"introduced_by"},
    {"withheld"},
    {"alias"},
    {"disclosed"},
    {"recalled"},
    {"own_code", "evidence.is_own_code"},
    {"verdict"},
    {"rule_verdict"},
    {"verdict_reason"},
    {"calls", "evidence.program"},
    {"type", "crash.type"},
    {"cwe"},
    {"severity"},
    {"confidence"},
    {"analysis.author"},
    {"analysis.root_cause"},
    {"analysis.reachability"},
    {"analysis.exploitability"},
    {"analysis.attack_scenario"},
    {"location.path"},
    {"location.line"},
    {"location.column"},
    {"location.function"},
    {"stack", "crash.stack", frame_members},
    {"call_chain"},
    {"crash.id"},
    {"crash.function_digest"},
    {"crash.message"},
    {"crash.access"},
    {"crash.access_size"},
    {"crash.region_size"},
    {"crash.region_offset"},
    {"crash.variable"},
    {"crash.allocation", NULL, frame_members},
    {"crash.release", NULL, frame_members},
    {"crash.report"},
    {"harness", "harness.name"},
    {"target.origin", "harness.origin"},
    {"target.language", "harness.language"},
    {"target.path", "harness.path"},
    {"target.entry_points", "harness.entry_points"},
    {"target.isolated", "harness.isolated"},
    {"occurrences", NULL,
     (const Member[]){{"path", "place.path"},
                      {"line", "place.line"},
                      {"function", "place.function"},
                      {"id", "crash_id"},
                      {0}}},
    {"duplicate_of"},
    {"dismissal"},
    {"history", NULL, (const Member[]){{"time"}, {"commit"}, {"what"}, {0}}},
    {0},
};

static const Member harness_members[] = {
    {"name", "harness.name"},
    {"origin", "harness.origin"},
    {"language", "harness.language"},
    {"path", "harness.path"},
    {"entry_points", "harness.entry_points"},
    {"retired", "harness.retired"},
    {"activity"},
    {"executions"},
    {"executions_per_second"},
    {"seconds"},
    {"corpus.restored", "restored"},
    {"corpus.saved", "saved"},
    {"coverage"},
    {0},
};

static const Member round_members[] = {{"run"},      {"number"},     {"harness"}, {"time"},
                                       {"seconds"},  {"executions"}, {"corpus"},  {"crashes"},
                                       {"coverage"}, {"note"},       {0}};
static const Member earlier_run_members[] = {{"number"},     {"started"},  {"commit"},
                                             {"executions"}, {"coverage"}, {"open_findings"},
                                             {"failed"},     {0}};
static const Member gap_members[] = {{"path"},         {"line"},   {"function"}, {"guard"},
                                     {"lines_behind"}, {"action"}, {0}};
static const Member entry_point_members[] = {{"function"}, {"path"}, {"line"}, {"signature"},
                                             {"harness"},  {"note"}, {0}};
static const Member lines_members[] = {{"path"}, {"lines"}, {0}};
static const Member expense_members[] = {{"name"}, {"seconds"}, {0}};

static const Member report_members[] = {
    {"run.number"},
    {"run.project"},
    {"run.started"},
    {"run.commit"},
    {"run.base"},
    {"run.shard"},
    {"run.build_system"},
    {"run.default_branch"},
    {"run.seconds.build", "run.build_seconds"},
    {"run.seconds.total", "run.total_seconds"},
    {"run.executions"},
    {"run.open_findings"},
    {"run.failed"},
    {"run.incomplete"},
    {"run.aborted"},
    {"run.reason"},
    {"run.failing"},
    {"run.fail_on"},
    {"run.fail_verdicts"},
    {"run.warnings"},
    {"coverage", "coverage.totals"},
    {"harnesses", NULL, harness_members},
    {"findings", NULL, finding_members},
    {"changes.lines", "changed", lines_members},
    {"changes.unreached", "unreached", lines_members},
    {"gaps", NULL, gap_members},
    {"entry_points", NULL, entry_point_members},
    {"rounds", NULL, round_members},
    {"earlier_runs", NULL, earlier_run_members},
    {"time.stages", "stages", expense_members},
    {"time.cores", "core_time", expense_members},
    {"usage.provider"},
    {"usage.model"},
    {"usage.requests"},
    {"usage.input_tokens"},
    {"usage.cached_tokens"},
    {"usage.output_tokens"},
    {0},
};

/* Follows a dotted path to the object that holds its last name, adding the objects it lacks. */
static cJSON *find_holder(cJSON *object, const char **path)
{
    for (const char *dot; cJSON_IsObject(object) && (dot = strchr(*path, '.')); *path = dot + 1) {
        g_autofree char *name = g_strndup(*path, dot - *path);
        cJSON *inner = cJSON_GetObjectItemCaseSensitive(object, name);
        object = inner ? inner : cJSON_AddObjectToObject(object, name);
    }
    return cJSON_IsObject(object) ? object : NULL;
}

static cJSON *take(cJSON *object, const char *path)
{
    cJSON *holder = find_holder(object, &path);
    return holder ? cJSON_DetachItemFromObjectCaseSensitive(holder, path) : NULL;
}

/* Replaces what is at `path`, in its place. A NULL `value` is null. */
static void put(cJSON *object, const char *path, cJSON *value)
{
    cJSON *holder = find_holder(object, &path);
    value = value ? value : cJSON_CreateNull();
    if (fm_json_member(holder, path))
        cJSON_ReplaceItemInObjectCaseSensitive(holder, path, value);
    else
        cJSON_AddItemToObject(holder, path, value);
}

/* Frees `text`. */
static void put_text(cJSON *object, const char *path, char *text)
{
    put(object, path, text ? cJSON_CreateString(text) : NULL);
    g_free(text);
}

/* Moves the `members` of `from` into a new object, to their published or their stored places. */
static cJSON *reshape(cJSON *from, const Member *members, bool publishing)
{
    cJSON *to = cJSON_CreateObject();
    for (const Member *member = members; member->published; member++) {
        const char *stored = member->stored ? member->stored : member->published;
        cJSON *value = take(from, publishing ? stored : member->published);
        if (member->each && cJSON_IsArray(value)) {
            g_autoptr(cJSON) items = value;
            value = cJSON_CreateArray();
            for (cJSON *item = items->child; item; item = item->next)
                cJSON_AddItemToArray(value, reshape(item, member->each, publishing));
        }
        put(to, publishing ? member->published : stored, value);
    }
    return to;
}

/* A record keeps a string that is not UTF-8 as {"base64": ...}. The document has it as text. */
static void unwrap_strings(cJSON *json)
{
    const char *wrapped = fm_json_string(json, "base64");
    if (!wrapped) {
        for (cJSON *child = json->child; child; child = child->next)
            unwrap_strings(child);
        return;
    }
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(wrapped, &size);
    g_autofree char *latin = g_strndup((char *)bytes, size);
    g_autofree char *text = fm_phrase_clean(latin);
    g_autoptr(cJSON) string = cJSON_CreateString(text);
    g_clear_pointer(&json->child, cJSON_Delete);
    json->type = cJSON_String | (json->type & cJSON_StringIsConst);
    json->valuestring = g_steal_pointer(&string->valuestring);
}

static cJSON *write_patch(const FmFinding *finding)
{
    const FmPatch *patch = finding->patch;
    if (!patch)
        return NULL;
    g_autoptr(cJSON) stored = fm_record_to_json(&fm_patch_type, patch);
    cJSON *json = reshape(stored, (const Member[]){{"diff"}, {"author"}, {"summary"}, {0}}, true);
    put_text(json, "path", fm_outpath_of_part(finding, FM_PART_PATCH));
    cJSON_AddTrueToObject(json, "review_required");
    cJSON *results = cJSON_AddObjectToObject(json, "checks");
    cJSON *evidence = cJSON_AddObjectToObject(json, "evidence");
    FM_EACH(const FmCheck, check, patch->checks) {
        g_autofree char *name = fm_phrase_clean(check->name);
        fm_json_add_string(results, name, fm_check_result_names[check->result]);
        fm_json_add_string(evidence, name, check->evidence);
    }
    return json;
}

/* A path outside the repository says nothing to a reader, and something of the machine. */
static void drop_outside_paths(const cJSON *stack)
{
    for (cJSON *frame = stack->child; frame; frame = frame->next) {
        const char *path = fm_json_string(frame, "path");
        if (path && !fm_path_is_confined(path))
            put(frame, "path", NULL);
    }
}

static void finish_finding(cJSON *json, const FmFinding *finding)
{
    put(json, "introduced",
        finding->introduced == FM_INTRODUCED_UNKNOWN
            ? NULL
            : cJSON_CreateBool(finding->introduced == FM_INTRODUCED_YES));
    drop_outside_paths(fm_json_member(json, "stack"));
    drop_outside_paths(fm_json_member(fm_json_member(json, "crash"), "allocation"));
    drop_outside_paths(fm_json_member(fm_json_member(json, "crash"), "release"));
    const cJSON *history = fm_json_member(json, "history");
    put(json, "first_seen", cJSON_Duplicate(history->child, true));
    put_text(json, "report", fm_outpath_of_part(finding, FM_PART_REPORT));
    put_text(json, "reproducer", fm_outpath_of_part(finding, FM_PART_INPUT));
    put_text(json, "bundle", fm_outpath_of_part(finding, FM_PART_BUNDLE));
    put_text(json, "target.source", fm_outpath_of_part(finding, FM_PART_HARNESS));
    put_text(json, "regression_test", fm_outpath_of_part(finding, FM_PART_TEST));
    put(json, "patch", write_patch(finding));

    static const char *const unknown[] = {"verdict",  "rule_verdict", "severity", "confidence",
                                          "analysis", "location",     "crash",    "target"};
    for (gsize index = 0; fm_output_is_redacted(finding) && index < G_N_ELEMENTS(unknown); index++)
        put(json, unknown[index], NULL);
}

cJSON *fm_schema_write(const FmReport *report)
{
    /* The bulky lists that the document leaves out are not worth converting. */
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    FmReport light = *report;
    light.coverage.files = light.functions = light.recipes = none;
    g_autoptr(cJSON) stored = fm_record_to_json(&fm_report_type, &light);
    g_autoptr(cJSON) members = reshape(stored, report_members, true);

    cJSON *document = cJSON_CreateObject();
    cJSON_AddNumberToObject(document, "schema", SCHEMA);
    for (cJSON *member; (member = cJSON_DetachItemFromArray(members, 0));)
        cJSON_AddItemToArray(document, member);

    cJSON *json = fm_json_member(document, "findings")->child;
    for (guint index = 0; json; json = json->next)
        finish_finding(json, report->findings->pdata[index++]);
    json = fm_json_member(document, "harnesses")->child;
    for (guint index = 0; json; json = json->next) {
        const FmProgress *progress = report->harnesses->pdata[index++];
        put_text(json, "corpus.path", g_strconcat("corpus/", progress->harness.name, NULL));
        put_text(json, "source", fm_outpath_of_harness(&progress->harness));
    }
    unwrap_strings(document);
    return document;
}

/* The patch of a published finding, as a record's JSON. */
static cJSON *read_patch(cJSON *finding)
{
    cJSON *patch = take(finding, "patch");
    g_autoptr(cJSON) results = take(patch, "checks");
    if (!cJSON_IsObject(results))
        return patch ? patch : cJSON_CreateNull();
    cJSON *checks = cJSON_AddArrayToObject(patch, "checks");
    for (const cJSON *result = results->child; result; result = result->next) {
        cJSON *check = cJSON_CreateObject();
        fm_json_add_string(check, "name", result->string);
        fm_json_add_string(check, "result", cJSON_GetStringValue(result));
        fm_json_add_string(check, "evidence",
                           fm_json_string(fm_json_member(patch, "evidence"), result->string));
        cJSON_AddItemToArray(checks, check);
    }
    return patch;
}

static cJSON *read_finding(cJSON *published)
{
    cJSON *stored = reshape(published, finding_members, false);
    const cJSON *introduced = fm_json_member(stored, "introduced");
    if (cJSON_IsBool(introduced))
        put_text(stored, "introduced",
                 g_strdup(fm_introduced_names[cJSON_IsTrue(introduced) ? FM_INTRODUCED_YES
                                                                       : FM_INTRODUCED_NO]));
    put_text(stored, "location.owner", g_strdup(fm_owner_names[FM_OWNER_PROJECT]));
    put(stored, "patch", read_patch(published));
    return stored;
}

static bool check_names(const FmReport *report, GError **error)
{
    FM_EACH(const FmFinding, finding, report->findings) {
        if (!fm_outpath_is_name(finding->id))
            return fm_fail(error, FM_ERROR_USAGE, "a finding's id is missing or not valid");
    }
    FM_EACH(const FmProgress, progress, report->harnesses) {
        if (!progress->harness.name)
            return fm_fail(error, FM_ERROR_USAGE, "a harness has no name");
    }
    return true;
}

FmReport *fm_schema_read(const cJSON *published, GError **error)
{
    g_autoptr(cJSON) document = cJSON_Duplicate(published, true);
    gint64 schema = fm_json_integer(document, "schema");
    g_autoptr(cJSON) findings = take(document, "findings");
    if (schema != SCHEMA || !cJSON_IsArray(findings)) {
        fm_fail(error, FM_ERROR_USAGE, "%s",
                schema > SCHEMA ? "a newer fuzzmend wrote it"
                                : "it lacks \"schema\" or \"findings\"");
        return NULL;
    }
    g_autoptr(cJSON) stored = reshape(document, report_members, false);
    cJSON *list = cJSON_CreateArray();
    for (cJSON *finding = findings->child; finding; finding = finding->next)
        cJSON_AddItemToArray(list, read_finding(finding));
    put(stored, "findings", list);

    g_autoptr(FmReport) report = fm_record_from_json(&fm_report_type, stored, error);
    if (!report || !check_names(report, error))
        return NULL;
    report->run.coverage = report->coverage.totals;
    return g_steal_pointer(&report);
}
