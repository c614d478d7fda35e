/*
 * When Fluent Bit cannot write records to a chunk's file, it counts them and tells nobody. That looks just
 * like a filter dropping them all, so we try the disk ourselves.
 */
#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Covers what a filter adds to the records, and a chunk or two that was freed since the failure. */
enum { SPARE_BYTES = 4 << 20 };

/*
 * Returns the errno of writing size more bytes in dir, or 0. Unless there is doubt, the disk's word that it
 * has room is enough.
 */
int hl_try_storage(const char *dir, size_t size, bool in_doubt)
{
	char path[PATH_MAX];
	struct statvfs disk;
	struct rlimit limit;

	size += SPARE_BYTES;
	if (!in_doubt && statvfs(dir, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize >= size)
		return 0;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
		size = limit.rlim_cur; /* passing it would end the process */
	snprintf(path, sizeof path, "%s/.http_loader-XXXXXX", dir);
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return errno;
	unlink(path);
	int error;
	while ((error = posix_fallocate(fd, 0, size)) == EINTR)
		;
	close(fd);
	return error;
}
