/* Puts our metrics among the input's own. Only the engine's thread, which also reads them, may add one. */
#include "bridge.h"

#include <stdlib.h>
#include <time.h>

/* A metric that has been made. Fluent Bit frees it with the input. */
struct hl_metric {
	struct hl_metric *next;
	const char *name;
	void *handle;
};

void hl_bridge_publish(struct hl_bridge *b, struct hl_sample *samples, size_t count)
{
	pthread_mutex_lock(&b->lock);
	b->samples = samples;
	b->sample_count = count;
	pthread_mutex_unlock(&b->lock);
	hl_wake(b->engine_fd);
}

bool hl_bridge_can_publish(struct hl_bridge *b)
{
	pthread_mutex_lock(&b->lock);
	bool caught_up = !b->samples;
	pthread_mutex_unlock(&b->lock);
	return caught_up && b->connected && hl_can_publish();
}

static void *metric_for(struct hl_bridge *b, struct hl_sample *sample, int labels)
{
	struct hl_metric *metric = b->metrics;

	while (metric && metric->name != sample->name)
		metric = metric->next;
	if (!metric && (metric = malloc(sizeof *metric))) {
		metric->name = sample->name;
		metric->handle = (sample->counter ? cmt_counter_create : cmt_gauge_create)(
			b->table->input_metrics(b->input), "http_loader", "", sample->name, sample->help, labels,
			(char *[]){"source", sample->label});
		if (sample->counter && !b->first_counter)
			b->first_counter = metric->handle;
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
		(sample->counter ? cmt_counter_set : cmt_gauge_set)(
			metric, now.tv_sec * 1000000000ULL + now.tv_nsec, sample->value, labels,
			(char *[]){sample->source, sample->label_value});
}

void hl_apply_samples(struct hl_bridge *b)
{
	pthread_mutex_lock(&b->lock);
	struct hl_sample *samples = b->samples;
	size_t count = samples ? b->sample_count : 0;
	b->samples = NULL;
	pthread_mutex_unlock(&b->lock);

	for (size_t i = 0; i < count; i++)
		apply(b, &samples[i]);
	free(samples);
}

void hl_free_samples(struct hl_bridge *b)
{
	free(b->samples);
	for (struct hl_metric *next; b->metrics; b->metrics = next) {
		next = b->metrics->next;
		free(b->metrics);
	}
}
