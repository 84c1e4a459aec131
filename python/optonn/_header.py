"""optonn.h for ctypes. tests/python/test_header.py compares the two."""

import ctypes as c
from typing import Any

Callback = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_char_p, c.c_int64, c.c_int64, c.c_char_p)


class Pair(c.Structure):
    _fields_ = (("key", c.c_char_p), ("value", c.c_char_p))


class Sweep(c.Structure):
    _fields_ = (
        ("varied", c.POINTER(Pair)),
        ("varied_count", c.c_int),
        ("draws", c.c_int),
        ("above", c.c_char_p),
        ("folder", c.c_char_p),
    )


class Gap(c.Structure):
    _fields_ = (
        ("wavelength", c.c_double),
        ("pitch", c.c_double),
        ("distance", c.c_double),
        ("physics", c.c_char_p),
        ("method", c.c_char_p),
    )


class Tensor(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("type", c.c_char_p),
        ("rank", c.c_int),
        ("shape", c.c_int * 4),
        ("data", c.c_void_p),
    )


class Prediction(c.Structure):
    _fields_ = (
        ("task", c.c_char_p),
        ("label", c.c_int),
        ("class_name", c.c_char_p),
        ("reading_count", c.c_int),
        ("readings", c.c_void_p),
    )


class Plane(c.Structure):
    _fields_ = (("rows", c.c_int), ("columns", c.c_int), ("pitch", c.c_double))


class Layout(c.Structure):
    _fields_ = (
        ("wavelength", c.c_double),
        ("grid", Plane),
        ("camera", Plane),
        ("mask_count", c.c_int),
        ("mask_names", c.POINTER(c.c_char_p)),
        ("phases", c.c_void_p),
        ("detector_count", c.c_int),
        ("detectors", c.POINTER(c.c_int)),
    )


class Pass(c.Structure):
    _fields_ = (
        ("at", c.c_char_p),
        ("task", c.c_char_p),
        ("phases", c.c_void_p),
        ("differentiable", c.c_int),
        ("ticket", c.c_int64),
    )


# An object's handle and an array's address are both plain pointers.
HANDLE = ARRAY = c.c_void_p
INT, DOUBLE, TEXT = c.c_int, c.c_double, c.c_char_p
HANDLE_OUT = ARRAY_OUT = c.POINTER(c.c_void_p)
INT_OUT = c.POINTER(INT)
TEXT_OUT = TEXTS = c.POINTER(TEXT)
PAIRS, TENSOR, SWEEP = c.POINTER(Pair), c.POINTER(Tensor), c.POINTER(Sweep)
GAP, PASS = c.POINTER(Gap), c.POINTER(Pass)
PREDICTIONS_OUT = c.POINTER(c.POINTER(Prediction))
STATUS = c.c_int

# Each function's result, and then its arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (TEXT,),
    "context_create": (STATUS, HANDLE_OUT),
    "context_destroy": (None, HANDLE),
    "context_message": (TEXT, HANDLE),
    "context_set_threads": (STATUS, HANDLE, INT),
    "context_set_device": (STATUS, HANDLE, TEXT),
    "context_set_progress": (None, HANDLE, Callback, HANDLE),
    "context_join_mpi": (STATUS, HANDLE, INT_OUT),
    "context_leave_mpi": (None, HANDLE, INT),
    "spec_read": (STATUS, HANDLE, TEXT, HANDLE_OUT),
    "spec_parse": (STATUS, HANDLE, TEXT, HANDLE_OUT),
    "spec_example": (STATUS, HANDLE, TEXT, HANDLE_OUT),
    "spec_set": (STATUS, HANDLE, HANDLE, TEXT, TEXT),
    "spec_text": (STATUS, HANDLE, HANDLE, TEXT_OUT),
    "spec_reference": (STATUS, HANDLE, TEXT_OUT),
    "spec_destroy": (None, HANDLE),
    "spec_sweep": (STATUS, HANDLE, HANDLE, SWEEP, TEXT_OUT),
    "train": (STATUS, HANDLE, HANDLE, TEXT, INT, TEXT_OUT),
    "import": (STATUS, HANDLE, TEXT, TEXT, INT, TEXT_OUT),
    "run_open": (STATUS, HANDLE, TEXT, PAIRS, INT, HANDLE_OUT),
    "run_close": (None, HANDLE),
    "run_evaluate": (STATUS, HANDLE, PAIRS, INT, TEXT_OUT),
    "run_audit": (STATUS, HANDLE, TEXT_OUT),
    "run_report": (STATUS, HANDLE, TEXT_OUT),
    "run_tensors": (STATUS, HANDLE, c.POINTER(TENSOR), INT_OUT),
    "run_sweep": (STATUS, HANDLE, SWEEP, TEXT_OUT),
    "run_cost": (STATUS, HANDLE, TEXTS, INT, DOUBLE, DOUBLE, TEXT_OUT),
    "run_export": (STATUS, HANDLE, TEXT, TEXT, INT, TEXT_OUT),
    "run_predict": (STATUS, HANDLE, TENSOR, TEXT, PREDICTIONS_OUT, INT_OUT),
    "run_predict_file": (STATUS, HANDLE, TEXT, TEXT, PREDICTIONS_OUT, INT_OUT),
    "run_predict_files": (STATUS, HANDLE, TEXTS, INT, TEXT, TEXT_OUT),
    "network_create": (STATUS, HANDLE, HANDLE, HANDLE_OUT),
    "network_open": (STATUS, HANDLE, TEXT, PAIRS, INT, HANDLE_OUT),
    "network_destroy": (None, HANDLE),
    "network_save": (STATUS, HANDLE, TEXT, PAIRS, INT),
    "network_layout": (None, HANDLE, c.POINTER(Layout)),
    "network_set_mask": (STATUS, HANDLE, TEXT, ARRAY),
    "network_plane": (STATUS, HANDLE, TEXT, c.POINTER(Plane)),
    "network_field": (STATUS, HANDLE, PASS, INT, ARRAY, ARRAY),
    "network_field_gradient": (STATUS, HANDLE, PASS, INT, ARRAY, ARRAY, ARRAY, ARRAY),
    "network_field_file": (STATUS, HANDLE, PASS, TEXT, TEXT, TEXT_OUT),
    "network_readings": (STATUS, HANDLE, PASS, TENSOR, ARRAY_OUT, INT_OUT),
    "network_readings_gradient": (STATUS, HANDLE, PASS, TENSOR, ARRAY, ARRAY, ARRAY),
    "decompose": (STATUS, HANDLE, ARRAY, INT, TEXT, ARRAY, ARRAY),
    "decompose_file": (STATUS, HANDLE, TEXT, TEXT, TEXT_OUT),
    "data_info": (STATUS, HANDLE, TEXT, TEXT_OUT),
    "data_info_with": (STATUS, HANDLE, TEXT, PAIRS, INT, TEXT_OUT),
    "data_fetch": (STATUS, HANDLE, TEXT, TEXT, TEXT, TEXT_OUT),
    "propagate": (STATUS, HANDLE, GAP, INT, INT, INT, ARRAY, ARRAY, TEXT_OUT),
    "propagate_file": (STATUS, HANDLE, GAP, TEXT, TEXT, TEXT_OUT),
    "propagator_create": (STATUS, HANDLE, GAP, INT, INT, HANDLE_OUT),
    "propagator_apply": (STATUS, HANDLE, INT, INT, ARRAY, ARRAY),
    "propagator_destroy": (None, HANDLE),
    "length_parse": (STATUS, HANDLE, TEXT, ARRAY),
}


def declare(library: c.CDLL) -> None:
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(library, f"onn_{name}")
        function.restype, function.argtypes = result, arguments
