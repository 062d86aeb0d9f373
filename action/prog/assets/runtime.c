/// fuzz_begin
/*
 * An input is DATA [\377TXT second text] [\377OPT one byte for each option] [\377API calls].
 * A sample file has only data, and gets the usual value of everything.
 */
typedef struct {
    const uint8_t *data;
    size_t size;
    uint8_t *copy;
} fuzz_piece;
static fuzz_piece fuzz_whole, fuzz_head, fuzz_tail, fuzz_second, fuzz_options, fuzz_calls;
static size_t fuzz_read_size;
static __thread int fuzz_is_running __attribute__((unused));

static struct fuzz_resource {
    struct fuzz_resource *earlier;
    void (*release)(void *);
    void *what;
} * fuzz_resources;

static fuzz_piece fuzz_cut_at(const char *marker)
{
    const uint8_t *end = fuzz_whole.data + fuzz_whole.size;
    const uint8_t *at = fuzz_whole.size
                            ? (const uint8_t *)memmem(fuzz_whole.data, fuzz_whole.size, marker, 4)
                            : NULL;
    fuzz_piece rest = {at ? at + 4 : NULL, at ? (size_t)(end - at) - 4 : 0, NULL};
    fuzz_whole.size -= at ? rest.size + 4 : 0;
    return rest;
}

static int fuzz_option(size_t index)
{
    return index < fuzz_options.size ? fuzz_options.data[index] : 0;
}

static void fuzz_begin(const uint8_t *data, size_t size)
{
    fuzz_piece all = {size ? data : (const uint8_t *)"", size, NULL};
    fuzz_whole = all;
    fuzz_calls = fuzz_cut_at("\377API");
    fuzz_options = fuzz_cut_at("\377OPT");
    fuzz_second = fuzz_cut_at("\377TXT");
    if (!fuzz_second.data)
        fuzz_second = fuzz_whole;
    if (fuzz_second.size > 256)
        fuzz_second.size = 256;
    fuzz_head = fuzz_tail = fuzz_whole;
    fuzz_head.size = fuzz_whole.size * (size_t)fuzz_option(1) / 256;
    fuzz_tail.data += fuzz_head.size;
    fuzz_tail.size -= fuzz_head.size;
    fuzz_read_size = 0;
    fuzz_is_running = 1;
}

static void fuzz_end(void)
{
    while (fuzz_resources) {
        struct fuzz_resource *last = fuzz_resources;
        fuzz_resources = last->earlier;
        last->release(last->what);
        free(last);
    }
    fuzz_is_running = 0;
}
/// fuzz_hold
/* Keeps something until the input ends. */
static void *fuzz_hold(void *what, void (*release)(void *))
{
    struct fuzz_resource resource = {fuzz_resources, release, what};
    fuzz_resources =
        (struct fuzz_resource *)memcpy(malloc(sizeof resource), &resource, sizeof resource);
    return what;
}
/// fuzz_keep
template <class T> static void fuzz_delete(void *object)
{
    delete (T *)object;
}

template <class T> static T *fuzz_keep(T *object)
{
    return (T *)fuzz_hold((void *)object, fuzz_delete<T>);
}
/// fuzz_give
/* An engine may define this, to try what the library writes as input. */
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) int fuzz_output(const void *data, size_t size, int continues);

static int fuzz_give(const void *data, size_t size, int continues)
{
    return fuzz_output && fuzz_output(data, size, continues);
}
/// fuzz_give_start
/* Room starts as zeros. The output may end in some, so it is given both ways. */
static void fuzz_give_start(const void *room, size_t size)
{
    size_t end = fuzz_give(NULL, 0, 0) ? size : 0;
    while (end > 0 && !((const uint8_t *)room)[end - 1])
        end--;
    fuzz_give(room, end, 0);
    if (end > 0 && end + 4 < size)
        fuzz_give(room, end + 4, 0);
}
/// fuzz_buffer
static void *fuzz_buffer(size_t size)
{
    return fuzz_hold(calloc(size, 1), free);
}
/// fuzz_output_buffer
static void fuzz_give_buffer(void *buffer)
{
    fuzz_give_start(((fuzz_piece *)buffer)->data, ((fuzz_piece *)buffer)->size);
}

static void *fuzz_output_buffer(size_t size)
{
    fuzz_piece *buffer = (fuzz_piece *)fuzz_buffer(sizeof *buffer);
    buffer->data = buffer->copy = (uint8_t *)fuzz_buffer(buffer->size = size);
    fuzz_hold(buffer, fuzz_give_buffer);
    return buffer->copy;
}
/// fuzz_bytes
/* A copy of exactly this size, so that a sanitizer sees any access past it. */
static uint8_t *fuzz_bytes(fuzz_piece *piece)
{
    if (!piece->copy)
        piece->copy = (uint8_t *)fuzz_hold(malloc(piece->size), free);
    return piece->size ? (uint8_t *)memcpy(piece->copy, piece->data, piece->size) : piece->copy;
}
/// fuzz_frame
/* Cut to `size`, or padded with zeros. */
static uint8_t *fuzz_frame(const fuzz_piece *piece, size_t size)
{
    return (uint8_t *)memcpy(fuzz_hold(calloc(size, 1), free), piece->data,
                             size < piece->size ? size : piece->size);
}
/// fuzz_terminated
static uint8_t *fuzz_terminated(const fuzz_piece *piece)
{
    return fuzz_frame(piece, piece->size + 1);
}
/// fuzz_text
static char *fuzz_text(const fuzz_piece *piece)
{
    return (char *)fuzz_hold(strndup((const char *)piece->data, piece->size), free);
}
/// fuzz_memory_file
#include <sys/mman.h>
#include <unistd.h>
static int fuzz_memory_file(const fuzz_piece *piece)
{
    int file = memfd_create("input", 0);
    if (file < 0 || pwrite(file, piece->data, piece->size, 0) != (ssize_t)piece->size)
        exit(EXIT_FAILURE);
    return file;
}
/// fuzz_close
#include <unistd.h>
static void fuzz_close(void *file)
{
    close((int)(intptr_t)file);
}
/// fuzz_descriptor
static void fuzz_give_file(void *file)
{
    static uint8_t content[16384];
    ssize_t size = fuzz_give(NULL, 0, 0) ? pread((int)(intptr_t)file, content, sizeof content, 0) : 0;
    if (size > 0 && (size_t)size != fuzz_whole.size)
        fuzz_give(content, (size_t)size, 0);
    fuzz_close(file);
}

static int fuzz_descriptor(const fuzz_piece *piece)
{
    return (int)(intptr_t)fuzz_hold((void *)(intptr_t)fuzz_memory_file(piece), fuzz_give_file);
}
/// fuzz_path
static char *fuzz_path(const fuzz_piece *piece)
{
    char *path = (char *)fuzz_buffer(32);
    snprintf(path, 32, "/proc/self/fd/%d", fuzz_descriptor(piece));
    return path;
}
/// fuzz_given_file
static FILE *fuzz_given_file(const fuzz_piece *piece)
{
    return fdopen(fuzz_memory_file(piece), "r+b");
}
/// fuzz_file
static void fuzz_close_file(void *file)
{
    fclose((FILE *)file);
}

static FILE *fuzz_file(const fuzz_piece *piece)
{
    return (FILE *)fuzz_hold(fuzz_given_file(piece), fuzz_close_file);
}
/// fuzz_socket
#include <sys/socket.h>
/* A connected socket whose peer has sent the input and will send no more. */
static int fuzz_socket(const fuzz_piece *piece)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        exit(EXIT_FAILURE);
    send(ends[1], piece->data, piece->size, 0);
    shutdown(ends[1], SHUT_WR);
    fuzz_hold((void *)(intptr_t)ends[1], fuzz_close);
    return (int)(intptr_t)fuzz_hold((void *)(intptr_t)ends[0], fuzz_close);
}
/// fuzz_offline
#include <errno.h>
#include <poll.h>
#include <sys/select.h>
#include <time.h>
/* With -Wl,--wrap=NAME for each of these, nothing waits, and every peer sends the input. */
static const struct timespec fuzz_offline = {0, 0};
#ifdef __cplusplus
extern "C" {
#endif
int __wrap_nanosleep(const struct timespec *time, struct timespec *left)
{
    return fuzz_is_running ? 0 : -!!clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}

int __wrap_usleep(useconds_t micros)
{
    struct timespec time = {micros / 1000000, micros % 1000000 * 1000L};
    return __wrap_nanosleep(&time, NULL);
}

unsigned __wrap_sleep(unsigned seconds)
{
    struct timespec time = {seconds, 0};
    return (unsigned)__wrap_nanosleep(&time, NULL) * 0;
}

int __wrap_select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *limit)
{
    struct timespec time = {limit ? limit->tv_sec : 0, limit ? limit->tv_usec * 1000 : 0};
    const struct timespec *wait = fuzz_is_running ? &fuzz_offline : limit ? &time : NULL;
    int ready = pselect(count, in, out, odd, wait, NULL);
    return ready || limit ? ready : (errno = EIO, -1);
}

int __wrap_poll(struct pollfd *files, nfds_t count, int millis)
{
    struct timespec time = {millis / 1000, millis % 1000 * 1000000L};
    const struct timespec *wait = fuzz_is_running ? &fuzz_offline : millis < 0 ? NULL : &time;
    int ready = ppoll(files, count, wait, NULL);
    return ready || millis >= 0 ? ready : (errno = EIO, -1);
}

int __wrap_connect(int file, const struct sockaddr *address, socklen_t size)
{
    (void)address, (void)size;
    return fuzz_is_running && dup2(fuzz_socket(&fuzz_whole), file) >= 0 ? 0 : -1;
}
#ifdef __cplusplus
}
#endif
/// fuzz_istream
#include <sstream>
static std::istream *fuzz_istream(const fuzz_piece *piece)
{
    return fuzz_keep(new std::istringstream(std::string(piece->data, piece->data + piece->size)));
}
/// fuzz_container
template <class T> static T &fuzz_container(const fuzz_piece *piece)
{
    return *fuzz_keep(new T(piece->data, piece->data + piece->size));
}
/// fuzz_view
template <class T> static T fuzz_view(fuzz_piece *piece)
{
    return T((typename T::pointer)fuzz_bytes(piece), piece->size);
}
/// fuzz_read
static size_t fuzz_read(void *buffer, size_t size)
{
    size_t left = fuzz_whole.size - fuzz_read_size;
    size = size < left ? size : left;
    if (size)
        memcpy(buffer, fuzz_whole.data + fuzz_read_size, size);
    fuzz_read_size += size;
    return size;
}
/// fuzz_device
/*
 * A disk. Once the set-up has formatted it, each byte that is read for the first time is changed by
 * the next byte of the input, so that an input of zeros leaves a valid image.
 */
static struct fuzz_cell {
    uint8_t byte;
    uint8_t epoch;
} fuzz_disk[1 << 18];
static uint8_t fuzz_epoch;

static inline void fuzz_device_reset(void)
{
    memset(fuzz_disk, 0, sizeof fuzz_disk);
    fuzz_epoch = 0;
}

static inline void fuzz_device_corrupt(void)
{
    fuzz_epoch = 1;
}

static void fuzz_device(uint64_t address, void *buffer, size_t size, int writes)
{
    for (size_t i = 0; i < size; i++) {
        struct fuzz_cell *cell = &fuzz_disk[(address + i) % (1 << 18)];
        uint8_t change = 0;
        if (writes)
            cell->byte = ((const uint8_t *)buffer)[i];
        else if (cell->epoch != fuzz_epoch)
            fuzz_read(&change, 1);
        cell->byte ^= change;
        cell->epoch = fuzz_epoch;
        if (!writes)
            ((uint8_t *)buffer)[i] = cell->byte;
    }
}
/// fuzz_space
#include <sys/mman.h>
/* For output whose size the API does not let the caller state. Mapped, so no leak check scans it. */
enum { fuzz_room_size = 1 << 24, fuzz_margin = 1 << 16 };
static uint8_t *fuzz_room;
static size_t fuzz_room_is_used;
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) void __asan_poison_memory_region(void const volatile *start, size_t size);

static void fuzz_clear(void *room)
{
    fuzz_room_is_used = 0;
    fuzz_give_start(room, 8192);
    memset(room, 0, 4096);
    madvise(fuzz_room + 4096, fuzz_room_size - 4096, MADV_DONTNEED);
}

static void *fuzz_space(void)
{
    if (!fuzz_room) {
        fuzz_room = (uint8_t *)mmap(NULL, fuzz_room_size + 2 * fuzz_margin, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + fuzz_margin;
        if (__asan_poison_memory_region) {
            __asan_poison_memory_region(fuzz_room - fuzz_margin, fuzz_margin);
            __asan_poison_memory_region(fuzz_room + fuzz_room_size, fuzz_margin);
        }
    }
    if (!fuzz_room_is_used++)
        fuzz_hold(fuzz_room, fuzz_clear);
    return memset(fuzz_room, 0, 256);
}
/// fuzz_rows
static void *fuzz_rows(void)
{
    static void *rows[1 << 16];
    for (size_t i = rows[0] == fuzz_space() ? 1 << 16 : 0; i < 1 << 16; i++)
        rows[i] = fuzz_room;
    return rows;
}
/// fuzz_sink
static FILE *fuzz_sink(void)
{
    static FILE *sink;
    if (!sink)
        sink = fopen("/dev/null", "w");
    return sink;
}
/// fuzz_check
/* Reads a result, so that a sanitizer sees whether it has the size that the library states. */
static void fuzz_check(const void *result, long size)
{
    const volatile char *bytes = (const volatile char *)result;
    for (long i = 0; bytes && i < size; i += i < 64 || i + 1 == size ? 1 : size - 1 - i)
        (void)bytes[i];
    fuzz_give(result, result && size > 0 ? (size_t)size : 0, 0);
}
/// fuzz_check_text
static void fuzz_check_text(const void *result)
{
    fuzz_give(result, result ? strlen((const char *)result) : 0, 0);
}
/// fuzz_bits
/* Some of the flags of `all`: none for a byte of 0. */
static unsigned long fuzz_bits(int byte, unsigned long all)
{
    unsigned long some = 0;
    for (int skipped = __builtin_popcountl(all) > 8 ? (byte >> 4) * __builtin_popcountl(all) / 16
                                                    : 0;
         skipped; skipped--)
        all &= all - 1;
    for (; byte; byte >>= 1, all &= all - 1)
        some |= byte & 1 ? all & -all : 0;
    return some;
}
/// fuzz_number
/* For a byte of 128 or more. */
static int fuzz_number(int byte)
{
    return byte <= 248 ? byte - 128 : 1 << (byte - 242);
}
/// fuzz_jump
#include <setjmp.h>
static jmp_buf fuzz_jump;
/// fuzz_reached_calls
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) int fuzz_reached_calls;
#ifdef __cplusplus
}
#endif
/// fuzz_expect
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) void __sanitizer_symbolize_pc(void *pc, const char *format, char *out, size_t size);

/* Stops unless `function` has given back the first `expected` bytes of the input. */
static void fuzz_expect(void *function, const void *result, long size, size_t expected)
{
    fuzz_reached_calls = 1;
    if (result && size == (long)expected && memcmp(result, fuzz_whole.data, expected) == 0)
        return;
    char place[4096] = "";
    if (__sanitizer_symbolize_pc)
        __sanitizer_symbolize_pc((char *)function + 1, "%m+%o", place, sizeof place);
    fprintf(stderr, "The round trip gave other bytes, from %s\n", place);
    abort();
}
/// fuzz_expect_bytes
static void fuzz_expect_bytes(void *function, const void *result, long size)
{
    fuzz_expect(function, result, size, fuzz_whole.size);
}
/// fuzz_expect_text
static void fuzz_expect_text(void *function, const void *result)
{
    fuzz_expect(function, result, result ? (long)strlen((const char *)result) : 0,
                strnlen((const char *)fuzz_whole.data, fuzz_whole.size));
}
/// fuzz_next_call
/* A call is a block's number in two bytes, the point at which it runs, and five arguments. */
static const uint8_t *fuzz_argument;
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) void __lsan_disable(void), __lsan_enable(void);
#ifdef __cplusplus
}
#endif

/* Who frees what a block makes is often unknown, so its leaks do not count. */
static void fuzz_count_leaks(int counts)
{
    static int ignores;
    void (*change)(void) = counts ? __lsan_enable : __lsan_disable;
    if (ignores == counts && change)
        change();
    ignores = !counts;
}

static int fuzz_next_call(size_t *at, int point, int points, unsigned slots, unsigned blocks)
{
    fuzz_reached_calls |= point == 0;
    while (*at + 8 <= fuzz_calls.size && *at < 16 * 8) {
        const uint8_t *call = fuzz_calls.data + *at;
        *at += 8;
        fuzz_argument = call + 3;
        if (call[2] % points == point)
            return (int)((unsigned)(call[0] | call[1] << 8) % slots % blocks);
    }
    return -1;
}
