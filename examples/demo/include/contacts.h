/* Reads contact cards: lines of the form "key: value". Has two bugs, on purpose. */
#ifndef CONTACTS_H
#define CONTACTS_H

#include <stddef.h>

typedef struct {
    char *name;
    int age;
} contact;

/* Returns NULL if the card is malformed. Free the result with contact_free. */
contact *contact_parse(const char *text, size_t length);
void contact_free(contact *card);

#endif
