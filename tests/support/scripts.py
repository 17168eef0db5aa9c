"""Experiment scripts that start quickly."""

USERS = """\
import argparse, json, random
parser = argparse.ArgumentParser()
parser.add_argument("--out", required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--dropout", type=float, default=0.0, help="dropout rate against overfitting")
parser.add_argument("--batch-size", type=int, default=64)
args = parser.parse_args()
noise = random.Random(f"{args.seed} {args.dropout} {args.batch_size}")
loss = 1 - 2 * args.dropout
json.dump({name: loss + noise.gauss(0, 0.01) for name in ("val_loss", "test_loss")}, open(args.out, "w"))
"""

MODEL_WRITTEN = """\
import argparse, json, random
parser = argparse.ArgumentParser()
parser.add_argument("--out")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--variant", default="baseline")
args = parser.parse_args()
random.seed(args.seed)
size = 50 if args.variant == "variant" else 1
guesses = [sum(random.gauss(1, 2) for _ in range(size)) / size for _ in range(200)]
json.dump({"test_error": sum(guess < 0 for guess in guesses) / 200}, open(args.out, "w"))
"""

# What follows may use `out`, the path of metrics.json, and `rest`, the other arguments.
PRELUDE = "import json, os, socket, subprocess, sys, time\nout, rest = sys.argv[2], sys.argv[3:]\n"
