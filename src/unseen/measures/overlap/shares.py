"""Overlap in the kinds' shares of each site: Horn's index and Morisita-Horn.

Every site weighs the same, whatever its sample's size.
"""

import numpy as np

from unseen.measures.joint import Joint
from unseen.measures.overlap.kinds import Measured, within_one
from unseen.values.arguments import Floats
from unseen.values.limits import wilson_margin

# How strongly a kind's shares are drawn together, in draws, when a draw's site is guessed.
SHRINKAGES = (0.1, 0.5, 2.5)


def horn(joint: Joint, z: float) -> Measured:
    """Estimate Horn's (1966) index: how uncertain a draw's site is, once its kind is known.

    The value is the estimator that SpadeR reports. The interval does not rest on
    it. Guessing each draw's site from all the data is too easy, and from the other draws
    alone it is too hard, in any population. The two log losses bracket the index.
    """
    shares = joint.x / joint.draws
    losses = -np.log(np.where(shares > 0, shares / shares.sum(axis=1, keepdims=True), 1))
    unit = len(joint.sites) * np.log(len(joint.sites))
    observed = _total_of_means(joint, losses)
    value = _chao_loss(joint, shares, losses)
    held_out = min(
        (_held_out_losses(joint, shrinkage) for shrinkage in SHRINKAGES),
        key=lambda each: _total_of_means(joint, each),
    )
    low = observed - _margin(joint, losses, z, losses.min())
    high = _total_of_means(joint, held_out) + _margin(joint, held_out, z, held_out.max())
    return within_one(*np.array([observed, value, low, high]) / unit)


def morisita_horn(joint: Joint, z: float) -> Measured:
    """Estimate the chance that two draws match across sites, over the chance within a site.

    Morisita (1959), and Chao and others (2008) for several sites. Both chances are estimated
    without bias, and the interval is the delta method's.
    """
    shares, others = joint.x / joint.draws, len(joint.sites) - 1
    elsewhere = (shares.sum(axis=1, keepdims=True) - shares) / others
    # A draw's chance of a match in the rest of its own sample, or in the other units.
    rest = np.maximum(joint.draws * (1 - 1 / joint.sizes), 1)
    at_home = np.maximum(joint.x - 1, 0) / rest
    across, within = _total_of_means(joint, elsewhere), _total_of_means(joint, at_home)
    observed = across / _total_of_means(joint, shares)
    if not within or joint.sizes.min() < 2:
        return Measured(observed, observed, 0, 1)
    value = across / within
    effects = 2 * (elsewhere - min(value, 1) * at_home) / within
    low = min(value, 1) - _margin(joint, effects, z, effects.min(axis=0))
    return within_one(observed, value, low, value + _margin(joint, effects, z, effects.max(axis=0)))


def _chao_loss(joint: Joint, shares: Floats, losses: Floats) -> float:
    """Add the share of each site that belongs to kinds which the other samples just missed."""
    elsewhere = joint.x.sum(axis=1, keepdims=True) - joint.x
    once, twice = (joint.f[:, None] * (joint.x > 0) * (elsewhere == k) for k in (1, 2))
    missed = (once * shares).sum(axis=0) * once.sum(axis=0) / (2 * np.maximum(twice.sum(axis=0), 1))
    apparently_own = joint.f @ (shares * (elsewhere == 0))
    gain = np.minimum(missed, apparently_own).sum() * np.log(len(joint.sites))
    return _total_of_means(joint, losses) + float(gain)


def _held_out_losses(joint: Joint, shrinkage: float) -> Floats:
    """Guess each draw's site from the other draws, with a gamma prior about the pooled share."""
    pooled = (joint.x.sum(axis=1, keepdims=True) - 1) / joint.draws.sum()
    step = 1 / (pooled * joint.draws + shrinkage)
    weights = (joint.x + shrinkage) * step
    own, total = weights - step, weights.sum(axis=1, keepdims=True) - step
    losses: Floats = -np.log(np.divide(own, total, out=np.ones_like(own), where=joint.x > 0))
    return losses


def _total_of_means(joint: Joint, scores: Floats) -> float:
    """Average a score over the draws of each site, and add up the sites."""
    return float(joint.f @ (joint.x * scores) @ (1 / joint.draws))


def _margin(joint: Joint, scores: Floats, z: float, extreme: Floats | float) -> float:
    """Return how far `_total_of_means` may lie from its mean, towards the `extreme` score.

    As in Wilson's interval, a few draws with that score may have been missed by chance.
    """
    n, weights = joint.draws, joint.f[:, None] * joint.x / joint.draws
    means = (weights * scores).sum(axis=0)
    variance = (weights * (scores - means) ** 2).sum(axis=0) @ (1 / n)
    return float(wilson_margin(variance, np.max(np.abs(extreme - means) / n), z))
