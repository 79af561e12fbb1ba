/* Six calls deep, to the fault that the word at SCENARIO picks. The emulator sets that word. */
#include <stdint.h>
#define NOINLINE __attribute__((noipa))
enum { LEAF, INLINED, AFTER_A_CALL, NULL_POINTER, TAIL_CALL, INTERRUPT, IN_A_TASK = 8 };
#define scenario (*(volatile uint32_t *)SCENARIO & 7)

void raise_interrupt(void);
void start_task(void (*task)(void));
volatile int sink, *volatile bad = (int *)0xdead0000;
int (*volatile callback)(int);
#ifdef __ARM_FP
volatile float gain = 1.5f;
#define WORK(n) (sink += (int)(gain * (n)))
#else
#define WORK(n) (sink += (n))
#endif

/* These return before the fault, and leave their return addresses in LR and on the stack. */
NOINLINE int stale_inner(int n) { return WORK(n); }
NOINLINE int stale_outer(int n) { return n ? stale_outer(n - 1) + stale_inner(n) : 0; }

NOINLINE int read_leaf(int n) { return bad[n] + 1; }
static inline __attribute__((always_inline)) int read_inner(int n) { return bad[n] * 3; }
static inline __attribute__((always_inline)) int read_outer(int n) { return read_inner(n) + sink; }
NOINLINE int read_inlined(int n) { return read_outer(n) + 1; }
NOINLINE int read_after_call(int n) {
  stale_outer(2);
  return bad[n] + 1;
}
NOINLINE int hand_over(int n) { return read_leaf(n + 1); }
NOINLINE int serve_interrupt(int n) { return read_after_call(n) + 1; }
NOINLINE int wait_for_interrupt(int n) {
  WORK(n);
  raise_interrupt();
  return sink;
}

NOINLINE int dispatch(int n) {
  if (scenario == LEAF) return read_leaf(n) + 1;
  if (scenario == INLINED) return read_inlined(n) + 2;
  if (scenario == AFTER_A_CALL) return read_after_call(n) + 3;
  if (scenario == NULL_POINTER) return callback(n) + 4;
  if (scenario == TAIL_CALL) return hand_over(n) + 5;
  return wait_for_interrupt(n) + 6;
}
NOINLINE int parse(int n) {
  volatile int unused[21]; /* It keeps what earlier calls left here. */
  unused[n] = WORK(n);
  return dispatch(n) + unused[n];
}
NOINLINE int receive(int n, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, n);
  return parse(__builtin_va_arg(rest, int)) + n;
}
NOINLINE void poll_once(void) {
  stale_outer(9);
  sink += receive(0, 1);
}
NOINLINE void task(void) { for (;;) poll_once(); }
int main(void) {
  if (*(volatile uint32_t *)SCENARIO & IN_A_TASK) start_task(task);
  for (;;) poll_once();
}
