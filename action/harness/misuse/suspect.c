#include "harness/misuse/suspect.h"

bool fm_suspect_is(const FmSuspect *suspect, const char *types)
{
    g_auto(GStrv) globs = g_strsplit(types, " ", -1);
    for (char **glob = globs; *glob; glob++)
        if (g_pattern_match_simple(*glob, suspect->crash->type))
            return true;
    return false;
}

bool fm_suspect_is_refusal(const FmSuspect *suspect)
{
    return fm_suspect_is(
        suspect,
        "assertion-failure abort illegal-instruction null-dereference null-call division-by-zero");
}

bool fm_suspect_overruns_input(const FmSuspect *suspect)
{
    return suspect->allocated.is_direct &&
           !g_str_has_suffix(suspect->allocated.helper ?: "", "_buffer") &&
           fm_suspect_is(suspect, "heap-buffer-overflow");
}

bool fm_suspect_reads_past_input(const FmSuspect *suspect)
{
    return fm_suspect_overruns_input(suspect) && suspect->crash->access != FM_ACCESS_WRITE;
}

bool fm_suspect_overruns_with_text(const FmSuspect *suspect)
{
    const FmOp *op = suspect->at.op;
    bool takes_text = false;
    for (guint i = 0; op && i < op->arguments->len; i++) {
        const FmValue *value = op->arguments->pdata[i];
        if (value->witness == FM_WITNESS_GUESS)
            return false;
        takes_text |= value->form == FM_FORM_TEXT;
    }
    return takes_text && op->phase == FM_PHASE_BLOCK && suspect->trailer.call_count == 1 &&
           suspect->crash->access == FM_ACCESS_WRITE && !suspect->allocated.is_direct &&
           fm_suspect_is(suspect, "stack-buffer-* heap-buffer-* global-buffer-*");
}

FmMisuse fm_suspect_ours(const char *reason, FmMend mend, const FmOp *op)
{
    return (FmMisuse){FM_CALLS_MISUSED, reason,
                      op || mend >= FM_MEND_TERMINATE ? mend : FM_MEND_NONE, op ? op->id : 0};
}

FmMisuse fm_suspect_doubt(const char *reason, FmMend mend, const FmOp *op)
{
    FmMisuse misuse = fm_suspect_ours(reason, mend, op);
    misuse.calls = FM_CALLS_GUESSED;
    return misuse;
}
