/* The bridge lets goroutines run calls on the threads of Fluent Bit that may make them. */
#ifndef HTTP_LOADER_BRIDGE_H
#define HTTP_LOADER_BRIDGE_H

#include "host.h"

#include <pthread.h>

/* What a call does after appending its records and letting the engine take them. */
enum hl_option {
	HL_FLUSH = 1,    /* send the chunks to the outputs now */
	HL_CHUNKS = 2,   /* list the chunks */
	HL_OUTPUTS = 4,  /* add the metrics of the outputs */
	HL_ROUTES = 8,   /* add the metrics of the routes, which costs more */
	HL_PENDING = 16, /* records are on their way in: see whether the storage can take them */
	HL_ESCORT = 32,  /* do it all in one turn of the engine: see escort.c */
	HL_SURVEY = 64,  /* do nothing but let Go read the pipeline: see survey.go */
};

enum hl_stage {
	HL_IDLE,
	HL_AT_INPUT,
	HL_AT_ENGINE,
	HL_TO_APPEND, /* in an escort, the engine's thread waits for the input's to begin */
	HL_APPENDING, /* and to end */
};

struct hl_buffer {
	char *data;
	size_t size, capacity;
};

struct hl_chunk {
	uint64_t id;
	size_t size;
	int records;
	bool emitted; /* it is an emitter's */
};

/* What the engine's thread saw, all in one moment. */
struct hl_snapshot {
	bool incomplete; /* memory ran out, so parts are missing */
	bool unproved;   /* the list of chunks is not what we took it for */
	bool append_failed;
	bool paused;
	int storage_error;        /* the errno of a full or failing disk */
	size_t held_before, held; /* bytes of chunks in memory, around the taking */
	struct hl_buffer chunks;  /* of struct hl_chunk, once the ring is drained */
	struct hl_buffer metrics; /* as text */

	/* The rest is only of an escort. */
	bool declined;                  /* there was no room, so nothing was appended */
	bool crowded;                   /* an emitter was nearly full when it began */
	bool jammed;                    /* an emitter was paused on the way */
	bool cycle;                     /* the emitters' queues would not empty */
	struct hl_buffer chunks_before; /* the append */
	struct hl_buffer chunks_routed; /* those left after the dispatch */
	struct hl_buffer metrics_before, filters_before, filters;
};

/* The input, or an emitter that a filter may pass its records to. */
struct hl_followed {
	void *input;
	hl_collector collect; /* an emitter's, with its context */
	void *context;
	void *filter_metrics; /* of a rewrite_tag filter, or NULL */
	size_t limit;         /* its mem_buf_limit, while that is lifted */
};

struct hl_message {
	struct hl_message *next;
	int level;
	char text[];
};

/* One value of a metric. Its texts outlive the input, and equal ones have one address. */
struct hl_sample {
	char *name, *help, *source, *label, *label_value;
	bool counter;
	double value;
};

/* One input. */
struct hl_bridge {
	struct hl_bridge *next;
	struct hl_table *table;
	void *input;
	struct hl_list *properties; /* NULL when they cannot be listed */
	uintptr_t handle;           /* of the Go side */
	bool connected;             /* false: only the stock callback is to be had */
	bool many_sources;
	int last_collector;         /* the id of the last that we added */
	struct hl_list *timer;      /* the stock collector, while it is hidden */
	const char *storage_path;   /* of the service, or NULL */
	size_t limit_offset;        /* where an input has its mem_buf_limit */
	int input_fd, engine_fd;

	/* The survey adds to these. They belong to the engine's thread. */
	bool uses_filesystem;         /* some of the chunks are files */
	struct hl_followed *followed; /* the input comes first */
	uintptr_t *outputs;
	size_t followed_count, output_count;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t done, appended;
	bool paused, closed;
	struct hl_message *messages, **last_message;
	struct hl_sample *samples; /* NULL once they are applied */
	size_t message_count, sample_count;

	enum hl_stage stage; /* the call under way belongs to the thread that this names */
	const char *tag; /* NULL for the input's own */
	const void *data;
	size_t size, records;
	int options;
	struct hl_snapshot snapshot;
	size_t write_size; /* of the last call that had records */

	/* These belong to the engine's thread. */
	struct hl_metric *metrics;
	void *first_counter; /* of those */
};

/* On the input's thread. */
struct hl_bridge *hl_bridge_new(const struct hl_init *init);
void hl_bridge_connect(struct hl_bridge *b);
void hl_bridge_set_paused(struct hl_bridge *b, bool paused);
void hl_bridge_close(struct hl_bridge *b);
void hl_bridge_free(struct hl_bridge *b);
const char *hl_bridge_name(struct hl_bridge *b);

/* On any thread. Calls must not overlap; one returns false once the bridge is closed. */
bool hl_bridge_call(struct hl_bridge *b, const char *tag, const void *data, size_t size, size_t records, int options);
bool hl_bridge_paused(struct hl_bridge *b);
void hl_wake(int fd);

/* log.c: the first on any thread, the others on the input's. */
void hl_bridge_log(struct hl_bridge *b, int level, const char *text);
bool hl_bridge_logs_at(struct hl_bridge *b, int level);
void hl_bridge_print_messages(struct hl_bridge *b);

/* publish.c: the first two on any thread. Once it can publish, the bridge takes samples, and frees them. */
bool hl_bridge_can_publish(struct hl_bridge *b);
void hl_bridge_publish(struct hl_bridge *b, struct hl_sample *samples, size_t count);
void hl_apply_samples(struct hl_bridge *b);
void hl_free_samples(struct hl_bridge *b);

/* timer.c: on the input's thread, once its collectors run and before they are freed. */
void hl_hide_timer(struct hl_bridge *b);
void hl_return_timer(struct hl_bridge *b);

/* bridge.c: on the engine's thread. The first reports whether there was memory. */
bool hl_follow(struct hl_bridge *b, uintptr_t input, uintptr_t collect, uintptr_t context, uintptr_t filter_metrics);
bool hl_append_meanwhile(struct hl_bridge *b, void *config);

/* snapshot.c, escort.c and chunks.c: on the engine's thread. */
void hl_look(struct hl_bridge *b, void *config);
void hl_escort(struct hl_bridge *b, void *config);
void hl_list_chunks(struct hl_bridge *b, struct hl_buffer *list);
void hl_dispatch(struct hl_bridge *b, void *config);
size_t hl_held_bytes(struct hl_bridge *b);
void hl_check_storage(struct hl_bridge *b);
void hl_add(struct hl_snapshot *snapshot, struct hl_buffer *buffer, const void *data, size_t size);
void hl_add_metrics(struct hl_snapshot *snapshot, struct hl_buffer *buffer, void *metrics);
void hl_add_input_metrics(struct hl_bridge *b, struct hl_buffer *buffer);
void hl_free_snapshot(struct hl_snapshot *snapshot);

/* Where an input keeps its other lists, counted in lists from its properties. */
enum { HL_INPUTS_NODE = -3, HL_DIRECT_ROUTES_LIST = -2, HL_ROUTES_LIST = -1, HL_COLLECTORS_LIST = 1, HL_CHUNKS_LIST = 2 };

/* Returns one of those lists of any input, as all have one layout. */
static inline struct hl_list *hl_list_of(struct hl_bridge *b, void *input, int list)
{
	return (struct hl_list *)((char *)input + ((char *)b->properties - (char *)b->input)) + list;
}

#endif
