# The best three of twelve candidates, on the top ten features, under a random forest.
models: [stacking, stacking_no_smote]
splits: {method: kfold, folds: 5, repeats: 1}
preprocess:
  clinical: &scaled [drop_missing, mean, autoscale]
  metabolomics: *scaled
model_settings:
  stacking: {member_suffix: ""}
  random_forest: &forest
    params: {n_estimators: 100}
    search: {space: {max_features: [sqrt, 0.6]}}
  extra_trees: *forest
analyses: [statistics, pca, members]
