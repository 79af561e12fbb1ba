ENTRY(start)
SECTIONS {
  .text 0x80000000 : { *(.text.start) *(.text*) *(.rodata*) *(.srodata*) }
  .eh_frame : { KEEP(*(.eh_frame)) }
  .data : { *(.data*) *(.sdata*) *(.bss*) *(.sbss*) }
}
