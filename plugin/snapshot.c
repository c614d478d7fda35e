/* What the engine's thread does for a call. Only there can chunks and metrics be read without a race. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

void hl_add(struct hl_snapshot *snapshot, struct hl_buffer *buffer, const void *data, size_t size)
{
	if (buffer->size + size > buffer->capacity) {
		size_t capacity = 2 * (buffer->size + size);
		char *grown = realloc(buffer->data, capacity);
		if (!grown) {
			snapshot->incomplete = true;
			return;
		}
		buffer->data = grown;
		buffer->capacity = capacity;
	}
	if (size > 0)
		memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

void hl_add_metrics(struct hl_snapshot *snapshot, struct hl_buffer *buffer, void *metrics)
{
	char *text = metrics ? cmt_encode_text_create(metrics) : NULL;

	if (!text) {
		snapshot->incomplete = true;
		return;
	}
	hl_add(snapshot, buffer, text, strlen(text));
	cmt_encode_text_destroy(text);
}

static void add_counters(struct hl_snapshot *snapshot, struct hl_buffer *buffer, void *metrics, void *until)
{
	void *counters = hl_copy_counters(metrics, until);

	hl_add_metrics(snapshot, buffer, counters ? counters : metrics);
	if (counters)
		cmt_destroy(counters);
}

/* Leaves out the metrics that we publish there, which with many sources are thousands. */
void hl_add_input_metrics(struct hl_bridge *b, struct hl_buffer *buffer)
{
	void *metrics = b->table->input_metrics(b->input);

	if (b->many_sources)
		add_counters(&b->snapshot, buffer, metrics, b->first_counter);
	else
		hl_add_metrics(&b->snapshot, buffer, metrics);
}

static void add_output_metrics(struct hl_bridge *b)
{
	for (size_t i = 0; i < b->output_count; i++)
		add_counters(&b->snapshot, &b->snapshot.metrics, b->table->output_metrics((void *)b->outputs[i]), NULL);
}

static void read_metrics(struct hl_bridge *b, void *config)
{
	struct hl_snapshot *snapshot = &b->snapshot;

	if (b->options & HL_ROUTES) {
		void *all = flb_me_get_cmetrics(config);
		hl_add_metrics(snapshot, &snapshot->metrics, all);
		if (all)
			cmt_destroy(all);
		return;
	}
	hl_add_input_metrics(b, &snapshot->metrics);
	if (b->options & HL_OUTPUTS)
		add_output_metrics(b);
}

size_t hl_held_bytes(struct hl_bridge *b)
{
	size_t held = 0;

	for (size_t i = 0; i < b->followed_count; i++)
		held += flb_input_chunk_total_size(b->followed[i].input);
	return held;
}

/* Sends the chunks of the input and of its emitters to the outputs. */
void hl_dispatch(struct hl_bridge *b, void *config)
{
	for (size_t i = 0; i < b->followed_count; i++)
		flb_engine_dispatch(0, b->followed[i].input, config);
}

/* Notes what is held now that the ring is drained, and tries the disk if a write may have gone to it. */
void hl_check_storage(struct hl_bridge *b)
{
	b->snapshot.held = hl_held_bytes(b);
	if (b->size > 0)
		b->write_size = b->size;
	if (b->uses_filesystem && b->storage_path && b->options & HL_PENDING && !b->snapshot.declined)
		b->snapshot.storage_error = hl_try_storage(b->storage_path, b->write_size, b->snapshot.held <= b->snapshot.held_before);
}

static void clear(struct hl_snapshot *snapshot)
{
	snapshot->incomplete = snapshot->unproved = snapshot->declined = snapshot->crowded = snapshot->jammed = snapshot->cycle = false;
	snapshot->storage_error = 0;
	snapshot->chunks_before.size = snapshot->chunks_routed.size = 0;
	snapshot->metrics_before.size = snapshot->metrics.size = snapshot->filters_before.size = snapshot->filters.size = 0;
}

void hl_look(struct hl_bridge *b, void *config)
{
	clear(&b->snapshot);
	if (b->options & HL_ESCORT) {
		hl_escort(b, config);
	} else {
		b->snapshot.held_before = hl_held_bytes(b);
		flb_input_chunk_ring_buffer_collector(config, NULL);
		hl_check_storage(b);
		hl_list_chunks(b, &b->snapshot.chunks);
	}
	read_metrics(b, config);
}

void hl_free_snapshot(struct hl_snapshot *snapshot)
{
	free(snapshot->chunks_before.data);
	free(snapshot->chunks.data);
	free(snapshot->chunks_routed.data);
	free(snapshot->metrics_before.data);
	free(snapshot->metrics.data);
	free(snapshot->filters_before.data);
	free(snapshot->filters.data);
}
