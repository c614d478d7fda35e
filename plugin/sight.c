/* What the engine's thread does for a call. Only there can chunks and metrics be read without a race. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

static void add(struct hl_sight *sight, struct hl_buffer *buffer, const void *data, size_t size)
{
	if (buffer->size + size > buffer->capacity) {
		size_t capacity = 2 * (buffer->size + size);
		char *grown = realloc(buffer->data, capacity);
		if (!grown) {
			sight->incomplete = true;
			return;
		}
		buffer->data = grown;
		buffer->capacity = capacity;
	}
	if (size > 0)
		memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
}

static void list_chunks(struct hl_bridge *b, struct hl_buffer *addresses)
{
	struct hl_list *head = b->properties + HL_CHUNKS_LIST;

	addresses->size = 0;
	if (b->options & HL_CHUNKS)
		for (struct hl_list *node = head->next; node != head; node = node->next)
			add(&b->sight, addresses, &node, sizeof node);
}

static void add_metrics(struct hl_sight *sight, struct hl_buffer *buffer, void *metrics)
{
	char *text = metrics ? hl_api.metrics_text(metrics) : NULL;

	if (!text) {
		sight->incomplete = true;
		return;
	}
	add(sight, buffer, text, strlen(text));
	hl_api.destroy_text(text);
}

/* Before 4.2, a route is the output's address and then the list node. From then on we ask the metrics. */
static bool may_route_to(struct hl_bridge *b, void *output)
{
	struct hl_list *head = b->properties + HL_ROUTES_LIST;

	if (hl_api.counts_by_route)
		return true;
	for (struct hl_list *node = head->next; node != head; node = node->next)
		if (((void **)node)[-1] == output)
			return true;
	return false;
}

static void add_output_metrics(struct hl_bridge *b, void *config)
{
	void *output;

	for (int id = 0; (output = hl_api.output_by_id(config, id)); id++) {
		if (!may_route_to(b, output))
			continue;
		void *all = b->table->output_metrics(output), *counters = hl_copy_counters(all);
		add_metrics(&b->sight, &b->sight.metrics, counters ? counters : all);
		if (counters)
			hl_api.destroy_metrics(counters);
	}
}

static void read_metrics(struct hl_bridge *b, void *config)
{
	struct hl_sight *sight = &b->sight;

	if (b->options & HL_ROUTES) {
		void *all = hl_api.all_metrics(config);
		add_metrics(sight, &sight->metrics, all);
		if (all)
			hl_api.destroy_metrics(all);
		return;
	}
	add_metrics(sight, &sight->metrics, b->table->input_metrics(b->input));
	if (b->options & HL_OUTPUTS)
		add_output_metrics(b, config);
}

void hl_look(struct hl_bridge *b, void *config)
{
	struct hl_sight *sight = &b->sight;

	sight->incomplete = false;
	sight->unrouted = hl_list_is_empty(b->properties + HL_ROUTES_LIST) && hl_list_is_empty(b->properties + HL_DIRECT_ROUTES_LIST);
	sight->metrics_before.size = sight->metrics.size = 0;
	sight->held_before = hl_api.held_bytes(b->input);
	list_chunks(b, &sight->chunks_before);
	if (b->options & HL_BEFORE)
		add_metrics(sight, &sight->metrics_before, b->table->input_metrics(b->input));

	hl_api.drain_rings(config, NULL);

	sight->held = hl_api.held_bytes(b->input);
	if (b->size > 0)
		b->write_size = b->size;
	sight->storage_error = 0;
	if (b->storage_path && b->options & HL_PENDING)
		sight->storage_error = hl_try_storage(b->storage_path, b->write_size, sight->held <= sight->held_before);
	list_chunks(b, &sight->chunks);
	read_metrics(b, config);
}
