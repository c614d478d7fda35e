/* An input's thread, which makes every call into the plugin but its registration. */
#include "standin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/timerfd.h>

enum { POLL_MILLISECONDS = 50, MAX_COLLECTORS = 3 * MAX_PLUGINS };

static void *library;

#define PLUGIN(name, type) ((type)dlsym(library, "FLBPlugin" name))

/* The record of a thread, as far as the plugin reads it. */
static __thread struct worker {
	char unused[88];
	pthread_t thread;
	char also_unused[16];
	struct config *config;
} *worker;

static __thread void *loop;

void *flb_engine_evl_get(void)
{
	return loop;
}

void flb_engine_evl_set(void *to)
{
	loop = to;
}

void *flb_worker_get(void)
{
	return worker;
}

const char *flb_input_name(struct input *in)
{
	return in->alias ? in->alias : in->name;
}

int flb_input_set_collector_event(struct input *in, int (*callback)(void *, void *, void *), int fd, void *config)
{
	struct collector *collector = malloc(sizeof *collector);

	/* It takes the calling thread's loop if that has one, as 4.2 does. */
	*collector = (struct collector){fd, callback, in->threaded || loop || has_quirk("one_thread") ? (void *)in : config};
	list_add(&collector->node, &in->collectors);
	return in->collector_count++;
}

void *flb_input_collector_get_event(int id, struct input *in)
{
	EACH(link, &in->collectors)
		if (id-- == 0)
			return ENTRY(link, struct collector);
	return NULL;
}

/* The plugin asks that only of emitters, and there are none. */
int flb_input_collector_running(int id, struct input *in)
{
	abort();
}

static bool lists_timer(struct input *in)
{
	return in->timer && in->collectors.prev == &in->timer->node;
}

int flb_input_log_append_records(struct input *in, size_t records, const char *tag, size_t tag_len, const void *data,
				 size_t size)
{
	struct chunk *slot = malloc(sizeof *slot);

	*slot = (struct chunk){.data = memcpy(malloc(size), data, size), .size = size, .records = records};
	return write(in->ring[1], &slot, sizeof slot) < 0 ? -1 : 0;
}

static const char *property(const char *key, struct input *in)
{
	EACH(link, &in->properties)
		if (strcmp(ENTRY(link, struct property)->key, key) == 0)
			return ENTRY(link, struct property)->value;
	return NULL;
}

static void *output_metrics(struct output *out)
{
	return &out->metrics;
}

static void *input_metrics(struct input *in)
{
	return &in->metrics;
}

static int logs_at(struct input *in, int level)
{
	return level <= in->config->log_level;
}

void load_plugin(const char *path)
{
	void *definition[4];

	if (!(library = dlopen(path, RTLD_LAZY))) {
		say(LOG_ERROR, NULL, 0, "%s", dlerror());
		exit(1);
	}
	PLUGIN("Register", int (*)(void *))(definition);
}

/* Waits a moment for other_fd or for the collectors of one kind of thread, and runs those that are due. */
void serve(struct input **inputs, int count, bool threaded, int other_fd)
{
	struct pollfd fds[1 + MAX_COLLECTORS] = {{other_fd, POLLIN}};
	struct collector *collectors[1 + MAX_COLLECTORS];
	struct input *owners[1 + MAX_COLLECTORS];
	int n = 1;

	for (int i = 0; i < count; i++)
		EACH(link, &inputs[i]->collectors) {
			owners[n] = inputs[i];
			collectors[n] = ENTRY(link, struct collector);
			fds[n] = (struct pollfd){collectors[n]->fd, POLLIN};
			n += (collectors[n]->loop == inputs[i]) == threaded;
		}
	poll(fds, n, POLL_MILLISECONDS);
	for (int i = 1; i < n; i++)
		if (fds[i].revents)
			collectors[i]->callback(owners[i], owners[i]->config, NULL);
}

/* The stock callback's records are not counted: only the plugin's bridge would read that count. */
static void call_back(struct input *in)
{
	void *data = NULL;
	size_t size = 0;

	PLUGIN("InputCallback", int (*)(void **, size_t *))(&data, &size);
	if (size > 0)
		flb_input_log_append_records(in, 0, NULL, 0, data, size);
	free(data);
}

/* Fluent Bit closes the newest input's timer, whichever input it pauses. */
static void pause_input(struct input *in)
{
	PLUGIN("InputPause", void (*)(void))();
	if (lists_timer(in->config->inputs[in->config->input_count - 1]))
		say(LOG_INFO, NULL, 0, "[input] a pause of %s closes the shared timer", flb_input_name(in));
}

static void obey_commands(struct input *in)
{
	bool paused = true;

	for (double call_at = 0;;) {
		serve(&in, 1, true, in->commands[0]);
		for (char command; read(in->commands[0], &command, 1) == 1;) {
			if (command == EXIT)
				return;
			if (command == RUN)
				PLUGIN("InputPreRun", int (*)(int))(true);
			else if (command == PAUSE)
				pause_input(in);
			else
				PLUGIN("InputResume", void (*)(void))();
			paused = command == PAUSE;
		}
		if (!paused && now() >= call_at) {
			call_at = now() + 1;
			call_back(in);
		}
	}
}

static void *input_thread(void *argument)
{
	static void *table[] = {NULL, property, output_metrics, input_metrics, say, logs_at};
	struct input *in = argument;
	void *init[] = {"http_loader", table, in};

	loop = in;
	worker = calloc(1, sizeof *worker);
	worker->thread = pthread_self();
	worker->config = in->config;
	in->started = PLUGIN("Init", int (*)(void *))(init) == 1;
	flb_input_set_collector_event(in, NULL, timerfd_create(CLOCK_MONOTONIC, 0), in->config);
	in->timer = ENTRY(in->collectors.prev, struct collector);
	sem_post(&in->initialised);
	if (in->started) {
		obey_commands(in);
		PLUGIN("Exit", int (*)(void))();
		if (lists_timer(in))
			say(LOG_INFO, NULL, 0, "[input] the timer of %s is freed", flb_input_name(in));
	}
	return NULL;
}

bool start_input(struct input *in)
{
	if (pipe2(in->commands, O_NONBLOCK) != 0 || pipe2(in->ring, O_NONBLOCK) != 0)
		abort();
	sem_init(&in->initialised, 0, 0);
	pthread_create(&in->thread, NULL, input_thread, in);
	while (sem_wait(&in->initialised) != 0)
		;
	return in->started;
}

void command_input(struct input *in, enum command command)
{
	if (write(in->commands[1], &(char){command}, 1) != 1)
		abort();
}
