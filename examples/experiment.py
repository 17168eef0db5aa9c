"""An experiment script: softmax regression on a few of scikit-learn's digits, where overfitting is easy.

Only --out is required of a script. --seed allows a verdict, and every other option is a knob.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

parser = argparse.ArgumentParser()
parser.add_argument("--out", type=Path, required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--dropout", type=float, default=0.0, help="share of the inputs dropped at each step")
parser.add_argument("--weight-decay", type=float, default=0.0003, help="penalty on large weights")
parser.add_argument("--steps", type=int, default=1000, help="fewer steps stop training early")
args = parser.parse_args()

random = np.random.default_rng(args.seed)
x, y = load_digits(return_X_y=True)
x = x / 8 - 0.6
train, validation, test = np.split(np.random.default_rng(0).permutation(len(x)), [900, 1350])
train = random.choice(train, 100, replace=False)
weights = np.zeros((64, 10))


def predict(inputs: np.ndarray) -> np.ndarray:
    odds = np.exp(inputs @ weights)
    return odds / odds.sum(1, keepdims=True)


for _ in range(args.steps):
    inputs = x[train] * (random.random((len(train), 64)) >= args.dropout) / (1 - args.dropout)
    gradient = inputs.T @ (predict(inputs) - np.eye(10)[y[train]]) / len(train)
    weights -= 0.5 * (gradient + args.weight_decay * weights)

metrics = {
    f"{name}_loss": -np.log(predict(x[rows])[np.arange(len(rows)), y[rows]]).mean()
    for name, rows in (("val", validation), ("test", test))
}
args.out.write_text(json.dumps(metrics))
