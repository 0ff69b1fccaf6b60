simca:
  title: SIMCA
  estimator: mmray.models.simca.SIMCA
  params: {scale: false}  # The protocol's preprocessing has scaled the columns and the blocks.
  search: {space: {n_components: [1, 2, 3, 4, 5]}, metric: balanced_accuracy}
  cost: 0.005
