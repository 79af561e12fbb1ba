/* Start-up, UART and fault handler for QEMU's mps2-an385, a Cortex-M3. */
#include "board.h"

#define REG(address) (*(volatile unsigned *)(address))
#define UART_DATA REG(0x40004000)
#define UART_STATE REG(0x40004004)
extern unsigned _estack, _sbss, _ebss;
int main(void);

static void put(char c) {
  while (UART_STATE & 1) {}
  UART_DATA = c;
}

/* Sleeps until the UART's interrupt is pending, so that the emulator idles too. */
static char get(void) {
  for (;;) {
    REG(0x4000400C) = 2;
    REG(0xE000E280) = 1;
    if (UART_STATE & 2) return UART_DATA;
    __asm volatile("wfi");
  }
}

void print(const char *text) {
  for (; *text; text++) {
    if (*text == '\n') put('\r');
    put(*text);
  }
}

static void decimal(unsigned number) {
  if (number > 9) decimal(number / 10);
  put('0' + number % 10);
}

static void hex(const char *text, unsigned number) {
  print(text);
  for (int shift = 28; shift >= 0; shift -= 4) put("0123456789abcdef"[number >> shift & 15]);
}

void print_number(const char *text, unsigned number) {
  print(text);
  decimal(number);
  print("\n");
}

int read_command(const char *prompt, const char *wanted) {
  int matches = 1;
  print(prompt);
  for (char c; (c = get()) != '\n' && c != '\r'; put(c)) matches = matches && c == *wanted++;
  print("\n");
  return matches && !*wanted;
}

int read_sensor(void) {
  static unsigned count;
  return ++count % 3 == 0 ? -1 : 20 + count % 4;
}

/* With the stack and R7, uartlens can unwind to every caller. */
void report_fault(unsigned *frame, unsigned r7) {
  hex("*** HardFault ***\nPC=0x", frame[6]);
  hex(" LR=0x", frame[5]);
  hex(" R7=0x", r7);
  hex(" MSP=0x", (unsigned)frame);
  hex("\nCFSR=0x", REG(0xE000ED28));
  hex(" MMFAR=0x", REG(0xE000ED34));
  for (unsigned *word = frame; word < &_estack; word++) {
    if ((word - frame) % 8 == 0) hex("\n", (unsigned)word), print(":");
    hex(" ", *word);
  }
  print("\n");
  REG(0xE000ED0C) = 0x05FA0004; /* Reboot. */
  for (;;) {}
}

__attribute__((naked)) static void on_fault(void) {
  __asm volatile("mrs r0, msp; mov r1, r7; b report_fault");
}

void on_reset(void) {
  for (unsigned *word = &_sbss; word < &_ebss;) *word++ = 0;
  /* The MPU makes the code read-only, so that a store through a null pointer faults. */
  REG(0xE000ED9C) = 0x10;
  REG(0xE000EDA0) = 6 << 24 | 17 << 1 | 1;
  REG(0xE000ED94) = 5;
  __asm volatile("cpsid i");
  REG(0x40004010) = 217;
  REG(0x40004008) = 11;
  REG(0xE000E100) = 1;
  (void)UART_DATA; /* QEMU starts to deliver input only after a read. */
  main();
}

__attribute__((section(".vectors"), used))
void *const vectors[17] = { &_estack, on_reset, on_fault, on_fault };
