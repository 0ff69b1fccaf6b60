"""The stable names under which a saved model stores its parts.

Users' files hold the keys, so a key never changes. When a class moves or is renamed, change its
path here. When one of its attributes is renamed, add it to `RENAMED_FIELDS`.
"""

PARTS = {
    # The saved model
    "FinalModel": "mmray.final.model.FinalModel",
    "UsualRange": "mmray.final.unusual.UsualRange",
    "Columns": "mmray.common.arrays.Columns",
    # Pipelines and combiners
    "Pipeline": "mmray.fitting.pipeline.Pipeline",
    "View": "mmray.fitting.search.genes.View",
    "EnsemblePipeline": "mmray.fitting.ensembles.pipeline.EnsemblePipeline",
    "OnColumns": "mmray.fitting.ensembles.pipeline.OnColumns",
    "Blend": "mmray.fitting.ensembles.blend.Blend",
    "Stack": "mmray.fitting.ensembles.stack.Stack",
    "Vote": "mmray.fitting.ensembles.vote.Vote",
    "DoubleWeightedVote": "mmray.fitting.ensembles.estimators.DoubleWeightedVote",
    "TopStack": "mmray.fitting.ensembles.estimators.TopStack",
    # Preprocessing
    "Preprocessor": "mmray.preprocess.blocks.Preprocessor",
    "Adjust": "mmray.preprocess.joint.Adjust",
    "Categories": "mmray.preprocess.categories.Categories",
    "Complete": "mmray.preprocess.missing.Complete",
    "Detected": "mmray.preprocess.detected.Detected",
    "DropMissing": "mmray.preprocess.missing.DropMissing",
    "EqualBlocks": "mmray.preprocess.joint.EqualBlocks",
    "FifthMinimum": "mmray.preprocess.missing.FifthMinimum",
    "Impute": "mmray.preprocess.missing.Impute",
    "InternalStandards": "mmray.preprocess.standards.InternalStandards",
    "KeepFeatures": "mmray.preprocess.blocks.KeepFeatures",
    "Log": "mmray.preprocess.logs.Log",
    "NormalScores": "mmray.preprocess.ranks.NormalScores",
    "ProbabilisticQuotient": "mmray.preprocess.normalise.ProbabilisticQuotient",
    "Ratio": "mmray.preprocess.normalise.Ratio",
    "Scale": "mmray.preprocess.scale.Scale",
    "SoftClip": "mmray.preprocess.ranks.SoftClip",
    "TotalSum": "mmray.preprocess.normalise.TotalSum",
    # Models
    "AdaBoost": "mmray.models.members.boosting.AdaBoost",
    "CNN1D": "mmray.models.networks.estimators.CNN1D",
    "CNN2D": "mmray.models.networks.estimators.CNN2D",
    "DecisionTree": "mmray.models.trees.estimators.DecisionTree",
    "ElasticNet": "mmray.models.members.linear.ElasticNet",
    "ExtraTrees": "mmray.models.trees.estimators.ExtraTrees",
    "Foreign": "mmray.models.foreign.Foreign",
    "GaussianProcess": "mmray.models.bayesian.gaussian_process.GaussianProcess",
    "GradientBoosting": "mmray.models.members.boosting.GradientBoosting",
    "KernelSVM": "mmray.models.members.svm.KernelSVM",
    "LDA": "mmray.models.members.linear.LDA",
    "LinearSVM": "mmray.models.members.linear.LinearSVM",
    "Logistic": "mmray.models.members.linear.Logistic",
    "MLP": "mmray.models.members.mlp.MLP",
    "NaiveBayes": "mmray.models.members.simple.NaiveBayes",
    "NearestNeighbours": "mmray.models.members.simple.NearestNeighbours",
    "NewtonBoosting": "mmray.models.members.boosting.NewtonBoosting",
    "PLSDA": "mmray.models.plsda.PLSDA",
    "RandomForest": "mmray.models.trees.estimators.RandomForest",
    "RuleClassifier": "mmray.models.rules.classifier.RuleClassifier",
    "SIMCA": "mmray.models.simca.SIMCA",
    "SpikeSlab": "mmray.models.bayesian.spike_slab.SpikeSlab",
    "XGBoost": "mmray.models.members.boosting_library.XGBoost",
    # Records inside models
    "Architecture": "mmray.models.networks.architecture.Architecture",
    "Stage": "mmray.models.networks.architecture.Stage",
    "Bins": "mmray.models.rules.binning.Bins",
    "Rules": "mmray.models.rules.found.Rules",
    "Forest": "mmray.models.trees.growing.Forest",
    "Limits": "mmray.models.trees.state.Limits",
    "Ranked": "mmray.models.trees.state.Ranked",
}

RENAMED_FIELDS: dict[str, dict[str, str]] = {}
"""For a part, the attribute that each stored field goes to, where their names differ."""
