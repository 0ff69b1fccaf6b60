plsda:
  title: PLS-DA
  estimator: mmray.models.plsda.PLSDA
  params: {scale: false}  # The protocol's preprocessing has scaled the columns.
  search: {space: {n_components: [1, 2, 3, 4, 5]}}
  cost: 0.002
  growth: [0.7, 0.9]
