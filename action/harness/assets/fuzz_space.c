/* For output whose size the API does not let the caller state. */
static uint64_t fuzz_space[1 << 21];
