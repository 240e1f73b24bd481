"""Compiled CPU versions of steps that plain PyTorch defines elsewhere."""
