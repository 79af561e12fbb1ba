name: modbus_rtu
description: A Modbus RTU reply, with its CRC
endian: big
fields:
  - { name: unit, type: u8 }
  - name: function
    type: u8
    enum:
      1: read coils
      2: read discrete inputs
      3: read holding registers
      4: read input registers
      5: write single coil
      6: write single register
      15: write multiple coils
      16: write multiple registers
      23: read and write registers
  - switch: function
    cases:
      1, 2:
        - { name: byte_count, type: u8 }
        - { name: states, type: bytes, length: byte_count }
      3, 4, 23:
        - { name: byte_count, type: u8 }
        - { name: registers, type: u16, repeat: byte_count / 2 }
      5, 6:
        - { name: address, type: u16 }
        - { name: value, type: u16 }
      15, 16:
        - { name: address, type: u16 }
        - { name: quantity, type: u16 }
      0x81, 0x82, 0x83, 0x84, 0x85, 0x86, 0x8f, 0x90, 0x97:
        - name: exception
          type: u8
          enum:
            1: illegal function
            2: illegal data address
            3: illegal data value
            4: server device failure
            5: acknowledge
            6: server device busy
            8: memory parity error
            10: gateway path unavailable
            11: gateway target device failed to respond
      default:
        - { name: data, type: bytes, length: rest }
checksum: { type: crc16-modbus }
