
/* The linker's --wrap=main starts this test, and gives the program's own main this name. */
int __real_main(int argc, char **argv, char **envp);
int __wrap_main(int argc, char **argv);

/* The program may refuse the input with any status. A sanitizer's end does not come here. */
static void pass(void)
{
    _exit(0);
}

int program_main(int argc, char **argv, char **envp)
{
    atexit(pass);
    return __real_main(argc, argv, envp);
}
