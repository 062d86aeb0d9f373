/* The API asks for a NUL after the bytes, as well as their length. */
static uint8_t *fuzz_terminated(const uint8_t *data, size_t size)
{
    uint8_t *copy = (uint8_t *)calloc(size + 1, 1);
    return size ? (uint8_t *)memcpy(copy, data, size) : copy;
}
