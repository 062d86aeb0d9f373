#include "report/phrase.h"

#define TITLE_PART 64
#define DUMP_WIDTH 16

const char fm_phrase_withheld[] =
    "Its details are withheld because this repository is public. Maintainers find its place under "
    "Security > Code scanning, and get the reproducer and patch with `fuzzmend fetch`.";

static const char *const verdict_meanings[] = {
    [FM_VERDICT_VULNERABILITY] = ("Input alone causes a memory error or a crash in the project's "
                                  "code, through correct use of its public API or program."),
    [FM_VERDICT_LIBRARY_HARDENING] =
        "A real defect, but with no visible harm or no path from the public API.",
    [FM_VERDICT_ASSERTION_FAILURE] = "Input reaches the project's own assert or abort.",
    [FM_VERDICT_WRONG_RESULT] = "Nothing crashes, but two results that should be the same differ.",
    [FM_VERDICT_OOM] = "The input takes more memory than the limit, also when replayed alone.",
    [FM_VERDICT_TIMEOUT] = "The input takes more time than the limit, also when replayed alone.",
    [FM_VERDICT_HARNESS_BUG] = ("The harness broke the API's rules or crashed in its own code. The "
                                "project is not at fault."),
    [FM_VERDICT_DUPLICATE] = "It has the same cause as another finding.",
    [FM_VERDICT_NON_REPRODUCIBLE] = "The input did not crash again when it was replayed.",
    [FM_VERDICT_NEEDS_INVESTIGATION] =
        "It reproduces, but the fault could be the project's or the harness's.",
};

static bool is_control(gunichar letter)
{
    bool turns_text =
        (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
    bool breaks_line = letter == 0x2028 || letter == 0x2029;
    return turns_text || breaks_line ||
           (g_unichar_iscntrl(letter) && letter != '\t' && letter != '\n');
}

char *fm_phrase_clean(const char *text)
{
    GString *clean = g_string_new(NULL);
    for (const char *at = text ? text : ""; *at;) {
        if (g_ascii_isprint(*at)) {
            g_string_append_c(clean, *at++);
            continue;
        }
        gunichar letter = g_utf8_get_char_validated(at, -1);
        bool is_utf8 = g_unichar_validate(letter);
        if (!is_utf8)
            letter = (guchar)*at;
        at = is_utf8 ? g_utf8_next_char(at) : at + 1;
        if (letter != '\r' || *at != '\n')
            g_string_append_unichar(clean, is_control(letter) ? 0xFFFD : letter);
    }
    return g_string_free(clean, FALSE);
}

char *fm_phrase_line(const char *text, gsize limit)
{
    g_autofree char *clean = fm_phrase_clean(text);
    return fm_text_clip(g_strstrip(g_strdelimit(clean, "\t\n", ' ')), limit);
}

static const char *type_of(const FmFinding *finding)
{
    return finding->crash.type ? finding->crash.type : "crash";
}

char *fm_phrase_title(const FmFinding *finding, bool disclose)
{
    if (finding->withheld && !(disclose && finding->crash.type))
        return g_strdup_printf("Withheld finding %s", finding->id);

    g_autofree char *type = fm_phrase_line(type_of(finding), TITLE_PART - 16);
    g_autofree char *function = fm_phrase_line(finding->location.function, TITLE_PART);
    g_autofree char *path = fm_phrase_line(finding->location.path, TITLE_PART);
    GString *title = g_string_new(type);
    if (finding->crash.access != FM_ACCESS_UNKNOWN)
        g_string_append_printf(title, " (%s)", fm_access_names[finding->crash.access]);
    if (*function)
        g_string_append_printf(title, " in %s", function);
    if (*path)
        g_string_append_printf(title, *function ? " (%s)" : " in %s", path);
    return g_string_free(title, FALSE);
}

char *fm_phrase_fault(const FmFinding *finding)
{
    const FmCrash *crash = &finding->crash;
    g_autofree char *type = fm_phrase_line(type_of(finding), TITLE_PART);
    if (crash->access == FM_ACCESS_UNKNOWN)
        return g_steal_pointer(&type);
    if (crash->access_size <= 0)
        return g_strdup_printf("%s (%s)", type, fm_access_names[crash->access]);
    g_autofree char *size = fm_phrase_count(crash->access_size, "byte");
    return g_strdup_printf("%s (%s of %s)", type, fm_access_names[crash->access], size);
}

const char *fm_phrase_verdict(FmVerdict verdict)
{
    return verdict_meanings[verdict];
}

char *fm_phrase_checks(const FmPatch *patch)
{
    guint count[FM_CHECK_FAILED + 1] = {0};
    FM_EACH(const FmCheck, check, patch->checks)
        count[check->result]++;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u of %u checks passed", count[FM_CHECK_PASSED], patch->checks->len);
    if (count[FM_CHECK_FAILED])
        g_string_append_printf(text, ", %u failed", count[FM_CHECK_FAILED]);
    if (count[FM_CHECK_NOT_RUN])
        g_string_append_printf(text, ", %u not run", count[FM_CHECK_NOT_RUN]);
    return g_string_free(text, FALSE);
}

char *fm_phrase_tally(const GPtrArray *findings)
{
    g_autoptr(GPtrArray) parts = fm_strings_new();
    for (FmStatus status = 0; fm_status_names[status]; status++) {
        guint count = 0;
        FM_EACH(const FmFinding, finding, findings)
            count += finding->status == status;
        if (count)
            g_ptr_array_add(parts, g_strdup_printf("%u %s", count, fm_status_names[status]));
    }
    return parts->len ? fm_strings_join(parts, ", ") : g_strdup("none");
}

static char *share_of(FmCount count, const char *what)
{
    g_autofree char *percent = fm_phrase_percent(count);
    g_autofree char *covered = fm_phrase_number(count.covered);
    g_autofree char *total = fm_phrase_number(count.total);
    return g_strdup_printf("%s of %s (%s of %s)", percent, what, covered, total);
}

char *fm_phrase_coverage(const FmTotals *totals)
{
    if (totals->lines.total <= 0)
        return g_strdup("not measured");
    g_autofree char *lines = share_of(totals->lines, "lines");
    g_autofree char *branches = share_of(totals->branches, "branches");
    return g_strjoin(", ", lines, totals->branches.total > 0 ? branches : NULL, NULL);
}

char *fm_phrase_percent(FmCount count)
{
    if (count.total <= 0)
        return g_strdup("-");
    /* Rounded down, so that 100% means all. */
    int tenths = (int)CLAMP(1000.0 * count.covered / count.total, 0, 1000);
    return g_strdup_printf("%d.%d%%", tenths / 10, tenths % 10);
}

char *fm_phrase_number(gint64 number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT, number);
    for (gssize at = (gssize)text->len - 3; at > (number < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *fm_phrase_count(gint64 number, const char *noun)
{
    g_autofree char *digits = fm_phrase_number(number);
    return g_strdup_printf("%s %s%s", digits, noun, number == 1 ? "" : "s");
}

char *fm_phrase_seconds(double seconds)
{
    int whole = (int)CLAMP(seconds + 0.5, 0, G_MAXINT);
    if (whole < 60)
        return g_strdup_printf("%d s", whole);
    if (whole < 3600)
        return g_strdup_printf("%d min %d s", whole / 60, whole % 60);
    return g_strdup_printf("%d h %d min", whole / 3600, whole / 60 % 60);
}

char *fm_phrase_hex_dump(GBytes *bytes, gsize limit)
{
    gsize size;
    const guchar *data = g_bytes_get_data(bytes, &size);
    gsize shown = MIN(size, limit);
    GString *dump = g_string_new(NULL);
    for (gsize row = 0; row < shown; row += DUMP_WIDTH) {
        gsize end = MIN(row + DUMP_WIDTH, shown);
        g_string_append_printf(dump, "%04zx ", row);
        for (gsize at = row; at < end; at++)
            g_string_append_printf(dump, " %02x", data[at]);
        g_string_append_printf(dump, "%*s  ", 3 * (int)(row + MIN(DUMP_WIDTH, shown) - end), "");
        for (gsize at = row; at < end; at++)
            g_string_append_c(dump, g_ascii_isprint(data[at]) ? data[at] : '.');
        g_string_append_c(dump, '\n');
    }
    if (shown < size)
        g_string_append_printf(dump, "… and %zu more bytes\n", size - shown);
    return g_string_free(dump, FALSE);
}
