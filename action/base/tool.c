#include "base/tool.h"

#include "base/error.h"
#include "base/text.h"

char *fm_tool_run(const char *const *argv, GError **error)
{
    g_autofree char *out = NULL, *err = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err,
                      &status, NULL)) {
        fm_fail(error, FM_ERROR_FAILED, "%s does not start. Install the package of that name.",
                argv[0]);
        return NULL;
    }
    if (g_spawn_check_wait_status(status, NULL))
        return g_strchomp(g_steal_pointer(&out));
    g_autofree char *words = fm_text_clip(g_strdelimit(g_strstrip(err), "\n", '\0'), 300);
    fm_fail(error, FM_ERROR_FAILED, "%s", *words ? words : "it gave no reason");
    return NULL;
}
