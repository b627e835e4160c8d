import torch
import torchmetrics
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

inputs, labels = load_iris(return_X_y=True)
guesses = torch.from_numpy(LogisticRegression(max_iter=500).fit(inputs, labels).predict(inputs))
assert torchmetrics.functional.accuracy(guesses, torch.tensor(labels), "multiclass", 0.5, 3) > 0.9
