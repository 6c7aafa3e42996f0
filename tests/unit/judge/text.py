"""What the parts are written with."""

import textwrap


def probe(body):
    return f"def probe_N():\n{indented(body)}\n"


def indented(text):
    return textwrap.indent(text, "    ")
