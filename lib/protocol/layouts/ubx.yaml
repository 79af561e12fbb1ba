name: ubx
description: A message from a u-blox GNSS receiver
endian: little
fields:
  - { name: sync, type: bytes, length: 2, equals: "b562" }
  # Class and ID, read as one number.
  - name: message
    type: u16
    endian: big
    enum: { 0x0102: NAV-POSLLH, 0x0107: NAV-PVT, 0x0500: ACK-NAK, 0x0501: ACK-ACK, 0x0a04: MON-VER }
  - { name: length, type: u16 }
  - switch: length
    cases:
      # A poll has no payload.
      0: []
      default:
        - switch: message
          length: length
          cases:
            ACK-ACK, ACK-NAK:
              - { name: acked_class, type: u8 }
              - { name: acked_id, type: u8 }
            MON-VER:
              - { name: software, type: string, length: 30 }
              - { name: hardware, type: string, length: 10 }
              - { name: extensions, type: string, length: 30, repeat: rest }
            NAV-POSLLH:
              - &time_of_week { name: time_of_week, type: u32, unit: ms }
              - &position
                fields:
                  - { name: longitude, type: i32, scale: 1e-7, unit: deg }
                  - { name: latitude, type: i32, scale: 1e-7, unit: deg }
                  - { name: height, type: i32, scale: 0.001, unit: m }
                  - { name: height_above_sea, type: i32, scale: 0.001, unit: m }
                  - { name: horizontal_accuracy, type: u32, scale: 0.001, unit: m }
                  - { name: vertical_accuracy, type: u32, scale: 0.001, unit: m }
            NAV-PVT:
              - *time_of_week
              - { name: year, type: u16 }
              - { name: month, type: u8 }
              - { name: day, type: u8 }
              - { name: hour, type: u8 }
              - { name: minute, type: u8 }
              - { name: second, type: u8 }
              - name: valid
                type: u8
                bits: [{ name: date, bit: 0 }, { name: time, bit: 1 }, { name: resolved, bit: 2 }]
              - { name: time_accuracy, type: u32, unit: ns }
              - { name: fraction, type: i32, unit: ns }
              - name: fix
                type: u8
                enum: { 0: none, 1: dead reckoning, 2: 2D, 3: 3D, 4: combined, 5: time only }
              - name: flags
                type: u8
                bits:
                  - { name: fix_ok, bit: 0 }
                  - { name: differential, bit: 1 }
                  - { name: rtk, bit: 6, width: 2, enum: { 0: none, 1: float, 2: fixed } }
              - { name: flags2, type: u8 }
              - { name: satellites, type: u8 }
              - *position
              - { name: velocity_north_east_down, type: i32, repeat: 3, scale: 0.001, unit: m/s }
              - { name: ground_speed, type: i32, scale: 0.001, unit: m/s }
              - { name: heading, type: i32, scale: 1e-5, unit: deg }
              - { name: speed_accuracy, type: u32, scale: 0.001, unit: m/s }
              - { name: heading_accuracy, type: u32, scale: 1e-5, unit: deg }
              - { name: position_dop, type: u16, scale: 0.01 }
            default:
              - { name: payload, type: bytes, length: rest }
checksum: { type: ubx, from: 2 }
