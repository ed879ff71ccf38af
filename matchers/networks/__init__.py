"""Pretrained networks: where their files come from, and the runtime that runs them."""
