"""The works that the methods text may cite."""

from collections.abc import Iterable

# A citation as it stands in the text, and the rest of its reference.
_WORKS = {
    "Barker and Rayens 2003": "Partial least squares for discrimination. J Chemom 17:166–173.",
    "Benjamini and Hochberg 1995": "Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J R Stat Soc B 57:289–300.",
    "Breiman 2001": "Random forests. Mach Learn 45:5–32.",
    "Breitling et al. 2004": "Rank products: a simple, yet powerful, new method to detect "
    "differentially regulated genes in replicated microarray experiments. FEBS Lett 573:83–92.",
    "Chawla et al. 2002": "SMOTE: synthetic minority over-sampling technique. J Artif Intell Res "
    "16:321–357.",
    "Chen and Guestrin 2016": "XGBoost: a scalable tree boosting system. Proc 22nd ACM SIGKDD, "
    "785–794.",
    "Cortes and Vapnik 1995": "Support-vector networks. Mach Learn 20:273–297.",
    "Cox 1972": "Regression models and life-tables. J R Stat Soc B 34:187–220.",
    "Dieterle et al. 2006": "Probabilistic quotient normalization as robust method to account for "
    "dilution of complex biological mixtures. Anal Chem 78:4281–4290.",
    "Dunn et al. 2011": "Procedures for large-scale metabolic profiling of serum and plasma using "
    "gas chromatography and liquid chromatography coupled to mass spectrometry. Nat Protoc "
    "6:1060–1083.",
    "Efron 1977": "The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc "
    "72:557–565.",
    "Freund and Schapire 1997": "A decision-theoretic generalization of on-line learning and an "
    "application to boosting. J Comput Syst Sci 55:119–139.",
    "Friedman 2001": "Greedy function approximation: a gradient boosting machine. Ann Stat "
    "29:1189–1232.",
    "George and McCulloch 1993": "Variable selection via Gibbs sampling. J Am Stat Assoc "
    "88:881–889.",
    "Geurts et al. 2006": "Extremely randomized trees. Mach Learn 63:3–42.",
    "Grambsch and Therneau 1994": "Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 81:515–526.",
    "Harrell et al. 1982": "Evaluating the yield of medical tests. JAMA 247:2543–2546.",
    "Heskes 1998": "Selecting weighting factors in logarithmic opinion pools. Adv Neural Inf "
    "Process Syst 10:266–272.",
    "Kennard and Stone 1969": "Computer aided design of experiments. Technometrics 11:137–148.",
    "Pomerantsev and Rodionova 2014": "Concept and role of extreme objects in PCA/SIMCA. J Chemom "
    "28:429–438.",
    "Rasmussen and Williams 2006": "Gaussian Processes for Machine Learning. MIT Press.",
    "Simon et al. 2011": "Regularization paths for Cox's proportional hazards model via coordinate "
    "descent. J Stat Softw 39(5):1–13.",
    "Smyth 2004": "Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Stat Appl Genet Mol Biol 3:3.",
    "Trygg and Wold 2002": "Orthogonal projections to latent structures (O-PLS). J Chemom "
    "16:119–128.",
    "Tsamardinos et al. 2018": "Bootstrapping the out-of-sample predictions for efficient and "
    "accurate cross-validation. Mach Learn 107:1895–1922.",
    "Uno et al. 2011": "On the C-statistics for evaluating overall adequacy of risk prediction "
    "procedures with censored survival data. Stat Med 30:1105–1117.",
    "Wang et al. 2022": "Detecting multiple replicating signals using adaptive filtering "
    "procedures. Ann Stat 50:1890–1909.",
    "Wold et al. 2001": "PLS-regression: a basic tool of chemometrics. Chemom Intell Lab Syst "
    "58:109–130.",
    "Wolpert 1992": "Stacked generalization. Neural Netw 5:241–259.",
    "Zou and Hastie 2005": "Regularization and variable selection via the elastic net. J R Stat "
    "Soc B 67:301–320.",
}


def references(paragraphs: Iterable[str]) -> list[str]:
    """Return the reference of each work that the paragraphs cite, in alphabetical order."""
    text = " ".join(paragraphs)
    cited = (citation.rpartition(" ") for citation in sorted(_WORKS) if citation in text)
    return [f"{authors} ({year}). {_WORKS[f'{authors} {year}']}" for authors, _, year in cited]
