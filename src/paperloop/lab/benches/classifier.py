"""A deep multilayer perceptron on scikit-learn's handwritten digits."""

import argparse
import importlib.util
import json
import math
from pathlib import Path

import numpy as np
import torch
from torch import nn

BENCH = {
    "scale": "a small multilayer classifier trained for seconds on 1,797 digit images of 8×8 pixels",
    "metric": "test_loss",
    "direction": "min",
    "topics": r"(batch|layer|rms|root mean square) ?(re)?norm|normali[sz]ation (layer|method)|optimi[sz]er|\badam"
    r"|\bsgd\b|gradient descent|learning[- ]rate|warm-?up|dropout|weight decay|regulari[sz]|batch size|momentum"
    r"|activation function|\b(relu|gelu)\b|networks? generali[sz]|generali[sz]ation (in|of) (deep|neural)",
    "field": r"neural net|deep (learning|net)|gradient|training of|stochastic optimi",
    "needs": None,
    "changes": [
        ("batch normalization", r"batch[- ]?norm|\bBN\b", "norm", "batch", "none"),
        ("layer normalization", r"layer[- ]?norm", "norm", "layer"),
        ("RMS normalization", r"rms[- ]?norm", "norm", "rms"),
        ("Adam", r"\badam\b", "optimizer", "adam", "sgd"),
        ("SGD with momentum", r"\bSGD\b.*generali[sz]|generali[sz].*\bSGD\b", "optimizer", "sgd", "adam"),
        ("ADADELTA", r"adadelta", "optimizer", "adadelta"),
        ("AMSGrad", r"amsgrad", "optimizer", "amsgrad", "adam"),
        ("RMSprop", r"rmsprop", "optimizer", "rmsprop"),
        ("a higher learning rate", r"(high|larg|increas)\w* (the )?learning rate", "lr_scale", 5.0, 1.0),
        ("a cyclical learning rate", r"cyclic|triangular", "schedule", "cyclical", "constant"),
        ("a decaying learning rate", r"cosine|anneal|learning rate (decay|schedule)", "schedule", "cosine", "constant"),
        ("warm-up", r"warm-?up", "warmup", 0.2, 0.0),
        ("dropout", r"dropout", "dropout", 0.1, 0.0),
        ("weight decay", r"weight decay|l2 regulari|explicit regulari", "weight_decay", 0.001, 0.0),
        ("a larger batch", r"small(er)? (mini-?)?batch|batch(es)? (size|are small)", "batch_size", 64, 8),
        ("ReLU activations", r"sigmoid|saturating nonlin|\brelu\b", "activation", "relu", "sigmoid"),
        ("GELU activations", r"\bgelu\b", "activation", "gelu", "relu"),
    ],
}
NORMS = {"none": nn.Identity, "batch": nn.BatchNorm1d, "layer": nn.LayerNorm, "rms": nn.RMSNorm}
ACTIVATIONS = {"relu": nn.ReLU, "gelu": nn.GELU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}
DEVICE = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
WIDTH, EPOCHS = (512, 40) if DEVICE == "cuda" else (64, 20)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--optimizer", choices=["sgd", "adam", "amsgrad", "rmsprop", "adadelta"], default="sgd")
    parser.add_argument("--lr-scale", type=float, default=1.0, help="times the optimizer's usual rate")
    parser.add_argument("--schedule", choices=["constant", "cosine", "cyclical"], default="constant")
    parser.add_argument("--warmup", type=float, default=0.0, help="share of the steps")
    parser.add_argument("--norm", choices=["none", "batch", "layer", "rms"], default="none")
    parser.add_argument("--activation", choices=["relu", "gelu", "tanh", "sigmoid"], default="relu")
    parser.add_argument("--dropout", type=float, default=0.0)
    parser.add_argument("--weight-decay", type=float, default=0.0)
    parser.add_argument("--batch-size", type=int, default=64)
    return parser.parse_args()


def digits() -> tuple[torch.Tensor, torch.Tensor]:
    """scikit-learn's own file, read directly: importing the package would take longer than the training."""
    package = importlib.util.find_spec("sklearn")
    if not package or not package.origin:
        raise ModuleNotFoundError("No module named 'sklearn'")
    table = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",", dtype=np.float32)
    rows = torch.from_numpy(table[np.random.default_rng(0).permutation(len(table))]).to(DEVICE)
    return rows[:, :-1] / 8 - 0.6, rows[:, -1].long()


def network(args: argparse.Namespace) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in (64, WIDTH, WIDTH, WIDTH):
        layers += [nn.Linear(inputs, WIDTH), NORMS[args.norm](WIDTH)]
        layers += [ACTIVATIONS[args.activation](), nn.Dropout(args.dropout)]
    return nn.Sequential(*layers, nn.Linear(WIDTH, 10)).to(DEVICE)


def optimizer_for(model: nn.Module, args: argparse.Namespace) -> torch.optim.Optimizer:
    weights, scale, decay = model.parameters(), args.lr_scale, args.weight_decay
    if args.optimizer == "sgd":
        return torch.optim.SGD(weights, 0.01 * scale, momentum=0.9, weight_decay=decay)
    if args.optimizer == "rmsprop":
        return torch.optim.RMSprop(weights, 0.001 * scale, weight_decay=decay)
    if args.optimizer == "adadelta":
        return torch.optim.Adadelta(weights, scale, weight_decay=decay)
    return torch.optim.Adam(weights, 0.001 * scale, weight_decay=decay, amsgrad=args.optimizer == "amsgrad")


def rate(progress: float, args: argparse.Namespace) -> float:
    shapes = {
        "constant": 1.0,
        "cosine": (1 + math.cos(math.pi * progress)) / 2,
        "cyclical": 0.2 + 1.6 * (1 - abs(progress * 4 % 2 - 1)),  # two triangles with the same mean rate
    }
    return shapes[args.schedule] * (min(1, (progress + 0.01) / args.warmup) if args.warmup else 1)


def main() -> None:
    args = options()
    torch.manual_seed(args.seed)
    x, y = digits()
    model = network(args)
    optimizer = optimizer_for(model, args)
    epochs = [torch.randperm(1077).split(args.batch_size) for _ in range(EPOCHS)]
    batches = [batch for epoch in epochs for batch in epoch if len(batch) > 1]
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate(step / len(batches), args))
    for step, batch in enumerate(batches):
        loss = nn.functional.cross_entropy(model(x[batch]), y[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 50 == 0:
            print(f"step {step}/{len(batches)} on {DEVICE}: loss {loss.item():.4f}")
    model.eval()
    metrics = {}
    for name, rows in (("val", slice(1077, 1437)), ("test", slice(1437, None))):
        logits = model(x[rows])
        metrics[f"{name}_loss"] = nn.functional.cross_entropy(logits, y[rows]).item()
        metrics[f"{name}_accuracy"] = (logits.argmax(1) == y[rows]).float().mean().item()
    args.out.write_text(json.dumps(metrics))


if __name__ == "__main__":
    main()
