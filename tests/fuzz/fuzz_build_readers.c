/* Gives any text to what reads a build's trace, its log, its Dockerfile and its sources. */
#include <stdint.h>

#include "base/scan.h"
#include "build/project/diagnose.h"
#include "build/project/dockerfile.h"
#include "build/project/trace.h"
#include "build/target/programs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    fm_trace_free(fm_trace_parse(text));
    fm_dockerfile_free(fm_dockerfile_parse(text));
    g_free(fm_diagnose_error(text));
    g_ptr_array_unref(fm_diagnose_needs(text));
    g_autofree char *code = fm_scan_code(text);
    fm_harness_free(fm_program_harness(&(FmUnit){0}, code, "program"));
    return 0;
}
