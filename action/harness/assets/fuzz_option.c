/* Options follow a marker at the end of the input. A sample file has none, so all are zero. */
static const uint8_t *fuzz_options;
static size_t fuzz_option_count;

static size_t fuzz_take_options(const uint8_t *data, size_t size)
{
    const uint8_t *marker = size ? (const uint8_t *)memmem(data, size, "\377OPT", 4) : NULL;
    fuzz_options = marker ? marker + 4 : NULL;
    fuzz_option_count = marker ? (size_t)(data + size - fuzz_options) : 0;
    return marker ? (size_t)(marker - data) : size;
}

static int fuzz_option(size_t index)
{
    return index < fuzz_option_count ? fuzz_options[index] : 0;
}
