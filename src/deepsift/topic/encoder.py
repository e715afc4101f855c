"""What an anchor or a title means, for ranking leads whose words the topic has never met.

A sentence model of the BERT family, run on NumPy: PyTorch would add gigabytes to an install.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deepsift.errors import InputError
from deepsift.topic.vectors import Floats

Matrix = NDArray[np.float32]
FILES = ("config.json", "tokenizer.json", "model.safetensors")
_MOST_TOKENS = 64
_BATCH = 32
_MOST_CACHED = 50_000
_LONGEST = 100  # characters


class Encoder:
    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        try:
            config = json.loads((folder / FILES[0]).read_bytes())
            if config["model_type"] != "bert":
                raise ValueError(f"its type is {config['model_type']}")
            self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
            self._tokenizer = Tokenizer.from_file(str(folder / FILES[1]))
            self._weights = load_file(folder / FILES[2])
        except Exception as error:  # the libraries raise plain exceptions
            raise InputError(
                f"Cannot use the sentence model in {folder}: {error}. It must be a BERT model "
                f"with {', '.join(FILES)}."
            ) from error
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()

    def encode(self, texts: Sequence[str]) -> list[Matrix]:
        """A unit vector for each text. Texts of one length go together, so none is padded."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        vectors: dict[int, Matrix] = {}
        for length in set(map(len, tokens)):
            alike = [at for at, ids in enumerate(tokens) if len(ids) == length]
            for start in range(0, len(alike), _BATCH):
                batch = alike[start : start + _BATCH]
                found = self._run(np.array([tokens[at] for at in batch]))
                vectors.update(zip(batch, found, strict=True))
        return [vectors[at] for at in range(len(texts))]

    def _run(self, ids: NDArray[np.int64]) -> Matrix:
        word, position, kind = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        state = self._norm(word[ids] + position[: ids.shape[1]] + kind[0], "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            mixed = self._attend(state, f"{layer}.attention.self")
            state = self._add(state, mixed, f"{layer}.attention.output")
            inner = _gelu(self._linear(state, f"{layer}.intermediate.dense"))
            state = self._add(state, inner, f"{layer}.output")
        mean = state.mean(axis=1)
        return np.asarray(mean / np.linalg.norm(mean, axis=1, keepdims=True), np.float32)

    def _attend(self, state: Matrix, name: str) -> Matrix:
        query, key, value = (
            self._linear(state, f"{name}.{part}")
            .reshape(*state.shape[:2], self._heads, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = shares @ value / shares.sum(axis=-1, keepdims=True)
        return np.asarray(mixed.swapaxes(1, 2).reshape(state.shape))

    def _add(self, state: Matrix, inner: Matrix, name: str) -> Matrix:
        return self._norm(state + self._linear(inner, f"{name}.dense"), name)

    def _linear(self, state: Matrix, name: str) -> Matrix:
        flat = state.reshape(-1, state.shape[-1]) @ self._weights[f"{name}.weight"].T
        flat += self._weights[f"{name}.bias"]
        return np.asarray(flat.reshape(*state.shape[:2], -1))

    def _norm(self, state: Matrix, name: str) -> Matrix:
        state = state - state.mean(axis=-1, keepdims=True)
        state /= np.sqrt((state * state).mean(axis=-1, keepdims=True) + 1e-12)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(state * scale + shift)


def _gelu(x: Matrix) -> Matrix:
    return np.asarray(0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x))), np.float32)


class Meanings:
    """Sentence vectors of the first lines of link texts, made in batches and cached."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cache: dict[str, Matrix] = {}

    def of(self, links: Sequence[str]) -> Matrix:
        texts = [link.partition("\n")[0][:_LONGEST] for link in links]
        if len(self._cache) > _MOST_CACHED:
            self._cache = {}
        cache = self._cache
        new = [text for text in dict.fromkeys(texts) if text not in cache]
        cache.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([cache[text] for text in texts])

    def direction(self, links: Sequence[str], scores: Floats, keywords: Sequence[str]) -> Floats:
        """Weights and an offset that give how like the topic a link is, in standard deviations."""
        vectors = self.of([*links, *keywords])
        good = np.append(scores, np.ones(len(keywords)))
        shares = good / (good.sum() + 1) - (1 - good) / ((1 - good).sum() + 1)
        weights = shares @ vectors
        usual = np.array(list(self._cache.values())[-5000:]) @ weights
        return np.asarray(np.append(weights, -usual.mean()) / max(float(usual.std()), 0.01))
