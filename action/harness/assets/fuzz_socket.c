#include <sys/socket.h>
#include <unistd.h>
/* A connected socket whose peer has sent the input and will send no more. */
static int fuzz_socket(const uint8_t *data, size_t size, int *peer)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0)
        exit(EXIT_FAILURE);
    send(ends[1], data, size, 0);
    shutdown(ends[1], SHUT_WR);
    *peer = ends[1];
    return ends[0];
}
