#include "api/read.h"

#include "base/asset.h"
#include "base/limits.h"
#include "sandbox/command.h"

#define LIMIT_MODEL (64 * FM_MIB)

static bool type_is_whole(const FmType *type)
{
    FM_EACH(const FmType, part, type->signature) {
        if (!type_is_whole(part))
            return false;
    }
    bool needs_name =
        type->kind == FM_TYPE_RECORD || type->kind == FM_TYPE_ENUM || type->kind == FM_TYPE_STRING;
    return type->spelling && type->target && (type->name || !needs_name) &&
           (type->kind != FM_TYPE_FUNCTION || type->signature->len > 0);
}

static bool parameters_are_whole(const GPtrArray *parameters)
{
    FM_EACH(const FmParameter, parameter, parameters) {
        if (!parameter->name || !type_is_whole(&parameter->type))
            return false;
    }
    return true;
}

bool fm_api_usage_is_whole(const FmApiUsage *usage)
{
    FM_EACH(const FmCallSite, site, usage->sites) {
        FM_EACH(const FmPassed, passed, site->passed)
            if (passed->kind == FM_PASSED_CONSTANT && !passed->text)
                return false;
        if (!site->branch ||
            !(site->signature || (site->record && site->field && site->passed->len)))
            return false;
    }
    return usage->path != NULL;
}

static bool is_whole(const FmApi *api)
{
    FM_EACH(const FmApiFunction, function, api->functions) {
        if (!function->name || !function->signature || !(function->header || function->prototype) ||
            (function->kind != FM_CALL_FUNCTION && !function->owner) ||
            !type_is_whole(&function->result) || !parameters_are_whole(function->parameters))
            return false;
    }
    FM_EACH(const FmDefinition, definition, api->types) {
        if (!definition->name || !parameters_are_whole(definition->fields))
            return false;
    }
    FM_EACH(const FmApiUsage, usage, api->usages) {
        if (!fm_api_usage_is_whole(usage))
            return false;
    }
    FM_EACH(const FmFunction, function, api->graph) {
        if (!function->name)
            return false;
    }
    return true;
}

FmApi *fm_api_parse(const char *text, GError **error)
{
    g_autoptr(FmApi) api = fm_record_parse(&fm_api_type, text, error);
    if (api && !is_whole(api)) {
        fm_fail(error, FM_ERROR_USAGE, "The model of the API has a declaration without a name.");
        return NULL;
    }
    return g_steal_pointer(&api);
}

FmApi *fm_api_read(const FmProject *project, const FmSandbox *sandbox, int jobs,
                   FmDeadline deadline, GError **error)
{
    g_autofree char *reader = fm_asset_libexec("fuzzmend-api");
    g_autoptr(FmCommand) command = fm_command_new(sandbox, reader, NULL);
    char *text = fm_record_print(&fm_project_type, project);
    command->input = g_bytes_new_take(text, strlen(text));
    command->output_limit = LIMIT_MODEL;
    fm_command_addf(command, "%d", jobs);
    /* The rest of the time is for joining what was read, and for the caller. */
    fm_command_addf(command, "%.0fe-3", MIN(fm_deadline_left(deadline) * 0.6, 120) * 1000);

    g_autoptr(FmOutcome) outcome = fm_command_run(command, deadline, error);
    if (!outcome)
        return NULL;
    if (outcome->end == FM_END_TIMED_OUT) {
        fm_fail(error, FM_ERROR_TIMEOUT,
                "Time ran out while libclang read the public headers. Raise --time.");
        return NULL;
    }
    if (!fm_outcome_ok(outcome) || outcome->truncated) {
        g_autofree char *words = fm_text_clip(outcome->err->str, 400);
        fm_fail(error, FM_ERROR_FAILED,
                "libclang could not read the public API: %s. Name a harness with --harness.",
                outcome->truncated ? "its model is over 64 MiB" : g_strstrip(words));
        return NULL;
    }
    return fm_api_parse(outcome->out->str, error);
}
