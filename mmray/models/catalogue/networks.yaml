cnn1d:
  title: 1D CNN
  estimator: mmray.models.networks.CNN1D
  cost: 0.2
cnn2d:
  title: 2D CNN
  estimator: mmray.models.networks.CNN2D
  cost: 0.08
