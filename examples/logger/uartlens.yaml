boards:
  logger:
    elf: logger.elf
    port: tcp://127.0.0.1:5555
    boot: '^logger \S+ starting'
