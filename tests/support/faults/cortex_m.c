/* Start-up for QEMU's MPS2 boards. The fault handler is the one in the manual. */
#include <stdint.h>
#define REG(a) (*(volatile uint32_t *)(a))
extern uint32_t _estack;
int main(void), serve_interrupt(int);
void HardFault_Handler(void);
extern volatile int sink;

void uart_putc(char c) {
  while (REG(0x40004004) & 1) {}
  REG(0x40004000) = c;
}
/* An odd number of words is on the stack, so the processor pads the exception frame. */
__attribute__((naked)) void raise_interrupt(void) {
  __asm volatile(
    "push {lr}; .cfi_def_cfa_offset 4; .cfi_offset lr, -4; svc 0; pop {pc}");
}
void SVC_Handler(void) { sink += serve_interrupt(1); }
void task_exit(void) { for (;;) {} }
/* As an RTOS does it: on the process stack, with a function's start as the return address. */
__attribute__((naked)) void start_task(void (*task)(void)) {
  __asm volatile("ldr r1, =0x20008000; msr psp, r1; movs r1, #2; msr control, r1; isb;"
                 "ldr r1, =task_exit; mov lr, r1; bx r0");
}
void Reset_Handler(void) {
  REG(0x40004010) = 217, REG(0x40004008) = 1;
  REG(0xe000ed88) = 0xf << 20, REG(0xe000ed14) |= 0x200;
  __asm volatile("dsb; isb");
  main();
}
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
__attribute__((section(".vectors"), used)) void *const vectors[16] = {
  &_estack, Reset_Handler, [3] = HardFault_Handler, [11] = SVC_Handler,
};
