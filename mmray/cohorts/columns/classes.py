"""The order of classes, controls first, told from their names."""

import re
import unicodedata

FEWEST_PER_CLASS = 3
"""A class with fewer samples cannot be split."""

# Names are matched without accents or letter case. Each rule takes whole words.
_CONTROL = (
    r"controls?|ctrls?|ctl|ctr|cntrl|ctrl\d+|controles?|controll[oi]|controlos?|kontrol\w*"
    r"|temoins?|testigos?|контрол\w*"
)
_HEALTHY = (
    r"healthy|gesunde?r?|saine?s?|san[oaie]s?|saudave(l|is)|sadi[oa]s?|gezonde?|friske?a?"
    r"|zdrow\w+|saglikli|здоров\w*|normal(e|es|s|i)?|normaal|норма\w*|normo[a-z]+|eu(thyroid|ploid)"
)
_SPARED = (
    r"surviv(ors?|ed|al|ing|e|ante?s?)|alive|living|lived|uberleb\w+|lebend|vivante?s?|viv[oa]s?"
    r"|(super|sobre)viv[a-z]+|sopravvissut[oi]|overlev\w+|выжи\w+|discharged|recovered"
)
_MILDER = (
    r"benigne?|benign[oa]|gutartig|negativ[eoa]?|negatif|neg|false|placebo|sham|vehicle|baseline"
    r"|wt|wild ?type|reference|untreated|unaffected|uninfected|unexposed|asymptomatic|absent|none"
    r"|never|pre|before|low|mild|lean|stable|remission|good|favou?rable|adjacent|nein|nee|nej|nao"
    r"|нет|young"
)
_ABBREVIATED = r"hc|hv|nc|ck|cn|con|cont|nl|ngt|n|no|non|volunteers?"
_ILL = (
    r"cases?|patients?|patienten|pacientes?|pazient[ei]|casos?|cas|fall|falle|krank\w*|malades?"
    r"|enferm[oa]s?|diseased?|cancer|tumou?r|malignant|dead|died|death|deceased|positive|pos|yes"
    r"|true|abnormal|unhealthy|post|after|high|severe|poor(ly)?|больн\w*|ill|sick|sepsis"
    r"|metasta\w+|advanced|active|complicated|resistant|allergic|preterm|frail|failure"
)
_NEGATION = r"(non|not|no|without|nicht|kein[e]?|ohne|sans|sin|sem|nao|niet|ikke|icke|не)"
# Diagnoses whose names start with "non".
_NOT_NEGATED = r"non ?(small|alcohol|hodgkin|st\b|stemi|melanoma|isch|muscle|squam|valv|prolif)"
_UNSPACED = {
    0: "对照|對照|対照|대조|コントロール",
    1: "健康|健常|正常|건강|정상|空白",
    2: "存活|生存|생존",
    3: "良性|阴性|陰性|음성|^[非无無未否]",
    7: "病例|患者|死亡|阳性|陽性|模型|환자|사망|^[是有]$",
}
_UNKNOWN, _CASE = 6, 7


def control_first(label: str) -> tuple[float, float, str]:
    """Return a sort key that puts a class named like a control, or else the lowest, first."""
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", label)
    return _rank(label), float(label) if is_number else 0.0, label.casefold()


def _rank(label: str) -> float:
    """Return 0 for a control, more for names less sure to be one, and most for a case."""
    if re.search(r"[^\W\d]? ?[-−–]\)?$", label) and "+" not in label:
        return 3  # `ER-`, or `-` beside `+`.
    for rank, rule in sorted(_UNSPACED.items(), key=lambda item: item[0] != 3):
        if re.search(rule, label):
            return _CASE if rank == 3 and re.search("存活|生存|健康|正常", label) else rank
    letters = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold())
    name = " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters)))

    def has(rule: str) -> bool:
        return bool(re.search(rf"\b({rule})\b", name))

    negated = re.match(rf"({_NEGATION}|un) ?({_CONTROL}|{_HEALTHY}|{_SPARED}|benign)\b", name)
    if negated or has(r"poor(ly)?"):
        return _CASE
    if re.fullmatch(rf"({_ABBREVIATED})( ?\d+| group)?", name):
        return 1.75  # After `Healthy` and `Healthy control`, but before `Mild` or `Benign`.
    for rank, rule in enumerate((_CONTROL, _HEALTHY, _SPARED, _MILDER)):
        if re.fullmatch(rule, name):
            return rank
        if has(rule):  # Less sure: `Disease control`, `Normal pressure hydrocephalus`.
            return (5 if rank else 2.5) if has(_ILL) else rank + 1.5
    if not re.match(_NOT_NEGATED, name) and re.search(rf"^{_NEGATION} |^non\w{{3}}| free$", name):
        return 4
    if name == "he":  # Healthy, or hepatic encephalopathy
        return 5
    return _CASE if has(_ILL) else _UNKNOWN
