#include "api/reader/libc.h"

#include <string.h>

enum {
    IN = FM_USE_READ | FM_USE_ARRAY | FM_USE_UNCHECKED,
    OUT = FM_USE_WRITTEN | FM_USE_ARRAY | FM_USE_UNCHECKED,
    TEXT = IN | FM_USE_STRING,
    FORMAT = TEXT | FM_USE_FORMAT,
    PATH = TEXT | FM_USE_PATH,
    COMMAND = TEXT | FM_USE_COMMAND,
    SIZE = FM_USE_SIZE,
    FD = FM_USE_DESCRIPTOR,
    SOCKET = FD | FM_USE_SOCKET,
    SOURCE = FM_USE_SOURCE,
    SINK = FM_USE_SINK,
};

static const FmLibcFunction functions[] = {
    {" malloc calloc ", {SIZE, SIZE}, .allocates = true},
    {" realloc reallocarray ", {FM_USE_FREED, SIZE}, .allocates = true},
    {" strdup ", {TEXT}, .allocates = true},
    {" strndup ", {IN, SIZE}, .allocates = true},
    {" free fclose ", {FM_USE_FREED}},
    {" memcpy memmove strncpy ", {OUT, IN, SIZE}},
    {" memset ", {OUT | FM_USE_CLEARED, 0, SIZE}},
    {" bzero ", {OUT | FM_USE_CLEARED, SIZE}},
    {" abort exit _exit _Exit longjmp _longjmp siglongjmp __assert_fail err errx ", .leaves = true},
    {" memcmp strncmp strncasecmp ", {IN, IN, SIZE}},
    {" memchr memrchr ", {IN, 0, SIZE}},
    {" strlen strchr strrchr atoi atol atof strtol strtoul strtoll strtoull strtod puts ", {TEXT}},
    {" strcmp strcasecmp strstr strspn strcspn strpbrk ", {TEXT, TEXT}},
    {" strtok strtok_r ", {TEXT | OUT, TEXT}},
    {" strcpy stpcpy strcat ", {OUT, TEXT}},
    {" sscanf vsscanf ", {TEXT, FORMAT}},
    {" printf vprintf ", {FORMAT}},
    {" syslog vsyslog asprintf vasprintf ", {0, FORMAT}},
    {" sprintf vsprintf ", {OUT, FORMAT}},
    {" snprintf vsnprintf ", {OUT, SIZE, FORMAT}},
    {" fopen fopen64 freopen ", {PATH, TEXT | FM_USE_MODE}},
    {" open open64 stat stat64 lstat access opendir realpath ", {PATH}},
    {" basic_ifstream basic_fstream ", {PATH | SOURCE}},
    {" basic_ofstream ", {PATH | SINK}},
    {" fread ", {OUT, SIZE, SIZE, SOURCE}},
    {" fgets getline ", {OUT, SIZE, SOURCE}},
    {" fgetc getc getc_unlocked _IO_getc fscanf ", {SOURCE}},
    {" fputc putc ", {0, SINK}},
    {" fputs ", {TEXT, SINK}},
    {" fprintf vfprintf ", {SINK, FORMAT}},
    {" fwrite ", {IN, SIZE, SIZE, SINK}},
    {" read pread pread64 ", {FD | SOURCE, OUT, SIZE}},
    {" write pwrite pwrite64 ", {FD | SINK, IN, SIZE}},
    {" fdopen lseek lseek64 fstat fstat64 close dup fcntl ", {FD}},
    {" recv recvfrom ", {SOCKET | SOURCE, OUT, SIZE}},
    {" send sendto ", {SOCKET | SINK, IN, SIZE}},
    {" recvmsg sendmsg shutdown setsockopt ", {SOCKET}},
    {" dlopen chdir mkdir chmod unlink remove rmdir ", {COMMAND}},
    {" system popen execl execlp execv execvp execve getaddrinfo gethostbyname ",
     {COMMAND},
     .reaches_outside = true},
    {" connect bind listen accept accept4 fork vfork posix_spawn posix_spawnp kill daemon ",
     .reaches_outside = true},
};

const FmLibcFunction *fm_libc_find(const char *name)
{
    if (g_str_has_prefix(name, "__builtin_"))
        name += strlen("__builtin_");
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strstr(functions[i].names, word))
            return &functions[i];
    }
    return NULL;
}
