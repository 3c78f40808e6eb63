"""Special functions on vectors, to about float32 precision, for positive arguments."""

import math

from lda_engine.kernels.compiler import inline
from lda_engine.kernels.simd import Vector, exponent, fma, from_bits, maximum, minimum, splat

_LN2 = math.log(2)
_HALF_LN_2PI = math.log(2 * math.pi) / 2
_ROUNDER = 1.5 * 2**23  # adding this leaves a float32 no bits for a fraction
# Keeps products of weights and word probabilities clear of denormals, which are slow on many CPUs.
_SMALLEST_LOG_WEIGHT = -40.0


@inline
def _power_of_two(n: Vector) -> Vector:
    return from_bits(fma(n, splat(2.0**23), splat(127 * 2.0**23)))


@inline
def exp(x: Vector) -> Vector:
    n = fma(x, splat(1 / _LN2), splat(_ROUNDER)) - _ROUNDER
    r = fma(n, splat(-_LN2), x)
    r2 = r * r
    high = fma(r2, fma(r, splat(1 / 120), splat(1 / 24)), fma(r, splat(1 / 6), splat(1 / 2)))
    return fma(r2, high, r + 1.0) * _power_of_two(n)


@inline
def log(x: Vector) -> Vector:
    n = exponent(x * math.sqrt(2))
    mantissa = x * _power_of_two(0.0 - n)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    series = fma(s2, fma(s2, fma(s2, splat(2 / 7), splat(2 / 5)), splat(2 / 3)), splat(2.0))
    return fma(s, series, n * _LN2)


@inline
def _three_reciprocals(x: Vector) -> Vector:
    """1/x + 1/(x+1) + 1/(x+2), which is digamma(x + 3) - digamma(x)."""
    x = minimum(x, splat(1e12))
    outer = x * (x + 2.0)
    return fma(outer, splat(3.0), splat(2.0)) / (outer * (x + 1.0))


@inline
def _exp_digamma_of_three_more(x: Vector) -> Vector:
    """The asymptotic series of exp(digamma(t + 1/2))."""
    t = x + 2.5
    u = 1.0 / t
    u2 = u * u
    return fma(u, fma(u2, fma(u2, splat(0.0029), splat(-37 / 5760)), splat(1 / 24)), t)


@inline
def exp_digamma(x: Vector, shift: float) -> Vector:
    """exp(digamma(x) + shift), never quite zero."""
    small_part = maximum(shift - _three_reciprocals(x), splat(_SMALLEST_LOG_WEIGHT))
    return _exp_digamma_of_three_more(x) * exp(small_part)


@inline
def digamma(x: Vector) -> Vector:
    return log(_exp_digamma_of_three_more(x)) - _three_reciprocals(x)


@inline
def log_gamma(x: Vector) -> Vector:
    """Stirling's series at x + 3, brought back by the recurrence."""
    y = x + 3.0
    u = 1.0 / y
    u2 = u * u
    series = u * fma(u2, fma(u2, splat(1 / 1260), splat(-1 / 360)), splat(1 / 12))
    rising = (x * u) * ((x + 1.0) * u) * ((x + 2.0) * u)
    return fma(x - 0.5, log(y), series - y) + (_HALF_LN_2PI - log(rising))
