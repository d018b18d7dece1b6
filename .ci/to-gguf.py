"""Write a Llama-shaped model with the SmolLM tokenizer as a 16-bit GGUF file.

usage: to-gguf.py MODEL_FOLDER OUTPUT

llama.cpp's own converter is not packaged and needs PyTorch. This one needs
only numpy and llama.cpp's gguf package.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def tensors(path):
    """Yield each name and value of a safetensors file of bfloat16 tensors."""
    data = np.memmap(path, mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}; only BF16 is supported")
        begin, end = entry["data_offsets"]
        halves = data[start + begin : start + end].view("<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def interleave(weight, heads):
    """Reorder rows for llama.cpp, which rotates neighbours rather than halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_tokenizer(out, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    out.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def main(folder, output):
    config = json.loads((folder / "config.json").read_text())
    out = gguf.GGUFWriter(output, "llama", use_temp_file=True)
    out.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(out, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, value in tensors(folder / "model.safetensors"):
        if name.endswith("q_proj.weight"):
            value = interleave(value, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            value = interleave(value, config["num_key_value_heads"])
        # llama.cpp wants the norms' vectors in 32 bits.
        out.add_tensor(names.get_name(name, (".weight",)), value.astype("<f2") if value.ndim == 2 else value)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
