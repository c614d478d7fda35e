/*
 * Picks the counters out of a set of metrics. An output's set also holds a histogram for each input, and
 * printing those at every look would keep the engine busy where there are hundreds.
 */
#include "host.h"

#include <malloc.h>
#include <pthread.h>

/* Where a set has its list of counters, and where a counter has its node. Zero when unknown. */
static size_t list_offset, node_offset;

/* The list is the word of a new set that points into the one counter that it is given. */
static void find_offsets(void)
{
	void *set = hl_can_publish() && cmt_create && cmt_cat_counter ? cmt_create() : NULL;

	if (!set)
		return;
	char **words = set, *counter = cmt_counter_create(set, "probe", "probe", "probe", "probe", 0, NULL);
	for (size_t i = 0; counter && !list_offset && i < malloc_usable_size(set) / sizeof *words; i++)
		if (words[i] > counter && words[i] < counter + malloc_usable_size(counter)) {
			list_offset = i * sizeof *words;
			node_offset = words[i] - counter;
		}
	cmt_destroy(set);
}

/* Returns a new set with copies of the counters, or NULL when they cannot be picked out. Those from until on are left out. */
void *hl_copy_counters(void *metrics, void *until)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_offsets);
	void *copy = metrics && list_offset ? cmt_create() : NULL;
	if (!copy)
		return NULL;
	struct hl_list *head = (struct hl_list *)((char *)metrics + list_offset);
	for (struct hl_list *node = head->next; node != head && (char *)node - node_offset != until; node = node->next)
		if (cmt_cat_counter(copy, (char *)node - node_offset, NULL) != 0) {
			cmt_destroy(copy);
			return NULL;
		}
	return copy;
}
