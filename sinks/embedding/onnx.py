"""A sentence embedding model on ONNX Runtime, from Hugging Face or a folder."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from quarkmind.model.errors import InputError

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_LONGEST_TEXT = 256  # tokens; small models are trained on no more
_BATCH = 16


def local_vectors(name: str, texts: Sequence[str]) -> list[list[float]]:
    """Blocks while it computes, and while it first downloads the model. Raises `InputError`."""
    model, vectors = _load(name), dict[int, list[float]]()
    by_length = sorted(range(len(texts)), key=lambda n: len(texts[n]))  # so that little is padding
    for start in range(0, len(texts), _BATCH):
        batch = by_length[start : start + _BATCH]
        vectors |= zip(batch, model.embed([texts[n] for n in batch]), strict=True)
    return [vectors[n] for n in range(len(texts))]


class _Model:
    def __init__(self, weights: str, tokenizer: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # By default its threads spin between calls, and take the cores from the pipelines.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.enable_truncation(_LONGEST_TEXT)
        self._tokenizer.enable_padding()

    def embed(self, texts: list[str]) -> list[list[float]]:
        """The mean of each text's token vectors."""
        import numpy as np

        encoded = self._tokenizer.encode_batch(texts)
        mask = np.array([one.attention_mask for one in encoded], np.int64)
        inputs = {
            "input_ids": np.array([one.ids for one in encoded], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        wanted = {port.name: inputs[port.name] for port in self._session.get_inputs()}
        output = self._session.run(None, wanted)[0]
        if output.ndim == 3:
            output = (output * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)
        return list(output.tolist())


@lru_cache(maxsize=4)
def _load(name: str) -> _Model:
    subject = f"embeddings = {name!r}"
    try:
        model = _Model(_find(name, _WEIGHTS), _find(name, ["tokenizer.json"]))
        model.embed(["a trial"])
    except ImportError:
        raise InputError(subject, "it needs `pip install '.[embeddings]'`") from None
    except Exception as error:  # neither ONNX Runtime nor tokenizers has an error class to catch
        raise InputError(subject, str(error).partition("\n")[0][:300]) from None
    return model


def _find(name: str, files: Sequence[str]) -> str:
    """The first of these files that the model has. One that was downloaded before is not again."""
    if Path(name).is_absolute():
        for file in files:
            if Path(name, file).is_file():
                return str(Path(name, file))
        raise FileNotFoundError(f"there is no {' or '.join(files)} in that folder")

    from huggingface_hub import hf_hub_download

    for cached in (True, False):
        for file in files:
            try:
                return str(hf_hub_download(name, file, local_files_only=cached))
            except Exception as error:
                cause = type(error).__name__
    raise FileNotFoundError(f"Hugging Face gave no {' or '.join(files)} for it ({cause})")
