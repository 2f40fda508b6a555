zones:
  - {name: slow, polygon: [[0.2, 0.2], [1.0, 0.2], [1.0, 1.0], [0.2, 1.0]], cost: 120}
  - {name: closed, polygon: [[3.0, 0.3], [3.5, 0.3], [3.5, 0.8], [3.0, 0.8]], keepout: true}
