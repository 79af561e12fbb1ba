/* A temperature logger with one bug. docs/guide.md finds it. */
#include "board.h"

#define BUFFERS 8
struct buffer { int used, celsius; char text[248]; };
static struct buffer pool[BUFFERS];

static struct buffer *take(void) {
  for (int i = 0; i < BUFFERS; i++) {
    if (!pool[i].used) { pool[i].used = 1; return &pool[i]; }
  }
  return 0;
}

static void give_back(struct buffer *buffer) { buffer->used = 0; }

static unsigned free_bytes(void) {
  unsigned bytes = 0;
  for (int i = 0; i < BUFFERS; i++) bytes += pool[i].used ? 0 : sizeof pool[i];
  return bytes;
}

static void fill(struct buffer *buffer) {
  buffer->celsius = read_sensor();
}

static void report(void) {
  struct buffer *buffer = take();
  fill(buffer);
  if (buffer->celsius < 0) {
    print("[WARN] sensor: busy, reading skipped\n");
    return;
  }
  print_number("[INFO] sensor: celsius=", buffer->celsius);
  give_back(buffer);
}

int main(void) {
  print("logger 1.0 starting\n");
  for (;;) {
    if (read_command("logger> ", "report")) report();
    print_number("[INFO] pool: free=", free_bytes());
  }
}
