/* Unlike the other sources here, this is a program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int greet(const char *line)
{
    char name[16];
    strcpy(name, line + 5);
    return printf("Hello, %s\n", name);
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "name=", 5) == 0 && greet(line) < 0)
            exit(2);
    }
    return file ? fclose(file) : 2;
}
