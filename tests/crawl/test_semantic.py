import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from deepsift import InputError, Workspace
from deepsift.topic.encoder import Encoder

SENSES = {"?": 0, "watch": 1, "timepiece": 1, "soup": 2, "tulip": 3}
WIDTH = 8
LINEAR = """attention.self.query attention.self.key attention.self.value attention.output.dense
    intermediate.dense output.dense""".split()


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A tiny BERT in which "watch" and "timepiece" mean the same."""
    dice, folder = np.random.default_rng(0), tmp_path / "model"
    weights = {
        "embeddings.word_embeddings.weight": np.eye(WIDTH)[list(SENSES.values())],
        "embeddings.position_embeddings.weight": np.zeros((64, WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((1, WIDTH)),
    }
    for name in LINEAR:
        weights[f"encoder.layer.0.{name}.weight"] = dice.normal(0, 0.1, (WIDTH, WIDTH))
        weights[f"encoder.layer.0.{name}.bias"] = np.zeros(WIDTH)
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)
    folder.mkdir()
    save_file({a: b.astype(np.float32) for a, b in weights.items()}, folder / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(SENSES)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("DEEPSIFT_SENTENCE_MODEL", str(folder))
    return folder


def test_a_batch_gives_what_single_texts_give(model):
    encoder, texts = Encoder(model), ["watch soup", "tulip", "soup tulip"]
    alone = [encoder.encode([text])[0] for text in texts]
    assert np.allclose(encoder.encode(texts), alone, atol=1e-5)


@pytest.mark.parametrize("semantic", [True, False])
def test_a_synonym_leads_only_with_the_model(model, serve, tmp_path, semantic):
    anchors = ["watch", *["soup", "tulip"] * 6, "timepiece", *["soup", "tulip"] * 6]
    links = " ".join(f'<a href="/{n}">{anchor}</a>' for n, anchor in enumerate(anchors))
    site = serve({"/": links, "/0": "A watch, and a fine watch too", "*": "Nothing of note"})
    with Workspace(tmp_path / "workspace") as workspace:
        local = {"seeds": site.url, "allow_net": "127.0.0.1", "delay": 0}
        workspace.crawl("t", keywords="watch", budget=2, semantic=semantic, **local)
        workspace.crawl("t", budget=1)
    assert (site.paths[-1] == "/13") == semantic


def test_a_folder_without_a_model_is_a_clear_error(model):
    (model / "config.json").unlink()
    with pytest.raises(InputError, match="must be a BERT model"):
        Encoder(model)
