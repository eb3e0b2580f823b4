"""Train the network: minimise the error and the interval score that the prior expects."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import torch

from training import prior
from training.prior import Examples, Outcomes, T
from unseen.forecasting import network
from unseen.forecasting.network import RATES, Z95, Inputs

WIDTH = 192
BATCH = 1024
# Drawing and fitting samples costs as much as learning from them, so each run of batches is reused.
BATCHES_A_RUN, PASSES = 250, 3
LEARNING_RATE, MUON_RATE, DECAY = 4e-3, 1.5e-2, 0.01
# What each of `T` counts for. The farthest only keep the curve's end sensible.
T_WEIGHTS = np.array([0.5, 1, 1.5, 1, 1, 1, 1, 1, 1, 0.1, 0.03, 0.01])
# What each part of the loss counts for, beside the error of the value.
SCORE, OTHER_LEVELS, CHANCE, FILTER = 0.15, 0.04, 0.015, 0.3
LEVELS = [0.5, 0.8, 0.9, 0.99]

FOUND = torch.tensor(-np.expm1(-np.outer(RATES, T)), dtype=torch.float32)
UNSEEN = torch.tensor(np.exp(-np.minimum(np.outer(RATES, T), 30)), dtype=torch.float32)
SIZES = torch.tensor(1 + T, dtype=torch.float32)

Batch = tuple[Inputs, Outcomes, torch.Tensor]


class Muon(torch.optim.Optimizer):
    """Momentum, made nearly orthogonal by Newton–Schulz steps (Jordan et al. 2024).

    PyTorch's own works in bfloat16, which makes it 40 times slower on a CPU.
    """

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            x = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95)
            x /= x.norm() + 1e-12
            for _ in range(4):
                gram = x @ x.T
                x = torch.addmm(
                    x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
                )
            weights.mul_(1 - DECAY * group["lr"]).sub_(x, alpha=group["lr"])


def train(examples: Examples, steps: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(int(rng.integers(2**32)))
    features = network.inputs(prior.draw(rng, _some(examples, rng, 10_000)[0])[0]).features
    parameters = _initial(features)
    square = [value for name, value in parameters.items() if _for_muon(name)]
    rest = [v for name, v in parameters.items() if v.requires_grad and not _for_muon(name)]
    optimisers = [
        Muon(square, {"lr": MUON_RATE}),
        torch.optim.Adam(rest, lr=LEARNING_RATE, betas=(0.9, 0.99), fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / 100, 1, (1 - step / steps) / 0.8)
        )
        for each in optimisers
    ]
    for step, (given, truth, weights) in enumerate(islice(_batches(examples, rng), steps)):
        loss = _loss(parameters, given, truth, weights, LEVELS[rng.integers(len(LEVELS))])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(square + rest, 1.0, error_if_nonfinite=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if step % 1000 == 0:
            print(f"step {step:,} of {steps:,}: loss {loss.item():.3f}", flush=True)
    return {name: value.detach().numpy() for name, value in parameters.items()}


def _batches(examples: Examples, rng: np.random.Generator) -> Iterator[Batch]:
    emphasis = _emphasis(examples)
    tensor = partial(torch.tensor, dtype=torch.float32)
    while True:
        run = []
        for _ in range(BATCHES_A_RUN):
            some, rows = _some(examples, rng, BATCH)
            pooled, outcomes = prior.draw(rng, some)
            given = Inputs(*map(tensor, network.inputs(pooled)))
            run.append((given, Outcomes(*map(tensor, outcomes)), tensor(emphasis[rows])))
            yield run[-1]
        yield from run * (PASSES - 1)


def _loss(
    parameters: dict, given: Inputs, truth: Outcomes, emphasis: torch.Tensor, level: float
) -> torch.Tensor:
    weights = network.weigh(parameters, given, torch, torch.Tensor.detach)
    value = weights.total * weights.shares / given.sightings @ FOUND
    new = torch.log1p(truth.new)
    loss = (torch.log1p(value) - new).abs()

    # The limits are built around the value, but must not pull it from the median.
    value, held = value.detach(), ("total", "shares", "restored", "filtered")
    odds = weights.filtered[:, 0]
    weights = weights._replace(**{name: getattr(weights, name).detach() for name in held})
    for confidence, importance in ((0.95, SCORE), (level, OTHER_LEVELS)):
        z = float(torch.special.ndtri(torch.tensor((1 + confidence) / 2)))
        limits = network.limiting_weights(weights, given, z, torch)
        low, high = (each / given.sightings @ FOUND for each in limits)
        low, high = map(torch.log1p, network.outcome_limits(value, low, high, z, torch))
        loss = loss + importance * _interval_score(low, high, new, confidence)

    margin = Z95**2 + Z95 * torch.sqrt(given.singletons + 2 * given.reference + Z95**2)
    limits = network.chance_limits(weights, given, margin, 1, torch)
    chances = (*(total * shares @ UNSEEN for total, shares in limits), truth.missing)
    low, high, missing = (torch.log(each * SIZES + 0.5) for each in chances)
    loss = loss + CHANCE * _interval_score(low, high, missing, 0.95)
    surprise = torch.nn.functional.binary_cross_entropy_with_logits(odds, truth.filtered)
    return (loss * emphasis).mean() + FILTER * surprise


def _interval_score(low, high, truth, confidence: float) -> torch.Tensor:
    """Gneiting and Raftery (2007). The true quantiles minimise it."""
    miss = torch.relu(low - truth) + torch.relu(truth - high)
    return high - low + 2 / (1 - confidence) * miss


def _emphasis(examples: Examples) -> np.ndarray:
    """Weigh each outcome. Real shapes reach far less often, so those that do count for more."""
    known = examples.reach[:, None] >= T
    real = np.isfinite(examples.reach)
    rarity = 1 / np.maximum(known[real].mean(axis=0), 0.2)
    weights = known * np.where(real[:, None], rarity, 1) * T_WEIGHTS
    return (weights / weights.mean()).astype(np.float32)


def _some(examples: Examples, rng: np.random.Generator, n: int) -> tuple[Examples, np.ndarray]:
    rows = rng.integers(len(examples.units), size=n)
    return Examples(*(field[rows] for field in examples)), rows


def _for_muon(name: str) -> bool:
    return name.endswith("weights") and not name.startswith("output")


def _initial(features: np.ndarray) -> dict[str, torch.Tensor]:
    layers = {
        "input": (features.shape[1], WIDTH),
        **{f"hidden{i}": (WIDTH, WIDTH) for i in range(network.HIDDEN_LAYERS)},
        "output": (WIDTH, sum(network.OUTPUTS.values())),
    }
    parameters = {}
    for name, (rows, columns) in layers.items():
        size = (0.02 if name == "output" else 0.7) / rows**0.5
        parameters[f"{name}_weights"] = (size * torch.randn(rows, columns)).requires_grad_()
        parameters[f"{name}_bias"] = torch.zeros(columns, requires_grad=True)
    with torch.no_grad():
        # Start from a power law, with little weight on the rarest kinds.
        parameters["output_bias"][: len(RATES)] = torch.tensor(0.6 * np.log(RATES) - RATES / 2)
    scales = {"centre": features.mean(axis=0), "scale": features.std(axis=0)}
    return parameters | {name: torch.tensor(x, dtype=torch.float32) for name, x in scales.items()}
