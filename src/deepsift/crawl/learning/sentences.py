"""Finds the sentence model for `--semantic`: in a folder, or on the model hub by name."""

import os
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from deepsift.errors import InputError
from deepsift.net.proxies import Proxies
from deepsift.topic.encoder import FILES

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LOGIN = re.compile(r"(?<=://)\S*@")


def model_folder(proxy: str | None = None) -> Path:
    """A model that was downloaded before is used without asking the hub again."""
    if not all(map(find_spec, ("huggingface_hub", "safetensors", "tokenizers"))):
        raise InputError("--semantic needs its extra. In a clone, run: pip install '.[semantic]'")
    name = os.environ.get("DEEPSIFT_SENTENCE_MODEL") or DEFAULT_MODEL
    if Path(name).is_dir():
        return Path(name)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    return _cached(name) or Proxies(proxy).call(_download, name)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # the download says what is wrong with the name
        paths = [try_to_load_from_cache(name, file) for file in FILES]
        if all(isinstance(path, str) for path in paths):
            return Path(str(paths[0])).parent
    return None


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(name, file) for file in FILES]
    except Exception as error:  # the hub's client raises many kinds
        cause = _LOGIN.sub("", str(error).partition("\n")[0])
        raise InputError(
            f"Cannot get the sentence model {name}: {cause} Check any proxy, set "
            "DEEPSIFT_SENTENCE_MODEL to a folder or a name on huggingface.co, or use --no-semantic."
        ) from error
    return Path(paths[0]).parent
