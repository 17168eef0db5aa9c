"""A tiny byte-level transformer, trained on the text of the papers just read."""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from torch import nn

BENCH = {
    "scale": "a tiny byte-level transformer trained for seconds on the text of the papers read",
    "metric": "test_loss",
    "direction": "min",
    "topics": r"transformer|(layer|rms|pre-?|post-?) ?norm|position(al)? (en|em)|rotary|attention heads?|multi-?head"
    r"|low-rank|\blora\b|language models? (cheaper|training)|train\w* (of )?(large )?language model|swiglu",
    "field": r"transformer|language model|attention|neural net",
    "needs": "text",
    "changes": [
        ("layer normalization", r"layer[- ]?norm", "norm", "layer", "none"),
        ("RMS normalization", r"rms[- ]?norm", "norm", "rms", "layer"),
        ("normalizing before each sub-layer", r"pre-?(norm|ln)|post-?(norm|ln)", "placement", "pre", "post"),
        ("rotary positions", r"rotary|\brope\b", "positions", "rotary", "learned"),
        ("learned positions", r"position(al)? (en|em|information)", "positions", "learned", "none"),
        ("several attention heads", r"attention heads?|multi-?head", "heads", 4, 1),
        ("SwiGLU activations", r"swiglu|gated linear", "activation", "swiglu", "gelu"),
        ("GELU activations", r"\bgelu\b", "activation", "gelu", "relu"),
        ("low-rank layers", r"low[- ]rank|rank decomposition", "rank", 8, 0),
        ("warm-up", r"warm-?up", "warmup", 0.2, 0.0),
    ],
}
NORMS = {"none": nn.Identity, "layer": nn.LayerNorm, "rms": nn.RMSNorm}
DEVICE = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
WIDTH, DEPTH, LENGTH, STEPS = (256, 4, 128, 600) if DEVICE == "cuda" else (48, 2, 32, 200)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--inputs", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--norm", choices=["none", "layer", "rms"], default="layer")
    parser.add_argument("--placement", choices=["pre", "post"], default="pre")
    parser.add_argument("--positions", choices=["none", "learned", "rotary"], default="learned")
    parser.add_argument("--heads", type=int, choices=[1, 2, 4, 8], default=4)
    parser.add_argument("--activation", choices=["relu", "gelu", "swiglu"], default="gelu")
    parser.add_argument("--rank", type=int, default=0, help="of every linear layer; 0 is full rank")
    parser.add_argument("--warmup", type=float, default=0.0, help="share of the steps")
    parser.add_argument("--batch-size", type=int, default=16)
    return parser.parse_args()


def linear(inputs: int, outputs: int, rank: int) -> nn.Module:
    if rank:
        return nn.Sequential(nn.Linear(inputs, rank, bias=False), nn.Linear(rank, outputs))
    return nn.Linear(inputs, outputs)


def rotated(x: torch.Tensor) -> torch.Tensor:
    half = x.shape[-1] // 2
    angles = torch.outer(torch.arange(LENGTH), 10000 ** (-torch.arange(half) / half)).to(DEVICE)
    a, b = x[..., :half], x[..., half:]
    return torch.cat([a * angles.cos() - b * angles.sin(), a * angles.sin() + b * angles.cos()], -1)


class Layer(nn.Module):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args = args
        hidden = WIDTH * 8 // 3 if args.activation == "swiglu" else WIDTH * 4  # the same number of weights
        self.qkv, self.mix = linear(WIDTH, 3 * WIDTH, args.rank), linear(WIDTH, WIDTH, args.rank)
        self.up = linear(WIDTH, hidden * (2 if args.activation == "swiglu" else 1), args.rank)
        self.down = linear(hidden, WIDTH, args.rank)
        self.norms = nn.ModuleList(NORMS[args.norm](WIDTH) for _ in range(2))

    def attend(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).view(len(x), LENGTH, 3, self.args.heads, -1).permute(2, 0, 3, 1, 4)
        if self.args.positions == "rotary":
            q, k = rotated(q), rotated(k)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.mix(mixed.transpose(1, 2).flatten(2))

    def feed(self, x: torch.Tensor) -> torch.Tensor:
        if self.args.activation == "swiglu":
            gate, value = self.up(x).chunk(2, -1)
            return self.down(nn.functional.silu(gate) * value)
        return self.down(getattr(nn.functional, self.args.activation)(self.up(x)))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for step, norm in zip((self.attend, self.feed), self.norms, strict=True):
            x = x + step(norm(x)) if self.args.placement == "pre" else norm(x + step(x))
        return x


class Model(nn.Module):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.tokens = nn.Embedding(256, WIDTH)
        self.places = nn.Parameter(torch.zeros(LENGTH, WIDTH), requires_grad=args.positions == "learned")
        layers = [Layer(args) for _ in range(DEPTH)]
        self.body = nn.Sequential(*layers, NORMS[args.norm](WIDTH), nn.Linear(WIDTH, 256))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """The loss of predicting each byte from those before it."""
        logits = self.body(self.tokens(windows[:, :-1]) + self.places)
        return nn.functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def main() -> None:
    args = options()
    torch.manual_seed(args.seed)
    text = torch.tensor(list(" ".join(np.load(args.inputs)["sentences"]).encode()), device=DEVICE)
    windows = text.unfold(0, LENGTH + 1, LENGTH + 1)
    part = torch.arange(len(windows)) // 4 % 10
    train, held = windows[part < 8], {"val": windows[part == 8], "test": windows[part == 9]}
    batches = torch.randint(len(train), (STEPS, args.batch_size))
    model = Model(args).to(DEVICE)
    optimizer = torch.optim.AdamW(model.parameters(), 0.3 / WIDTH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda s: min(1, (s + 1) / (args.warmup * STEPS + 1)))
    for step, batch in enumerate(batches):
        loss = model(train[batch])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        if step % 50 == 0:
            print(f"step {step}/{STEPS} on {DEVICE}: loss {loss.item():.4f}")
    with torch.no_grad():
        args.out.write_text(json.dumps({f"{name}_loss": model(rows[:512]).item() for name, rows in held.items()}))


if __name__ == "__main__":
    main()
