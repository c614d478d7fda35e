/*
 * On SIGHUP and SIGCONT, Fluent Bit installs all its signal handlers anew. That removes Go's handler
 * for memory faults, and the flag that keeps the others off a goroutine's small stack. We stand in
 * front of those two signals and put everything back.
 */
#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <signal.h>

static const int kept[] = {SIGSEGV, SIGFPE, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCONT};
static struct sigaction wanted[sizeof kept / sizeof *kept];
static void (*host_handler[NSIG])(int);

static void pass_on(int number)
{
	int saved_errno = errno;

	host_handler[number](number);
	for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
		sigaction(kept[i], &wanted[i], NULL);
	errno = saved_errno;
}

static void stand_in_front(int number)
{
	struct sigaction action;

	if (host_handler[number] || sigaction(number, NULL, &action) != 0 || action.sa_flags & SA_SIGINFO ||
	    action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
		return;
	host_handler[number] = action.sa_handler;
	action.sa_handler = pass_on;
	action.sa_flags |= SA_ONSTACK;
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
		if (kept[i] == number)
			wanted[i] = action;
	sigaction(number, &action, NULL);
}

/* Takes the handlers now in place as the ones to keep. Go's runtime must have started. */
void hl_guard_signals(void)
{
	for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
		if (!host_handler[kept[i]])
			sigaction(kept[i], NULL, &wanted[i]);
	stand_in_front(SIGHUP);
	stand_in_front(SIGCONT);
}
