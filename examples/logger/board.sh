#!/bin/sh
# Builds the firmware and runs it in the background, in place of the last one. `stop` only stops it.
set -e
if [ -f qemu.pid ]; then
  kill "$(cat qemu.pid)" || rm qemu.pid
  while [ -f qemu.pid ]; do sleep 0.1; done
fi
[ "$1" = stop ] && exit
arm-none-eabi-gcc -mcpu=cortex-m3 -g -fdebug-prefix-map="$PWD"=logger -ffreestanding -nostdlib \
  -T link.ld main.c board.c -o logger.elf
qemu-system-arm -M mps2-an385 -kernel logger.elf -display none -daemonize -pidfile "$PWD/qemu.pid" \
  -serial tcp:127.0.0.1:5555,server=on,wait=off,nodelay=on
