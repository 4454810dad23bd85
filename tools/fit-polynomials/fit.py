#!/usr/bin/env python3
"""Prints src/compiler/math/polynomials.hpp: minimax fits by Remez exchange. It needs mpmath.

tools/fit-polynomials/fit.py | clang-format-19 > src/compiler/math/polynomials.hpp
"""

import struct
from collections.abc import Callable
from typing import TypeAlias

import mpmath as mp

Real: TypeAlias = mp.mpf
Curve = Callable[[Real], Real]

mp.mp.dps = 60
SAMPLES = 600
ROUNDS = 6


def remez(function: Curve, weight: Curve, low: Real, high: Real, terms: int) -> list[Real]:
    """The coefficients, lowest first, that minimise the largest |weight * (polynomial - function)|."""
    xs = [(low + high) / 2 - (high - low) / 2 * mp.cos(mp.pi * (i + 0.5) / SAMPLES) for i in range(SAMPLES)]
    points = [(x, function(x), abs(weight(x))) for x in xs]
    nodes = [points[round((i + 0.5) * (SAMPLES - 1) / (terms + 1))] for i in range(terms + 1)]
    for _ in range(ROUNDS):
        rows = [[x**k for k in range(terms)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(nodes)]
        coefficients = list(mp.lu_solve(mp.matrix(rows), mp.matrix([y for _, y, _ in nodes])))[:terms]
        peaks: list[tuple[Real, tuple[Real, Real, Real]]] = []
        for point in points:
            x, y, w = point
            error = w * (mp.polyval(coefficients[::-1], x) - y)
            if not peaks or (error > 0) != (peaks[-1][0] > 0):
                peaks.append((error, point))
            elif abs(error) > abs(peaks[-1][0]):
                peaks[-1] = (error, point)
        if len(peaks) == terms + 1:
            nodes = [point for _, point in peaks]
    return coefficients


def odd(function: Curve, square_limit: Real) -> tuple[Curve, Curve, Real, Real]:
    """function(x) = x + x^3 P(x^2), to a relative error."""
    return (
        lambda s: (function(mp.sqrt(s)) / mp.sqrt(s) - 1) / s,
        lambda s: s * mp.sqrt(s) / function(mp.sqrt(s)),
        0,
        square_limit,
    )


def erfc_tail(q: Real) -> Real:
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def atanh_tail(s: Real) -> Real:
    return (mp.atanh(mp.sqrt(s)) / mp.sqrt(s) - 1 - s / 3) / s**2


HALF_LN2 = mp.log(2) / 2 * 1.0001
ROOT2 = mp.sqrt(2)
EXP = (lambda r: (mp.expm1(r) - r) / r**2, lambda r: r * r / mp.exp(r), -HALF_LN2, HALF_LN2)
EXPM1 = (EXP[0], lambda r: r * r / mp.expm1(r), -HALF_LN2, HALF_LN2)
EXP2 = (lambda r: (2**r - 1) / r, lambda r: r / 2**r, -0.5, 0.5)
TWICE_EXP = (lambda r: 2 * mp.expm1(r) / r, lambda r: r / mp.exp(r), -HALF_LN2, HALF_LN2)
LOG = (lambda f: (mp.log1p(f) - f) / f**2, lambda f: f * f / mp.log1p(f), 1 / ROOT2 - 1, ROOT2 - 1)
ATANH_LIMIT = ((ROOT2 - 1) / (ROOT2 + 1)) ** 2
ERF = (lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1, lambda s: 1, 0, 1)

# The name, what P is, the fit, and the number of terms for float and for double.
FITS = [
    ("exp", "e^x = 1 + x + x^2 P(x), for |x| <= ln(2) / 2.", EXP, 5, 10),
    ("expm1", "The same, to a relative error in e^x - 1.", EXPM1, 6, 11),
    ("twice_exp", "2 e^x = 2 + x P(x), for |x| <= ln(2) / 2.", TWICE_EXP, 5, 0),
    ("exp2", "2^x = 1 + x P(x), for |x| <= 1 / 2.", EXP2, 6, 11),
    ("log", "ln(1 + x) = x + x^2 P(x), for 1 + x within a factor of sqrt(2) of 1.", LOG, 8, 0),
    ("atanh", "atanh(x) = x + x^3 P(x^2), for |x| <= 3 - 2 sqrt(2).", odd(mp.atanh, ATANH_LIMIT), 0, 7),
    ("short_atanh", "The same, to 36 bits.", odd(mp.atanh, ATANH_LIMIT), 0, 4),
    (
        "long_atanh",
        "The same as x + x^3 / 3 + x^5 P(x^2), to 66 bits.",
        (atanh_tail, lambda s: s * s, 0, ATANH_LIMIT),
        0,
        8,
    ),
    ("sin", "sin(x) = x + x^3 P(x^2), for |x| <= pi / 2 and a little more.", odd(mp.sin, 1.59**2), 4, 8),
    ("tan", "tan(x) = x + x^3 P(x^2), for |x| <= pi / 4 and a little more.", odd(mp.tan, 0.8**2), 7, 15),
    ("atan", "atan(x) = x + x^3 P(x^2), for |x| <= 1.", odd(mp.atan, 1), 8, 20),
    ("asin", "asin(x) = x + x^3 P(x^2), for |x| <= 1 / 2.", odd(mp.asin, 0.25), 5, 12),
    ("sinh", "sinh(x) = x + x^3 P(x^2), for |x| <= 1.", odd(mp.sinh, 1), 3, 7),
    ("erf", "erf(x) = x + x P(x^2), for |x| <= 1.", ERF, 7, 12),
    (
        "erfc",
        "(1 + 2x) e^(x^2) erfc(x) = 1 + P((x - 3) / (x + 3)), for x from 0 to 28.",
        (erfc_tail, lambda q: 1, -1, 0.81),
        11,
        24,
    ),
]


def literal(value: Real, type_name: str) -> str:
    if type_name == "double":
        return repr(float(value))
    return f"{struct.unpack('f', struct.pack('f', float(value)))[0]:.9e}F"


def main() -> None:
    print("// Written by tools/fit-polynomials/fit.py. Each function is the P of its comment.\n#pragma once\n")
    print('#include "lane.hpp"\n\nnamespace dc::math {')
    for name, meaning, (function, weight, low, high), *term_counts in FITS:
        print(f"\n/// {meaning}")
        for type_name, terms in zip(("float", "double"), term_counts, strict=True):
            if terms:
                values = ", ".join(
                    literal(c, type_name) for c in remez(function, weight, mp.mpf(low), mp.mpf(high), terms)
                )
                print(f"inline {type_name} {name}_polynomial({type_name} x) {{ return horner(x, {values}); }}")
    print("\n}  // namespace dc::math")


if __name__ == "__main__":
    main()
