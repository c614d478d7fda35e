/*
 * Fluent Bit gives each Go input a timer for the stock callback, which a bridge does not need. At any
 * input's pause it closes the newest input's, without a lock, and 3.2 closes it twice. A second close can
 * hit any descriptor, such as the timer that ends a shutdown. So the timer is kept out of its snapshot.
 */
#include "bridge.h"

#include <sys/timerfd.h>

/* A collector starts with its descriptor, and its node lies within this many bytes. */
enum { COLLECTOR_SIZE = 512 };

void hl_hide_timer(struct hl_bridge *b)
{
	if (!b->connected)
		return;
	struct hl_list *node = b->properties[HL_COLLECTORS_LIST].prev;
	int *fd = flb_input_collector_get_event(b->last_collector + 1, b->input);
	struct itimerspec never = {0};

	if (!fd || (uintptr_t)node - (uintptr_t)fd >= COLLECTOR_SIZE || timerfd_settime(*fd, 0, &never, NULL) != 0)
		return;
	/* The node keeps its own links, for another thread that is going over the list. */
	node->prev->next = node->next;
	node->next->prev = node->prev;
	b->timer = node;
}

/* Fluent Bit frees it with the input. */
void hl_return_timer(struct hl_bridge *b)
{
	if (b->timer)
		b->timer->prev->next = b->timer->next->prev = b->timer;
}
