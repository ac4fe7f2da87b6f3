"""Instruments that a body carries: what they measure, how often and how wrongly."""
