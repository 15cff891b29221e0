"""Build nerc/features/data/subwords.npz from multilingual BERT. Needs the `encoder` extra."""

import numpy as np
import regex
from transformers import AutoModel, AutoTokenizer

from nerc.arrays import strings
from nerc.features.clusters import cluster, principal_components
from nerc.features.features import quantise
from nerc.features.subwords import DATA, continuation_keys
from nerc.hashing import hash_strings

SOURCE = "google-bert/bert-base-multilingual-cased"
WIDTH = 64


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(SOURCE)
    embeddings = AutoModel.from_pretrained(SOURCE).get_input_embeddings().weight.detach().numpy()
    everything = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    # Scripts with letter case; each further script would take its share of the 64 dimensions.
    wanted = regex.compile(r"(##)?[\p{Latin}\p{Cyrillic}\p{Greek}\d]+", regex.V1)
    rows = [row for row, piece in enumerate(everything) if wanted.fullmatch(piece)]
    pieces = [everything[row] for row in rows]
    components = principal_components(embeddings[rows], 2 * WIDTH)
    keys = hash_strings(strings([piece.removeprefix("##") for piece in pieces]))
    keys = np.where([piece.startswith("##") for piece in pieces], continuation_keys(keys), keys)

    # The vocabulary is in order of frequency, so ranks tell how often a word is capitalised.
    rank = {piece: place for place, piece in enumerate(pieces) if piece.isalpha() and len(piece) > 1}
    lowers = sorted({piece.lower() for piece in rank})
    casing, titles = [], []
    for word in lowers:
        low, title = rank.get(word), rank.get(word.title(), rank.get(word.upper()))
        if low is None or title is None:
            casing.append(1 if title is None else 6 if word.title() in rank else 7)
        else:
            casing.append(2 + int(np.digitize(np.log(low / title), [-1.5, -0.6, 0.3])))
        titles.append(-1 if title is None else title)

    vectors = components[:, :WIDTH] / components[:, :WIDTH].std()
    np.savez_compressed(
        DATA,
        keys=keys,
        vectors=quantise(np.round(vectors * 2.67) / 2.67),  # coarse steps halve the file, at no cost in F1
        clusters=cluster(components),
        lower_keys=hash_strings(strings(lowers)),
        casing=np.array(casing, np.int8),
        titles=np.array(titles, np.int32),
    )


if __name__ == "__main__":
    main()
