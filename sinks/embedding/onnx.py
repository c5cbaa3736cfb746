"""A sentence embedding model on ONNX Runtime, from Hugging Face or a folder."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from quarkmind.model.errors import InputError, needs_extra

# Weights of 8 bits take under half the time.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_LONGEST_TEXT = 256  # tokens; small models are trained on no more
_MOST_THREADS = 8


def local_vectors(name: str, texts: Sequence[str]) -> list[list[float]]:
    """Blocks while it computes, and while it first downloads the model. Raises `InputError`."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        return list(threads.map(_load(name).embed, texts))


class _Model:
    def __init__(self, weights: str, tokenizer: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # A text on each core is faster than a batch on all, and needs no padding.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.enable_truncation(_LONGEST_TEXT)
        self._tokenizer.no_padding()

    def embed(self, text: str) -> list[float]:
        """The mean of its token vectors."""
        import numpy as np

        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        wanted = {port.name: inputs[port.name] for port in self._session.get_inputs()}
        (output,) = self._session.run(None, wanted)[0]
        return list((output.mean(axis=0) if output.ndim == 2 else output).tolist())


@lru_cache(maxsize=4)
def _load(name: str) -> _Model:
    subject = f"embeddings = {name!r}"
    try:
        model = _Model(_find(name, _WEIGHTS), _find(name, ["tokenizer.json"]))
        model.embed("a trial")
    except ImportError:
        raise InputError(subject, f"it {needs_extra('embeddings')}") from None
    except Exception as error:  # neither ONNX Runtime nor tokenizers has an error class to catch
        raise InputError(subject, str(error).partition("\n")[0][:300]) from None
    return model


def _find(name: str, files: Sequence[str]) -> str:
    """The first of these files that the model has. One that was downloaded before is not again."""
    if Path(name).is_absolute():
        for file in files:
            if Path(name, file).is_file():
                return str(Path(name, file))
        raise FileNotFoundError(f"there is no {files[-1]} in that folder")

    from huggingface_hub import hf_hub_download

    for cached in (True, False):
        for file in files:
            try:
                return str(hf_hub_download(name, file, local_files_only=cached))
            except Exception as error:
                cause = type(error).__name__
    raise FileNotFoundError(f"Hugging Face gave no {files[-1]} for it ({cause})")
