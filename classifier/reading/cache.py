"""Counts kept on disk, so that a refit and its scoring do not read the same texts again."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from scipy import sparse

from classifier.dataset import Texts
from classifier.reading.counts import Counts
from classifier.reading.reader import Reader

TEXTS_PER_FILE = 5000
"""Whoever scores a corpus in chunks of this size finds them all here."""
FEWEST_TEXTS = 500
FILES_KEPT = 64


def cached_counts(reader: Reader, texts: Texts, cache: Path | None) -> Counts:
    if cache is None or len(texts) < FEWEST_TEXTS:
        return reader.count(texts)
    starts = range(0, len(texts), TEXTS_PER_FILE)
    chunks = (texts.take(range(len(texts))[start : start + TEXTS_PER_FILE]) for start in starts)
    return Counts.stack([_cached(reader, chunk, cache / "counts") for chunk in chunks])


def _cached(reader: Reader, texts: Texts, folder: Path) -> Counts:
    read = "\0".join([reader.digest, *texts.names, *texts.policies])
    file = folder / sha256(read.encode(errors="replace")).hexdigest()
    with suppress(FileNotFoundError, SafetensorError):
        arrays = load_file(file)
        file.touch()
        hashes, parts = arrays["hashes"], (arrays["data"], arrays["indices"], arrays["indptr"])
        return Counts(hashes, sparse.csr_matrix(parts, (len(texts), len(hashes))))

    counts = reader.count(texts)
    arrays = {name: getattr(counts.frequencies, name) for name in ("data", "indices", "indptr")}
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):  # Another worker is clearing out the same files.
        save_file({"hashes": counts.hashes, **arrays}, draft := folder / uuid4().hex)
        draft.replace(file)
        for old in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-FILES_KEPT]:
            old.unlink()
    return counts
