"""Workbooks that keep the values, the samples and the features on sheets of their own."""

from dataclasses import dataclass, replace

from mmray.cohorts.decoding.source import Source
from mmray.cohorts.formats.layouts import first_complete, matching, with_facts_by_id
from mmray.cohorts.formats.naming import with_names
from mmray.cohorts.formats.plain import read_rows
from mmray.cohorts.table import Table
from mmray.common.findings import Finding
from mmray.common.names import fold


@dataclass(frozen=True)
class Workbook:
    """A vendor's workbook. Patterns match names as `bare` spells them.

    Attributes:
        needs: The sheet that it is known by, beside one of `values`.
        values: The sheets of values, the best first. `logged` is the one with logarithms.
        others: The vendor's further sheets, which are not read.
        features: The sheet with the columns `feature_names`, a code and a name.
        samples: The sheet about the samples, which has the ids that the values start with.
        ids: The columns that can be the id, the best first.
    """

    needs: str
    values: tuple[str, ...]
    others: str = "(?!)"
    logged: str | None = None
    features: str | None = None
    feature_names: tuple[str, ...] = ()
    samples: str | None = None
    ids: tuple[str, ...] = ()
    label: str | None = None

    def values_sheet(self, source: Source) -> str | None:
        """Return the sheet to take the values from, if the workbook is of this kind."""
        found = matching(source.sheets, *self.values)
        if not found or not matching(source.sheets, self.needs):
            return None
        if self.features:
            header = self._sheet(source, self.features).grid[:5, :100].text().ravel().tolist()
            if not all(matching(header, pattern) for pattern in self.feature_names):
                return None
        return source.sheets[found[0]]

    def owns(self, sheet: str) -> bool:
        return bool(
            matching([sheet], self.needs, self.others, self.samples or "(?!)", *self.values)
        )

    def recognises(self, source: Source) -> bool:
        if not self.values_sheet(source):
            return False
        return bool(matching([source.sheet], self.others, *self.values))

    def read(self, source: Source) -> Table:
        table = read_rows(source)
        features = read_rows(self._sheet(source, self.needs))
        code, name = (matching(features.headers, pattern)[0] for pattern in self.feature_names)
        codes = set(map(fold, features.text(code))) - {""}
        facts = [at for at, header in enumerate(table.headers) if fold(header) not in codes]
        peaks = [at for at, header in enumerate(table.headers) if fold(header) in codes]
        table = replace(table.columns(facts + peaks), facts=len(facts))
        table = with_names(table, features, code, code if source.spec.names else name)
        if self.samples and matching(source.sheets, self.samples):
            samples = read_rows(self._sheet(source, self.samples))
            key = samples.find(table.headers[0]) or 0
            rest = [at for at in range(len(samples.headers)) if at != key]
            table = with_facts_by_id(table, samples.columns([key, *rest]))
        findings = list(table.findings)
        if len(matching(source.sheets, *self.values)) > 1:
            message = f"The values are those of {source.title}; `sheet` picks another."
            findings.append(Finding("values_chosen", source.name, message))
        logged = bool(matching([source.sheet], self.logged)) if self.logged else None
        id_name = first_complete(table, self.ids)
        return replace(table, id=id_name, label=self.label, logged=logged, findings=findings)

    def _sheet(self, source: Source, pattern: str) -> Source:
        other = source.on_sheet(source.sheets[matching(source.sheets, pattern)[0]])
        other.spec, other.wanted = other.spec.model_copy(update={"header": None}), set()
        return other
