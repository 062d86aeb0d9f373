#include "parse.h"

namespace {

class Stack {
public:
    bool push(char bracket)
    {
        items[depth++] = bracket;
        return true;
    }
    int depth = 0;

private:
    char items[8];
};

} // namespace

int parse(const char *text, size_t size)
{
    Stack stack;
    for (size_t at = 0; at < size; at++) {
        if (text[at] == '(' && !stack.push('('))
            return -1;
    }
    return stack.depth;
}
