"""The example in a public name's docstring."""

import ast
import contextlib
import os
import time
import warnings
from unittest import mock

import pytest
import torch

import reference
import vllm_compat

from .docs import run_as_module

UNIMPORTED = {
    "mock": mock,
    "os": os,
    "pytest": pytest,
    "time": time,
    "torch": torch,
    "warnings": warnings,
}


@contextlib.contextmanager
def example(name, /, uncalled=(), **free_names):
    """Run it as a module, and give that. The block must call each function that it defines.

    `uncalled` names those that the example itself keeps from running on this release.
    """
    source = reference.entry(name).example
    used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    public = {each: getattr(vllm_compat, each) for each in used.intersection(vllm_compat.__all__)}
    given = UNIMPORTED | public | free_names
    module = run_as_module(f"example_{name}", source, f"<example of {name}>", given)
    yield module
    assert sorted(module.UNCALLED.values()) == sorted(uncalled), f"in the example of {name}"


def importable(cls):
    """The name by which vLLM can import a class that a test has defined."""
    globals()[cls.__name__] = cls
    return f"{__name__}.{cls.__name__}"
