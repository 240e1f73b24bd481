"""The lessons, in the order in which they build on each other."""

from recsys_core.experiments.lessons.buckets import Buckets
from recsys_core.experiments.lessons.cold_start import ColdStart
from recsys_core.experiments.lessons.dot_product import DotProduct
from recsys_core.experiments.lessons.lesson import Lesson
from recsys_core.experiments.lessons.nfm_is_fm import NFMIsFM
from recsys_core.experiments.lessons.overfitting import Overfitting
from recsys_core.experiments.lessons.toy_ncf import ToyNCF
from recsys_core.experiments.lessons.why_nfm_lost import WhyNFMLost

LESSONS: dict[str, Lesson] = {
    "overfitting": Overfitting(),
    "toy-ncf": ToyNCF(),
    "dot-product": DotProduct(),
    "nfm-is-fm": NFMIsFM(),
    "buckets": Buckets(),
    "why-nfm-lost": WhyNFMLost(),
    "cold-start": ColdStart(),
}
