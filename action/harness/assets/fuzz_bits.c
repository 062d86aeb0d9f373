/* Some of the flags of `all`: none for a sample file. */
static unsigned long fuzz_bits(size_t index, unsigned long all)
{
    unsigned long some = 0;
    for (int choice = fuzz_option(index); choice; choice >>= 1, all &= all - 1)
        some |= choice & 1 ? all & -all : 0;
    return some;
}
