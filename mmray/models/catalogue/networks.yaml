cnn1d:
  title: 1D CNN
  estimator: mmray.models.networks.CNN1D
  cost: 1.1
  growth: [1, 1]
cnn2d:
  title: 2D CNN
  estimator: mmray.models.networks.CNN2D
  cost: 0.35
  growth: [1, 1]
