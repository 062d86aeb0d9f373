/* A second text may follow a marker. Without one, the input serves as both. */
static const uint8_t *fuzz_subject;
static size_t fuzz_subject_size;

static size_t fuzz_take_subject(const uint8_t *data, size_t size)
{
    const uint8_t *marker = size ? (const uint8_t *)memmem(data, size, "\377TXT", 4) : NULL;
    fuzz_subject = marker ? marker + 4 : data;
    fuzz_subject_size = size - (size_t)(fuzz_subject - data);
    if (fuzz_subject_size > 256)
        fuzz_subject_size = 256;
    return marker ? (size_t)(marker - data) : size;
}
