/* Lists an input's chunks. No function gives them, so each is proved to be one before it is used. */
#include "bridge.h"

/* The start of a chunk, in every release so far. Its list node ends it. */
struct chunk {
	int event_type, flags[4], records, added_records;
	void *storage;
	int64_t stream_offset;
	struct chunk *self; /* these two are its msgpack packer */
	void *write;
	void *input;
};

enum { LONGEST_CHUNK = 1024 };

/* How far a chunk's node lies from its start, once that is proved. It belongs to the engine's thread. */
static size_t node_offset;

static bool is_chunk_of(const struct chunk *content, uintptr_t address, void *input)
{
	return (uintptr_t)content->self == address && content->write == flb_input_chunk_write && content->input == input;
}

static void find_node_offset(uintptr_t node, void *input)
{
	struct chunk content;

	for (size_t offset = sizeof content; offset < LONGEST_CHUNK && !node_offset; offset += sizeof(void *))
		if (hl_peek(node - offset, &content, sizeof content) && is_chunk_of(&content, node - offset, input))
			node_offset = offset;
}

/* Returns the chunk that a node of an input's list belongs to, or NULL if it is none. */
static struct chunk *chunk_at(struct hl_list *node, void *input)
{
	if (!node_offset)
		find_node_offset((uintptr_t)node, input);
	if (!node_offset)
		return NULL;
	struct chunk *chunk = (struct chunk *)((char *)node - node_offset);
	return is_chunk_of(chunk, (uintptr_t)chunk, input) ? chunk : NULL;
}

/* An address is used again at once, but a chunk's name has the nanosecond of its making. This is FNV-1a. */
static uint64_t id_of(struct chunk *chunk)
{
	uint64_t id = (uintptr_t)chunk;

	for (const char *name = flb_input_chunk_get_name(chunk); name && *name; name++)
		id = (id ^ (unsigned char)*name) * 0x100000001b3;
	return id;
}

/* Reports whether the list holds nothing but chunks. */
static bool add_chunks_of(struct hl_bridge *b, struct hl_buffer *list, void *input)
{
	struct hl_list *head = hl_list_of(b, input, HL_CHUNKS_LIST);

	for (struct hl_list *node = head->next; node != head; node = node->next) {
		struct chunk *chunk = chunk_at(node, input);
		if (!chunk)
			return false;
		ssize_t size = flb_input_chunk_get_size(chunk);
		struct hl_chunk seen = {id_of(chunk), size > 0 ? size : 0, chunk->records, input != b->input};
		hl_add(&b->snapshot, list, &seen, sizeof seen);
	}
	return true;
}

/* Lists the chunks of the input and of its emitters, if the call asks for that. */
void hl_list_chunks(struct hl_bridge *b, struct hl_buffer *list)
{
	list->size = 0;
	if (b->options & HL_CHUNKS)
		for (size_t i = 0; i < b->followed_count; i++)
			if (!add_chunks_of(b, list, b->followed[i].input))
				b->snapshot.unproved = true;
}
