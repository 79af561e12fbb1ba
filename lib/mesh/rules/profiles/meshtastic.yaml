profile: meshtastic
window_ms: 60000 # LoRa airtime and queues are slow
ids: hex
broadcast: [ffffffff]
short_ids: suffix # relay=0x.. is only the last byte of a node number
rules:
  - { match: "Us(?:e|ing) nodenum 0x(?<self>[0-9a-f]+)", emit: node }
  - match: 'Started Tx \(id=0x(?<id>\w+) fr=0x(?<src>\w+) to=0x(?<dst>\w+).*(?:rxSNR|rxRSSI|via MQTT)'
    emit: relay # a forwarded packet still carries its receive metrics
    key: &packet "{src}/{id}"
  - match: 'Started Tx \(id=0x(?<id>\w+) fr=0x(?<src>\w+) to=0x(?<dst>\w+)'
    emit: tx
    set: { self: $src }
    key: *packet
  - match: 'Lora RX \(id=0x(?<id>\w+) fr=0x(?<src>\w+) to=0x(?<dst>\w+)'
    also: # boards cut long lines, so a number counts only if something follows it
      - 'rxSNR=(?<snr>-?[\d.]+)[ )]'
      - 'rxRSSI=(?<rssi>-?\d+)[ )]'
      - "relay=0x(?<from>[0-9a-f]{1,2})[ )]"
    emit: rx
    key: *packet
  - match: 'Reliable send failed.*fr=0x(?<src>\w+),to=0x(?<dst>\w+),id=0x(?<id>\w+)'
    emit: fail
    key: *packet
