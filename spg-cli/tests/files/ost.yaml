image_width: 640
image_height: 480
camera_name: front
camera_matrix:
  rows: 3
  cols: 3
  data: [500.5    ,   0.     , 320.25   ,
           0.     , 501.     , 240.     ,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.250000, 0.125000, 0.000010, -0.002000, 0.000000]
rectification_matrix:
  rows: 3
  cols: 3
  data: [ 0.8,  0. ,  0.6,
          0. ,  1. ,  0. ,
         -0.6,  0. ,  0.8]
projection_matrix:
  rows: 3
  cols: 4
  data: [450.,   0., 322., -45.,
           0., 450., 238.,   0.,
           0.,   0.,   1.,   0.]
