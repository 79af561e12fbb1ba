repeat: 60
steps:
  - send: report
    expect: "free=2048"
    fail: 'free=(?!2048)\d+'
