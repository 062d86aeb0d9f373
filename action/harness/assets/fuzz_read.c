static const uint8_t *fuzz_unread;
static size_t fuzz_unread_size;

static size_t fuzz_read(void *buffer, size_t size)
{
    if (size > fuzz_unread_size)
        size = fuzz_unread_size;
    if (size)
        memcpy(buffer, fuzz_unread, size);
    fuzz_unread += size;
    fuzz_unread_size -= size;
    return size;
}
