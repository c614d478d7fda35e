/*
 * Takes a write from the append to the outputs in one turn of the engine's thread. Nothing else moves
 * meanwhile, so the chunks that grow hold that write, and those that a dispatch frees had no output.
 *
 * A filter's emitter discards what would take it over its mem_buf_limit, and counts nothing. So the write
 * waits for room, and the limits are lifted while it is taken.
 */
#include "bridge.h"

#include <string.h>

/* Records that are still being passed from one emitter to another after this many rounds are in a cycle. */
enum { MOST_ROUNDS = 32 };

static size_t *limit_of(struct hl_bridge *b, void *input)
{
	return (size_t *)((char *)input + b->limit_offset);
}

static void lift_limits(struct hl_bridge *b)
{
	for (struct hl_followed *f = b->followed; f < b->followed + b->followed_count; f++) {
		f->limit = *limit_of(b, f->input);
		*limit_of(b, f->input) = 0;
	}
}

static void restore_limits(struct hl_bridge *b)
{
	for (struct hl_followed *f = b->followed; f < b->followed + b->followed_count; f++)
		*limit_of(b, f->input) = f->limit;
}

/* Fluent Bit stops the collector of an emitter that it pauses. */
static bool an_emitter_is_paused(struct hl_bridge *b)
{
	for (size_t i = 1; i < b->followed_count; i++)
		if (!flb_input_collector_running(0, b->followed[i].input))
			return true;
	return false;
}

/* Half of each limit is left to other inputs, and to records that a filter gives back later. */
static bool has_room(struct hl_bridge *b)
{
	for (struct hl_followed *f = b->followed; f < b->followed + b->followed_count; f++) {
		size_t held = flb_input_chunk_total_size(f->input), limit = *limit_of(b, f->input);
		if (limit > 0 && held > 0 && held + b->size > limit / 2)
			return false;
	}
	return true;
}

/* An emitter whose queue may have had no room for a record that came by itself. */
static bool an_emitter_is_crowded(struct hl_bridge *b)
{
	for (struct hl_followed *f = b->followed + 1; f < b->followed + b->followed_count; f++) {
		size_t limit = *limit_of(b, f->input);
		if (limit > 0 && flb_input_chunk_total_size(f->input) > limit - limit / 8)
			return true;
	}
	return false;
}

/* Turns an emitter's queue into chunks, and reports whether its counters show that there was any. */
static bool collect(struct hl_bridge *b, struct hl_followed *emitter, void *config)
{
	void *metrics = b->table->input_metrics(emitter->input);
	char *before = cmt_encode_text_create(metrics);

	emitter->collect(emitter->input, config, emitter->context);
	char *after = cmt_encode_text_create(metrics);
	bool moved = !before || !after || strcmp(before, after) != 0;
	if (before)
		cmt_encode_text_destroy(before);
	if (after)
		cmt_encode_text_destroy(after);
	return moved;
}

/* Puts all that is queued into chunks. The filters see each emitter's records again, and may queue them anew. */
static void empty_queues(struct hl_bridge *b, void *config)
{
	bool moved = true;

	flb_input_chunk_ring_buffer_collector(config, NULL);
	for (int round = 0; moved && round < MOST_ROUNDS; round++) {
		moved = false;
		for (size_t i = 1; i < b->followed_count; i++)
			moved |= collect(b, &b->followed[i], config);
	}
	b->snapshot.cycle |= moved;
}

static void read_filters(struct hl_bridge *b, struct hl_buffer *text)
{
	for (struct hl_followed *f = b->followed; f < b->followed + b->followed_count; f++)
		if (f->filter_metrics)
			hl_add_metrics(&b->snapshot, text, f->filter_metrics);
}

static void take_write(struct hl_bridge *b, void *config)
{
	struct hl_snapshot *snapshot = &b->snapshot;

	read_filters(b, &snapshot->filters_before);
	hl_add_input_metrics(b, &snapshot->metrics_before);
	lift_limits(b);
	snapshot->declined = !hl_append_meanwhile(b, config);
	empty_queues(b, config);
	restore_limits(b);
	read_filters(b, &snapshot->filters);
	snapshot->jammed = an_emitter_is_paused(b);
}

void hl_escort(struct hl_bridge *b, void *config)
{
	struct hl_snapshot *snapshot = &b->snapshot;

	snapshot->append_failed = false;
	snapshot->paused = hl_bridge_paused(b) || an_emitter_is_paused(b);
	snapshot->crowded = an_emitter_is_crowded(b);
	if (!snapshot->paused)
		lift_limits(b);
	empty_queues(b, config);
	if (!snapshot->paused)
		restore_limits(b);
	hl_dispatch(b, config);
	hl_list_chunks(b, &snapshot->chunks_before);
	snapshot->held_before = hl_held_bytes(b);

	snapshot->declined = b->size > 0 && (snapshot->paused || snapshot->unproved || !has_room(b));
	if (b->size > 0 && !snapshot->declined)
		take_write(b, config);
	hl_check_storage(b);
	hl_list_chunks(b, &snapshot->chunks);
	hl_dispatch(b, config);
	hl_list_chunks(b, &snapshot->chunks_routed);
}
