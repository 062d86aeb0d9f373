#include "sandbox/target.h"

#include "base/file.h"
#include "base/text.h"

FmTarget *fm_target_new(void)
{
    FmTarget *target = g_new0(FmTarget, 1);
    target->support_files = fm_strings_new();
    target->sources = fm_strings_new();
    return target;
}

void fm_target_free(FmTarget *target)
{
    if (!target)
        return;
    g_free(target->program);
    fm_sandbox_free(target->sandbox);
    g_free(target->root);
    g_free(target->sandbox_root);
    g_free(target->tree);
    g_free(target->sandbox_tree);
    g_free(target->checkout);
    g_ptr_array_unref(target->sources);
    g_free(target->harness_file);
    g_ptr_array_unref(target->support_files);
    g_free(target->scratch);
    g_free(target);
}

char *fm_target_relative_path(const FmTarget *target, const char *file)
{
    g_autofree char *clean = g_canonicalize_filename(file, "/");
    return g_strdup(fm_path_below(target->sandbox_root, clean));
}
