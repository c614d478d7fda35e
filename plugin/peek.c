/* Reads memory at a guessed address. The kernel checks the address, so a wrong guess is only a failure. */
#define _GNU_SOURCE
#include "host.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int ends[2] = {-1, -1}; /* of a pipe that is empty between calls */

/* Copies up to PIPE_BUF bytes, and reports whether all of them are mapped. */
bool hl_peek(uintptr_t from, void *to, size_t size)
{
	bool whole = false;

	pthread_mutex_lock(&lock);
	if (size <= PIPE_BUF && (ends[0] >= 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0)) {
		ssize_t copied = write(ends[1], (const void *)from, size);
		whole = copied > 0 && read(ends[0], to, copied) == (ssize_t)size;
	}
	pthread_mutex_unlock(&lock);
	return whole;
}
