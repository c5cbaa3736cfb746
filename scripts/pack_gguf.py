"""Pack a SmolLM2 checkpoint from Hugging Face for llama-server: pack_gguf.py REPOSITORY FILE."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (registers bfloat16 with numpy)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

SETTINGS = {  # the writer's method for each entry of config.json
    "num_hidden_layers": "add_block_count",
    "hidden_size": "add_embedding_length",
    "intermediate_size": "add_feed_forward_length",
    "num_attention_heads": "add_head_count",
    "num_key_value_heads": "add_head_count_kv",
    "max_position_embeddings": "add_context_length",
    "rope_theta": "add_rope_freq_base",
    "rms_norm_eps": "add_layer_norm_rms_eps",
    "bos_token_id": "add_bos_token_id",
    "eos_token_id": "add_eos_token_id",
}


def fetch_json(repository: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(repository, name)).read_bytes())


def pack_tokenizer(out: gguf.GGUFWriter, repository: str) -> None:
    spec = fetch_json(repository, "tokenizer.json")
    by_id = {number: piece for piece, number in spec["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for special in spec["added_tokens"]:
        kinds[special["id"]] = gguf.TokenType.CONTROL
    out.add_token_list([by_id[number] for number in range(len(by_id))])
    out.add_token_types(kinds)
    out.add_token_merges(spec["model"]["merges"])
    out.add_chat_template(fetch_json(repository, "tokenizer_config.json")["chat_template"])
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_add_bos_token(False)


def rotary_row_order(rows: int, head_size: int) -> list[int]:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    half = head_size // 2
    heads = range(0, rows, head_size)
    return [start + i + side for start in heads for i in range(half) for side in (0, half)]


def pack_weights(out: gguf.GGUFWriter, repository: str, config: dict[str, Any]) -> None:
    head_size = config["hidden_size"] // config["num_attention_heads"]
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(hf_hub_download(repository, "model.safetensors"), "numpy") as checkpoint:
        for key in checkpoint.keys():  # noqa: SIM118 (it is not iterable)
            tensor = checkpoint.get_tensor(key).astype(np.float32)
            if key.endswith(("q_proj.weight", "k_proj.weight")):
                tensor = tensor[rotary_row_order(len(tensor), head_size)]
            kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim > 1 else "F32"]
            name = f"{renamed[key.removesuffix('.weight')]}.weight"
            out.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)


def pack(repository: str, destination: str) -> None:
    config = fetch_json(repository, "config.json")
    out = gguf.GGUFWriter(destination, arch="llama")
    for entry, method in SETTINGS.items():
        getattr(out, method)(config[entry])
    pack_tokenizer(out, repository)
    pack_weights(out, repository, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    pack(*sys.argv[1:])
