/*
 * A call goes from a goroutine to the input's thread, which appends its records, and on to the engine's
 * thread, which takes them and reports what it holds. Neither of Fluent Bit's threads enters Go for it.
 */
#define _GNU_SOURCE
#include "bridge.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static pthread_mutex_t bridges_lock = PTHREAD_MUTEX_INITIALIZER;
static struct hl_bridge *bridges;

static struct hl_bridge *bridge_of(void *input)
{
	pthread_mutex_lock(&bridges_lock);
	struct hl_bridge *b = bridges;
	while (b && b->input != input)
		b = b->next;
	pthread_mutex_unlock(&bridges_lock);
	return b;
}

struct hl_bridge *hl_bridge_new(const struct hl_init *init)
{
	struct hl_bridge *b = calloc(1, sizeof *b);

	if (!b)
		return NULL;
	b->table = init->table;
	b->input = init->instance;
	b->properties = hl_find_properties(b->input, "probe");
	b->input_fd = b->engine_fd = -1;
	b->last_message = &b->messages;
	pthread_mutex_init(&b->lock, NULL);
	pthread_cond_init(&b->done, NULL);

	pthread_mutex_lock(&bridges_lock);
	b->next = bridges;
	bridges = b;
	pthread_mutex_unlock(&bridges_lock);
	return b;
}

void hl_bridge_free(struct hl_bridge *b)
{
	pthread_mutex_lock(&bridges_lock);
	struct hl_bridge **link = &bridges;
	while (*link != b)
		link = &(*link)->next;
	*link = b->next;
	pthread_mutex_unlock(&bridges_lock);

	hl_bridge_print_messages(b);
	if (b->input_fd >= 0)
		close(b->input_fd);
	if (b->engine_fd >= 0)
		close(b->engine_fd);
	hl_free_samples(b);
	free(b->sight.chunks_before.data);
	free(b->sight.chunks.data);
	free(b->sight.metrics_before.data);
	free(b->sight.metrics.data);
	pthread_cond_destroy(&b->done);
	pthread_mutex_destroy(&b->lock);
	free(b);
}

static void wake(int fd)
{
	if (fd >= 0)
		eventfd_write(fd, 1);
}

/* Clears a thread's wake-up, and reports whether the call under way is now at that thread. */
static bool woken_for(struct hl_bridge *b, int fd, enum hl_stage stage, bool *paused)
{
	eventfd_t count;

	eventfd_read(fd, &count);
	pthread_mutex_lock(&b->lock);
	bool ours = b->stage == stage && !b->closed;
	*paused = b->paused;
	pthread_mutex_unlock(&b->lock);
	return ours;
}

static void set_stage(struct hl_bridge *b, enum hl_stage stage)
{
	pthread_mutex_lock(&b->lock);
	b->stage = stage;
	pthread_mutex_unlock(&b->lock);
}

static int on_input_thread(void *input, void *config, void *context)
{
	struct hl_bridge *b = bridge_of(input);
	bool paused;

	if (!b)
		return 0;
	if (woken_for(b, b->input_fd, HL_AT_INPUT, &paused)) {
		b->sight.paused = paused;
		b->sight.append_failed = b->size > 0 && hl_api.append(input, b->records, NULL, 0, b->data, b->size) != 0;
		set_stage(b, HL_AT_ENGINE);
		wake(b->engine_fd);
	}
	hl_bridge_print_messages(b);
	return 0;
}

static int on_engine_thread(void *input, void *config, void *context)
{
	struct hl_bridge *b = bridge_of(input);
	bool paused;

	if (!b)
		return 0;
	bool called = woken_for(b, b->engine_fd, HL_AT_ENGINE, &paused);
	if (called)
		hl_look(b, config);
	/* A pause may be the start of a shutdown, and 3.2 waits only for chunks that are on their way. */
	if (paused || (called && b->options & HL_FLUSH))
		hl_api.dispatch(0, input, config);
	if (called) {
		set_stage(b, HL_IDLE);
		pthread_cond_signal(&b->done);
	}
	hl_apply_samples(b);
	return 0;
}

/* Sets up both threads' callbacks, during initialisation. b->connected says whether it worked. */
void hl_bridge_connect(struct hl_bridge *b)
{
	if (!hl_api.can_bridge || !b->properties || !hl_list_is_empty(b->properties + HL_COLLECTORS_LIST) ||
	    !hl_list_is_empty(b->properties + HL_CHUNKS_LIST))
		return;
	void *config = hl_find_config(b->input);
	if (!config)
		return;
	b->storage_path = hl_storage_path(config);
	if (b->storage_path && !hl_uses_filesystem(b->input))
		b->storage_path = NULL;
	b->input_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	b->engine_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (b->input_fd < 0 || b->engine_fd < 0 ||
	    hl_api.collect_on_event(b->input, on_input_thread, b->input_fd, config) < 0 ||
	    hl_list_is_empty(b->properties + HL_COLLECTORS_LIST))
		return;

	/* The collector of an input that is not threaded runs on the engine's thread, which now waits for us. */
	if (hl_api.set_property(b->input, "threaded", "false") != 0)
		return;
	b->last_collector = hl_api.collect_on_event(b->input, on_engine_thread, b->engine_fd, config);
	b->connected = b->last_collector >= 0;
	hl_api.set_property(b->input, "threaded", "true");
}

bool hl_bridge_call(struct hl_bridge *b, const void *data, size_t size, size_t records, int options)
{
	pthread_mutex_lock(&b->lock);
	b->data = data;
	b->size = size;
	b->records = records;
	b->options = options;
	b->stage = HL_AT_INPUT;
	pthread_mutex_unlock(&b->lock);
	wake(b->input_fd);

	pthread_mutex_lock(&b->lock);
	while (b->stage != HL_IDLE && !b->closed)
		pthread_cond_wait(&b->done, &b->lock);
	bool done = b->stage == HL_IDLE;
	b->data = NULL;
	pthread_mutex_unlock(&b->lock);
	return done;
}

/* Ends the call under way. At exit the engine waits for the input's thread, so neither is in one. */
void hl_bridge_close(struct hl_bridge *b)
{
	pthread_mutex_lock(&b->lock);
	b->closed = true;
	pthread_mutex_unlock(&b->lock);
	pthread_cond_signal(&b->done);
}

void hl_bridge_set_paused(struct hl_bridge *b, bool paused)
{
	pthread_mutex_lock(&b->lock);
	b->paused = paused;
	pthread_mutex_unlock(&b->lock);
	if (paused && b->connected)
		hl_bridge_wake_engine(b);
}

void hl_bridge_wake_input(struct hl_bridge *b)
{
	wake(b->input_fd);
}

void hl_bridge_wake_engine(struct hl_bridge *b)
{
	wake(b->engine_fd);
}

bool hl_bridge_paused(struct hl_bridge *b)
{
	pthread_mutex_lock(&b->lock);
	bool paused = b->paused;
	pthread_mutex_unlock(&b->lock);
	return paused;
}

const char *hl_bridge_name(struct hl_bridge *b)
{
	return hl_api.input_name ? hl_api.input_name(b->input) : NULL;
}
