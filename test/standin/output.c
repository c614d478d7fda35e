/* The http output: each attempt is one POST to loopback, on a thread of its own, with no time limit. */
#include "standin.h"

#include <arpa/inet.h>

/* Returns the status of the response, or 0. */
static int post(int fd, int port, const struct chunk *chunk)
{
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
	char reply[sizeof "HTTP/1.1 200"] = "";

	if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
		return 0;
	dprintf(fd, "POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n", chunk->size);
	for (ssize_t sent = 0, n; (size_t)sent < chunk->size; sent += n)
		if ((n = write(fd, chunk->data + sent, chunk->size - sent)) < 0)
			return 0;
	recv(fd, reply, sizeof reply - 1, MSG_WAITALL);
	return atoi(reply + strlen("HTTP/1.1 "));
}

static void *attempt(void *argument)
{
	struct task *task = argument;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	task->status = post(fd, task->output->port, task->chunk);
	close(fd);
	if (write(task->input->config->results[1], &task, sizeof task) < 0)
		abort();
	return NULL;
}

void start_attempt(struct task *task)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, attempt, task) != 0)
		abort();
	pthread_detach(thread);
}
