"""Word mover's distance: the earth mover's distance between two texts' bags of word vectors."""

import re
from collections import Counter

from sentence_transformers import SentenceTransformer

import otdist

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")


def bag_of_words(text: str) -> otdist.Dataset:
    counts = Counter(re.findall(r"\w+", text.lower()))
    return otdist.Dataset(model.encode(list(counts)), weights=list(counts.values()))


query = "My card has not arrived yet"
for text in ("Still waiting for the card to be delivered", "Penguins dive deep for squid"):
    distance = otdist.wasserstein(bag_of_words(query), bag_of_words(text), p=1).distance
    print(f"{distance:.3f}  {text}")
