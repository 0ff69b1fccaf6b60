"""SHAP values of any fitted model or ensemble, on its input features."""
