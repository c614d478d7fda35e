/* What the engine's thread does for a call. Only there can chunks and metrics be read without a race. */
#include "bridge.h"

#include <errno.h>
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

static void add_metrics(struct hl_sight *sight, void *metrics)
{
	char *text = metrics ? hl_api.metrics_text(metrics) : NULL;

	if (!text) {
		sight->incomplete = true;
		return;
	}
	add(sight, &sight->metrics, text, strlen(text));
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

	for (int id = 0; (output = hl_api.output_by_id(config, id)); id++)
		if (may_route_to(b, output))
			add_metrics(&b->sight, b->table->output_metrics(output));
}

/* Fluent Bit tells nobody when it cannot write a chunk, but the failure stays in this thread's errno. */
static int storage_error(int known)
{
	bool failed = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EROFS || errno == EIO ||
		      errno == EMFILE || errno == ENFILE || errno == ENOMEM;
	int error = failed ? errno : known;

	errno = 0;
	return error;
}

void hl_look(struct hl_bridge *b, void *config)
{
	struct hl_sight *sight = &b->sight;

	/* The engine's own timer, or another input, may have had the records taken just before. */
	sight->storage_error = storage_error(0);
	sight->incomplete = false;
	sight->held_before = hl_api.held_bytes(b->input);
	list_chunks(b, &sight->chunks_before);

	hl_api.drain_rings(config, NULL);

	sight->storage_error = storage_error(sight->storage_error);
	sight->held = hl_api.held_bytes(b->input);
	list_chunks(b, &sight->chunks);

	sight->metrics.size = 0;
	if (b->options & HL_ROUTES) {
		void *all = hl_api.all_metrics(config);
		add_metrics(sight, all);
		if (all)
			hl_api.destroy_metrics(all);
	} else {
		add_metrics(sight, b->table->input_metrics(b->input));
		if (b->options & HL_OUTPUTS)
			add_output_metrics(b, config);
	}
	/* A drain serves every input, so the others must hear of a failure too. */
	errno = b->size > 0 ? sight->storage_error : 0;
}
