/* Puts our metrics among the input's own. Only the engine's thread, which also reads them, may add one. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A metric that has been made. Fluent Bit frees it with the input. */
struct hl_metric {
	struct hl_metric *next;
	void *handle;
	char name[];
};

struct hl_sample {
	struct hl_sample *next;
	bool counter;
	double value;
	char *name, *help, *label, *label_value; /* within text */
	char text[];
};

static char *put(char **at, const char *text)
{
	char *start = strcpy(*at, text);

	*at += strlen(text) + 1;
	return start;
}

bool hl_bridge_publish(struct hl_bridge *b, bool counter, const char *name, const char *help, const char *label,
		       const char *label_value, double value)
{
	struct hl_sample *sample = malloc(sizeof *sample + strlen(name) + strlen(help) + strlen(label) + strlen(label_value) + 4);

	if (!sample)
		return false;
	char *at = sample->text;
	sample->counter = counter;
	sample->value = value;
	sample->name = put(&at, name);
	sample->help = put(&at, help);
	sample->label = put(&at, label);
	sample->label_value = put(&at, label_value);
	pthread_mutex_lock(&b->lock);
	sample->next = b->samples;
	b->samples = sample;
	pthread_mutex_unlock(&b->lock);
	return true;
}

bool hl_bridge_can_publish(struct hl_bridge *b)
{
	pthread_mutex_lock(&b->lock);
	bool caught_up = !b->samples;
	pthread_mutex_unlock(&b->lock);
	return caught_up && b->connected && hl_api.can_publish;
}

static void *metric_for(struct hl_bridge *b, struct hl_sample *sample, int labels)
{
	struct hl_metric *metric = b->metrics;

	while (metric && strcmp(metric->name, sample->name) != 0)
		metric = metric->next;
	if (!metric && (metric = malloc(sizeof *metric + strlen(sample->name) + 1))) {
		strcpy(metric->name, sample->name);
		metric->handle = (sample->counter ? hl_api.new_counter : hl_api.new_gauge)(
			b->table->input_metrics(b->input), "http_loader", "", sample->name, sample->help, labels,
			(char *[]){"source", sample->label});
		metric->next = b->metrics;
		b->metrics = metric;
	}
	return metric ? metric->handle : NULL;
}

static void apply(struct hl_bridge *b, struct hl_sample *sample)
{
	int labels = *sample->label ? 2 : 1;
	void *metric = metric_for(b, sample, labels);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (metric)
		(sample->counter ? hl_api.set_counter : hl_api.set_gauge)(
			metric, now.tv_sec * 1000000000ULL + now.tv_nsec, sample->value, labels,
			(char *[]){(char *)hl_api.input_name(b->input), sample->label_value});
}

static void take_samples(struct hl_bridge *b, void (*use)(struct hl_bridge *, struct hl_sample *))
{
	pthread_mutex_lock(&b->lock);
	struct hl_sample *newest = b->samples, *oldest = NULL;
	b->samples = NULL;
	pthread_mutex_unlock(&b->lock);

	for (struct hl_sample *next; newest; oldest = newest, newest = next) {
		next = newest->next;
		newest->next = oldest;
	}
	for (struct hl_sample *next; oldest; oldest = next) {
		next = oldest->next;
		if (use)
			use(b, oldest);
		free(oldest);
	}
}

void hl_apply_samples(struct hl_bridge *b)
{
	take_samples(b, apply);
}

void hl_free_samples(struct hl_bridge *b)
{
	take_samples(b, NULL);
	for (struct hl_metric *next; b->metrics; b->metrics = next) {
		next = b->metrics->next;
		free(b->metrics);
	}
}
