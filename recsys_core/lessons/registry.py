"""The lessons, in the order in which they build on each other."""

from recsys_core.lessons.buckets import Buckets
from recsys_core.lessons.cold_start import ColdStart
from recsys_core.lessons.dot_product import DotProduct
from recsys_core.lessons.lesson import Lesson
from recsys_core.lessons.nfm_is_fm import NFMIsFM
from recsys_core.lessons.overfitting import Overfitting
from recsys_core.lessons.toy_ncf import ToyNCF
from recsys_core.lessons.why_nfm_lost import WhyNFMLost

LESSONS: dict[str, Lesson] = {
    "overfitting": Overfitting(),
    "toy-ncf": ToyNCF(),
    "dot-product": DotProduct(),
    "nfm-is-fm": NFMIsFM(),
    "buckets": Buckets(),
    "why-nfm-lost": WhyNFMLost(),
    "cold-start": ColdStart(),
}
