#include "patch/check/observer.h"

#include <string.h>

#include "base/asset.h"
#include "patch/syntax.h"

#define MARK "@fuzzmend "
#define WRITTEN "@written: "
#define RETURNED " returned "

static const char *macro_for(const FmNode *call)
{
    if (fm_node_is_integer(call) || call->value == FM_HOLDS_BOOL)
        return "FM_SEE_NUMBER";
    if (call->value != FM_HOLDS_POINTER)
        return NULL;
    bool is_string = g_str_equal(call->type, "char *") || g_str_equal(call->type, "const char *");
    return is_string ? "FM_SEE_STRING" : "FM_SEE_POINTER";
}

/* A call that a macro makes has no text of its own to wrap. */
static bool is_written_call(const FmNode *node, const char *source)
{
    const FmNode *callee = fm_node_child(node, 0);
    if (node->kind != FM_NODE_CALL || node->home != FM_HOME_PROJECT || !callee ||
        callee->start != node->start || callee->end >= node->end || source[node->end - 1] != ')')
        return false;
    g_autofree char *written = g_strndup(source + callee->start, callee->end - callee->start);
    return *node->name && g_str_has_suffix(written, node->name);
}

static void copy_until(GString *out, const char *source, int *done, int end)
{
    g_string_append_len(out, source + *done, MAX(end - *done, 0));
    *done = MAX(*done, end);
}

/* Opens a macro around `call` for its result, and for each number that it may write. Returns how
 * many. */
static guint open_macros(GString *out, const char *source, const FmNode *call)
{
    guint count = 0;
    FM_EACH(const FmNode, argument, call->children) {
        const FmNode *variable = fm_node_child(argument, 0);
        if (argument->kind == FM_NODE_UNARY && source[argument->start] == '&' && variable &&
            variable->kind == FM_NODE_NAME && fm_node_is_integer(variable) &&
            call->value != FM_HOLDS_OTHER) {
            g_string_append_printf(out, "FM_WATCH(\"%s\", %s, ", call->name, variable->name);
            count++;
        }
    }
    if (macro_for(call))
        g_string_append_printf(out, "%s(\"%s\", ", macro_for(call), call->name);
    return count + (macro_for(call) != NULL);
}

static void wrap_calls(GString *out, const char *source, int *done, const FmNode *node)
{
    guint macros = 0;
    if (node->start >= *done && is_written_call(node, source)) {
        copy_until(out, source, done, node->start);
        macros = open_macros(out, source, node);
    }
    FM_EACH(const FmNode, child, node->children)
        wrap_calls(out, source, done, child);
    if (macros > 0)
        copy_until(out, source, done, node->end);
    while (macros-- > 0)
        g_string_append_c(out, ')');
}

FmHarness *fm_observer_harness(FmBuild *build, const FmHarness *harness, FmDeadline deadline)
{
    const FmProject *project = fm_build_project(build);
    const char *source = harness->source + (g_str_has_prefix(harness->source, "\xef\xbb\xbf") * 3);
    g_autofree char *file =
        g_build_filename(project->sandbox_root, harness->path ? harness->path : "harness", NULL);
    g_autoptr(FmUnit) unit = fm_syntax_loose_unit(project, file, harness->language);
    FmSyntaxRequest request = {unit, unit->file, source, 0};
    g_autoptr(FmNode) tree = fm_syntax_read(fm_build_sandbox(build), &request, deadline, NULL);

    g_autoptr(GString) text =
        g_string_new(harness->origin == FM_ORIGIN_GENERATED ? "#define FM_SEES_OUTPUT\n" : "");
    g_string_append(text, fm_asset("patch/observer.h"));
    int done = 0;
    if (tree)
        wrap_calls(text, source, &done, tree);
    if (done == 0)
        return NULL;
    FmHarness *observer = fm_harness_copy(harness);
    fm_text_set(&observer->source, g_string_append(text, source + done)->str);
    return observer;
}

GPtrArray *fm_observer_junk(void)
{
    static const char *const junk[FM_OBSERVER_JUNK] = {
        "",
        "~",
        "\x01\x02\xfe\x7f junk \x80\x81 that no format \x9c\x03 begins with",
        "\xff\xfe\xfd\xfc\xfb\xfa\xf9\xf8\xf7\xf6\xf5\xf4\xf3\xf2\xf1\xf0",
    };
    GPtrArray *inputs = fm_inputs_new();
    for (size_t at = 0; at < FM_OBSERVER_JUNK; at++)
        g_ptr_array_add(inputs, g_bytes_new_static(junk[at], strlen(junk[at])));
    return inputs;
}

static const char *output_of(const FmReplay *replay)
{
    return replay->output ? replay->output : "";
}

bool fm_observer_same(const FmReplay *one, const FmReplay *other)
{
    return one->exit_status == other->exit_status && g_str_equal(output_of(one), output_of(other));
}

char *fm_observer_outline(const FmReplay *replay)
{
    GString *outline = g_string_new(replay->exit_status == 0 ? "0" : "+");
    for (const char *at = output_of(replay); (at = strstr(at, "\n" MARK));) {
        const char *value = strstr(at, RETURNED);
        if (!value)
            break;
        g_string_append_len(outline, at, value - at);
        at = value + strlen(RETURNED);
        g_string_append_c(outline, *at == '-' ? '-' : *at == '0' || *at == 'N' ? '0' : '+');
    }
    return g_string_free(outline, FALSE);
}

static bool is_ours(const char *line)
{
    return g_str_has_prefix(line, MARK) || g_str_has_prefix(line, WRITTEN);
}

char *fm_observer_difference(const FmReplay *before, const FmReplay *after)
{
    g_auto(GStrv) old = g_strsplit(output_of(before), "\n", -1);
    g_auto(GStrv) new = g_strsplit(output_of(after), "\n", -1);
    size_t at = 0;
    while (old[at] && g_strcmp0(old[at], new[at]) == 0)
        at++;
    if (old[at] && new[at] && is_ours(old[at]) && is_ours(new[at])) {
        g_autofree char *was = fm_text_clip(strchr(old[at], ' ') + 1, 100);
        g_autofree char *is = fm_text_clip(strchr(new[at], ' ') + 1, 100);
        return g_strdup_printf("%s before, and %s now", was, is);
    }
    if (before->exit_status != after->exit_status)
        return g_strdup_printf("the exit status was %d and is now %d", before->exit_status,
                               after->exit_status);
    return g_strdup("the output differs");
}
