"""The likelihood of a target under a mixture of logistic distributions that a network describes.

Logistic components have a cumulative distribution that is one tanh, and a bounded gradient, so a
few wrong targets cannot steer the fit.
"""

import numpy as np

from skysieve.arrays import Floats

# Widths stay within exp(+-7) of the targets' spread, so a wild trial step cannot overflow.
_LOG_WIDTH_LIMIT = 7
# Smaller shares would reach the curvature as subnormal numbers, which are slow to multiply.
_LEAST_LOG_SHARE = -15


def mixture_parameters(outputs: Floats) -> tuple[Floats, Floats, Floats]:
    """Split (..., 3 * components, rows) outputs into log weights, centres and log widths."""
    count = outputs.shape[-2] // 3
    logits, centres, log_widths = (outputs[..., n * count : (n + 1) * count, :] for n in range(3))
    log_widths = np.clip(log_widths, -_LOG_WIDTH_LIMIT, _LOG_WIDTH_LIMIT)
    return logits - _log_sum(logits), centres, log_widths


class MixtureLikelihood:
    """Negative log likelihood. Its curvature is taken as the empirical Fisher matrix."""

    def values(self, outputs: Floats, targets: Floats) -> Floats:
        log_weights, centres, log_widths = mixture_parameters(outputs)
        pulls = (targets - centres) * np.exp(-log_widths)
        losses: Floats = -_log_sum(log_weights - log_widths + _log_density(pulls))[0]
        return losses

    def linearise(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        log_weights, centres, log_widths = mixture_parameters(outputs)
        sharpness = np.exp(-log_widths)
        pulls = (targets - centres) * sharpness
        terms = log_weights - log_widths + _log_density(pulls)
        shares, slopes = _share(terms - _log_sum(terms)), np.tanh(0.5 * pulls)
        gradient = [
            _share(log_weights) - shares,
            -shares * slopes * sharpness,
            shares * (1 - slopes * pulls),
        ]
        return np.concatenate(gradient), np.ones_like(targets)


def _share(log_share: Floats) -> Floats:
    share: Floats = np.exp(np.maximum(log_share, _LEAST_LOG_SHARE))
    return share


def _log_density(pulls: Floats) -> Floats:
    fall = -np.abs(pulls)
    log_density: Floats = fall - 2 * np.log(1 + _share(fall))
    return log_density


def _log_sum(terms: Floats) -> Floats:
    largest = terms.max(axis=-2, keepdims=True)
    total: Floats = largest + np.log(_share(terms - largest).sum(axis=-2, keepdims=True))
    return total
