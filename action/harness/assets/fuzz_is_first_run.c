static int fuzz_is_first_run(void)
{
    static int has_run;
    return !has_run && (has_run = 1);
}
