#include "oracle/disclosure.h"

#include "triage/kind.h"

static bool is_sensitive(const FmFinding *finding, FmVerdict verdict)
{
    return verdict == FM_VERDICT_VULNERABILITY || verdict == FM_VERDICT_NEEDS_INVESTIGATION ||
           (verdict == FM_VERDICT_NON_REPRODUCIBLE &&
            fm_kind_harm(&finding->crash) == FM_VERDICT_VULNERABILITY);
}

bool fm_disclosure_withholds(const FmFinding *finding, bool of_default_branch)
{
    bool only_in_change = !of_default_branch && finding->evidence.is_own_code &&
                          finding->introduced != FM_INTRODUCED_NO;
    /* The rules' verdict counts too: neither a model nor a shared patch makes a bug harmless. */
    return !finding->disclosed && !only_in_change &&
           (is_sensitive(finding, finding->verdict) ||
            is_sensitive(finding, finding->rule_verdict));
}

void fm_disclosure_apply(FmReport *report)
{
    FM_EACH(FmFinding, finding, report->findings)
        finding->withheld = fm_disclosure_withholds(finding, report->run.default_branch);
    FM_EACH(FmFinding, finding, report->findings) {
        const FmFinding *original =
            finding->duplicate_of ? fm_finding_find(report->findings, finding->duplicate_of) : NULL;
        finding->withheld |= original && original->withheld;
    }
}

static void rename_in(char **slot, const FmFinding *finding)
{
    if (g_strcmp0(*slot, finding->id) == 0)
        fm_text_set(slot, finding->alias);
}

void fm_disclosure_rename(FmReport *report)
{
    FM_EACH(FmFinding, finding, report->findings) {
        if (!finding->withheld || !finding->alias || finding->private_id)
            continue;
        for (guint i = 0; i < report->run.failing->len; i++)
            rename_in((char **)&report->run.failing->pdata[i], finding);
        FM_EACH(FmFinding, other, report->findings)
            rename_in(&other->duplicate_of, finding);
        finding->private_id = finding->id;
        finding->id = g_strdup(finding->alias);
    }
}
