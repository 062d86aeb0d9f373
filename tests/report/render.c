/* render-report RECORD SOURCE OUT [PUBLIC]: writes the FmReport in a JSON file as a run would. */
#include "base/file.h"
#include "base/log.h"
#include "report/output.h"

static bool render(const char *record, const char *source, const char *out, const char *public,
                   GError **error)
{
    g_autoptr(GBytes) text = fm_file_read(record, G_MAXINT, error);
    g_autoptr(FmReport) report =
        text ? fm_record_parse(&fm_report_type, g_bytes_get_data(text, NULL), error) : NULL;
    if (!report || !fm_output_write(report, source, out, error))
        return false;
    g_autofree char *summary = fm_output_terminal_summary(report, out, NULL);
    fm_log_print("%s", summary);
    return !public || fm_output_publish_copy(out, public, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc >= 4 && render(argv[1], argv[2], argv[3], argv[4], &error))
        return 0;
    fm_log_error("%s", error ? error->message : "usage: render-report RECORD SOURCE OUT [PUBLIC]");
    return 1;
}
