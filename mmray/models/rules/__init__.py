"""Exhaustive rule mining over one or two features, followed by logistic regression."""

from mmray.models.rules.classifier import RuleClassifier

__all__ = ["RuleClassifier"]
