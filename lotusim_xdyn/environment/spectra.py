"""Spectral densities S(ω), in m²·s/rad."""

import math
from dataclasses import dataclass

import numpy as np

from lotusim_xdyn.parameters import Array, Chosen, Family, key

SPECTRA = Family("spectra", "type")


class Spectrum(Chosen):
    families = (SPECTRA,)

    def density(self, omega: Array) -> Array:
        raise NotImplementedError


@SPECTRA.member("bretschneider", "pierson-moskowitz")
@dataclass(frozen=True, eq=False)
class Bretschneider(Spectrum):
    """S = (5/16)·Hs²·(α/ω)·exp(−1.25α), with α = (ωp/ω)⁴."""

    hs: float = key("Hs", "m", "Significant height", least=0)
    tp: float = key("Tp", "s", "Peak period", above=0)

    def density(self, omega: Array) -> Array:
        alpha = (math.tau / self.tp / omega) ** 4
        return 5 / 16 * self.hs**2 * alpha / omega * np.exp(-1.25 * alpha)


@SPECTRA.member("jonswap")
@dataclass(frozen=True, eq=False)
class Jonswap(Bretschneider):
    """Bretschneider's, times (1 − 0.287·ln γ)·γ^exp(−(ω − ωp)²/2σ²ωp²).

    σ is 0.07 up to the peak and 0.09 above it.
    """

    gamma: float = key("gamma", "1", "Peak enhancement", default=3.3, above=0, most=32)

    def density(self, omega: Array) -> Array:
        peak = math.tau / self.tp
        sigma = np.where(omega <= peak, 0.07, 0.09)
        enhancement = self.gamma ** np.exp(-(((omega - peak) / (sigma * peak)) ** 2) / 2)
        return super().density(omega) * (1 - 0.287 * math.log(self.gamma)) * enhancement


@SPECTRA.member("dirac")
@dataclass(frozen=True, eq=False)
class SingleFrequency(Spectrum):
    """A regular wave, of amplitude Hs/2."""

    height: float = key("Hs", "m", "Height from trough to crest", least=0)
    omega: float = key("omega0", "rad/s", "Frequency", above=0)

    def density(self, omega: Array) -> Array:
        return np.full_like(omega, self.height**2 / 8)
