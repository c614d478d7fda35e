/* The engine's thread: it moves records from rings to chunks, and chunks to outputs. */
#include "standin.h"

enum { CHUNK_BYTES = 2 << 20, ATTEMPTS = 2 };
static const double DRAIN_SECONDS = 0.25, RETRY_SECONDS = 1;

size_t flb_input_chunk_total_size(struct input *in)
{
	size_t total = 0;

	EACH(link, in->chunks)
		total += ENTRY(link, struct chunk)->size;
	return total;
}

const char *flb_input_chunk_get_name(struct chunk *chunk)
{
	return chunk->name;
}

ssize_t flb_input_chunk_get_size(struct chunk *chunk)
{
	return chunk->size;
}

/* The plugin only compares its address. */
void flb_input_chunk_write(void)
{
	abort();
}

static void apply_limit(struct input *in)
{
	bool over = in->mem_buf_limit > 0 && flb_input_chunk_total_size(in) >= in->mem_buf_limit;

	if (over == in->over_limit || (!over && in->config->stopping))
		return;
	in->over_limit = over;
	say(LOG_WARN, NULL, 0, "[input] %s %s (mem buf overlimit)", flb_input_name(in), over ? "paused" : "resume");
	command_input(in, over ? PAUSE : RESUME);
}

static void store(struct input *in, struct chunk *slot)
{
	struct chunk *newest = in->chunks->prev == in->chunks ? NULL : ENTRY(in->chunks->prev, struct chunk);

	in->metrics.counters[INPUT_BYTES].value += slot->size;
	if (!newest || newest->sent || newest->size > CHUNK_BYTES) {
		static size_t serial;
		snprintf(slot->name, sizeof slot->name, "%zu", serial++);
		slot->self = has_quirk("other_chunks") ? NULL : slot;
		slot->write = flb_input_chunk_write;
		slot->input = in;
		list_add(&slot->node, in->chunks);
		return;
	}
	newest->data = realloc(newest->data, newest->size + slot->size);
	memcpy(newest->data + newest->size, slot->data, slot->size);
	newest->size += slot->size;
	newest->records += slot->records;
	free(slot->data);
	free(slot);
}

void flb_input_chunk_ring_buffer_collector(struct config *config, void *unused)
{
	for (int i = 0; i < config->input_count; i++) {
		struct input *in = config->inputs[i];
		for (struct chunk *slot; !in->over_limit && read(in->ring[0], &slot, sizeof slot) > 0; apply_limit(in))
			store(in, slot);
	}
}

static void release(struct input *in, struct chunk *chunk)
{
	if (--chunk->users > 0)
		return;
	list_remove(&chunk->node);
	free(chunk->data);
	free(chunk);
	apply_limit(in);
}

static void send_chunk(struct input *in, struct chunk *chunk)
{
	chunk->sent = true;
	chunk->users = 1;
	EACH(link, &in->routes) {
		struct task *task = malloc(sizeof *task);
		*task = (struct task){in, ENTRY(link, struct route)->output, chunk};
		chunk->users++;
		in->config->tasks++;
		start_attempt(task);
	}
	release(in, chunk);
}

int flb_engine_dispatch(uint64_t id, struct input *in, struct config *config)
{
	EACH(link, in->chunks)
		if (!ENTRY(link, struct chunk)->sent)
			send_chunk(in, ENTRY(link, struct chunk));
	return 0;
}

static void end_attempt(struct config *config, struct task *task)
{
	struct metrics *metrics = &task->output->metrics;
	bool refused = task->status / 100 == 4;

	if (task->status != 200 && !refused && ++task->attempts < ATTEMPTS) {
		metrics->counters[OUTPUT_RETRIES].value++;
		task->retry_at = now() + RETRY_SECONDS;
		list_add(&task->node, &config->retries);
		say(LOG_WARN, NULL, 0, "[engine] %s failed to flush a chunk", metrics->owner);
		return;
	}
	if (task->status != 200) {
		metrics->counters[OUTPUT_DROPPED].value += task->chunk->records;
		say(LOG_ERROR, NULL, 0, "[engine] %s drops a chunk of %s", metrics->owner, flb_input_name(task->input));
	}
	config->tasks--;
	release(task->input, task->chunk);
	free(task);
}

static void flush(struct config *config)
{
	for (int i = 0; i < config->input_count; i++)
		flb_engine_dispatch(0, config->inputs[i], config);
}

/* Reports whether a timer is due, and if so sets it again. */
static bool due(double *at, double period)
{
	if (now() < *at)
		return false;
	*at = now() + period;
	return true;
}

static void turn(struct config *config)
{
	static double drain_at, flush_at;

	serve(config->inputs, config->input_count, false, config->results[0]);
	for (struct task *task; read(config->results[0], &task, sizeof task) > 0;)
		end_attempt(config, task);
	EACH(link, &config->retries)
		if (config->stopping || now() >= ENTRY(link, struct task)->retry_at) {
			list_remove(link);
			start_attempt(ENTRY(link, struct task));
		}
	if (due(&drain_at, DRAIN_SECONDS))
		flb_input_chunk_ring_buffer_collector(config, NULL);
	if (due(&flush_at, config->flush))
		flush(config);
}

/* A stop waits in whole seconds, and only for the chunks that are on their way. */
void run_engine(struct config *config, bool (*must_stop)(void))
{
	while (!must_stop())
		turn(config);
	config->stopping = true;
	flush(config);
	for (int i = 0; i < config->input_count; i++)
		if (!config->inputs[i]->over_limit)
			command_input(config->inputs[i], PAUSE);
	int seconds = 0;
	do
		for (double end = now() + 1; now() < end;)
			turn(config);
	while (config->tasks > 0 && ++seconds < config->grace);
}

void *flb_output_get_instance(struct config *config, int id)
{
	return id < config->output_count ? config->outputs[id] : NULL;
}

void *flb_input_get_instance(struct config *config, int id)
{
	return id < config->input_count ? config->inputs[id] : NULL;
}

const char *flb_output_name(struct output *out)
{
	return out->name;
}

const char *flb_output_get_property(const char *key, struct output *out)
{
	return NULL;
}

char *cmt_encode_text_create(struct metrics *metrics)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (int i = 0; i < 2 && metrics->counters[i].name; i++)
		fprintf(stream, "1970-01-01T00:00:00.000000000Z fluentbit_%s{name=\"%s\"} = %zu\n",
			metrics->counters[i].name, metrics->owner, metrics->counters[i].value);
	fclose(stream);
	return text;
}

void cmt_encode_text_destroy(char *text)
{
	free(text);
}

/* Of all the metrics, it has only the one that tells its version. That label stands beside the name. */
void *flb_me_get_cmetrics(struct config *config)
{
	struct metrics *metrics = calloc(1, sizeof *metrics);

	metrics->owner = has_quirk("newer") ? "standin\",version=\"99.0.0" : "standin\",version=\"3.2.10";
	metrics->counters[0].name = "build_info";
	return metrics;
}

void cmt_destroy(void *metrics)
{
	free(metrics);
}
