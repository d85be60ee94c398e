# The three types of Hu et al.'s Table 1. Unverified: recalled from its source (Zhou and Yan, arXiv 2002.09315).
# Each quantity is drawn uniformly between its lowest and highest [red, green, blue].
type1:
  residual_energy: [[0.79, 0.92, 0.94], [0.85, 0.98, 0.99]]
  background: [[0.05, 0.6, 0.7], [0.2, 0.9, 0.99]]
type2:
  residual_energy: [[0.71, 0.82, 0.8], [0.75, 0.88, 0.87]]
  background: [[0.05, 0.6, 0.7], [0.2, 0.9, 0.99]]
type3:
  residual_energy: [[0.67, 0.73, 0.67], [0.67, 0.73, 0.67]]
  background: [[0.15, 0.8, 0.7], [0.15, 0.8, 0.7]]
