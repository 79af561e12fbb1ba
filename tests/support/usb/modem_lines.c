// Preloaded, this gives pseudo-terminals the modem lines they lack, wired as a loopback plug
// (DTR to DSR and DCD, RTS to CTS), and logs each request to the file in MODEM_LINES_LOG.
// Their count of overruns is the number in the file in OVERRUNS_FILE.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/serial.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define BOTH (TIOCM_DTR | TIOCM_RTS)
#define MOST_TERMINALS 4096

// Released lines, so that zero means both asserted, as they are after an open.
static int released[MOST_TERMINALS];

static void record(int index, const char *kind, int in_break) {
  const char *path = getenv("MODEM_LINES_LOG");
  int log = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
  if (log < 0) return;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  dprintf(log, "%.3f /dev/pts/%d %s %d %d %d\n", now.tv_sec * 1e3 + now.tv_nsec / 1e6, index, kind,
          !(released[index] & TIOCM_DTR), !(released[index] & TIOCM_RTS), in_break);
  close(log);
}

// The number of the live pseudo-terminal behind a descriptor, or -1.
static int terminal_index(int fd) {
  struct stat node;
  int unsent;
  if (fstat(fd, &node) != 0 || !S_ISCHR(node.st_mode) || major(node.st_rdev) != 136) return -1;
  if (syscall(SYS_ioctl, fd, TIOCOUTQ, &unsent) != 0) return -1;
  return minor(node.st_rdev) % MOST_TERMINALS;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  int *bits = va_arg(arguments, int *);
  va_end(arguments);

  FILE *overruns = request == TIOCGICOUNT && getenv("OVERRUNS_FILE")
                       ? fopen(getenv("OVERRUNS_FILE"), "r") : NULL;
  if (overruns) {
    struct serial_icounter_struct counts = {0};
    int found = fscanf(overruns, "%d", &counts.buf_overrun);
    fclose(overruns);
    *(struct serial_icounter_struct *)bits = counts;
    return found == 1 ? 0 : -1;
  }

  int is_break = request == TIOCSBRK || request == TIOCCBRK;
  int is_lines = request >= TIOCMGET && request <= TIOCMSET;
  int index = is_break || is_lines ? terminal_index(fd) : -1;
  if (index < 0) return syscall(SYS_ioctl, fd, request, bits);

  if (request == TIOCMGET) {
    int lines = BOTH & ~released[index];
    *bits = lines | (lines & TIOCM_DTR ? TIOCM_DSR | TIOCM_CD : 0) |
            (lines & TIOCM_RTS ? TIOCM_CTS : 0);
    return 0;
  }
  if (request == TIOCMSET) released[index] = BOTH & ~*bits;
  if (request == TIOCMBIS) released[index] &= ~*bits;
  if (request == TIOCMBIC) released[index] |= BOTH & *bits;
  record(index, is_break ? "break" : "lines", request == TIOCSBRK);
  return 0;
}
