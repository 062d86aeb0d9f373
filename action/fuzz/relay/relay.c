/* A mutator for afl-fuzz that passes each input to the harness's own, in a copy of the target. */
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/protocol.h"

enum {
    MUTATIONS_PER_INPUT = 256,
    LARGEST_INPUT = 1 << 20,
    PATIENCE_SECONDS = 10
};

typedef struct {
    pid_t server;
    int socket; /* -1 where the harness has no mutator */
    unsigned seed;
    uint8_t mutated[LARGEST_INPUT];
} Relay;

void *afl_custom_init(void *afl, unsigned seed);
unsigned afl_custom_fuzz_count(void *data, const uint8_t *input, size_t size);
size_t afl_custom_fuzz(void *data, uint8_t *input, size_t size, uint8_t **out, const uint8_t *other,
                       size_t other_size, size_t limit);
void afl_custom_deinit(void *data);

static bool receive(const Relay *relay, void *data, size_t size)
{
    return size == 0 || recv(relay->socket, data, size, MSG_WAITALL) == (ssize_t)size;
}

static bool transmit(const Relay *relay, const void *data, size_t size)
{
    return send(relay->socket, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static void stop_server(Relay *relay)
{
    if (relay->socket < 0)
        return;
    close(relay->socket);
    relay->socket = -1;
    if (relay->server > 0) {
        kill(relay->server, SIGKILL);
        waitpid(relay->server, NULL, 0);
    }
}

static void start_server(Relay *relay)
{
    const char *program = getenv(FM_RELAY_VARIABLE);
    int ends[2];
    if (!program || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    relay->socket = ends[0];
    relay->server = fork();
    if (relay->server == 0) {
        /* What the mutator runs of the library must not count as the target's coverage. */
        unsetenv("__AFL_SHM_ID");
        unsetenv("__AFL_SHM_FUZZ_ID");
        unsetenv("__AFL_CMPLOG_SHM_ID");
        dup2(ends[1], STDIN_FILENO);
        execl(program, program, FM_MUTATE_ARGUMENT, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(relay->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    char greeting;
    if (!receive(relay, &greeting, 1))
        stop_server(relay);
}

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    Relay *relay = calloc(1, sizeof *relay);
    if (relay) {
        relay->socket = -1;
        relay->seed = seed;
        start_server(relay);
    }
    return relay;
}

unsigned afl_custom_fuzz_count(void *data, const uint8_t *input, size_t size)
{
    (void)input, (void)size;
    const Relay *relay = data;
    return relay->socket < 0 ? 0 : MUTATIONS_PER_INPUT;
}

size_t afl_custom_fuzz(void *data, uint8_t *input, size_t size, uint8_t **out, const uint8_t *other,
                       size_t other_size, size_t limit)
{
    (void)other, (void)other_size;
    Relay *relay = data;
    *out = relay->mutated;
    limit = limit < LARGEST_INPUT ? limit : LARGEST_INPUT;
    if (relay->socket < 0 || size > limit)
        return 0;
    FmMutation mutation = {(uint32_t)size, (uint32_t)limit, (uint32_t)rand_r(&relay->seed)};
    if (transmit(relay, &mutation, sizeof mutation) && transmit(relay, input, size) &&
        receive(relay, &mutation, sizeof mutation) && mutation.size <= limit &&
        receive(relay, relay->mutated, mutation.size))
        return mutation.size;
    stop_server(relay);
    start_server(relay);
    return 0;
}

void afl_custom_deinit(void *data)
{
    stop_server(data);
    free(data);
}
