# The ten Jerlov types, with the residual energies that UWCNN uses. Its background range is unverified.
# Each quantity is drawn uniformly between its lowest and highest [red, green, blue].
ocean_I:
  residual_energy: [[0.805, 0.961, 0.982], [0.805, 0.961, 0.982]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
ocean_IA:
  residual_energy: [[0.804, 0.955, 0.975], [0.804, 0.955, 0.975]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
ocean_IB:
  residual_energy: [[0.83, 0.95, 0.968], [0.83, 0.95, 0.968]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
ocean_II:
  residual_energy: [[0.8, 0.925, 0.94], [0.8, 0.925, 0.94]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
ocean_III:
  residual_energy: [[0.75, 0.885, 0.89], [0.75, 0.885, 0.89]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
coast_1:
  residual_energy: [[0.75, 0.885, 0.875], [0.75, 0.885, 0.875]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
coast_3:
  residual_energy: [[0.71, 0.82, 0.8], [0.71, 0.82, 0.8]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
coast_5:
  residual_energy: [[0.67, 0.73, 0.67], [0.67, 0.73, 0.67]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
coast_7:
  residual_energy: [[0.62, 0.61, 0.5], [0.62, 0.61, 0.5]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
coast_9:
  residual_energy: [[0.55, 0.46, 0.29], [0.55, 0.46, 0.29]]
  background: [[0.8, 0.8, 0.8], [1.0, 1.0, 1.0]]
