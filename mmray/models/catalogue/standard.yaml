gaussian_process:
  title: Gaussian process
  estimator: mmray.models.bayesian.gaussian_process.GaussianProcess
  cost: 0.003
  growth: [1.15, 0.7]
local_process:
  title: Local Gaussian process
  estimator: mmray.models.bayesian.gaussian_process.GaussianProcess
  params: {curvature: 0.5}
  cost: 0.003
  growth: [1.15, 0.7]
spike_slab:
  title: Sparse Bayesian regression
  estimator: mmray.models.bayesian.spike_slab.SpikeSlab
  cost: 0.009
  growth: [0.65, 0.65]
ensemble:
  title: Ensemble
  estimator: mmray.fitting.ensembles.blend.Blend
  members: [gaussian_process, local_process, spike_slab, elastic_net, random_forest]
  params: {spread: 0.2}
  fusion: late
  out_of_fold: 5
  shap: false
  cost: 0.001
  growth: [0.5, 0]
