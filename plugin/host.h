/* What the plugin knows of Fluent Bit. */
#ifndef HTTP_LOADER_HOST_H
#define HTTP_LOADER_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Fluent Bit's doubly linked list: a head and the nodes embedded in its entries look alike. */
struct hl_list {
	struct hl_list *prev, *next;
};

/* One key of an input's config. */
struct hl_property {
	char *key, *value;
	struct hl_list node;
};

/* The part of the registration struct that every supported version has. */
struct hl_definition {
	int type, proxy, flags;
	char *name, *description;
};

/* The function table that Fluent Bit gives to every Go plugin. */
struct hl_table {
	void *output_property;
	const char *(*input_property)(const char *key, void *input);
	void *(*output_metrics)(void *output);
	void *(*input_metrics)(void *input);
	void (*log)(int level, const char *file, int line, const char *format, ...);
	int (*input_logs_at)(void *input, int level);
};

/* The argument of FLBPluginInit. All inputs share it, so it is good only during the call. */
struct hl_init {
	const char *plugin_name;
	struct hl_table *table;
	void *instance;
};

/* A key of the service section, and where in a config its value lies. */
struct hl_setting {
	const char *key;
	int type;
	size_t offset;
};

typedef int (*hl_collector)(void *input, void *config, void *context);
typedef void *(*hl_new_metric)(void *metrics, char *space, char *subsystem, char *name, char *help, int labels, char **keys);
typedef int (*hl_set_metric)(void *metric, uint64_t nanoseconds, double value, int labels, char **values);

/* What the fluent-bit executable exports. Whatever a build lacks is NULL. */
struct hl_api {
	const char *(*input_name)(void *input);
	int (*set_property)(void *input, const char *key, const char *value);
	void (*destroy_property)(struct hl_property *property);
	int (*collect_on_event)(void *input, hl_collector callback, int fd, void *config);
	void *(*collector_event)(int id, void *input);
	int (*append)(void *input, size_t records, const char *tag, size_t tag_len, const void *data, size_t size);
	void (*drain_rings)(void *config, void *unused);
	int (*dispatch)(uint64_t id, void *input, void *config);
	size_t (*held_bytes)(void *input);
	const char *(*chunk_name)(void *chunk);
	ssize_t (*chunk_size)(void *chunk);
	void *chunk_write; /* never called: every chunk points to it */
	int (*collector_runs)(int id, void *input);
	const char *(*output_name)(void *output);
	const char *(*output_property)(const char *key, void *output);
	int (*match)(const char *tag, int length, const char *pattern, void *regex);
	void *regex_encoding; /* every compiled regex points to it */
	void *(*worker)(void);
	void *(*thread_loop)(void);
	void (*set_thread_loop)(void *loop);
	void *(*input_by_id)(void *config, int id);
	void *(*output_by_id)(void *config, int id);
	void *(*all_metrics)(void *config);
	void *(*new_metrics)(void);
	int (*copy_counter)(void *to_metrics, void *counter, void *unused);
	void (*destroy_metrics)(void *metrics);
	char *(*metrics_text)(void *metrics);
	void (*destroy_text)(char *text);
	hl_new_metric new_counter, new_gauge;
	hl_set_metric set_counter, set_gauge;
	void *(*load_plugin)(const char *path, int type, void *config);
	void *(*new_custom)(void *config, const char *plugin_name, void *data);
	const struct hl_setting *settings; /* ends with a NULL key */

	bool can_bridge;      /* all that the bridge calls is there */
	bool can_publish;     /* and all that it takes to add metrics */
	bool can_copy_counters;
	bool counts_by_route; /* drops are counted for each input and output: 4.2 and later */
	bool claims_oauth2;   /* keys that start with oauth2 are taken for the host's own: 5.0 and later */
};

/* host.c */
extern struct hl_api hl_api;
void hl_find_api(void);
struct hl_list *hl_find_properties(void *input, const char *probe_key);
bool hl_uses_filesystem(void *input);
size_t hl_find_limit(void *input);
void *hl_find_config(void *input);
const char *hl_storage_path(void *config);
void hl_widen_stacks(void *config);
struct hl_property *hl_property_at(struct hl_list *node);
bool hl_list_is_empty(const struct hl_list *list);
void hl_list_move(struct hl_list *node, struct hl_list *to);

/* peek.c */
bool hl_peek(uintptr_t from, void *to, size_t size);

/* oauth2_keys.c */
#define HL_KEYS_PLUGIN "http_loader_keys"
bool hl_register_keys_plugin(struct hl_definition *definition);
void hl_start_keys_plugin(struct hl_definition *input_definition);
void hl_reclaim_oauth2_keys(void);

/* counters.c */
void *hl_copy_counters(void *metrics);

/* storage.c */
int hl_try_storage(const char *dir, size_t size, bool in_doubt);

/* signals.c */
void hl_guard_signals(void);

#endif
