/* A copy of exactly this size, so that a sanitizer sees any access past it. */
static uint8_t *fuzz_copy(const uint8_t *data, size_t size)
{
    uint8_t *copy = (uint8_t *)malloc(size);
    return size ? (uint8_t *)memcpy(copy, data, size) : copy;
}
