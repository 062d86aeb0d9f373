#include "contacts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_SIZE 32
#define LINE_SIZE 256

static int parse_name(contact *card, const char *value)
{
    char *name = malloc(NAME_SIZE);
    if (name == NULL)
        return -1;
    strcpy(name, value);
    free(card->name);
    card->name = name;
    return 0;
}

static int parse_age(contact *card, const char *value)
{
    char *end;
    long age = strtol(value, &end, 10);
    if (end == value || *end != '\0' || age < 0 || age > 150)
        return -1;
    card->age = (int)age;
    return 0;
}

static void log_record(const char *note)
{
    fputs("note: ", stderr);
    fprintf(stderr, note);
    fputc('\n', stderr);
}

static int parse_line(contact *card, const char *line)
{
    if (strncmp(line, "name: ", 6) == 0)
        return parse_name(card, line + 6);
    if (strncmp(line, "age: ", 5) == 0)
        return parse_age(card, line + 5);
    if (strncmp(line, "note: ", 6) == 0) {
        log_record(line + 6);
        return 0;
    }
    return line[0] == '\0' ? 0 : -1;
}

contact *contact_parse(const char *text, size_t length)
{
    contact *card = calloc(1, sizeof *card);
    if (card == NULL)
        return NULL;
    for (size_t start = 0; start < length;) {
        const char *newline = memchr(text + start, '\n', length - start);
        size_t size = newline != NULL ? (size_t)(newline - text) - start : length - start;
        char line[LINE_SIZE];
        if (size >= sizeof line) {
            contact_free(card);
            return NULL;
        }
        memcpy(line, text + start, size);
        line[size] = '\0';
        if (parse_line(card, line) != 0) {
            contact_free(card);
            return NULL;
        }
        start += size + 1;
    }
    return card;
}

void contact_free(contact *card)
{
    if (card == NULL)
        return;
    free(card->name);
    free(card);
}
