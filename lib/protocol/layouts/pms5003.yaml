name: pms5003
description: A reading from a Plantower PMS5003 or PMS7003 dust sensor
endian: big
fields:
  - { name: magic, type: bytes, length: 2, equals: "424d" }
  - { name: length, type: u16, equals: 28 }
  - { name: pm1_0_standard, type: u16, unit: ug/m3 }
  - { name: pm2_5_standard, type: u16, unit: ug/m3 }
  - { name: pm10_standard, type: u16, unit: ug/m3 }
  - { name: pm1_0, type: u16, unit: ug/m3 }
  - { name: pm2_5, type: u16, unit: ug/m3 }
  - { name: pm10, type: u16, unit: ug/m3 }
  - { name: over_0_3_um, type: u16, unit: per 0.1 L }
  - { name: over_0_5_um, type: u16, unit: per 0.1 L }
  - { name: over_1_um, type: u16, unit: per 0.1 L }
  - { name: over_2_5_um, type: u16, unit: per 0.1 L }
  - { name: over_5_um, type: u16, unit: per 0.1 L }
  - { name: over_10_um, type: u16, unit: per 0.1 L }
  - { name: version, type: u8 }
  - { name: error_code, type: u8 }
checksum: { type: sum16 }
