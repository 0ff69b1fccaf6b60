"""A saved model's performance on new samples whose outcome is known."""

from mmray.final.validation.validate import Validation, validate

__all__ = ["Validation", "validate"]
