/* The functions that Fluent Bit looks up in a Go input. */
#define _GNU_SOURCE
#include "_cgo_export.h"
#include "bridge.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAILED = 0, OK = 1, LOG_ERROR = 1, FAILED_START_SECONDS = 2, FAILED_START_STATUS = 255 };

/* Most callbacks are given no context, but each input has a thread of its own. */
static __thread struct hl_bridge *current;

static pid_t loaded_in;

int FLBPluginRegister(struct hl_definition *definition)
{
	if (hl_register_keys_plugin(definition))
		return 0;
	if (!loaded_in)
		loaded_in = getpid();
	goRegister(definition);
	hl_guard_signals();
	hl_start_keys_plugin(definition);
	return 0;
}

void FLBPluginUnregister(struct hl_definition *definition)
{
	free(definition->name);
	free(definition->description);
}

static void *end_process(void *unused)
{
	sleep(FAILED_START_SECONDS);
	_exit(FAILED_START_STATUS);
}

/* Fluent Bit 5 exits when an input fails to start. 3.2 hangs, and looks healthy to a supervisor. */
static int fail_start(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, end_process, NULL) == 0)
		pthread_detach(thread);
	return FAILED;
}

int FLBPluginInit(struct hl_init *init)
{
	if (strcmp(init->plugin_name, HL_KEYS_PLUGIN) == 0) {
		hl_reclaim_oauth2_keys();
		return OK;
	}
	if (getpid() != loaded_in) {
		init->table->log(LOG_ERROR, NULL, 0, "%s",
				 "[input:http_loader] a Go plugin cannot run after the fork of 'daemon on': turn it off");
		return fail_start();
	}
	hl_guard_signals(); /* a Go plugin that was loaded after ours has put its handlers first */
	current = hl_bridge_new(init);
	if (!current)
		return fail_start();
	current->handle = goInit(current, init);
	if (!current->handle) {
		hl_bridge_free(current);
		current = NULL;
		return fail_start();
	}
	hl_bridge_print_messages(current);
	return OK;
}

int FLBPluginInputPreRun(int hot_reload_enabled)
{
	if (current) {
		hl_hide_timer(current);
		goStart(current->handle);
	}
	return 0;
}

int FLBPluginInputCallback(void **data, size_t *size)
{
	if (current && !current->connected) {
		*data = goCollect(current->handle, size);
		hl_bridge_print_messages(current);
	}
	return 0;
}

void FLBPluginInputPause(void)
{
	if (current) {
		hl_bridge_set_paused(current, true);
		goPause(current->handle);
	}
}

void FLBPluginInputResume(void)
{
	if (current)
		hl_bridge_set_paused(current, false);
}

int FLBPluginExit(void)
{
	if (current) {
		hl_bridge_close(current);
		goExit(current->handle);
		hl_return_timer(current);
		hl_bridge_free(current);
		current = NULL;
	}
	return OK;
}
