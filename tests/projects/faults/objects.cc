#include <stdexcept>
#include <string>
#include <vector>

#include "faults.h"

namespace shapes {

template <typename Number> struct Reader {
    Number read(const std::string &text) const
    {
        if (text.empty())
            return 0;
        if (text[0] == '!')
            throw std::runtime_error("no number");
        return std::stoi(text);
    }
};

} // namespace shapes

int faults_throw(const char *text)
{
    return shapes::Reader<int>().read(text);
}

int faults_mismatch(const char *text)
{
    char *volatile block = new char[8];
    block[0] = text[0];
    delete block;
    return 0;
}

int faults_index_vector(const char *text)
{
    std::vector<int> numbers(4);
    return numbers[text[0] & 7];
}
