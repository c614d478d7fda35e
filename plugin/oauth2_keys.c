/*
 * Fluent Bit 5 takes every input key that starts with "oauth2" for one of its own "oauth2." keys, and
 * refuses oauth2_client_id before any input is initialised. Custom plugins are initialised earlier, so
 * this library also registers as one, which moves those keys back among the input's own.
 *
 * Whatever fails here leaves Fluent Bit as it was: it then refuses the keys by name.
 */
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <malloc.h>
#include <string.h>
#include <strings.h>

enum { CUSTOM_PLUGIN = 3, GO_PLUGIN = 11, STACK_WORDS = 512, CONFIG_BYTES = 16384 };

/* Fluent Bit's record of one loaded library. */
struct proxy {
	struct hl_definition *definition;
	void *table, *instance, *library, *data;
	struct hl_list node;
};

static bool registering; /* Fluent Bit registers plugins on one thread */
static void *next_config;

/*
 * Returns the head of the list of loaded libraries, which lies inside the config that is being loaded.
 * Registration is given no way to that config, but its callers hold our record on their stack.
 */
static __attribute__((noinline)) char *find_library_list(struct hl_definition *definition, void *library)
{
	char *head = NULL;
	void *word = NULL;

	__builtin_unwind_init(); /* puts the callers' registers on the stack too */
	for (size_t i = 1; i < STACK_WORDS && !head; i++) {
		struct proxy proxy;
		struct hl_list next;
		if (!hl_peek((uintptr_t)&word + i * sizeof word, &word, sizeof word))
			break;
		if (hl_peek((uintptr_t)word, &proxy, sizeof proxy) && proxy.definition == definition && proxy.library == library &&
		    hl_peek((uintptr_t)proxy.node.next, &next, sizeof next) && next.prev == &((struct proxy *)word)->node)
			head = (char *)proxy.node.next;
	}
	return head;
}

/*
 * The executable's global "config" is the first config only. It tells us where in a config the list
 * lies, and so where each reloaded one starts.
 */
static void *find_loading_config(struct hl_definition *definition, void *library)
{
	static ptrdiff_t offset = -1;
	static bool tried;
	char *head = find_library_list(definition, library);
	char **first = dlsym(RTLD_DEFAULT, "config");

	if (!tried && head && first && *first && head > *first && head - *first < CONFIG_BYTES)
		offset = head - *first;
	tried = true;
	return head && offset >= 0 ? head - offset : NULL;
}

/* Called when the input plugin has been registered. */
void hl_start_keys_plugin(struct hl_definition *input_definition)
{
	Dl_info self;
	bool claimed = flb_input_oauth2_jwt_property_check && flb_input_get_instance && flb_plugin_proxy_create && flb_custom_new;

	if (!claimed || !dladdr(&registering, &self))
		return;
	void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!library)
		return;
	void *config = find_loading_config(input_definition, library);
	dlclose(library);
	if (!config)
		return;

	registering = true;
	if (flb_plugin_proxy_create(self.dli_fname, 0, config) && flb_custom_new(config, HL_KEYS_PLUGIN, NULL))
		next_config = config;
	registering = false;
}

/* Fills in the definition if it is the custom plugin that is being registered. */
bool hl_register_keys_plugin(struct hl_definition *definition)
{
	if (registering)
		*definition = (struct hl_definition){
			.type = CUSTOM_PLUGIN,
			.proxy = GO_PLUGIN,
			.name = strdup(HL_KEYS_PLUGIN),
			.description = strdup("Part of http_loader: lets its oauth2_ keys through"),
		};
	return registering;
}

/* An input holds its default name, which starts with that of its plugin, whatever its alias. */
static bool is_ours(void *input)
{
	static const char start[] = "http_loader.";

	for (size_t at = 0; at + sizeof start <= malloc_usable_size(input); at += sizeof(int))
		if (memcmp((char *)input + at, start, strlen(start)) == 0)
			return true;
	return false;
}

/* The custom plugin's initialisation. */
void hl_reclaim_oauth2_keys(void)
{
	void *config = next_config, *input;

	next_config = NULL;
	for (int id = 0; config && (input = flb_input_get_instance(config, id)); id++) {
		if (!is_ours(input))
			continue;
		struct hl_list *claimed = hl_find_properties(input, "oauth2_probe");
		struct hl_list *own = hl_find_properties(input, "probe");
		if (!claimed || !own || claimed == own)
			continue;
		for (struct hl_list *node = claimed->next, *next; node != claimed; node = next) {
			next = node->next;
			if (strncasecmp(hl_property_at(node)->key, "oauth2_", strlen("oauth2_")) == 0)
				hl_list_move(node, own);
		}
	}
}
