"""The ctypes declarations against optonn.h."""

import ctypes as c
import re

import pytest
from support import ROOT

pytestmark = pytest.mark.heavy  # Python cannot load a sanitized library

HEADER = re.sub(r"//.*|#.*", "", (ROOT / "include/optonn.h").read_text())
STRUCTS = {
    name: body for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", HEADER, re.S)
}
# Python holds these only by their address.
ADDRESSED = {"void", "float", "double", "onn_rotation"}
ADDRESSED |= set(re.findall(r"typedef struct (\w+) \1;", HEADER))


@pytest.fixture
def header():
    from optonn import _header

    return _header


def ctype(header, declaration):
    """Of a type, with or without a name after it."""
    base, stars = re.sub(r"\bconst\b|\*", " ", declaration).split()[0], declaration.count("*")
    if stars and (base in ADDRESSED or base == "char"):
        found, stars = c.c_char_p if base == "char" else c.c_void_p, stars - 1
    elif base in STRUCTS:
        found = getattr(header, base.removeprefix("onn_").title())
    else:
        found = {"void": None, "double": c.c_double, "int64_t": c.c_int64, "int": c.c_int}
        found |= {"onn_status": c.c_int, "onn_start": c.c_int, "onn_progress": header.Callback}
        found = found[base]
    for _ in range(stars):
        found = c.POINTER(found)
    size = re.search(r"\[(\d+)\]", declaration)
    return found * int(size[1]) if size else found


def signature(header, result, arguments):
    listed = [] if arguments == "void" else arguments.split(",")
    return tuple(ctype(header, part) for part in (result, *listed))


def test_every_function_is_declared_as_in_the_header(header):
    from optonn._library import library

    found = re.findall(r"^(\w[\w ]*?[ *])(onn_\w+)\((.*?)\);", HEADER, re.S | re.M)
    assert len(found) == len(re.findall(r"onn_\w+\(", HEADER)) == len(header.SIGNATURES)
    for result, name, arguments in found:
        function = getattr(library, name)
        assert (function.restype, *function.argtypes) == signature(header, result, arguments), name
    callback = re.search(r"typedef (\w+) \(\*onn_progress\)\((.*?)\);", HEADER, re.S)
    assert header.Callback is c.CFUNCTYPE(*signature(header, *callback.groups()))


@pytest.mark.parametrize("name", sorted(STRUCTS.keys() - ADDRESSED))
def test_every_structure_is_laid_out_as_in_the_header(header, name):
    fields = []
    for line in STRUCTS[name].split(";")[:-1]:
        base, members = re.fullmatch(r"\s*((?:const\s+)?\w+)(.*)", line, re.S).groups()
        for member in members.split(","):
            own = re.search(r"(\w+)(\[\d+\])?$", member)[1]
            fields.append((own, ctype(header, f"{base} {member}")))
    assert list(ctype(header, name)._fields_) == fields
