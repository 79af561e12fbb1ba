/* Start-up for QEMU's RISC-V virt board. A fault is printed as an ESP32-C3 prints it. */
#include <stdint.h>
#define CSR(name) ({ uint32_t value; __asm volatile("csrr %0, " #name : "=r"(value)); value; })
int serve_interrupt(int);
extern volatile int sink;

static void print(const char *text) { while (*text) *(volatile char *)0x10000000 = *text++; }
static void hex(const char *text, uint32_t value) {
  char digits[9];
  for (int i = 0; i < 8; i++) digits[i] = "0123456789abcdef"[value >> (28 - 4 * i) & 15];
  digits[8] = 0, print(text), print(digits);
}
void panic(uint32_t ra, uint32_t *sp, uint32_t fp) {
  print("Guru Meditation Error: Core  0 panic'ed (Trap). Exception was unhandled.\r\n\r\n");
  hex("Core  0 register dump:\r\nMEPC    : 0x", CSR(mepc)), hex("  RA      : 0x", ra);
  hex("  SP      : 0x", (uint32_t)sp), hex("\r\nS0/FP   : 0x", fp);
  hex("  MCAUSE  : 0x", CSR(mcause)), hex("  MTVAL   : 0x", CSR(mtval));
  print("\r\n\r\nStack memory:");
  for (int i = 0; i < 256; i++) {
    if (i % 8 == 0) hex("\r\n", (uint32_t)(sp + i)), print(":");
    hex(" 0x", sp[i]);
  }
  print("\r\n\r\nCPU halted.\r\n");
  for (;;) __asm volatile("wfi");
}
void interrupt_handler(void) { sink += serve_interrupt(1); }

__asm(
  ".section .text.start\n"
  ".macro function name; .globl \\name; .type \\name, @function; .align 2; \\name:\n.endm\n"
  "function start; la sp, 0x80010000; la t0, fault; csrw mtvec, t0; call main\n"
  "function start_task; la sp, 0x80008000; li ra, 0; jr a0\n"
  "function fault; mv a0, ra; mv a1, sp; mv a2, s0; j panic\n"
  "function raise_interrupt; .cfi_startproc; la t0, trap; csrw mtvec, t0; ecall; ret; .cfi_endproc\n"
  /* Its table says where the interrupted code's PC and RA are, as an RTOS's trap entry does. */
  "function trap; .cfi_startproc; .cfi_signal_frame; .cfi_return_column 5\n"
  "addi sp, sp, -16; .cfi_def_cfa_offset 16; sw ra, 12(sp); .cfi_offset ra, -4\n"
  "csrr t0, mepc; sw t0, 8(sp); .cfi_offset 5, -8\n"
  "la t0, fault; csrw mtvec, t0; call interrupt_handler; mret; .cfi_endproc\n"
  ".text");
