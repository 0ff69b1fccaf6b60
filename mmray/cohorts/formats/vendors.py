"""Descriptions of what vendors' software writes. `peaks`, `panels` and `workbooks` read by them.

Patterns match a whole header, sheet name or entry as `bare` spells it, unless said otherwise.
"""

from mmray.cohorts.formats.panels import Panel
from mmray.cohorts.formats.peaks import PeakTable
from mmray.cohorts.formats.workbooks import Workbook

CIMCB_BOOK = Workbook(
    needs="peak",
    values=("data",),
    features="peak",
    feature_names=("name", "label"),
    ids=("sampleid",),
    label="Class",
)
METABOLON_BOOK = Workbook(
    needs="chemicalannotation",
    values=("batchnormali[sz]eddata", "peakareadata", "batchnormimputeddata", "logtransformeddata"),
    others="datakey.*|.*norm.*data.*|.*imputed.*|qcmetrics",
    logged="logtransformeddata",
    features="chemicalannotation",
    feature_names=("chemid", "chemicalname|plotname"),
    samples="samplemetadata",
    ids=("client(sampleid|identifier)", "parentsamplename"),
)
OLDER_METABOLON_BOOK = Workbook(
    needs="origscale.*",
    values=("origscale.*",),
    others="explanation|.*(norm|scaled)?impdata.*|.*heatmap.*",
)
NIGHTINGALE_BOOK = Workbook(
    needs="tagsperbiomarker|qualitycontroltags.*|biomarkerannotations",
    values=("results",),
    others="tagannotations",
)
WORKBOOKS = (CIMCB_BOOK, METABOLON_BOOK, OLDER_METABOLON_BOOK, NIGHTINGALE_BOOK)

BIOCRATES = Panel(
    marks=("sampletype", "measurementtime|platebarcode", "sample(identification|barcode|descr.*)"),
    ids=("sampleidentification", "sampledescription", "samplebarcode"),
    about="class|(lod|[lu]loq|op)(calc|from|\\d|µ|μ|um).*|lod|[lu]loq|hmdb.*|bioid",
    last_fact="measurementtime",
    status=" Status",
    limits=("lodcalc.*", "lod.*"),
)
NIGHTINGALE = Panel(
    marks=("sampleid",),
    under="success|subgroup",
    book=NIGHTINGALE_BOOK,
    ids=("sampleid",),
    about="success|units?|(sub)?group|(biomarker|excelcolumn|csvcolumn)name|biomarker",
    last_fact="sampleid",
    logged=False,
)
OLINK = Panel(
    marks=("assay",),
    under="olinkid",
    ids=("assay",),
    id_name="SampleID",
    about="panel|uniprot(id)?|olinkid|units?|(max|plate)?lod|[lu]loq|missingdatafreq|assaywarning"
    "|normali[sz]ation|lowestquantifiablelevel",
    coded_by="olinkid",
    logged_by=".*npx(data)?",
)

METABOLON = PeakTable(
    marks=(
        "biochemical(name)?|chemicalname",
        "platform|(super|sub)pathway|comp(ound)?id|chem(ical)?id",
    ),
    names=("biochemical(name)?|chemicalname",),
    ids=("(parent)?samplename", "client(identifier|sampleid)"),
    rows_above=True,
)
MSDIAL = PeakTable(
    marks=("alignmentid", "metabolitename"),
    names=("metabolitename",),
    id_name="File name",
    label="Class",
    rows_above=True,
)
MZMINE = PeakTable(
    marks=("row(id|mz|retentiontime)|datafile.+(area|height)",),
    names=("rowidentity(mainid|allids)?|name", ".*compoundname", ".*lipidannotations"),
    quantities={
        "area": r"(?:datafile\W)?(.+?)\W(?:peak\W|feature\W)?area",
        "height": r"(?:datafile\W)?(.+?)\W(?:peak\W|feature\W)?height",
    },
)
COMPOUND_DISCOVERER = PeakTable(
    marks=(r"(norm)?area.+(raw|f\d+)",),
    names=("name",),
    quantities={
        "normalised area": r"norm\W+area\W+(.+?\.raw|.+?(?=\W+F\d+\W?$))(?:\W+F\d+\W?)?",
        "area": r"area\W+(.+?\.raw|.+?(?=\W+F\d+\W?$))(?:\W+F\d+\W?)?",
    },
)
SKYLINE = PeakTable(
    marks=("molecule(name)?|peptide(sequence)?", ".+(total|normalized)area"),
    names=("molecule(name)?|peptide(sequence)?",),
    quantities={"total area": r"(.+)\Wtotal\W?area", "normalised area": r"(.+)\Wnormalized\W?area"},
)
PROGENESIS = PeakTable(
    marks=("compound",),
    names=("accepteddescription", "compound"),
    bands={"normalised abundance": "normali[sz]edabundance", "raw abundance": "rawabundance"},
    label="Class",
)
XCMS = PeakTable(
    marks=("mz(med)?", "npeaks"),
    names=("metabolite(name)?|name", "rownames|feature(id)?|"),
    total="npeaks",
)
