/* Stands before a harness whose calls into the project are wrapped in the macros below. */
#ifdef __cplusplus
#define FM_AUTO auto
extern "C" {
#else
#define FM_AUTO __auto_type
#endif
/* Declared under other names, since the harness may choose its headers' features. */
int fm_printf(const char *format, ...) __asm__("printf");
int fm_is_poisoned(const void *address) __asm__("__asan_address_is_poisoned") __attribute__((weak));
#ifdef __cplusplus
}
#endif

__attribute__((unused)) static void fm_see_number(const char *name, long long value)
{
    fm_printf("\n@fuzzmend %s returned %lld\n", name, value);
}

/* A string counts as far as AddressSanitizer vouches for it. */
__attribute__((unused)) static void fm_see_pointer(const char *name, int is_set, const char *text)
{
    int length = 0;
    while (text && fm_is_poisoned && length < 4096 && !fm_is_poisoned(text + length) && text[length])
        length++;
    fm_printf("\n@fuzzmend %s returned %s\n%.*s\n", name, is_set ? "a pointer" : "NULL", length,
              text ? text : "");
}

/* A number that a call is given the address of. It may never be set, so only a change counts. */
struct fm_watch {
    const char *name;
    const unsigned char *at;
    unsigned long size;
    unsigned long long before;
};

__attribute__((unused, no_sanitize("memory"))) static unsigned long long fm_load(const void *at, unsigned long size)
{
    unsigned long long value = 0;
    while (size-- > 0)
        value = value << 8 | ((const unsigned char *)at)[size];
    return value;
}

__attribute__((unused, no_sanitize("memory"))) static void fm_see_change(struct fm_watch *watch)
{
    if (fm_load(watch->at, watch->size) != watch->before)
        fm_printf("\n@written: %s wrote %llu\n", watch->name, fm_load(watch->at, watch->size));
}

#define FM_WATCH(name, variable, ...)                                                          \
    __extension__({                                                                            \
        struct fm_watch fm_watched __attribute__((cleanup(fm_see_change))) = {                 \
            name, (const unsigned char *)&(variable), sizeof(variable),                        \
            fm_load(&(variable), sizeof(variable))};                                           \
        __VA_ARGS__;                                                                           \
    })

#ifdef FM_SEES_OUTPUT
/* A generated harness tells of all that the library has put in its buffers. */
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) int fuzz_output(const void *data, __SIZE_TYPE__ size, int continues)
{
    unsigned hash = 0;
    for (__SIZE_TYPE__ i = 0; i < size; i++)
        hash = (hash + ((const unsigned char *)data)[i] + 1) * 16777619U;
    if (size > 0)
        fm_printf("\n@written: a call wrote %lu bytes with the hash %08x\n", (unsigned long)size, hash);
    return 1;
}
#endif

#define FM_SEE(see, ...)                    \
    __extension__({                         \
        FM_AUTO fm_value = (__VA_ARGS__);   \
        see;                                \
        fm_value;                           \
    })
#define FM_SEE_NUMBER(name, ...) FM_SEE(fm_see_number(name, (long long)fm_value), __VA_ARGS__)
#define FM_SEE_POINTER(name, ...) FM_SEE(fm_see_pointer(name, fm_value != 0, 0), __VA_ARGS__)
#define FM_SEE_STRING(name, ...) FM_SEE(fm_see_pointer(name, fm_value != 0, fm_value), __VA_ARGS__)
#line 1
