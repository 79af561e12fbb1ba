profile: painlessmesh # needs the COMMUNICATION debug level
window_ms: 3000
broadcast: ["0"]
repeat_tx: new_flow # no packet id, so a second send is a second message
rules:
  - match: 'sendSingle\(\): dest=(?<dst>\d+) msg=(?<msg>.*)'
    emit: tx
    set: { src: $self }
    key: &payload "{src}/{dst}/{msg}"
  - match: 'sendBroadcast\(\): msg=(?<msg>.*)'
    emit: tx
    set: { src: $self, dst: "0" }
    key: *payload
  - match: &received 'routePackage\(\): Recvd from (?<from>\d+):'
    json: true
    when: { $.type: [4, 5, 6] } # neighbour-only sync traffic names the receiver
    unless: { $.dest: 0 }
    emit: link
    set: { self: $.dest }
  - match: *received
    json: true
    when: { $.type: 9 }
    emit: rx
    not_for_me: relay # forwarding is not logged
    set: &message { src: $.from, dst: $.dest, msg: $.msg }
    key: *payload
  - { match: *received, json: true, when: { $.type: 8 }, emit: rx, set: *message, key: *payload }
  - { match: 'New Connection, nodeId = (?<from>\d+)', emit: link }
