"""`spg/vision.pyi`, which `SPG_BLESS=1` writes anew from the nodes."""

import ast
import inspect
import os
import subprocess
import sys
import textwrap

import spg
from conftest import ROOT
from spg import _native, _nodes

STUB = ROOT / "python/spg/vision.pyi"
HEAD = """\
# Written by tests/vision/test_stub.py. Edit the nodes instead.
# A result's field may be called `index`, as a tuple's method is.
# mypy: disable-error-code="assignment"

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from spg._native import Array
from spg._options import Api, DeviceLike
from spg.rays import Geometry
from spg.typing import Bool, Float, Input, Int, Several
"""


def class_text(record):
    fields = [f"    {_nodes.attribute(name)}: {_nodes.annotation(kind)}" for name, kind in record.fields]
    return "\n".join([f"class {record.name}(NamedTuple):", *fields])


def parameter_text(parameter):
    default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
    return f"{parameter.name}: {parameter.annotation}{default}"


def function_text(function):
    signature = inspect.signature(function)
    *own, device, api = map(parameter_text, signature.parameters.values())
    head = f"def {function.__name__}({', '.join([*own, '*', device, api])}) -> {signature.return_annotation}:\n"
    end = "\n" if "\n" in function.__doc__ else ""
    return head + textwrap.indent(f'"""{function.__doc__}{end}"""', "    ")


def stub_text():
    records = [record for node in _native.vision_nodes() for record in _nodes.records(_nodes.result_type(node))]
    functions = [getattr(spg.vision, name) for name in spg.vision.__all__]
    parts = [*map(class_text, dict.fromkeys(records)), *map(function_text, functions)]
    return "\n\n".join([f'"""{spg.vision.__doc__}"""', HEAD, *parts])


def test_the_stub_is_in_step():
    if os.environ.get("SPG_BLESS") == "1":
        STUB.write_text(stub_text())
        subprocess.run([sys.executable, "-m", "ruff", "format", "--no-cache", STUB], check=True)
    committed, made = (ast.unparse(ast.parse(text)) for text in [STUB.read_text(), stub_text()])
    assert committed == made, "run `SPG_BLESS=1 make test-python`"
