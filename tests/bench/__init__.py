"""Benchmarks: `make bench`. They collect garbage as a `gtp` process does."""

import gc

from bot.__main__ import GC_THRESHOLD

gc.set_threshold(GC_THRESHOLD)
