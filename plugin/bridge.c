/*
 * A call goes from a goroutine to the input's thread, which appends its records, and on to the engine's
 * thread, which takes them and reports what it holds. An escort starts at the engine's thread.
 * Only a survey has one of Fluent Bit's threads enter Go.
 */
#define _GNU_SOURCE
#include "_cgo_export.h"
#include "bridge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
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
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&b->appended, &monotonic);
	pthread_condattr_destroy(&monotonic);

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
	hl_free_snapshot(&b->snapshot);
	free(b->followed);
	free(b->outputs);
	pthread_cond_destroy(&b->done);
	pthread_cond_destroy(&b->appended);
	pthread_mutex_destroy(&b->lock);
	free(b);
}

void hl_wake(int fd)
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

/* Moves the call from one stage to another, and reports whether it was at the first. */
static bool advance(struct hl_bridge *b, enum hl_stage from, enum hl_stage to)
{
	pthread_mutex_lock(&b->lock);
	bool was = b->stage == from;
	if (was)
		b->stage = to;
	pthread_mutex_unlock(&b->lock);
	return was;
}

static void append(struct hl_bridge *b)
{
	size_t tag_length = b->tag ? strlen(b->tag) : 0;

	b->snapshot.append_failed =
		b->size > 0 && flb_input_log_append_records(b->input, b->records, b->tag, tag_length, b->data, b->size) != 0;
	set_stage(b, HL_AT_ENGINE);
}

static int on_input_thread(void *input, void *config, void *context)
{
	struct hl_bridge *b = bridge_of(input);
	bool paused;

	if (!b)
		return 0;
	if (woken_for(b, b->input_fd, HL_AT_INPUT, &paused)) {
		b->snapshot.paused = paused;
		append(b);
		hl_wake(b->engine_fd);
	} else if (advance(b, HL_TO_APPEND, HL_APPENDING)) {
		append(b);
		pthread_cond_signal(&b->appended);
	}
	hl_bridge_print_messages(b);
	return 0;
}

/* Waits up to a millisecond for the input's thread, and reports whether it has appended. */
static bool await_append(struct hl_bridge *b)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += 1000000;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	pthread_mutex_lock(&b->lock);
	if (b->stage != HL_AT_ENGINE)
		pthread_cond_timedwait(&b->appended, &b->lock, &until);
	bool appended = b->stage == HL_AT_ENGINE;
	pthread_mutex_unlock(&b->lock);
	return appended;
}

/*
 * Has the input's thread append, where the input's processors must run, and reports whether it did. A
 * processor may append each record by itself, so the ring is kept drained meanwhile.
 */
bool hl_append_meanwhile(struct hl_bridge *b, void *config)
{
	enum { MOST_WAITS = 200 }; /* for it to begin, as the engine does nothing else */

	set_stage(b, HL_TO_APPEND);
	hl_wake(b->input_fd);
	for (int waits = 0; !await_append(b); waits++) {
		if (waits >= MOST_WAITS && advance(b, HL_TO_APPEND, HL_AT_ENGINE))
			return false;
		flb_input_chunk_ring_buffer_collector(config, NULL);
	}
	return true;
}

bool hl_follow(struct hl_bridge *b, uintptr_t input, uintptr_t collect, uintptr_t context, uintptr_t filter_metrics)
{
	struct hl_followed *grown = realloc(b->followed, (b->followed_count + 1) * sizeof *grown);

	if (!grown)
		return false;
	b->followed = grown;
	b->followed[b->followed_count++] = (struct hl_followed){(void *)input, (hl_collector)collect, (void *)context, (void *)filter_metrics};
	return true;
}

static int on_engine_thread(void *input, void *config, void *context)
{
	struct hl_bridge *b = bridge_of(input);
	bool paused;

	if (!b)
		return 0;
	bool called = woken_for(b, b->engine_fd, HL_AT_ENGINE, &paused);
	if (called && b->options & HL_SURVEY)
		goSurvey(b->handle, config);
	else if (called)
		hl_look(b, config);
	/* A pause may be the start of a shutdown, and 3.2 waits only for chunks that are on their way. */
	if (paused || (called && b->options & HL_FLUSH))
		hl_dispatch(b, config);
	if (called) {
		set_stage(b, HL_IDLE);
		pthread_cond_signal(&b->done);
	}
	hl_apply_samples(b);
	return 0;
}

/*
 * The collector of an input that is not threaded runs on the engine's thread, which now waits for us. But from
 * 4.0.11 to 4.2 it goes to the event loop of the thread that makes it, if that has one.
 */
static bool collect_on_engine(struct hl_bridge *b, void *config)
{
	void *loop = flb_engine_evl_get();

	if (flb_input_set_property(b->input, "threaded", "false") != 0)
		return false;
	flb_engine_evl_set(NULL);
	b->last_collector = flb_input_set_collector_event(b->input, on_engine_thread, b->engine_fd, config);
	flb_engine_evl_set(loop);
	flb_input_set_property(b->input, "threaded", "true");
	return b->last_collector >= 0;
}

/* Where our first collector points to this thread's event loop, the second must point to another. */
static bool are_on_two_threads(struct hl_bridge *b)
{
	void *first[16], *second[16];

	if (!hl_peek((uintptr_t)flb_input_collector_get_event(b->last_collector - 1, b->input), first, sizeof first) ||
	    !hl_peek((uintptr_t)flb_input_collector_get_event(b->last_collector, b->input), second, sizeof second))
		return false;
	for (size_t i = 0; i < sizeof first / sizeof *first; i++)
		if (first[i] && first[i] == flb_engine_evl_get())
			return second[i] && second[i] != first[i];
	return false;
}

/* Sets up both threads' callbacks, during initialisation. b->connected says whether it worked. */
void hl_bridge_connect(struct hl_bridge *b)
{
	if (!hl_can_bridge() || !b->properties || !hl_list_is_empty(b->properties + HL_COLLECTORS_LIST) ||
	    !hl_list_is_empty(b->properties + HL_CHUNKS_LIST))
		return;
	void *config = hl_find_config(b->input);
	b->limit_offset = hl_find_limit(b->input);
	if (!config || !b->limit_offset || !hl_follow(b, (uintptr_t)b->input, 0, 0, 0))
		return;
	hl_widen_stacks(config);
	b->storage_path = hl_storage_path(config);
	b->uses_filesystem = b->storage_path && hl_uses_filesystem(b->input);
	b->input_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	b->engine_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (b->input_fd < 0 || b->engine_fd < 0 ||
	    flb_input_set_collector_event(b->input, on_input_thread, b->input_fd, config) < 0 ||
	    hl_list_is_empty(b->properties + HL_COLLECTORS_LIST))
		return;
	b->connected = collect_on_engine(b, config) && are_on_two_threads(b);
}

bool hl_bridge_call(struct hl_bridge *b, const char *tag, const void *data, size_t size, size_t records, int options)
{
	bool engine_first = options & (HL_ESCORT | HL_SURVEY);

	pthread_mutex_lock(&b->lock);
	b->tag = tag;
	b->data = data;
	b->size = size;
	b->records = records;
	b->options = options;
	b->stage = engine_first ? HL_AT_ENGINE : HL_AT_INPUT;
	pthread_mutex_unlock(&b->lock);
	hl_wake(engine_first ? b->engine_fd : b->input_fd);

	pthread_mutex_lock(&b->lock);
	while (b->stage != HL_IDLE && !b->closed)
		pthread_cond_wait(&b->done, &b->lock);
	bool done = b->stage == HL_IDLE;
	b->tag = NULL;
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
		hl_wake(b->engine_fd);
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
	return flb_input_name ? flb_input_name(b->input) : NULL;
}
