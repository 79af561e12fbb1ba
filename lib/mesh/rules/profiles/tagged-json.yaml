profile: tagged-json # tagged lines that carry JSON packets
window_ms: 15000
ids: mac
body_drop: [Rev, Cidx, Rt, DT]
rules:
  - { match: "My MAC: (?<self>[0-9A-F,]{17})", emit: node }
  - match: '\[Proc-WiFiRx\]'
    json: true
    emit: rx
    set: { src: &device [$.UnID, $.Mac], node_rssi: $.INFO.2 }
    key: &up ["up/{src}/u{$.Unique}", "up/{src}/c{$.Cidx}"]
    follow:
      - '<<< From (?<name>\w+)'
      - '\btakentime : (?<rtt>\d+)'
      - '\[Passed Device\](?<path>.+)'
    split: { path: '\([0-9A-F]+-([^)]+)\)' }
  - { match: '\[BypassJson\]', json: true, emit: relay, set: { src: *device }, key: *up }
  - &tx
    match: '\[WiFi_Tx(?:[ _-][^\]]*)?\]'
    json: true
    emit: tx
    set: { src: *device, self: *device }
    key: *up
  - { <<: *tx, match: '\[Tx(?:[ _-][^\]]*)?\]' }
  - match: '\[Proc_WiFiTx\]'
    json: true
    emit: tx
    set: { dst: *device }
    key: &down ["down/{$body}"]
  - match: '\[WiFi_Rx\]'
    json: true
    when: { $.Rev: true }
    emit: heard
    set: { src: *device }
    key: *up
  - { match: '\[WiFi_Rx\]', json: true, emit: rx, set: { dst: *device }, key: *down }
  # "[Data_Pass] Protected to bypass." has no JSON on its line, so it matches nothing
  - { match: '\[Data_Pass\]', json: true, emit: relay, set: { dst: *device }, key: *down }
