"""A draft as a commented study file."""

import json
import os
import re
from pathlib import Path
from typing import Any

from mmray.cohorts.cohort import Cohort
from mmray.cohorts.columns.classes import control_first
from mmray.cohorts.columns.roles import BLANK, QC
from mmray.cohorts.inspection.blocks import plain_name
from mmray.cohorts.inspection.draft import Draft
from mmray.cohorts.inspection.summary import assumed
from mmray.cohorts.quality.correction import USUAL_RSD
from mmray.common.files import as_written, is_address
from mmray.common.names import listed

_KEYS = {
    "id": "one value per sample",
    "label": "the classes to tell apart",
    "group": "rows that share a value are never split apart",
    "batch": "checked for confounding with the label",
}


def study_file(draft: Draft, cohort: Cohort | None, folder: Path) -> str:
    def flow(value: Any) -> str:
        if isinstance(value, Path):
            near = value if is_address(value) else _from(folder.resolve(), value.resolve())
            return flow(as_written(near))
        if isinstance(value, dict):
            pairs = ", ".join(f"{flow(key)}: {flow(own)}" for key, own in value.items())
            return flow(value["path"]) if list(value) == ["path"] else f"{{{pairs}}}"
        if isinstance(value, list):
            one_table = len(value) == 1 and isinstance(value[0], dict)
            return flow(value[0]) if one_table else f"[{', '.join(map(flow, value))}]"
        if re.fullmatch(r"(?!null$|true$|false$)[a-z/][\w./-]*", value, re.I | re.A):
            return value
        quoted = json.dumps(value, ensure_ascii=False)
        return re.sub("[\x7f-\xa0\u2028\u2029“]", lambda odd: json.dumps(odd[0]).strip('"'), quoted)

    def line(key: str, value: Any, comment: str = "") -> str:
        comment = " ".join(comment.split())
        return f"{key}: {flow(value)}" + f"  # {comment}" * bool(comment)

    section = draft.section
    named: dict[str, Any] = assumed(cohort) if cohort else {}
    named |= {"label": section.get("label"), "id": draft.id or named.get("id")}
    lines = [line("table", section["table"], draft.comments.get("table", ""))]
    for key, comment in _KEYS.items():
        comment = draft.comments.get(key, comment)
        if key == "label" and draft.other_labels:
            comment += f"; others possible: {listed(draft.other_labels)}"
        lines.append("# " * (not named.get(key)) + line(key, named.get(key) or "COLUMN", comment))
        if key == "label":
            if "outcome" in section:
                lines.append(line("outcome", section["outcome"], draft.comments.get("outcome", "")))
            lines += [f"# {line('outcome', own, 'or this in its place')}" for own in draft.offers]
    if draft.ignored:
        lines.append("ignore:")
        lines += [f"  - {flow(name)}  # {entry}" for name, entry in draft.ignored.items()]
    lines += [
        line(key, section[key]) for key in ("drop", "splits_file", "descriptions") if key in section
    ]
    lines.append("blocks:  # one without `columns` takes all that are left in its table")
    blocks = _as_used(section["blocks"], cohort)
    lines += [f"  {line(flow(name), block)}" for name, block in blocks.items()]
    if "clinical" not in blocks:
        lines.append("  # clinical: {kind: clinical, columns: [Age, Sex]}")

    if cohort:
        reasons = set(cohort.set_aside["reason"])
        filters = {QC: f"max_qc_rsd: {USUAL_RSD}", BLANK: "min_blank_ratio: 3"}
        if usable := [setting for role, setting in filters.items() if role in reasons]:
            lines.append(f"# quality: {{{', '.join(usable)}}}  # filters on the QC and blank rows")
    if cohort and "outcome" not in section:
        classes = sorted(set(cohort.samples["label"]), key=control_first)
        task = {"case": classes[1:], "control": classes[:1]}
        lines.append("# tasks:  # by default, one task over all the classes")
        lines.append(f"#   {line('case_vs_control', task)}")
    body = "".join(f"    {line}\n" for line in lines)
    name = flow(plain_name(draft.stem))
    return (
        "# Check each line, then: mmray run THIS_FILE --out results\n"
        "protocol: standard  # or multimodal, dweml, stacking, rules, chemometrics\n"
        f"cohorts:\n  {name}:  # paths start from this file's folder\n{body}"
    )


def _as_used(blocks: dict[str, Any], cohort: Cohort | None) -> dict[str, Any]:
    """Return the draft's blocks with the names of the clinical columns that the cohort uses."""
    spare = set(cohort.annotations.columns) if cohort else set()
    used = {}
    for key, block in blocks.items():
        names = [span["first"] for span in block.get("columns", ()) if span["first"] not in spare]
        if names or "columns" not in block:
            used[key] = block | ({"columns": names} if names else {})
    return used


def _from(folder: Path, path: Path) -> Path:
    """Return a relative path if the file is near the study, so that both can be moved."""
    return Path(os.path.relpath(path, folder)) if path.is_relative_to(folder.parent) else path
