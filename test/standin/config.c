/* Reads as much of the classic format as the harness writes: [SECTION], then lines of "key value". */
#include "standin.h"

#include <fcntl.h>
#include <fnmatch.h>

/* Fluent Bit's strings follow their length and their capacity. */
static char *counted_string(const char *text)
{
	size_t *header = malloc(2 * sizeof *header + strlen(text) + 1);

	header[0] = header[1] = strlen(text);
	return strcpy((char *)(header + 2), text);
}

static void set_tag(struct input *in, const char *tag)
{
	in->tag = strdup(tag);
	in->tag_length = strlen(tag);
}

static void add_input(struct config *config)
{
	static const struct plugin plugin = {"http_loader"};
	struct input *in = calloc(1, sizeof *in);

	for (struct list *list = &in->direct_routes; list <= &in->other_chunks; list++)
		list_init(list);
	in->chunks = has_quirk("moved_chunks") ? &in->other_chunks : &in->usual_chunks;
	in->plugin = &plugin;
	in->config = config;
	in->threaded = true;
	snprintf(in->name, sizeof in->name, "%s.%d", plugin.name, config->input_count);
	set_tag(in, in->name);
	in->processor = malloc(sizeof *in->processor);
	*in->processor = (struct processor){.input = in, .config = config};
	list_init(&in->processor->units);
	in->metrics.owner = in->name;
	in->metrics.counters[INPUT_BYTES].name = "input_bytes_total";
	list_add(&in->node, &config->input_list);
	config->inputs[config->input_count++] = in;
}

static void add_output(struct config *config)
{
	static const struct plugin plugin = {"http"};
	struct output *out = calloc(1, sizeof *out);

	out->plugin = has_quirk("moved_plugin") ? NULL : &plugin;
	out->retry_limit = 1;
	snprintf(out->name, sizeof out->name, "%s.%d", plugin.name, config->output_count);
	out->metrics.owner = out->name;
	out->metrics.counters[OUTPUT_DROPPED].name = has_quirk("renamed_counter") ? "output_discards_total" : "output_dropped_records_total";
	out->metrics.counters[OUTPUT_RETRIES].name = "output_retries_total";
	list_add(&out->node, &config->output_list);
	config->outputs[config->output_count++] = out;
}

int flb_input_set_property(struct input *in, const char *key, const char *value)
{
	if (strcmp(key, "alias") == 0) {
		in->metrics.owner = in->alias = strdup(value);
	} else if (strcmp(key, "tag") == 0) {
		set_tag(in, value);
	} else if (strcmp(key, "threaded") == 0) {
		in->threaded = strcmp(value, "true") == 0;
	} else if (strcmp(key, "mem_buf_limit") == 0) {
		in->mem_buf_limit = atol(value);
	} else if (strcmp(key, "name") != 0) {
		struct property *property = malloc(sizeof *property);
		property->key = strdup(key);
		property->value = strdup(value);
		list_add(&property->node, &in->properties);
		if (has_quirk("wild_pointer"))
			in->decoy = (char *)in->decoy + 8;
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
		out->match = counted_string(value);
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
	list_init(&config->input_list);
	list_init(&config->output_list);
	list_init(&config->filter_list);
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
