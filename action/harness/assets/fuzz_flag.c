static int fuzz_flag(size_t index)
{
    return fuzz_option(index) & 1;
}
