"""The words, in several languages, that mark a column as part of the design."""

import re
import unicodedata
from collections.abc import Iterable

from mmray.cohorts.columns.roles import column_role
from mmray.common.names import bare


def _words(text: str) -> str:
    return "(?:" + "|".join(_plain(word) for word in text.split()) + ")"


def _plain(name: str) -> str:
    """Return a name's letters and digits, in lower case and without accents."""
    return bare(name if name.isascii() else unicodedata.normalize("NFKD", name))


_FACTOR = _words(
    """batch plate tray run lot kit site center centre hospital clinic biobank lab laboratory
    instrument machine spectrometer analyzer analyser operator technician analyst device platform
    institute institution rack box freezer chip
    charge platte platten zentrum standort klinik krankenhaus labor gerät messung
    lote lotto placa plaque plateau piastra bandeja vassoio plaat platta plade płytka partia partij
    centro centrum sitio sede hôpital ospedale ziekenhuis laboratorio laboratoire
    instrumento strumento appareil equipo apparaat opérateur operador
    партия серия планшет центр прибор 批次 批号 批 板 孔板 中心 医院 仪器
    バッチ プレート 施設 装置 배치 플레이트"""
)
_TIME = _words(
    """order sequence seq injection inj date datetime timestamp year rundays runday storagetime
    analysisday measurementday acquisitiontime acquiredtime messtag
    reihenfolge folge sequenz injektion datum jahr orden ordre ordine ordem volgorde ordning
    secuencia sequência sequenza kolejność fecha dato año année порядок дата
    顺序 日期 順序 順 日付 測定日 순서 날짜"""
)
_QUALIFIER = _words(
    """id no nr num number name code label barcode nummer numero numéro номер 号 编号 番号
    of de d di del da do der la el
    factorvalue parametervalue characteristics comment attribute clin clinical meta
    sample sampling analysis analytical assay acquisition acq measurement measured collection draw
    processing prep preparation extraction recruitment recruiting enrolment enrollment study trial
    storage lc ms lcms gcms nmr well reagent
    mess analyse analysen proben studien entnahme lauf injektions
    análisis análise analisi muestra amostra campione échantillon inyección injeção iniezione
    injectie medición mesure misura prélèvement estudio meet ввода анализа
    进样 分析 检测 采样 样本 研究 注入 測定"""
)
_EXTRA = rf"(?:{_QUALIFIER}|{_FACTOR}|{_TIME})*"
_TECHNICAL = re.compile(rf"{_EXTRA}(?:{_FACTOR}|{_TIME}){_EXTRA}\d?")
_ORDERED = re.compile(rf"{_EXTRA}{_TIME}{_EXTRA}\d?")
_TECHNICAL_VALUE = re.compile(rf"{_FACTOR}(?:\d+|[a-z])")
_SURE_WORD = re.compile(r"(?<![a-z])(batch|plate|tray)(?![a-z])", re.IGNORECASE)
_PLACE_IN_BATCH = re.compile("well|pos|row|col|correct|norm|adjust", re.IGNORECASE)
_IN_ID = re.compile(
    r"(?<![a-z])(batch|plate|platte|tray|site)[ _-]?(\d+|[a-z](?![a-z]))"
    r"|(?<!\d)20[0-3]\d(-?)(0[1-9]|1[0-2])\3[0-3]\d(?!\d)",
    re.IGNORECASE,
)
_ALSO_A_FLAG = re.compile(
    _words(
        "hosp hôpital ospedale kranken zieken clinic klinik 医院 plaque placa inj device chip kit"
    )
)
_ORGAN = re.compile(
    _words(
        """colon rectum rectal sigmoid cecum caecum ileum ileal stomach gastric antrum cardia lung
        breast kidney pancrea bladder abdom urinary skin left right proximal distal none"""
    )
)
_BIOLOGICAL = re.compile(
    _words(
        """stage stadi estadi stade grade grado type tipo typ histolog patholog diagnos disease
        sever tumor tumour cancer lesion tissue treat therap drug dose medic status condition
        class group grupo gruppe phenotyp respon outcome score birth geburt nacim naissance death
        died follow surg onset relapse visit timepoint 分期 亚型 诊断 病期"""
    )
)
_MATCHED = re.compile(_words("match pair paar strat pareja coppia couple triplet 配对 匹配"))
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "m", "f", "male", "female", "ja", "nein"}
_ANSWERS |= {"pos", "neg", "positive", "negative", "oui", "non", "si"}
_STATE = re.compile(
    _words("control kontroll ctrl healthy normal benign case patient mild severe 对照")
)
_LONGEST_NAME = 40


def is_technical(name: str) -> bool:
    """Return whether a name means a plate, batch, site, instrument, date or run order."""
    sure = _SURE_WORD.search(name) and not _PLACE_IN_BATCH.search(name)
    return len(name) <= _LONGEST_NAME and bool(sure or _TECHNICAL.fullmatch(_plain(name)))


def is_ordered(name: str) -> bool:
    """Return whether a name means a date or a run order."""
    return is_technical(name) and bool(_ORDERED.fullmatch(_plain(name)))


def has_technical_values(levels: Iterable[object]) -> bool:
    """Return whether every level is like `Plate 3` or `batch_B`."""
    return all(_TECHNICAL_VALUE.fullmatch(_plain(str(level))) for level in levels)


def is_biological(name: str, levels: Iterable[object] = ()) -> bool:
    """Return whether a column describes the patient, by its name or by levels such as `yes`."""
    if is_technical(name):
        return False
    named = column_role(name) in ("clinical", "label") or _BIOLOGICAL.search(_plain(name))
    words = {_plain(str(level)) for level in levels}
    return bool(named or len(words & _ANSWERS) > 1 or any(map(_STATE.search, words)))


def is_flag(levels: Iterable[object]) -> bool:
    """Return whether a column only says yes or no."""
    return {_plain(str(level)) for level in levels} <= {"0", "1", *_ANSWERS}


def describes_patients(name: str, levels: Iterable[object]) -> bool:
    """Return whether a technical name has another meaning here, as in a `Hospital` that says yes
    or no, or a `Site` of `colon` and `rectum`."""
    words, name = {_plain(str(level)) for level in levels}, _plain(name)
    if "site" in name and sum(bool(_ORGAN.search(word)) for word in words) > len(words) / 2:
        return True
    return is_flag(words) and bool({"yes", "ja", "oui"} & words or _ALSO_A_FLAG.search(name))


def technical_part(sample_id: str) -> str | None:
    """Return the plate, batch or date that a sample's id spells, if any."""
    found = _IN_ID.search(sample_id)
    return found[0] if found else None


def is_matching(name: str) -> bool:
    return bool(_MATCHED.search(_plain(name)))
