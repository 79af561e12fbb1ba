profile: openthread # needs log level INFO; NOTE shows only failures
window_ms: 5000
ids: hex
broadcast: [ffff]
tx_after_rx: relay # a parent router logs Received then Sent for one datagram
rules:
  - { match: 'RLOC16 \w{4} -> (?!fffe)(?<self>[0-9a-f]{4})', emit: node }
  - match: 'Sent IPv6 \w+ msg, len:\d+, chksum:(?<id>\w{4}).* to:(?<to>\w+)'
    emit: tx
    follow:
      - &address '\ssrc:\[?(?<sip>[0-9a-f:]+)'
      - &own '\ssrc:\[?(?<self>fe80:[0-9a-f:]+)' # the id by which neighbours name this node
    key: &datagram "{sip}/{id}"
  - match: 'Failed to send IPv6 \w+ msg, len:\d+, chksum:(?<id>\w{4}).* to:(?<to>\w+).*error:(?<error>\w+)'
    emit: fail
    follow: [*address, *own]
    key: *datagram
  # A short "from:" is the mesh source when the frame was routed, so it may not be the previous
  # hop. Link-local traffic is never routed, and comes from an extended address.
  - match: 'Received IPv6 \w+ msg, len:\d+, chksum:(?<id>\w{4})(?:.* from:(?<from>[0-9a-f]{16}))?'
    also: &signal 'rss:(?<rssi>-?[\d.]+)'
    emit: rx
    follow: [*address, '\ssrc:\[?(?<from>fe80:[0-9a-f:]+)']
    key: *datagram
  - match: 'Received mesh frame, len:\d+, from:(?<from>\w+), msrc:(?<msrc>\w+), mdst:(?<mdst>\w+)'
    also: *signal
    emit: heard
    follow: ['\sIPv6 \w+ msg, chksum:(?<id>\w{4})', *address]
    key: *datagram
  - match: 'Sent mesh frame, len:\d+, to:(?<to>\w+), msrc:(?<msrc>\w+), mdst:(?<mdst>\w+)'
    emit: relay
    join: [msrc, mdst] # this line has no checksum
