#include "agent/toolbox.h"

#include "agent/tools.h"
#include "base/log.h"

#define OUTPUT_LIMIT 24000
#define LARGEST_NUMBER 10000000
#define MOST_PARAMETERS 12

typedef enum {
    TEXT,
    NUMBER,
    SWITCH,
    TEXTS
} Type;
enum {
    OPTIONAL,
    REQUIRED
};

typedef struct {
    const char *name;
    Type type;
    bool required;
    const char *description;
    const char *const *choices;
} Parameter;

typedef struct {
    const char *name;
    FmToolFunction *run;
    unsigned stages;
    const char *description;
    Parameter parameters[MOST_PARAMETERS + 1];
} Tool;

enum {
    FUZZING = FM_STAGE_HARNESS | FM_STAGE_IMPROVE,
    JUDGING = FM_STAGE_ANALYSE | FM_STAGE_PATCH,
    BUILT = FUZZING | JUDGING,
    ANY = BUILT | FM_STAGE_REPAIR,
};

#define ONE_OF(...)       \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }
#define HARNESS                                                 \
    {                                                           \
        "harness", TEXT, REQUIRED, "A name from list_harnesses" \
    }
#define FINDING                                  \
    {                                            \
        "id", TEXT, REQUIRED, "The finding's id" \
    }
#define PATH                                                             \
    {                                                                    \
        "path", TEXT, REQUIRED, "A file, from the top of the repository" \
    }

// clang-format off
static const Tool tools[] = {
    {"list_source", fm_tool_list_source, ANY, "List the repository's files.",
     {{"path", TEXT, OPTIONAL, "Only below this folder"}}},
    {"read_source", fm_tool_read_source, ANY, "Read lines of a file, with their numbers.",
     {PATH, {"line", NUMBER, OPTIONAL, "The first line; default 1"},
      {"count", NUMBER, OPTIONAL, "How many lines; default 200"}}},
    {"search_source", fm_tool_search_source, ANY, "Find the lines that hold a text.",
     {{"text", TEXT, REQUIRED, "Literal text, not a pattern"},
      {"path", TEXT, OPTIONAL, "Only in this file or folder"}}},
    {"read_build_log", fm_tool_read_build_log, FM_STAGE_REPAIR, "Read the end of the build's log."},
    {"set_build_recipe", fm_tool_set_build_recipe, FM_STAGE_REPAIR,
     "Build with a shell command, in a sandbox, from the top of a copy of the repository. It must "
     "compile the library with $CC or $CXX. A recipe that works is kept.",
     {{"command", TEXT, REQUIRED, "The shell command"}}},
    {"list_api", fm_tool_list_api, FUZZING,
     "List the public functions, with the harness that calls each or why none does.",
     {{"unreached", SWITCH, OPTIONAL, "Only those that no input has run"},
      {"text", TEXT, OPTIONAL, "Only those whose declaration holds this text"}}},
    {"call_path", fm_tool_call_path, BUILT,
     "Show the shortest chains of direct calls from public functions to a function.",
     {{"function", TEXT, REQUIRED, "Its name"}}},
    {"list_callers", fm_tool_list_callers, BUILT,
     "Show how the project's tests, examples and programs call a public function, and what they call next.",
     {{"function", TEXT, REQUIRED, "Its name"}}},
    {"read_change", fm_tool_read_change, BUILT,
     "Read the lines that a pull request changes, and see which of them no input has run."},
    {"list_harnesses", fm_tool_list_harnesses, FUZZING, "List the harnesses and how each is doing."},
    {"read_harness", fm_tool_read_harness, FUZZING, "Read a harness's source.", {HARNESS}},
    {"write_harness", fm_tool_write_harness, FUZZING,
     "Compile a harness, try it, and fuzz it from now on if it passes. The name of a written "
     "harness replaces that one, unless the edit loses coverage.",
     {{"name", TEXT, REQUIRED, "Letters, digits and underscores"},
      {"source", TEXT, REQUIRED, "A whole file that defines LLVMFuzzerTestOneInput"},
      {"entry_points", TEXTS, REQUIRED, "The public functions that get the input"},
      {"language", TEXT, OPTIONAL, "Default c", ONE_OF("c", "c++")}}},
    {"write_calls", fm_tool_write_calls, FUZZING,
     "Make a harness of public functions alone. fuzzmend chooses their arguments, tests their "
     "results and frees their objects, and then tries it as write_harness does.",
     {{"name", TEXT, REQUIRED, "Letters, digits and underscores"},
      {"calls", TEXTS, REQUIRED, "The functions' names, in order"},
      {"entry_point", TEXT, REQUIRED, "The one of them that gets the input"}}},
    {"add_command_line", fm_tool_add_command_line, FUZZING,
     "Fuzz one of the project's programs with these arguments too.",
     {HARNESS, {"arguments", TEXT, REQUIRED,
                "As for a shell, with @@ for the input file and @OUT for an output file"}}},
    {"fuzz", fm_tool_fuzz, 0, "Fuzz for a time, then triage the crashes.",
     {{"seconds", NUMBER, REQUIRED, "At most the server's --time"}}},
    {"read_coverage", fm_tool_read_coverage, FUZZING,
     "Show coverage by file, or for one file the functions and lines that never ran.",
     {{"path", TEXT, OPTIONAL, "A source file"}}},
    {"list_gaps", fm_tool_list_gaps, FUZZING,
     "List the branches that were reached but never taken, by the code behind them."},
    {"add_seed", fm_tool_add_seed, FUZZING,
     "Run one input, see what new code it reaches, and add it to a harness's corpus. A crash "
     "becomes a finding. The input is text or hex, then repeat count times, then tail.",
     {HARNESS, {"text", TEXT, OPTIONAL, "The start, as text"},
      {"hex", TEXT, OPTIONAL, "The start, as hex digits"},
      {"repeat", TEXT, OPTIONAL, "Text in which {n} and {n+1} stand for the turn, from 0"},
      {"repeat_hex", TEXT, OPTIONAL, "Bytes to repeat, as hex digits"},
      {"count", NUMBER, OPTIONAL, "How often to repeat"},
      {"tail", TEXT, OPTIONAL, "The end, as text"},
      {"tail_hex", TEXT, OPTIONAL, "The end, as hex digits"}}},
    {"add_tokens", fm_tool_add_tokens, FUZZING, "Add keywords to a harness's dictionary.",
     {HARNESS, {"tokens", TEXTS, REQUIRED, "Each as text, with \\xNN for other bytes"}}},
    {"skip_gap", fm_tool_skip_gap, FM_STAGE_IMPROVE, "Spend no more on a gap.",
     {PATH, {"line", NUMBER, REQUIRED, "The gap's line"}, {"reason", TEXT, REQUIRED, "Why"}}},
    {"list_findings", fm_tool_list_findings, JUDGING, "List the findings."},
    {"read_finding", fm_tool_read_finding, JUDGING,
     "Read a finding: the sanitizer's report, the input, the harness and the analysis.", {FINDING}},
    {"replay_finding", fm_tool_replay_finding, JUDGING, "Run a finding's input again.", {FINDING}},
    {"try_neighbours", fm_tool_try_neighbours, JUDGING,
     "Change each byte of a finding's input, and see which give the bad value.", {FINDING}},
    {"record_analysis", fm_tool_record_analysis, FM_STAGE_ANALYSE,
     "Record your analysis of a finding. The places that it cites are checked against the source.",
     {FINDING,
      {"verdict", TEXT, REQUIRED, "Whose fault it is, and of what kind",
       ONE_OF("vulnerability", "library_hardening", "assertion_failure", "wrong_result", "oom",
              "timeout", "harness_bug", "needs_investigation")},
      {"cwe", TEXT, REQUIRED, "Such as CWE-122"},
      {"severity", TEXT, REQUIRED, "How much harm", ONE_OF("critical", "high", "medium", "low")},
      {"confidence", TEXT, REQUIRED, "How sure you are", ONE_OF("high", "medium", "low")},
      PATH, {"line", NUMBER, REQUIRED, "The line of the root cause"},
      {"function", TEXT, REQUIRED, "The function that holds that line"},
      {"root_cause", TEXT, REQUIRED, "What is wrong there"},
      {"reachability", TEXT, REQUIRED, "How input gets there from the public API"},
      {"exploitability", TEXT, REQUIRED, "What the input controls, and what limits that"},
      {"attack_scenario", TEXT, REQUIRED, "Who could supply such input, and to what effect"}}},
    {"propose_patch", fm_tool_propose_patch, FM_STAGE_PATCH,
     "Apply a patch to a copy and run the checks. One that fails none is attached for review.",
     {FINDING, {"patch", TEXT, REQUIRED, "A unified diff, or search-and-replace edits"},
      {"alternatives", TEXTS, OPTIONAL, "Up to two other patches; the checks choose the best"}}},
};
// clang-format on

static bool is_offered(const Tool *tool, FmStage stage)
{
    return stage == FM_STAGE_MCP || (tool->stages & stage);
}

static const Tool *find_tool(FmStage stage, const char *name)
{
    for (const Tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++) {
        if (is_offered(tool, stage) && g_strcmp0(tool->name, name) == 0)
            return tool;
    }
    return NULL;
}

bool fm_toolbox_has(FmStage stage, const char *name)
{
    return find_tool(stage, name) != NULL;
}

static void describe_parameters(cJSON *schema, const Parameter *parameter)
{
    static const char *const types[] = {"string", "integer", "boolean", "array"};
    fm_json_add_string(schema, "type", "object");
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    cJSON *required = cJSON_AddArrayToObject(schema, "required");
    cJSON_AddFalseToObject(schema, "additionalProperties");
    for (; parameter->name; parameter++) {
        cJSON *property = cJSON_AddObjectToObject(properties, parameter->name);
        fm_json_add_string(property, "type", types[parameter->type]);
        fm_json_add_string(property, "description", parameter->description);
        if (parameter->type == TEXTS)
            fm_json_add_string(cJSON_AddObjectToObject(property, "items"), "type", "string");
        if (parameter->choices)
            cJSON_AddItemToObject(
                property, "enum",
                cJSON_CreateStringArray(parameter->choices,
                                        (int)g_strv_length((char **)parameter->choices)));
        if (parameter->required)
            cJSON_AddItemToArray(required, cJSON_CreateString(parameter->name));
    }
}

cJSON *fm_toolbox_describe(FmStage stage)
{
    cJSON *list = cJSON_CreateArray();
    for (const Tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++) {
        if (!is_offered(tool, stage))
            continue;
        cJSON *entry = cJSON_CreateObject();
        fm_json_add_string(entry, "name", tool->name);
        fm_json_add_string(entry, "description", tool->description);
        describe_parameters(cJSON_AddObjectToObject(entry, "inputSchema"), tool->parameters);
        cJSON_AddItemToArray(list, entry);
    }
    return list;
}

static bool check_value(const Parameter *parameter, const cJSON *value, GError **error)
{
    static const char *const wanted[] = {"a string", "a whole number from 0 to ten million",
                                         "true or false", "an array of strings"};
    bool fits = parameter->type == TEXT     ? cJSON_IsString(value)
                : parameter->type == SWITCH ? cJSON_IsBool(value)
                : parameter->type == TEXTS
                    ? cJSON_IsArray(value)
                    : cJSON_IsNumber(value) && value->valuedouble == value->valueint &&
                          value->valueint >= 0 && value->valueint <= LARGEST_NUMBER;
    const cJSON *item;
    cJSON_ArrayForEach(item, value)
        fits = fits && cJSON_IsString(item);
    if (!fits)
        return fm_fail(error, FM_ERROR_USAGE, "\"%s\" must be %s", parameter->name,
                       wanted[parameter->type]);
    g_autofree char *choices =
        parameter->choices ? g_strjoinv(", ", (char **)parameter->choices) : NULL;
    return !choices || g_strv_contains(parameter->choices, value->valuestring) ||
           fm_fail(error, FM_ERROR_USAGE, "\"%s\" must be one of %s", parameter->name, choices);
}

static bool check_arguments(const Tool *tool, const cJSON *arguments, GError **error)
{
    if (!cJSON_IsObject(arguments))
        return fm_fail(error, FM_ERROR_USAGE, "the arguments must be a JSON object");
    const char *names[MOST_PARAMETERS + 1] = {NULL};
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++) {
        const cJSON *value = fm_json_member(arguments, parameter->name);
        bool given = value && !cJSON_IsNull(value);
        names[parameter - tool->parameters] = parameter->name;
        if (!given && parameter->required)
            return fm_fail(error, FM_ERROR_USAGE, "\"%s\" is missing: %s", parameter->name,
                           parameter->description);
        if (given && !check_value(parameter, value, error))
            return false;
    }
    const cJSON *member;
    cJSON_ArrayForEach(member, arguments) {
        g_autofree char *known = g_strjoinv(", ", (char **)names);
        if (!g_strv_contains(names, member->string))
            return fm_fail(error, FM_ERROR_USAGE, "%s has no argument \"%s\". It has: %s",
                           tool->name, member->string, *known ? known : "none");
    }
    return true;
}

static bool run_tool(FmToolbox *toolbox, const Tool *tool, const cJSON *arguments, GString *out,
                     GError **error)
{
    if (!check_arguments(tool, arguments, error))
        return false;
    /* The tools of the repair stage work on a project that does not build, but need its copy. */
    bool needs_build = !(tool->stages & FM_STAGE_REPAIR);
    bool prepared = !toolbox->prepare || tool->run == fm_tool_set_build_recipe ||
                    toolbox->prepare(toolbox, needs_build ? error : NULL);
    return (prepared || !needs_build) && tool->run(toolbox, arguments, out, error);
}

char *fm_toolbox_call(FmToolbox *toolbox, FmStage stage, const char *name, const cJSON *arguments,
                      bool *failed)
{
    const Tool *tool = find_tool(stage, name);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    *failed = !tool || !run_tool(toolbox, tool, arguments, out, &error);
    if (!tool)
        g_string_append_printf(out, "there is no tool \"%s\" at this stage", name);
    else if (error)
        g_string_append(out, error->message);
    g_autofree char *redacted = fm_log_redact(out->len ? out->str : "Nothing.");
    g_autofree char *clipped = fm_text_clip(redacted, OUTPUT_LIMIT);
    return g_strconcat(clipped,
                       strlen(redacted) > OUTPUT_LIMIT ? "\n[Cut here. Ask for less.]" : "", NULL);
}
