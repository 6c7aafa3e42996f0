# run: check .
# file: a.py
from vllm.utils import get_ip
# file: setup.py
from setuptools import setup
setup(name="p", install_requires=["vLLM==0.11.0"])
