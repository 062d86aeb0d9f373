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
