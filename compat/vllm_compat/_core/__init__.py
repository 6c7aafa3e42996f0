"""Mechanisms that know no vLLM subsystem."""
