"""Writing the document model of a collection, a part at a time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import tantivy

from nerc.answers.mentions import SCHEMA, DocumentModel, document_model
from nerc.answers.search import MANIFEST, MENTIONS, SEARCH, Manifest, composed, schema
from nerc.arrays import run_edges, to_numpy
from nerc.atomic import atomic
from nerc.corpus import Corpus, Tagger
from nerc.errors import UserError
from nerc.rules.lists import function_words

# The unit of retrieval: a short document, or a paragraph's worth of a long one.
PASSAGE_SENTENCES = 8


def write_index(
    parts: Iterable[Corpus], tagger: Tagger, labels: list[str], lang: str, folder: str | Path, model: str = ""
) -> Manifest:
    """Tag a collection and write its index, which replaces an earlier one only when it is complete.

    Parameters
    ----------
    labels : list of str
        The types that the tagger finds.
    model : str
        The tagger's name and version, for the record.
    """
    check_destination(Path(folder))
    manifest, counts = Manifest(lang, model, function_words(lang)), Counter[str]()
    with atomic(Path(folder)) as draft:
        (draft / SEARCH).mkdir(parents=True)
        index = tantivy.Index(schema(), str(draft / SEARCH))
        index.register_tokenizer("terms", manifest.analyzer())
        # One thread keeps the passages in order, and so the answers to ties the same.
        writer = index.writer(64_000_000, 1)
        try:
            with pq.ParquetWriter(draft / MENTIONS, SCHEMA, compression="zstd") as table:
                for corpus in parts:
                    found = document_model(corpus, tagger, labels, lang)
                    docs = pc.add(found.mentions["doc"], manifest.documents)
                    table.write_table(found.mentions.set_column(0, "doc", docs))
                    for passage in _passages(found):
                        writer.add_document(passage)
                    manifest.documents += len(corpus)
                    counts.update(found.mentions["label"].to_pylist())
            writer.commit()
        finally:
            writer.wait_merging_threads()
        if not manifest.documents:
            raise UserError("The input holds no documents to index.")
        manifest.labels = dict(counts.most_common())
        check_destination(Path(folder))
        manifest.save(draft)
    return manifest


def check_destination(folder: Path) -> None:
    """Refuse a place where writing an index would destroy something else."""
    if not folder.exists():
        return
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else {folder.name}
    if names and names != {MANIFEST, MENTIONS, SEARCH}:
        raise UserError(
            f"{folder} exists and holds something other than an index. Name a new or empty folder."
        )


def _passages(found: DocumentModel) -> Iterator[tantivy.Document]:
    """A record for each run of sentences that mentions something."""
    table = found.mentions
    starts, ends = (to_numpy(table[edge]) - to_numpy(table["sentence_start"]) for edge in ("start", "end"))
    labels, kinds, entities = (table[name].to_pylist() for name in ("label", "kind", "entity"))
    mentions = list(zip(starts.tolist(), ends.tolist(), labels, kinds, entities))
    ids, texts = found.sentences["id"].to_pylist(), found.sentences["text"].to_pylist()
    firsts = np.searchsorted(found.sentence_of, np.arange(len(texts) + 1)).tolist()
    edges = run_edges(to_numpy(found.sentences["passage"])).tolist()
    for opening, closing in zip(edges, edges[1:]):
        for start in range(opening, closing, PASSAGE_SENTENCES):
            stop = min(start + PASSAGE_SENTENCES, closing)
            if firsts[start] == firsts[stop]:
                continue
            passage = tantivy.Document()
            passage.add_text("words", composed(" ".join(texts[start:stop])))
            for name in {*kinds[firsts[start] : firsts[stop]], *labels[firsts[start] : firsts[stop]]}:
                passage.add_text("types", name)
            sentences = [(ids[i], texts[i], mentions[firsts[i] : firsts[i + 1]]) for i in range(start, stop)]
            passage.add_bytes("sentences", json.dumps(sentences, separators=(",", ":")).encode())
            yield passage
