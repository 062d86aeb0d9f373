/* What the campaign keeps of a harness between runs, in a note of the store. */
#pragma once

#include "state/store/store.h"

typedef struct {
    int rounds;
    int flat_rounds;
    double percent;
    char *code;    /* a digest of the project and the harness, whose change ends a plateau */
    char *source;  /* a digest of the harness, after whose change seeds are offered again */
    GArray *seeds; /* short hashes of the shared seeds that were offered to it */
    char *tokens;  /* those that its dictionary grew by */
} FmMemory;
FM_DECLARE_RECORD(FmMemory, fm_memory)

/* Empty where there is no note, and without what no longer holds for this code. */
FmMemory *fm_memory_load(FmStore *store, const FmProject *project, const FmHarness *harness);
void fm_memory_save(FmStore *store, const char *harness, const FmMemory *memory);

/* Those of `seeds` (GBytes) that were not offered yet. Forgets the seeds that are gone. */
GPtrArray *fm_memory_new_seeds(FmMemory *memory, const GPtrArray *seeds);
void fm_memory_add_seeds(FmMemory *memory, const GPtrArray *seeds);
