#include <string.h>

#include "contacts.h"

int main(void)
{
    const char *good = "name: Example\nage: 7\nnote: hello\n";
    const char *bad = "age: many\n";
    contact *card = contact_parse(good, strlen(good));
    int ok = card != NULL && strcmp(card->name, "Example") == 0 && card->age == 7;
    contact_free(card);
    return ok && contact_parse(bad, strlen(bad)) == NULL ? 0 : 1;
}
