/* An ordinary amount: neither tiny nor huge. */
static int fuzz_number(size_t index, int usual)
{
    int option = fuzz_option(index);
    return option < 8 ? usual : option < 255 ? option : 4096;
}
