# run: check .
# file: a.py
from vllm.utils.network_utils import get_ip  # missing-module >=0.11.0,<0.11.1
# file: requirements.txt
vllm==0.35.0
# file: setup.py
from setuptools import setup
setup(name="p", install_requires=["vllm>=0.11"])
