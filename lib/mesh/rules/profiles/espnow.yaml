profile: espnow # ESP-IDF's example. Its TX lines have no id, so there are links but no chains
window_ms: 2000
ids: mac
rules:
  - { match: 'wifi: ?mode : sta \((?<self>[0-9a-f:]{17})\)', emit: node }
  - { match: 'Receive \d+th (?:broadcast|unicast) data from: (?<from>[0-9a-f:]{17})', emit: link }
