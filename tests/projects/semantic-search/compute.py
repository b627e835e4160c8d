import faiss
import pandas
from sentence_transformers import util

vectors = pandas.DataFrame([[1, 0], [0, 1]], dtype="float32").to_numpy().copy(order="C")
index = faiss.IndexFlatIP(2)
index.add(vectors)
assert index.search(vectors, 1)[1][1] == 1
assert util.cos_sim(vectors, vectors)[0][0] == 1
