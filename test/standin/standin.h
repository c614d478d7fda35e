/*
 * A stand-in for Fluent Bit, so that the real http_loader.so is tested on a machine without it. It
 * behaves as 3.2 does, except that it retries sooner and exits when an input fails to start.
 *
 * Linked with -rdynamic, it exports the flb_ and cmt_ functions. Without, it is a build that hides them.
 * Its structs have, in Fluent Bit's order, the fields that the plugin reads.
 */
#ifndef STANDIN_H
#define STANDIN_H

#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLUGINS = 64 };
enum { LOG_ERROR = 1, LOG_WARN, LOG_INFO, LOG_DEBUG };

struct list {
	struct list *prev, *next;
};

#define ENTRY(link, type) ((type *)((char *)(link) - offsetof(type, node)))
#define EACH(link, head) \
	for (struct list *link = (head)->next, *after = link->next; link != (head); link = after, after = link->next)

struct property {
	char *key, *value;
	struct list node;
};

struct route {
	struct output *output;
	struct list node;
};

struct collector {
	int fd; /* the plugin relies on this being first */
	int (*callback)(void *input, void *config, void *context);
	void *loop; /* its input, for that input's thread, or else the config */
	struct list node;
	char unused[128];
};

/* Records in the ring, or a chunk of them. */
struct chunk {
	int unused[5], records, also_unused;
	char *data;
	size_t size;
	struct chunk *self;
	void *write;
	struct input *input;
	char name[24];
	bool sent;
	int users; /* outputs that are not done with it */
	struct list node;
};

struct plugin {
	const char *name;
};

/* That of an input without processors. */
struct processor {
	int active;
	char *name;
	struct list units;
	struct input *input;
	struct config *config;
};

/* Text metrics: an input has one counter and an output two. */
struct metrics {
	const char *owner;
	struct {
		const char *name;
		size_t value;
	} counters[2];
};
enum { INPUT_BYTES = 0, OUTPUT_DROPPED = 0, OUTPUT_RETRIES = 1 };

struct input {
	void *decoy; /* see the quirk wild_pointer */
	struct processor *processor;
	char name[32], *alias;
	void *unused[3];
	const struct plugin *plugin;
	char *tag;
	int tag_length;
	struct list node, direct_routes, routes, properties, collectors, usual_chunks, other_chunks;
	struct list *chunks;
	struct config *config;
	bool threaded, started, over_limit;
	int collector_count;
	struct collector *timer;
	size_t mem_buf_limit;
	struct metrics metrics;

	pthread_t thread;
	sem_t initialised;
	int commands[2], ring[2]; /* pipes: of bytes, and of pointers to chunks */
};

struct output {
	char name[32], *alias;
	void *unused[2];
	const struct plugin *plugin;
	void *context;
	int retry_limit;
	char *match;
	void *also_unused[2];
	struct list node;
	int port;
	struct metrics metrics;
};

struct config {
	struct list input_list, unused[2], output_list, filter_list;
	double flush, grace;
	int log_level;
	struct input *inputs[MAX_PLUGINS];
	struct output *outputs[MAX_PLUGINS];
	int input_count, output_count;
	int results[2]; /* a pipe of pointers to the tasks whose attempt has ended */
	struct list retries;
	int tasks;
	bool stopping;
};

/* One chunk on its way to one output. */
struct task {
	struct input *input;
	struct output *output;
	struct chunk *chunk;
	int attempts, status;
	double retry_at;
	struct list node;
};

/* main.c */
double now(void);
void say(int level, const char *file, int line, const char *format, ...);
void list_init(struct list *head);
void list_add(struct list *node, struct list *head);
void list_remove(struct list *node);

/* Whether STANDIN_QUIRK names a way in which it is to differ from every Fluent Bit. */
bool has_quirk(const char *name);

/* config.c */
struct config *read_config(const char *path);
int flb_input_set_property(struct input *in, const char *key, const char *value);

/* input.c */
enum command { RUN, PAUSE, RESUME, EXIT };
const char *flb_input_name(struct input *in);
void load_plugin(const char *path);
bool start_input(struct input *in);
void command_input(struct input *in, enum command command);
void serve(struct input **inputs, int count, bool threaded, int other_fd);

/* engine.c */
void flb_input_chunk_write(void);
void run_engine(struct config *config, bool (*must_stop)(void));

/* output.c */
void start_attempt(struct task *task);

#endif
