#include "report/html.h"

#include "base/asset.h"
#include "report/page.h"

static char *join_assets(const char *suffix)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) names = fm_asset_names("report/");
    FM_EACH(const char, name, names) {
        if (g_str_has_suffix(name, suffix))
            g_string_append(text, fm_asset(name));
    }
    return g_string_free(text, FALSE);
}

/* As a Content-Security-Policy names the one script or style that it allows. */
static char *policy_hash(const char *text)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static char *fill(const char *connect, const char *data, const char *sources)
{
    g_autofree char *style = join_assets(".css");
    g_autofree char *script = join_assets(".js");
    g_autofree char *style_hash = policy_hash(style);
    g_autofree char *script_hash = policy_hash(script);
    return fm_text_fill(fm_asset("report/page.html"), "STYLE", style, "SCRIPT", script,
                        "STYLE_HASH", style_hash, "SCRIPT_HASH", script_hash, "CONNECT", connect,
                        "DATA", data, "SOURCES", sources, NULL);
}

char *fm_html_render(const FmReport *report, FmSources *sources)
{
    g_autoptr(cJSON) page = fm_page_describe(report, sources);
    g_autoptr(cJSON) embedded = fm_page_embed_sources(page, report, sources);
    g_autofree char *page_text = fm_page_print(page);
    g_autofree char *embedded_text = fm_page_print(embedded);
    return fill("none", page_text, embedded_text);
}

char *fm_html_render_served(void)
{
    return fill("self", "null", "null");
}
