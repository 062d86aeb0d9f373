#include "report/outpath.h"

#include "report/bundle.h"

#define LONGEST_NAME 200

bool fm_outpath_is_name(const char *name)
{
    if (!name || !*name || *name == '.' || *name == '-' || strlen(name) > LONGEST_NAME)
        return false;
    return !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")];
}

const char *fm_outpath_part_name(const FmFinding *finding, FmPart part)
{
    bool is_c = finding->harness.language == FM_LANGUAGE_C;
    const struct {
        const char *name;
        bool present;
    } parts[FM_PART_COUNT] = {
        [FM_PART_REPORT] = {"report.md", true},
        [FM_PART_INPUT] = {"input", finding->input},
        [FM_PART_HARNESS] = {is_c ? "harness.c" : "harness.cc", finding->harness.source},
        [FM_PART_PATCH] = {"fix.patch", finding->patch && finding->patch->diff},
        [FM_PART_TEST] = {is_c ? "regression_test.c" : "regression_test.cc",
                          finding->regression_test},
        [FM_PART_BUNDLE] = {FM_BUNDLE_NAME, finding->input && finding->harness.source},
    };
    return parts[part].present ? parts[part].name : NULL;
}

char *fm_outpath_of_part(const FmFinding *finding, FmPart part)
{
    const char *name = fm_outpath_part_name(finding, part);
    return name ? g_build_filename(FM_OUT_FINDINGS, finding->id, name, NULL) : NULL;
}

char *fm_outpath_of_harness(const FmHarness *harness)
{
    bool ours = harness->origin == FM_ORIGIN_GENERATED || harness->origin == FM_ORIGIN_MODEL;
    if (!ours || !harness->source || harness->retired || !fm_outpath_is_name(harness->name))
        return NULL;
    return g_strconcat(FM_OUT_HARNESSES "/", harness->name,
                       harness->language == FM_LANGUAGE_C ? ".c" : ".cc", NULL);
}
