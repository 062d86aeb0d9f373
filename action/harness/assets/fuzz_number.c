/* An ordinary amount: neither tiny nor huge. */
static int fuzz_number(size_t index, int usual)
{
    return fuzz_option(index) < 8 ? usual : fuzz_option(index);
}
