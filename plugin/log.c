/* Log lines go from any thread to the input's, which prints them. */
#include "bridge.h"

#include <stdlib.h>
#include <string.h>

/* Messages wait for the input's thread. If it is stuck, further ones are dropped. */
enum { MAX_MESSAGES = 1000 };

bool hl_bridge_logs_at(struct hl_bridge *b, int level)
{
	return b->table->input_logs_at(b->input, level);
}

/* Queues a line: the logger works only on Fluent Bit's own threads. */
void hl_bridge_log(struct hl_bridge *b, int level, const char *text)
{
	struct hl_message *message = calloc(1, sizeof *message + strlen(text) + 1);

	if (!message)
		return;
	message->level = level;
	strcpy(message->text, text);
	pthread_mutex_lock(&b->lock);
	if (b->message_count < MAX_MESSAGES) {
		b->message_count++;
		*b->last_message = message;
		b->last_message = &message->next;
		message = NULL;
	}
	pthread_mutex_unlock(&b->lock);
	free(message);
	hl_wake(b->input_fd);
}

void hl_bridge_print_messages(struct hl_bridge *b)
{
	pthread_mutex_lock(&b->lock);
	struct hl_message *message = b->messages;
	b->messages = NULL;
	b->last_message = &b->messages;
	b->message_count = 0;
	pthread_mutex_unlock(&b->lock);

	while (message) {
		struct hl_message *next = message->next;
		b->table->log(message->level, NULL, 0, "%s", message->text);
		free(message);
		message = next;
	}
}
