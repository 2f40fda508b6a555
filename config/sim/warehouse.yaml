# Written by scripts/make-map from warehouse.sdf.
image: warehouse.pgm
resolution: 0.05
origin: [-0.2, -0.2, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
