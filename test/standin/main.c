/* Usage: standin -e PLUGIN -c CONFIG */
#include "standin.h"

#include <signal.h>
#include <stdarg.h>
#include <time.h>

static volatile sig_atomic_t terminated, reloading;

double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

void say(int level, const char *file, int line, const char *format, ...)
{
	static const char *names[] = {[LOG_ERROR] = "error", " warn", " info", "debug"};
	char *text;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	va_end(arguments);
	fprintf(stderr, "[%.3f] [%s] %s\n", now(), names[level], text);
	free(text);
}

bool has_quirk(const char *name)
{
	const char *quirk = getenv("STANDIN_QUIRK");

	return quirk && strcmp(quirk, name) == 0;
}

void list_init(struct list *head)
{
	head->prev = head->next = head;
}

void list_add(struct list *node, struct list *head)
{
	*node = (struct list){head->prev, head};
	head->prev = head->prev->next = node;
}

void list_remove(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
}

static void install_handlers(void);

static void on_signal(int number)
{
	if (number == SIGTERM) {
		terminated = true;
		return;
	}
	install_handlers(); /* as Fluent Bit does, over those of Go's runtime */
	if (number == SIGSEGV)
		abort();
	if (number == SIGHUP)
		reloading = true;
}

static void install_handlers(void)
{
	signal(SIGTERM, on_signal);
	signal(SIGHUP, on_signal);
	signal(SIGCONT, on_signal);
	signal(SIGSEGV, on_signal);
}

/* Go needs its own handler for faults, and every other one kept off a goroutine's stack. */
static void report_handlers(void)
{
	struct sigaction fault, stop;

	sigaction(SIGSEGV, NULL, &fault);
	sigaction(SIGTERM, NULL, &stop);
	if (fault.sa_handler != on_signal && stop.sa_flags & SA_ONSTACK)
		say(LOG_INFO, NULL, 0, "[signals] Go's handlers are in place");
}

static bool must_stop(void)
{
	return terminated || reloading;
}

/* A config is never freed: an attempt that hangs may outlive it. */
static void run(struct config *config, const char *plugin)
{
	for (int i = 0; i < config->input_count; i++)
		if (!start_input(config->inputs[i]))
			exit(255);
	for (int i = 0; i < config->input_count; i++)
		command_input(config->inputs[i], RUN);
	run_engine(config, must_stop);
	report_handlers();
	if (reloading)
		load_plugin(plugin); /* a reload registers it again before the old inputs exit */
	reloading = false;
	for (int i = 0; i < config->input_count; i++) {
		command_input(config->inputs[i], EXIT);
		pthread_join(config->inputs[i]->thread, NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	signal(SIGPIPE, SIG_IGN);
	install_handlers();
	load_plugin(argv[2]);
	while (!terminated)
		run(read_config(argv[4]), argv[2]);
	return 0;
}
