MEMORY { FLASH (rx): ORIGIN = 0, LENGTH = 256K  RAM (rw): ORIGIN = 0x20000000, LENGTH = 64K }
ENTRY(on_reset)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .bss : { . = ALIGN(4); _sbss = .; *(.bss*) . = ALIGN(4); _ebss = .; } > RAM
  _estack = ORIGIN(RAM) + LENGTH(RAM);
}
