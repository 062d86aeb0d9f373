#include "harness/write.h"

#include <string.h>

#include "base/asset.h"
#include "harness/words.h"

enum {
    INDENT = 4,
    WIDTH = 100
};

/* The forms of the input that steps may mention. Each is made only where one does. */
static const struct {
    const char *name;
    const char *setup;
    const char *cleanup;
} locals[] = {
    {"input_bytes", "uint8_t *input_bytes = fuzz_copy(data, size);", "free(input_bytes);"},
    {"input_terminated", "uint8_t *input_terminated = fuzz_terminated(data, size);",
     "free(input_terminated);"},
    {"input_head", "uint8_t *input_head = fuzz_copy(data, cut);", "free(input_head);"},
    {"input_tail", "uint8_t *input_tail = fuzz_copy(data + cut, size - cut);", "free(input_tail);"},
    {"input_text", "char *input_text = fuzz_string(data, size);", "free(input_text);"},
    {"input_fp", "FILE *input_fp = fdopen(fuzz_file(data, size), \"rb\");", "fclose(input_fp);"},
    {"input_fd", "int input_fd = fuzz_file(data, size);", "close(input_fd);"},
    {"input_path",
     "int backing = fuzz_file(data, size);\nchar input_path[32];\n"
     "snprintf(input_path, sizeof input_path, \"/proc/self/fd/%d\", backing);",
     "close(backing);"},
    {"input_socket", "int peer, input_socket = fuzz_socket(data, size, &peer);",
     "close(input_socket);\nclose(peer);"},
    {"input_istream", "std::istringstream input_istream(std::string(data, data + size));", NULL},
    {"subject_bytes", "uint8_t *subject_bytes = fuzz_copy(fuzz_subject, fuzz_subject_size);",
     "free(subject_bytes);"},
    {"subject_text", "char *subject_text = fuzz_string(fuzz_subject, fuzz_subject_size);",
     "free(subject_text);"},
};

/* Each is the asset harness/NAME.c, and may use those before it. */
static const char *const helpers[] = {
    "fuzz_option", "fuzz_flag",       "fuzz_bits",   "fuzz_number",       "fuzz_subject",
    "fuzz_copy",   "fuzz_terminated", "fuzz_string", "fuzz_file",         "fuzz_socket",
    "fuzz_read",   "fuzz_space",      "fuzz_sink",   "fuzz_is_first_run",
};

typedef struct {
    const FmStep *step;
    bool releases;
} Origin;

typedef struct {
    const FmCallPlan *plan;
    GString *text;
    GArray *origins; /* Origin, for each line */
    Origin origin;
    int depth;
    bool is_in_follow_up;
} Writer;

static void writer_clear(Writer *writer)
{
    g_string_free(writer->text, TRUE);
    g_array_unref(writer->origins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static Writer writer_new(const FmCallPlan *plan)
{
    return (Writer){plan, g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(Origin)),
                    .depth = 1};
}

/* Where to break a line that is too long: after its last comma that fits, outside a string. */
static size_t find_break(const char *line, size_t room)
{
    size_t found = 0;
    bool is_quoted = false;
    for (size_t i = 0; strlen(line) > room && line[i] && (i < room || !found); i++) {
        is_quoted ^= line[i] == '"' && (i == 0 || line[i - 1] != '\\');

        if (is_quoted || i == 0 || line[i + 1] != ' ')
            continue;
        size_t start = i;
        while (start > 1 && g_ascii_isdigit(line[start - 1]))
            start--;
        bool splits_helper = start < i && line[start - 1] == '(';
        if ((line[i] == ',' && !splits_helper) || (line[i] == '|' && line[i - 1] == ' '))
            found = i + 1;
    }
    return found;
}

G_GNUC_PRINTF(2, 3) static void put(Writer *writer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        int indent = writer->depth * INDENT;
        for (const char *rest = *line; *rest; indent = (writer->depth + 2) * INDENT) {
            size_t length = find_break(rest, (size_t)MAX(WIDTH - indent, 40));
            size_t shown = length ? length : strlen(rest);
            g_string_append_printf(writer->text, "%*s%.*s\n", indent, "", (int)shown, rest);
            g_array_append_val(writer->origins, writer->origin);
            rest += shown + (length > 0);
        }
    }
}

static void put_all(Writer *writer, const GPtrArray *lines)
{
    FM_EACH(const char, line, lines)
        put(writer, "%s", line);
}

static void open_block(Writer *writer, const char *keyword, const char *expression)
{
    if (expression)
        put(writer, "%s (%s) {", keyword, expression);
    else
        put(writer, "%s {", keyword);
    writer->depth++;
}

static void close_block(Writer *writer)
{
    writer->depth--;
    put(writer, "}");
}

static void close_try(Writer *writer)
{
    writer->depth--;
    put(writer, "} catch (...) {\n}");
}

static void append_call(GString *text, const FmStep *step)
{
    g_string_append(text, step->callee);
    /* With empty parentheses, a constructor's line would declare a function. */
    bool declares = strchr(step->callee, ' ') && !g_str_has_prefix(step->callee, "new ");
    if (declares && step->arguments->len == 0)
        return;
    g_string_append_c(text, '(');
    FM_EACH(const FmArgument, argument, step->arguments)
        g_string_append_printf(text, "%s%s", argument == step->arguments->pdata[0] ? "" : ", ",
                               argument->text);
    g_string_append_c(text, ')');
}

static char *call_of(const FmStep *step)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < step->alternatives->len; i++) {
        g_string_append_printf(text, "%sfuzz_option(%d) %% %u == %u ? ", i ? "" : "\n    ",
                               step->choice - 1, step->alternatives->len + 1, i + 1);
        append_call(text, step->alternatives->pdata[i]);
        g_string_append(text, " :\n    ");
    }
    append_call(text, step);
    return g_string_free(text, FALSE);
}

/* Writes the call unless it is part of the test that it returns, which may be NULL. */
static char *put_call(Writer *writer, const FmStep *step, bool is_tested)
{
    if (!step->callee)
        return g_strdup(is_tested ? step->guard : NULL);
    g_autofree char *call = call_of(step);
    bool has_choice = step->alternatives->len > 0;
    if (is_tested && step->test && !step->result) {
        return g_strconcat(step->bypass ? step->bypass : "", step->bypass ? " || " : "",
                           has_choice ? "(" : "", call, has_choice ? ")" : "",
                           *step->test ? " " : "", step->test, step->guard ? " && " : "",
                           step->guard, NULL);
    }
    if (step->result && is_tested)
        put(writer, "%s =%s%s;", step->result, has_choice ? "" : " ", call);
    else if (step->bypass)
        put(writer, "if (!(%s))\n    %s;", step->bypass, call);
    else
        put(writer, "%s;", call);
    return g_strdup(is_tested ? step->guard : NULL);
}

static void put_step(Writer *writer, const FmStep *step);

static void put_inside(Writer *writer, const FmStep *step)
{
    bool protects = writer->plan->expects_throws && step->children->len > 0 &&
                    step->releases->len + step->cleanup->len > 0;
    if (protects)
        open_block(writer, "try", NULL);
    FM_EACH(const FmStep, child, step->children)
        put_step(writer, child);
    if (protects)
        close_try(writer);
    writer->origin = (Origin){step, true};
    put_all(writer, step->releases);
}

static char *negate(const char *test)
{
    static const char *const opposites[][2] = {{" == ", " != "}, {" >= ", " < "}, {" > ", " <= "}};
    bool is_simple = !strstr(test, "&&") && !strstr(test, "||");
    const char *tail = strrchr(test, ')') ? strrchr(test, ')') : test;
    for (size_t i = 0; is_simple && i < G_N_ELEMENTS(opposites); i++) {
        const char *sign = strstr(tail, opposites[i][0]);
        if (sign)
            return g_strdup_printf("%.*s%s%s", (int)(sign - test), test, opposites[i][1],
                                   sign + strlen(opposites[i][0]));
    }
    return g_strdup_printf(is_simple && !strchr(tail, ' ') ? "!%s" : "!(%s)", test);
}

static void put_round(Writer *writer, const FmStep *step)
{
    put_all(writer, step->setup);
    FM_EACH(const FmStep, alternative, step->alternatives)
        put_all(writer, alternative->setup);
    bool has_inside = step->children->len + step->releases->len > 0;
    g_autofree char *test = put_call(writer, step, has_inside || step->rounds > 0);
    bool leaves_loop = test && step->rounds > 0;
    if (test && !leaves_loop && step->children->len == 0 && step->releases->len == 1) {
        put(writer, "if (%s)", test);
        writer->depth++;
        put_inside(writer, step);
        writer->depth--;
        return;
    }
    g_autofree char *failure = leaves_loop ? negate(test) : NULL;
    if (leaves_loop)
        put(writer, "if (%s)\n    break;", failure);
    else if (test)
        open_block(writer, "if", test);
    put_inside(writer, step);
    if (test && !leaves_loop)
        close_block(writer);
}

static void put_step(Writer *writer, const FmStep *step)
{
    writer->origin = (Origin){step, false};
    bool is_one_line = step->callee && !step->rounds && step->alternatives->len == 0 &&
                       step->setup->len + step->children->len + step->releases->len == 0;
    /* One follow-up that throws must not cost us the others. */
    bool is_tried =
        writer->plan->expects_throws && step->stage == FM_STAGE_FOLLOW && !writer->is_in_follow_up;
    if (is_one_line && (step->condition || is_tried)) {
        g_autofree char *call = call_of(step);
        if (step->condition)
            put(writer, "if (%s)", step->condition);
        put(writer, is_tried ? "%stry { %s; } catch (...) {}" : "%s%s;",
            step->condition ? "    " : "", call);
        return;
    }
    if (step->condition)
        open_block(writer, "if", step->condition);
    if (is_tried)
        open_block(writer, "try", NULL);
    if (step->rounds) {
        g_autofree char *loop =
            g_strdup_printf("size_t turn = 0; turn <= size && turn < %d; turn++", step->rounds);
        open_block(writer, "for", loop);
    }
    bool was_in_follow_up = writer->is_in_follow_up;
    writer->is_in_follow_up |= is_tried;
    put_round(writer, step);
    writer->is_in_follow_up = was_in_follow_up;
    if (step->rounds)
        close_block(writer);
    put_all(writer, step->cleanup);
    if (is_tried)
        close_try(writer);
    if (step->condition)
        close_block(writer);
}

static void put_steps(Writer *writer)
{
    if (writer->plan->catches)
        open_block(writer, "try", NULL);
    FM_EACH(const FmStep, step, writer->plan->steps)
        put_step(writer, step);
    writer->origin = (Origin){0};
    if (writer->plan->catches)
        close_try(writer);
}

/* The snippets that `code` needs, in their order. */
static char *snippets_for(const FmCallPlan *plan, const char *code)
{
    GString *text = g_string_new(NULL);
    for (guint i = plan->snippets->len; i-- > 0;) {
        const FmSnippet *snippet = plan->snippets->pdata[i];
        if (fm_source_mentions(code, snippet->name) || fm_source_mentions(text->str, snippet->name))
            g_string_prepend(g_string_prepend(text, "\n\n"), snippet->text);
    }
    return g_string_free(text, FALSE);
}

static bool uses_any(const char *code, const char *const *names)
{
    for (; *names; names++) {
        if (fm_source_mentions(code, *names))
            return true;
    }
    return false;
}

static void put_opening(Writer *writer, const char *code)
{
    const FmCallPlan *plan = writer->plan;
    bool is_cut = uses_any(code, (const char *[]){"input_head", "input_tail", NULL});
    if (is_cut || uses_any(code, (const char *[]){"fuzz_option", "fuzz_flag", "fuzz_bits",
                                                  "fuzz_number", NULL}))
        put(writer, "size = fuzz_take_options(data, size);");
    if (uses_any(code, (const char *[]){"subject_bytes", "subject_text", "fuzz_subject", NULL}))
        put(writer, "size = fuzz_take_subject(data, size);");
    if (plan->min_size > 0)
        put(writer, "if (size < %d)\n    return 0;", plan->min_size);
    if (plan->max_size > 0)
        put(writer, "if (size > %d)\n    return 0;", plan->max_size);
    if (is_cut)
        put(writer, "size_t cut = size * (size_t)fuzz_option(%d) / 256;", FM_OPTION_CUT - 1);
    if (fm_source_mentions(code, "fuzz_read"))
        put(writer, "fuzz_unread = data;\nfuzz_unread_size = size;");
}

static void put_body(Writer *writer)
{
    g_auto(Writer) draft = writer_new(writer->plan);
    put_steps(&draft);
    g_autofree char *snippets = snippets_for(writer->plan, draft.text->str);
    g_autofree char *code = g_strconcat(snippets, draft.text->str, NULL);
    put_opening(writer, code);
    for (size_t i = 0; i < G_N_ELEMENTS(locals); i++) {
        if (fm_source_mentions(draft.text->str, locals[i].name))
            put(writer, "%s", locals[i].setup);
    }
    put_steps(writer);
    for (size_t i = G_N_ELEMENTS(locals); i-- > 0;) {
        if (locals[i].cleanup && fm_source_mentions(draft.text->str, locals[i].name))
            put(writer, "%s", locals[i].cleanup);
    }
}

static char *assemble(const FmCallPlan *plan, const GPtrArray *preamble, const char *definitions,
                      const char *body)
{
    g_autoptr(GPtrArray) system = fm_strings_new();
    fm_strings_add(system, "#include <stddef.h>", "#include <stdint.h>", "#include <stdio.h>",
                   "#include <stdlib.h>", "#include <string.h>", NULL);
    g_autoptr(GString) code = g_string_new(definitions);
    for (size_t i = G_N_ELEMENTS(helpers); i-- > 0;) {
        if (!fm_source_mentions(code->str, helpers[i]) && !fm_source_mentions(body, helpers[i]))
            continue;
        g_autofree char *name = g_strdup_printf("harness/%s.c", helpers[i]);
        const char *text = fm_asset(name);
        for (; g_str_has_prefix(text, "#include"); text = strchr(text, '\n') + 1) {
            g_autofree char *include = g_strndup(text, strcspn(text, "\n"));
            fm_strings_add_once(system, include);
        }
        g_string_prepend(g_string_prepend(code, "\n"), text);
    }
    if (strstr(code->str, "std::") || strstr(body, "std::"))
        fm_strings_add(system, "#include <sstream>", "#include <string>", NULL);
    fm_strings_sort(system);
    g_autofree char *system_text = fm_strings_join(system, "\n");
    g_autofree char *preamble_text = fm_strings_join(preamble, "\n");
    g_autofree char *system_block = g_strconcat(system_text, "\n", NULL);
    g_autofree char *preamble_block = g_strconcat(preamble_text, "\n", NULL);
    return fm_text_fill(fm_asset("harness/harness.c.in"), "ENTRY", plan->entry, "SYSTEM",
                        system_block, "PREAMBLE", preamble_block, "DEFINITIONS", code->str,
                        "LINKAGE", plan->language == FM_LANGUAGE_CXX ? "extern \"C\" " : "", "BODY",
                        body, NULL);
}

static char *source_of(Writer *writer)
{
    put_body(writer);
    g_autofree char *snippets = snippets_for(writer->plan, writer->text->str);
    return assemble(writer->plan, writer->plan->preamble, snippets, writer->text->str);
}

static FmHarness *harness_new(const char *name, FmLanguage language, char *source)
{
    FmHarness *harness = fm_harness_new();
    harness->name = g_strdup(name);
    harness->origin = FM_ORIGIN_GENERATED;
    harness->language = language;
    harness->source = source;
    return harness;
}

FmHarness *fm_write_harness(const FmCallPlan *plan)
{
    g_auto(Writer) writer = writer_new(plan);
    FmHarness *harness = harness_new(plan->name, plan->language, source_of(&writer));
    harness->plan = fm_record_print(&fm_call_plan_type, plan);
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    static const FmStage order[] = {FM_STAGE_FEED, FM_STAGE_DRIVE, FM_STAGE_FOLLOW};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        FM_EACH(const FmStep, step, steps) {
            if (step->function && step->stage == order[i])
                fm_strings_add_once(harness->entry_points, step->function);
        }
    }
    return harness;
}

static void append_candidate(GString *code, const FmCallPlan *plan, guint position)
{
    g_auto(Writer) writer = writer_new(plan);
    put_body(&writer);
    g_autofree char *snippets = snippets_for(plan, writer.text->str);
    FM_EACH(const FmSnippet, snippet, plan->snippets)
        g_string_append_printf(code, "#define %s %s_%u\n", snippet->name, snippet->name, position);
    g_string_append_printf(code,
                           "#line 10000 \"candidate_%u\"\n%sstatic int candidate_%u(const uint8_t "
                           "*data, size_t size)\n"
                           "{\n#line 1\n%s    return 0;\n}\n",
                           position, snippets, position, writer.text->str);
    FM_EACH(const FmSnippet, snippet, plan->snippets)
        g_string_append_printf(code, "#undef %s\n", snippet->name);
}

FmHarness *fm_write_batch(const GPtrArray *plans)
{
    g_autoptr(GPtrArray) preamble = fm_strings_new();
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < plans->len; i++) {
        const FmCallPlan *plan = plans->pdata[i];
        FM_EACH(const char, line, plan->preamble)
            fm_strings_add_once(preamble, line);
        append_candidate(code, plan, i);
        g_string_append_printf(names, "candidate_%u, ", i);
    }
    FmCallPlan whole = {.entry = (char *)"several functions"};
    FM_EACH(const FmCallPlan, plan, plans)
        whole.language = MAX(whole.language, plan->language);
    /* Optimising would inline the library's header code into functions that are not counted. */
    fm_strings_add(preamble, "#pragma clang optimize off",
                   "#pragma clang attribute push(__attribute__((no_sanitize(\"coverage\"))), "
                   "apply_to = function)",
                   NULL);
    g_string_append(code, "#line 1 \"candidates\"\n");
    g_autofree char *body = fm_text_fill(fm_asset("harness/batch.c.in"), "CANDIDATES", names->str,
                                         "VARIABLE", FM_BATCH_VARIABLE, NULL);
    g_autofree char *source = assemble(&whole, preamble, code->str, body);
    return harness_new(
        "candidates", whole.language,
        g_strconcat(source, "#pragma clang attribute pop\n#pragma clang optimize on\n", NULL));
}

FmStep *fm_write_locate(const FmCallPlan *plan, int line, bool *releases)
{
    enum {
        CLOSING_LINES = 2
    };
    g_auto(Writer) writer = writer_new(plan);
    g_autofree char *source = source_of(&writer);
    int lines = 0;
    for (const char *at = source; *at; at++)
        lines += *at == '\n';
    gint64 position = (gint64)line - 1 - (lines - CLOSING_LINES - (int)writer.origins->len);
    Origin origin = {0};
    if (position >= 0 && position < writer.origins->len)
        origin = g_array_index(writer.origins, Origin, position);
    *releases = origin.releases;
    return (FmStep *)origin.step;
}

FmStep *fm_write_locate_candidate(const FmCallPlan *plan, int line)
{
    g_auto(Writer) writer = writer_new(plan);
    put_body(&writer);
    bool is_inside = line >= 1 && line <= (int)writer.origins->len;
    return is_inside ? (FmStep *)g_array_index(writer.origins, Origin, line - 1).step : NULL;
}
