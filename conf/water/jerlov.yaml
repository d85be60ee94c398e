# The ten Jerlov types, with the residual energies that UWCNN uses.
# The background is daylight of 0.8 to 1 after four metres of that water; a white one would turn distant things red.
# Each quantity is drawn uniformly between its lowest and highest [red, green, blue].
ocean_I:
  residual_energy: [[0.805, 0.961, 0.982], [0.805, 0.961, 0.982]]
  background: [[0.336, 0.682, 0.744], [0.42, 0.853, 0.93]]
ocean_IA:
  residual_energy: [[0.804, 0.955, 0.975], [0.804, 0.955, 0.975]]
  background: [[0.334, 0.665, 0.723], [0.418, 0.832, 0.904]]
ocean_IB:
  residual_energy: [[0.83, 0.95, 0.968], [0.83, 0.95, 0.968]]
  background: [[0.38, 0.652, 0.702], [0.475, 0.815, 0.878]]
ocean_II:
  residual_energy: [[0.8, 0.925, 0.94], [0.8, 0.925, 0.94]]
  background: [[0.328, 0.586, 0.625], [0.41, 0.732, 0.781]]
ocean_III:
  residual_energy: [[0.75, 0.885, 0.89], [0.75, 0.885, 0.89]]
  background: [[0.253, 0.491, 0.502], [0.316, 0.613, 0.627]]
coast_1:
  residual_energy: [[0.75, 0.885, 0.875], [0.75, 0.885, 0.875]]
  background: [[0.253, 0.491, 0.469], [0.316, 0.613, 0.586]]
coast_3:
  residual_energy: [[0.71, 0.82, 0.8], [0.71, 0.82, 0.8]]
  background: [[0.203, 0.362, 0.328], [0.254, 0.452, 0.41]]
coast_5:
  residual_energy: [[0.67, 0.73, 0.67], [0.67, 0.73, 0.67]]
  background: [[0.161, 0.227, 0.161], [0.202, 0.284, 0.202]]
coast_7:
  residual_energy: [[0.62, 0.61, 0.5], [0.62, 0.61, 0.5]]
  background: [[0.118, 0.111, 0.05], [0.148, 0.138, 0.062]]
coast_9:
  residual_energy: [[0.55, 0.46, 0.29], [0.55, 0.46, 0.29]]
  background: [[0.073, 0.036, 0.006], [0.092, 0.045, 0.007]]
