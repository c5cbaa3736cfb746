"""Embeddings as text, for records and rows: one signed byte for each dimension, in base 64.

Only a vector's direction is kept, which is all that cosine similarity reads.
"""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence

HOSTED = "litellm:"
"""Starts the name of an embedding model that a provider runs."""


def pack_vector(vector: Sequence[float]) -> str:
    scale = 127 / (max(map(abs, vector), default=0) or 1)
    return b64encode(array("b", [round(value * scale) for value in vector])).decode()


def pack_vectors(vectors: Iterable[Sequence[float]]) -> str:
    return " ".join(map(pack_vector, vectors))


def unpack_vector(packed: str) -> bytes:
    return b64decode(packed)
