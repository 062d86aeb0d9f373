#include "faults.h"

#include <assert.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int sink;
static char *volatile kept;
static char banner[8];

static int heap_write(const char *text)
{
    kept = malloc(8);
    strcpy(kept, text);
    free(kept);
    return 0;
}

static int heap_read(const char *text)
{
    kept = calloc(8, 1);
    sink = kept[strlen(text)];
    free(kept);
    return 0;
}

static int stack_write(const char *text)
{
    char name[8];
    strcpy(name, text);
    return puts(name);
}

static int global_write(const char *text)
{
    strcpy(banner, text);
    return puts(banner);
}

/* These copies run so far that they reach their own source, which the sanitizer calls an overlap. */
static int far_on_stack(const char *text)
{
    char name[8], line[128];
    snprintf(line, sizeof line, "%s", text);
    strcpy(name, line);
    return puts(name);
}

static int far_on_heap(const char *text)
{
    char *name = calloc(9, 1), *line = calloc(9, 1);
    kept = name < line ? name : line;
    memcpy(kept, name < line ? line : name, (size_t)text[0] << 14);
    free(name);
    free(line);
    return 0;
}

static int overlap(const char *text)
{
    kept = calloc(32, 1);
    memcpy(kept, kept + 1, text[0] & 15);
    free(kept);
    return 0;
}

static int after_free(const char *text)
{
    kept = strdup(text);
    free(kept);
    return kept[0];
}

static int twice_freed(const char *text)
{
    kept = strdup(text);
    free(kept);
    free(kept);
    return 0;
}

static int wrongly_freed(const char *text)
{
    kept = strdup(text);
    free(kept + 1);
    return 0;
}

static int null_read(const char *text)
{
    return *strchr(text, '=');
}

static int null_call(const char *text)
{
    static int (*volatile handler)(const char *);
    return handler(text) + 1;
}

static int wild_write(const char *text)
{
    kept = malloc(8);
    kept[(size_t)text[0] << 36] = 1;
    return 0;
}

static int negative_size(const char *text)
{
    kept = malloc(8);
    memcpy(kept, text, strlen(text) - 4);
    free(kept);
    return 0;
}

static int format(const char *text)
{
    return fprintf(stderr, text);
}

static int divide(const char *text)
{
    return 100 / atoi(text);
}

static int add(const char *text)
{
    return INT_MAX - 10 + atoi(text);
}

static int shift(const char *text)
{
    return 1 << atoi(text);
}

/* The index is undefined behaviour first, and then a write outside the array. */
static int index_then_write(const char *text)
{
    static int counts[4];
    counts[text[0] & 7] = 1;
    return counts[sink];
}

static int leak(const char *text)
{
    kept = strdup(text);
    kept = NULL;
    return 0;
}

static int leak_stream(const char *text)
{
    size_t size;
    char *buffer;
    FILE *stream = open_memstream(&buffer, &size);
    fputs(text, stream);
    return fclose(stream);
}

static int assertion(const char *text)
{
    assert(text[0] != '!');
    return 0;
}

static void fatal(const char *message)
{
    fputs(message, stderr);
    abort();
}

static int give_up(const char *text)
{
    if (text[0] == 'a')
        fatal("an a");
    if (text[0] == 'b')
        fatal("a b");
    return 0;
}

static int trap(const char *text)
{
    if (text[0] == '!')
        __builtin_trap();
    return 0;
}

/* No sanitizer handles this signal, so only a debugger can tell where it came from. */
static int unreported(const char *text)
{
    if (text[0] == '!')
        raise(SIGUSR2);
    return 0;
}

static int read_value(const char *text);

static int read_list(const char *text)
{
    return read_value(text + 1) + sink;
}

static int read_map(const char *text)
{
    return read_value(text + 1) * sink;
}

static int read_value(const char *text)
{
    volatile char frame[256];
    frame[sink] = *text;
    if (*text == '[')
        return read_list(text) + frame[0];
    return *text == '{' ? read_map(text) + frame[1] : 0;
}

static int step(const char *text)
{
    return text[0] != '!';
}

static int spin(const char *text)
{
    for (volatile int at = 0; text[at];)
        at += step(text + at);
    return 0;
}

static int huge(const char *text)
{
    kept = malloc((size_t)atoi(text) << 30);
    free(kept);
    return 0;
}

static int two_bugs(const char *text)
{
    char *first = malloc(4), *second = malloc(4);
    kept = first;
    kept = second;
    if (text[0] == '1')
        strcpy(first, text);
    if (text[0] == '2')
        strcpy(second, text);
    free(first);
    free(second);
    return 0;
}

/* Any text that is cut shorter than six bytes meets another bug. */
static int drift(const char *text)
{
    if (strlen(text) < 6)
        return null_read(text);
    kept = malloc(6);
    strcpy(kept, text);
    free(kept);
    return 0;
}

static const struct {
    const char *word;
    int (*run)(const char *text);
} faults[] = {
    {"heap:", heap_write},      {"read:", heap_read},         {"stack:", stack_write},
    {"global:", global_write},  {"freed:", after_free},       {"twice:", twice_freed},
    {"inside:", wrongly_freed}, {"null:", null_read},         {"call:", null_call},
    {"wild:", wild_write},      {"negative:", negative_size}, {"format:", format},
    {"divide:", divide},        {"add:", add},                {"shift:", shift},
    {"index:", index_then_write}, {"leak:", leak},            {"stream:", leak_stream},
    {"assert:", assertion},     {"abort:", give_up},          {"trap:", trap},
    {"signal:", unreported},    {"nest:", read_value},        {"spin:", spin},
    {"huge:", huge},            {"two:", two_bugs},           {"drift:", drift},
    {"farstack:", far_on_stack}, {"farheap:", far_on_heap},   {"overlap:", overlap},
    {"throw:", faults_throw},   {"delete:", faults_mismatch}, {"vector:", faults_index_vector},
};

int faults_run(const char *input)
{
    for (size_t at = 0; at < sizeof faults / sizeof *faults; at++) {
        size_t length = strlen(faults[at].word);
        if (strncmp(input, faults[at].word, length) == 0)
            return faults[at].run(input + length) != 0;
    }
    return 0;
}
