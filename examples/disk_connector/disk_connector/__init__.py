"""A KV connector that keeps the blocks of prompts on disk."""

from .connector import DiskConnector

__all__ = ["DiskConnector"]
