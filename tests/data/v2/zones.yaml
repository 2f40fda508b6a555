zones:
  - {name: aisle, polygon: [[0.5, -1], [1.75, -1], [1.75, 0.25], [0.5, 0.25]], one_way: 0.0}
  - {name: crossing, polygon: [[-1, -0.5], [0.25, -0.5], [0.25, 0.5], [-1, 0.5]], cost: 150}
  - {name: corner, polygon: [[2.25, -1], [3, -1], [3, -0.5]], keepout: true}
