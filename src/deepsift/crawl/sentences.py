"""Finds the sentence model for `--semantic`: in a folder, or on the model hub by name."""

import os
from importlib.util import find_spec
from pathlib import Path

from deepsift.errors import InputError
from deepsift.topic.encoder import FILES

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def model_folder() -> Path:
    """A model that was downloaded before is used without asking the hub again."""
    if not all(map(find_spec, ("huggingface_hub", "safetensors", "tokenizers"))):
        raise InputError("--semantic needs its extra. In a clone, run: pip install '.[semantic]'")
    name = os.environ.get("DEEPSIFT_SENTENCE_MODEL") or DEFAULT_MODEL
    if Path(name).is_dir():
        return Path(name)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = (try_to_load_from_cache(name, file) for file in FILES)
        found = zip(FILES, cached, strict=True)
        paths = [path if isinstance(path, str) else hf_hub_download(name, a) for a, path in found]
    except Exception as error:  # the hub's client raises many kinds
        raise InputError(
            f"Cannot get the sentence model {name}: {str(error).partition(chr(10))[0]} "
            "Set DEEPSIFT_SENTENCE_MODEL to a folder or a name on huggingface.co, or use "
            "--no-semantic."
        ) from error
    return Path(paths[0]).parent
