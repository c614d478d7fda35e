/* Reads as much of the classic format as the harness writes: [SECTION], then lines of "key value". */
#include "standin.h"

#include <fcntl.h>
#include <fnmatch.h>

static char *numbered(const char *plugin, int number)
{
	char *name;

	if (asprintf(&name, "%s.%d", plugin, number) < 0)
		abort();
	return name;
}

static void add_input(struct config *config)
{
	struct input *in = calloc(1, sizeof *in);

	list_init(&in->direct_routes);
	list_init(&in->routes);
	list_init(&in->properties);
	list_init(&in->collectors);
	list_init(&in->chunks);
	in->config = config;
	in->threaded = true;
	in->metrics.owner = in->name = in->tag = numbered("http_loader", config->input_count);
	in->metrics.counters[INPUT_BYTES].name = "input_bytes_total";
	config->inputs[config->input_count++] = in;
}

static void add_output(struct config *config)
{
	struct output *out = calloc(1, sizeof *out);

	out->metrics.owner = numbered("http", config->output_count);
	out->metrics.counters[OUTPUT_DROPPED].name = "output_dropped_records_total";
	out->metrics.counters[OUTPUT_RETRIES].name = "output_retries_total";
	config->outputs[config->output_count++] = out;
}

int flb_input_set_property(struct input *in, const char *key, const char *value)
{
	if (strcmp(key, "alias") == 0) {
		in->metrics.owner = in->name = strdup(value);
	} else if (strcmp(key, "tag") == 0) {
		in->tag = strdup(value);
	} else if (strcmp(key, "threaded") == 0) {
		in->threaded = strcmp(value, "true") == 0;
	} else if (strcmp(key, "mem_buf_limit") == 0) {
		in->mem_buf_limit = atol(value);
	} else if (strcmp(key, "name") != 0) {
		struct property *property = malloc(sizeof *property);
		property->key = strdup(key);
		property->value = strdup(value);
		list_add(&property->node, &in->properties);
	}
	return 0;
}

void flb_kv_item_destroy(struct property *property)
{
	list_remove(&property->node);
	free(property->key);
	free(property->value);
	free(property);
}

static void set_output(struct output *out, const char *key, const char *value)
{
	if (strcmp(key, "match") == 0)
		out->match = strdup(value);
	else if (strcmp(key, "port") == 0)
		out->port = atoi(value);
}

static void set_service(struct config *config, const char *key, const char *value)
{
	if (strcmp(key, "flush") == 0)
		config->flush = atof(value);
	else if (strcmp(key, "grace") == 0)
		config->grace = atof(value);
	else if (strcmp(key, "log_level") == 0 && strcmp(value, "debug") == 0)
		config->log_level = LOG_DEBUG;
}

static void add_routes(struct config *config, struct input *in)
{
	for (int i = 0; i < config->output_count; i++)
		if (fnmatch(config->outputs[i]->match, in->tag, 0) == 0) {
			struct route *route = malloc(sizeof *route);
			route->output = config->outputs[i];
			list_add(&route->node, &in->routes);
		}
}

struct config *read_config(const char *path)
{
	struct config *config = malloc(sizeof *config);
	FILE *file = fopen(path, "r");
	char line[4096], key[64], value[4096], section = 0;

	*config = (struct config){.flush = 1, .grace = 5, .log_level = LOG_INFO};
	list_init(&config->retries);
	if (!file || pipe2(config->results, O_NONBLOCK) != 0)
		abort();
	while (fgets(line, sizeof line, file)) {
		if (line[0] == '[')
			section = line[1];
		if (strcmp(line, "[INPUT]\n") == 0)
			add_input(config);
		else if (strcmp(line, "[OUTPUT]\n") == 0)
			add_output(config);
		else if (sscanf(line, "%63s %4095[^\n]", key, value) != 2)
			continue;
		else if (section == 'I')
			flb_input_set_property(config->inputs[config->input_count - 1], key, value);
		else if (section == 'O')
			set_output(config->outputs[config->output_count - 1], key, value);
		else
			set_service(config, key, value);
	}
	fclose(file);
	for (int i = 0; i < config->input_count; i++)
		add_routes(config, config->inputs[i]);
	return config;
}
