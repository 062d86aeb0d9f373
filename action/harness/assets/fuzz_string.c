static char *fuzz_string(const uint8_t *data, size_t size)
{
    return strndup(size ? (const char *)data : "", size);
}
