"""Ops, LoRA and mixture-of-experts layers."""
