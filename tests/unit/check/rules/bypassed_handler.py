# run: check .
# run: check . --vllm 3.0
import contextlib
from pydantic import ValidationError
from vllm import errors
from vllm.serving import Client, Limits, Params, Request, parse, safely

class Mine(Request): ...

def by_its_bases(client: Client):
    try:
        Params()
    except ValueError:
        return 400
    except Exception:
        return 500
    try:
        client.send()
    except (KeyError, ValueError) as error:
        raise RuntimeError from error

def through_pydantic(body):
    try:
        Mine.model_validate(body)
    except ValidationError:
        return 400
    with contextlib.suppress(ValidationError):
        Limits()

def build():
    return Params()

def through_a_helper():
    with contextlib.suppress(ValueError):
        build()

def another_class():
    try:
        parse()
    except KeyError:
        pass

# No finding from here on.
def caught_too():
    try:
        Params()
    except ValueError:
        pass
    except errors.Invalid:
        pass
    try:
        parse()
    except LookupError:
        pass

def caught_outside():
    with contextlib.suppress(errors.Invalid):
        with contextlib.suppress(ValueError):
            Params()

def told_apart():
    try:
        Params()
    except ValueError:
        return 400
    except Exception as error:
        return 400 if isinstance(error, errors.Invalid) else 500

def by_a_table(EXPECTED):
    try:
        Params()
    except ValueError:
        pass
    except EXPECTED:
        pass

def never_caught():
    with contextlib.suppress(TypeError):
        Params()

def never_raised():
    with contextlib.suppress(ValueError):
        safely()

# file: vllm/errors.py
class Base(Exception): ...
class Invalid(ValueError): ...  # vLLM <3
class Invalid(Base): ...  # vLLM >=3
# file: vllm/serving.py
from dataclasses import dataclass
import pydantic
from pydantic import BaseModel, model_validator
from .errors import Invalid
from .settings import Limits
@dataclass
class Params:
    def __post_init__(self):
        self._verify()
    def _verify(self):
        raise Invalid()
class Processor:
    def process(self):
        return Params()
class BaseClient:
    def __init__(self):
        self.processor = Processor()
    def send(self):
        try:
            self.processor.process()
        except Invalid:
            raise
        except Exception as error:
            raise RuntimeError from error
class Client(BaseClient):
    def send(self):
        super().send()
class Request(BaseModel):
    @model_validator(mode="before")
    def check(cls, data):
        raise Invalid()
def parse():
    raise KeyError  # vLLM <2
    raise IndexError  # vLLM >=2
def safely():
    try:
        Params()
    except Exception:
        pass
# file: vllm/settings.py
from pydantic.dataclasses import dataclass
@dataclass
class Limits:
    def __post_init__(self):
        from .errors import Invalid
        raise Invalid()
