import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.sets.build_library import build
from mmray.sets.identity import ISOMERS, identify, identities
from mmray.sets.library import library
from mmray.sets.lipids import lipids


def compounds(*names):
    return [one.compound for one in identities(names)]


@pytest.mark.parametrize(
    "names",
    [
        ("citrate", "Citric acid", "CITRIC_ACID", "Citric.acid", "citrate*", "HMDB0000094"),
        ("L-Glutamic acid", "glutamate", "Glu", "HMDB00148", "C00025", "Glutamate [M-H]-"),
        ("2-oxoglutarate", "α-Ketoglutaric acid", "a-ketoglutarate", "X2.Oxoglutaric.acid"),
        ("3-hydroxybutyrate (BHBA)", "beta-Hydroxybutyric acid", "_3_HYDROXYBUTYRATE__BHBA_"),
        ("myo-inositol", "inositol myo-", "Inositol, myo-"),
        ("palmitate (16:0)", "n-Hexadecanoic acid", "FA 16:0"),
        ("docosahexaenoate (DHA; 22:6n3)", "DHA"),
    ],
)
def test_the_spellings_of_a_compound_match_it(names):
    assert len(found := set(compounds(*names))) == 1 and None not in found


@pytest.mark.parametrize(
    "names",
    [
        ("leucine", "isoleucine"),
        ("L-lactate", "D-(-)-Lactic acid"),
        ("alanine", "beta-alanine", "D-alanine"),
        ("2-hydroxybutyrate", "3-hydroxybutyrate", "4-hydroxybutyrate"),
        ("1,7-dimethylxanthine", "3,7-dimethylxanthine", "1,3-dimethylxanthine"),
    ],
)
def test_isomers_stay_apart(names):
    found = compounds(*names)
    assert None not in found and len(set(found)) == len(names)


def test_a_name_that_could_be_several_compounds_is_not_guessed():
    unclear = ["leucine/isoleucine", "hexose", "methylhistidine", "dimethylarginine (ADMA + SDMA)"]
    assert {one.by for one in identities([*unclear, "leucine (isoleucine)"])} == {ISOMERS}
    assert set(compounds("alanine-d4", "alanine (13C3)", "Kyn/Trp", "M12", "X - 11521")) == {None}


def test_an_id_goes_before_the_name_and_the_study_before_both():
    described = pd.DataFrame(
        {"hmdb": ["HMDB0000094", "HMDB0000094", None, None], "chebi": [None, None, "16810", None]},
        index=["alanine", "peak 2", "peak 3", "glycine"],
    )
    found = identify(described, {"PEAK 2": "succinic acid", "glycine": None})
    expected = compounds("citrate", "succinate", "2-oxoglutarate")
    assert [one.compound for one in found] == [*expected, None]
    assert [one.by for one in found[:3]] == ["hmdb id", "the study", "chebi id"]


def test_the_name_decides_between_ids_and_a_class_id_is_no_compound():
    ids = {"hmdb": ["HMDB0000094", None, None], "kegg": ["C00491", "C00550", "C00550"]}
    names = ["cystine", "PALMITOYL_SPHINGOMYELIN", "an unusual sphingolipid"]
    cystine, first, second = identify(pd.DataFrame(ids, index=names), {})
    assert [cystine.compound] == compounds("cystine")
    assert first.lipid.group == "Sphingomyelins (SM)" and not {*first.keys} & {*second.keys}


@settings(max_examples=40)
@given(st.text(max_size=30) | st.text("CPE0:_( )-[]*;/", max_size=12))
def test_any_name_gets_an_identity(name):
    assert identities([name, "C0"])[0].keys


def test_vendors_spellings_of_a_lipid_agree():
    names = ["PC 34:1", "PC(34:1)", "PC aa C34:1", "PC.aa.C34.1", "C34:1 PC", "PC34.1AA"]
    assert {one.species for one in lipids(names)} == {"PC 34:1"}
    names = ["LPE(18:0)", "LysoPE(18:0/0:0)", "1-stearoyl-GPE (18:0)", "18:0 Lyso PE"]
    names += ["1-stearoylglycerophosphoethanolamine", "1-Oleoyl-sn-glycero-3-phosphoethanolamine"]
    assert {one.group for one in lipids(names)} == {"Lysophosphatidylethanolamines (LPE)"}
    assert lipids(["1,2-Dioleoyl-sn-glycero-3-phosphocholine"])[0].group.endswith("(PC)")
    ethers = lipids(["PC ae C34:1", "PC(O-34:1)", "PC P-34:1"])
    assert ethers[0] == ethers[1] != ethers[2] and ethers[2].group.startswith("Ether")
    assert lipids(["C18:1", "peak_12_3", "m456.85t10.7"]) == [None] * 3
    assert lipids(["C0", "C18:1"])[1].group == "Acylcarnitines (CAR)"


def test_the_shipped_library_is_what_its_sources_give(shared):
    assert build(shared / "sets") == vars(library())
