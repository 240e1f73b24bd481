"""Vectors of texts from a sentence-transformers model, which is optional, and their cache."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from safetensors import SafetensorError

from recsys_core.errors import InputError, StoreError
from recsys_core.files import atomically, default_home, expanded, make_private_folder
from recsys_core.splits.hashing import fingerprints

CACHE_FOLDER = "text-vectors"
MISSING = (
    "A text encoder needs an optional package. Install it with: pip install sentence-transformers"
)
FOLDER_STATE = r"#[0-9a-f]{8}$"
HUB_NAME = r"\w[\w.-]*(/\w[\w.-]*)?"
SAME_ENCODER = 0.999  # the least cosine between its two vectors for one text


def can_encode() -> bool:
    return find_spec("sentence_transformers") is not None


def encoder_name(given: str) -> str:
    """As a run holds it. A folder gains a digest of its files, so new weights make new runs."""
    name = re.sub(FOLDER_STATE, "", given.strip())
    if name.lower() in ("", "none", "off"):
        return ""
    if not (folder := expanded(name).absolute()).is_dir():
        if not re.fullmatch(HUB_NAME, name):
            raise InputError(f"text_encoder must be a model's name or a folder; got {given!r}.")
        return name
    files = sorted(path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file())
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return f"{folder}#{_digest(repr(state))[:8]}"


def cached_vectors(encoder: str, texts: Sequence[str]) -> np.ndarray:
    """float16 [texts, width]. Only those that are not in the cache need the encoder."""
    path = default_home() / CACHE_FOLDER / f"{_digest(encoder)[:16]}.safetensors"
    prints, cache = fingerprints(texts), {}
    with suppress(OSError, SafetensorError):  # not there, or damaged and so made again
        cache = safetensors.numpy.load(path.read_bytes())
    distinct, firsts = np.unique(prints, return_index=True)
    if len(missing := firsts[~np.isin(distinct, cache.get("prints", distinct[:0]))]):
        # The empty text comes first. It shows if a name has come to stand for other weights.
        fresh = encoded(encoder, ["", *(texts[n] for n in missing)])
        if not cache:
            cache = {"prints": prints[:0], "vectors": fresh[:0], "sample": fresh[0]}
        elif not are_same(cache["sample"], fresh[0]):
            path.unlink(missing_ok=True)
            return cached_vectors(encoder, texts)
        cache["prints"] = np.concatenate([cache["prints"], prints[missing]])
        cache["vectors"] = np.concatenate([cache["vectors"], fresh[1:]])
        with suppress(OSError, StoreError):  # the run can do without the cache
            make_private_folder(path.parent)
            with atomically(path) as scratch:
                scratch.touch(0o600)
                scratch.write_bytes(safetensors.numpy.save(cache))
    return cache["vectors"][pd.Index(cache["prints"]).get_indexer(prints)]


def encoded(encoder: str, texts: Sequence[str]) -> np.ndarray:
    """float16 [texts, width], of unit length."""
    vectors = _model(encoder).encode([*texts], normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(vectors, np.float16)


def are_same(one: np.ndarray, other: np.ndarray) -> bool:
    if one.shape != other.shape:
        return False
    return bool(np.square(one.astype(float) - other).sum() <= 2 * (1 - SAME_ENCODER))


@lru_cache(maxsize=1)
def _model(encoder: str) -> Any:
    name = re.sub(FOLDER_STATE, "", encoder)
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(f"New texts must be read by {name}. {MISSING}") from None
    # Neither the model's own code nor a pickle is run.
    safely = {"trust_remote_code": False, "model_kwargs": {"use_safetensors": True}}
    try:
        return SentenceTransformer(name, device="cpu", **safely)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"The text encoder {name} cannot be loaded: {error}") from error


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
