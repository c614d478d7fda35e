/* The bridge lets goroutines run calls on the threads of Fluent Bit that may make them. */
#ifndef HTTP_LOADER_BRIDGE_H
#define HTTP_LOADER_BRIDGE_H

#include "host.h"

#include <pthread.h>

/* What a call does after appending its records and letting the engine take them. */
enum hl_option {
	HL_FLUSH = 1,    /* send the input's chunks to the outputs now */
	HL_CHUNKS = 2,   /* list the input's chunks */
	HL_OUTPUTS = 4,  /* add the metrics of its outputs */
	HL_ROUTES = 8,   /* add the metrics of its routes, which costs more */
	HL_BEFORE = 16,  /* also give the input's metrics from before the taking */
	HL_PENDING = 32, /* records are on their way in: see whether the storage can take them */
};

enum hl_stage { HL_IDLE, HL_AT_INPUT, HL_AT_ENGINE };

struct hl_buffer {
	char *data;
	size_t size, capacity;
};

/* What the engine's thread saw, all in one moment. */
struct hl_sight {
	bool incomplete;                          /* memory ran out, so parts are missing */
	bool append_failed;
	bool paused;
	bool unrouted;                            /* no output was found for the tag at start */
	int storage_error;                        /* the errno of a full or failing disk */
	size_t held_before, held;                 /* bytes of chunks in memory, around the taking */
	struct hl_buffer chunks_before, chunks;   /* their addresses, oldest first */
	struct hl_buffer metrics_before, metrics; /* as text */
};

struct hl_message {
	struct hl_message *next;
	int level;
	char text[];
};

/* One input. */
struct hl_bridge {
	struct hl_bridge *next;
	struct hl_table *table;
	void *input;
	struct hl_list *properties; /* NULL when they cannot be listed */
	uintptr_t handle;           /* of the Go side */
	bool connected;             /* false: only the stock callback is to be had */
	int last_collector;         /* the id of the last that we added */
	struct hl_list *timer;      /* the stock collector, while it is hidden */
	const char *storage_path;   /* NULL unless its chunks are files */
	int input_fd, engine_fd;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t done;
	bool paused, closed;
	struct hl_message *messages, **last_message;
	size_t message_count;
	struct hl_sample *samples; /* newest first */

	enum hl_stage stage; /* the call under way belongs to the thread that this names */
	const void *data;
	size_t size, records;
	int options;
	struct hl_sight sight;
	size_t write_size; /* of the last call that had records */

	struct hl_metric *metrics; /* belongs to the engine's thread */
};

/* On the input's thread. */
struct hl_bridge *hl_bridge_new(const struct hl_init *init);
void hl_bridge_connect(struct hl_bridge *b);
void hl_bridge_set_paused(struct hl_bridge *b, bool paused);
void hl_bridge_close(struct hl_bridge *b);
void hl_bridge_free(struct hl_bridge *b);
const char *hl_bridge_name(struct hl_bridge *b);

/* On any thread. Calls must not overlap; one returns false once the bridge is closed. */
bool hl_bridge_call(struct hl_bridge *b, const void *data, size_t size, size_t records, int options);
bool hl_bridge_paused(struct hl_bridge *b);
void hl_bridge_wake_input(struct hl_bridge *b);
void hl_bridge_wake_engine(struct hl_bridge *b);

/* log.c: the first on any thread, the others on the input's. */
void hl_bridge_log(struct hl_bridge *b, int level, const char *text);
bool hl_bridge_logs_at(struct hl_bridge *b, int level);
void hl_bridge_print_messages(struct hl_bridge *b);

/* publish.c: the first two on any thread. Samples wait until the engine's thread is woken. */
bool hl_bridge_can_publish(struct hl_bridge *b);
bool hl_bridge_publish(struct hl_bridge *b, bool counter, const char *name, const char *help, const char *label,
		       const char *label_value, double value);
void hl_apply_samples(struct hl_bridge *b);
void hl_free_samples(struct hl_bridge *b);

/* timer.c: on the input's thread, once its collectors run and before they are freed. */
void hl_hide_timer(struct hl_bridge *b);
void hl_return_timer(struct hl_bridge *b);

/* sight.c: on the engine's thread. */
void hl_look(struct hl_bridge *b, void *config);

/* Where an input keeps its other lists, counted in lists from its properties. */
enum { HL_DIRECT_ROUTES_LIST = -2, HL_ROUTES_LIST = -1, HL_COLLECTORS_LIST = 1, HL_CHUNKS_LIST = 2 };

#endif
