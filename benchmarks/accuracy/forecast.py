"""The default forecast on simulated communities: python -m benchmarks.accuracy.forecast

Each is sampled at three depths, as counts and as presence in 10 or 30 units. Chao's curve is
iNEXT's. The truth is what further sampling of the same community shows.
"""

from itertools import product

import numpy as np

from unseen import Spectrum, forecast
from unseen.forecasting.methods import curves
from unseen.simulation.populations import lognormal, uniform, zipf

COMMUNITIES = {"even": uniform(1000), "lognormal": lognormal(1000), "Zipf": zipf(5000)}
DRAWS, REPEATS = (500, 1500, 5000), 20
T = np.array([1, 3, 9])


def trial(rates: np.ndarray, units: int | None, rng: np.random.Generator) -> list[float]:
    now = rng.binomial(units, -np.expm1(-rates / units)) if units else rng.poisson(rates)
    waits = rng.exponential(1 / rates[now == 0])
    truth = (waits < T[:, None]).sum(axis=1)
    sample = Spectrum.from_counts(now, units=units)
    ours, chao = forecast(sample, T), curves.chao(sample, T)
    errors = [abs(np.log((each[-1] + 1) / (truth[-1] + 1))) for each in (ours.value, chao)]
    return [*errors, *((ours.low <= truth) & (truth <= ours.high))]


def main() -> None:
    rng = np.random.default_rng(0)
    print("| Data | Community | Error at t = 9 | Chao's | Held at t = 1 | 3 | 9 |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for data, designs in {"counts": (None, None), "presence": (10, 30)}.items():
        trials = {
            name: [
                trial(draws * community.probabilities, units, rng)
                for draws, units, _ in product(DRAWS, designs, range(REPEATS))
            ]
            for name, community in COMMUNITIES.items()
        }
        for name, rows in {**trials, "all": np.concatenate(list(trials.values()))}.items():
            cells = "{:.3f} | {:.3f} | {:.0%} | {:.0%} | {:.0%}".format(*np.mean(rows, axis=0))
            print(f"| {data} | {name} | {cells} |")


if __name__ == "__main__":
    main()
