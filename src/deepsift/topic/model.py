"""What a topic has learned, as bytes without pickles. The workspace's version covers them."""

import io

import numpy as np

from deepsift.errors import WorkspaceError
from deepsift.topic.judge import Judge
from deepsift.topic.ranking import TRAITS, Ranker
from deepsift.topic.vectors import SIZE, Floats


def dump(ranker: Ranker) -> bytes:
    judge, file = ranker.judge, io.BytesIO()
    np.savez(
        file,
        weights=_sparse(judge.weights),
        lessons=_sparse(ranker.coefficients),
        meaning=ranker.meaning,
        margin=ranker.margin,
        last_verdict=ranker.last_verdict,
        scripts=np.array(list(judge.scales)),
        scales=np.array(list(judge.scales.values())),
        objectors=np.array(list(judge.objections)),
        objections=np.array(list(judge.objections.values())),
        pages=np.array(list(ranker.scores), dtype=np.int64),
        scores=np.array(list(ranker.scores.values())),
    )
    return file.getvalue()


def load(data: bytes) -> Ranker:
    try:
        return _ranker(data)
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy each fail in several ways
        raise WorkspaceError(
            "What the topic has learned is damaged. Restore the workspace from a backup."
        ) from error


def _ranker(data: bytes) -> Ranker:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        scales = dict(zip(arrays["scripts"].tolist(), arrays["scales"].tolist(), strict=True))
        pairs = zip(arrays.get("objectors", ()), arrays.get("objections", ()), strict=True)
        objections = {str(script): float(worth) for script, worth in pairs}
        judge = Judge(_dense(arrays["weights"], SIZE), scales, objections)
        scores = dict(zip(arrays["pages"].tolist(), arrays["scores"].tolist(), strict=True))
        coefficients = _dense(arrays["lessons"], TRAITS)
        margin, last_verdict = float(arrays["margin"]), int(arrays.get("last_verdict", 0))
        return Ranker(judge, scores, coefficients, arrays["meaning"], margin, last_verdict)


def _sparse(values: Floats) -> Floats:
    slots = np.flatnonzero(values)
    return np.array([slots, values[slots]], dtype=np.float32)  # exact for slots below 2**24


def _dense(pairs: Floats, size: int) -> Floats:
    values = np.zeros(size)
    values[pairs[0].astype(int)] = pairs[1]
    return values
