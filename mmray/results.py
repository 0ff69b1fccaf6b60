"""The results that users get from `mmray.run` and `mmray.load`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mmray.store.folder import read_run
from mmray.store.saved_run import SavedRun

if TYPE_CHECKING:
    import shap

    from mmray.final.validation import Validation
    from mmray.report import Figure


class Results(SavedRun):
    """A finished run. Every table is a DataFrame, as an attribute or in `tables`.

    Attributes
    ----------
    directory : Path
        The folder of the results.
    tables : mapping of str to DataFrame
        Every table by name; `results.summary` is `results.tables["summary"]`.
    study : dict
        The study with every default filled in.
    versions : dict
        The versions of mmray and its libraries.
    inputs : dict
        For each cohort, the SHA-256 of each input file.
    values : callable
        `values(cohort)` returns the cohort's features and spare columns, indexed by sample id.
    """

    def figure(self, name: str, **choices: Any) -> "Figure":
        """Return one of the report's figures, for a notebook or a file.

        Parameters
        ----------
        name : str
            One of `mmray.report.figure_names(results)`.
        **choices
            `cohort` and `task` where there are several, and the figure's drop-downs.

        Examples
        --------
        >>> results.figure("roc", modality="combined").save("roc.pdf")  # doctest: +SKIP
        """
        from mmray.report import figure

        return figure(self, name, **choices)

    def predict(self, *tables: Any, explain: int = 0, **options: Any) -> pd.DataFrame:
        """Return the final model's predictions for new samples, one row each.

        Parameters
        ----------
        *tables : path, DataFrame or Ray dataset
            The new samples. Several tables are joined on the id.
        explain : bool or int
            Add each sample's leading SHAP values: five, or so many.
        **options
            `cohort`, `task`, `model` and `modality` choose another model than the saved one.
            `trusted` names types of other packages that the saved one may hold.

        Examples
        --------
        >>> results.predict("new_patients.xlsx")  # doctest: +SKIP
        """
        from mmray.final.predict import final_model

        return final_model(self, **options).predict(*tables, explain=explain)

    def validate(self, *tables: Any, **options: Any) -> "Validation":
        """Return how right the final model is on new samples whose outcome is known.

        Parameters
        ----------
        *tables : path or DataFrame
            The new samples. Several tables are joined on the id.
        **options
            The outcome's columns, as `label`, as `value`, or as `time` and `event`; `case` or
            `event_is` if those are named otherwise than in training; and the options of `predict`.

        Examples
        --------
        >>> results.validate("external.csv", label="Class").metrics  # doctest: +SKIP
        """
        from mmray.final.predict import final_model

        choices = ("cohort", "task", "model", "modality", "trusted")
        choice = {name: options.pop(name) for name in choices if name in options}
        return final_model(self, **choice).validate(*tables, **options)

    def explanation(
        self,
        model: str | None = None,
        modality: str | None = None,
        *,
        cohort: str | None = None,
        task: str | None = None,
        split: int | None = None,
        output: str | None = None,
        log_odds: bool = False,
    ) -> "shap.Explanation":
        """Return a model's SHAP values for test samples, ready for `shap.plots`.

        The model is fitted again as in the run, and explained against its training samples.

        Parameters
        ----------
        model, modality : str, optional
            By default the recommended ones.
        cohort, task : str, optional
            Needed where the study has several.
        split : int, optional
            The split whose test samples are explained, from 1. By default the first, or under
            k-fold all folds of the first repeat, so that each sample is there once.
        output : str, optional
            The class to explain. By default the case, or of three or more each sample's own.
        log_odds : bool
            Explain the class's log odds, and not its probability.

        Returns
        -------
        shap.Explanation
            `values` and the raw `data` are (samples, features). A sample's `base_values` and
            `values` add up to its prediction: a probability, a value or a risk.

        Examples
        --------
        >>> shap.plots.beeswarm(results.explanation("random_forest"))  # doctest: +SKIP
        """
        from mmray.final.explanation import explanation
        from mmray.final.predict import chosen_model

        chosen = chosen_model(self, cohort, task, model, modality)
        return explanation(self, chosen, split, output, log_odds)


def load(directory: str | Path) -> Results:
    """Return the results of the last finished run in a folder.

    Parameters
    ----------
    directory : path
        The `out` of an earlier run.

    Examples
    --------
    >>> mmray.load("results").summary  # doctest: +SKIP
    """
    return Results(**vars(read_run(Path(directory))))
