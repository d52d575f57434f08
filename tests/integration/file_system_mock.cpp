// For LD_PRELOAD: a file system without `flock`, which reports each directory that is synced.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

extern "C" int flock(int /*descriptor*/, int /*operation*/) {
  errno = ENOLCK;
  return -1;
}

extern "C" int fsync(int fd) {
  struct stat status{};
  if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) (void)std::fputs("synced a directory\n", stderr);
  return int(syscall(SYS_fsync, fd));
}
