"""Merges traces through ctypes. Usage: merge.py LIBPROFKIT.so OUTPUT INPUT..."""
import ctypes
import os
import sys
from ctypes import POINTER, byref, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p


class Error(ctypes.Structure):
    """struct pk_error, which never grows."""
    _fields_ = [("code", c_int), ("line", c_uint64), ("offset", c_int64),
                ("message", c_char * 2048)]


Warn = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Error))


class Options(ctypes.Structure):
    """The start of struct pk_merge_opts. The fields beyond size keep their defaults."""
    _fields_ = [("size", c_size_t), ("warn", Warn), ("progress", c_void_p), ("user", c_void_p)]


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(os.path.abspath(path))
    library.pk_merge_run.argtypes = [POINTER(c_char_p), c_size_t, c_char_p, POINTER(Options),
                                     POINTER(c_void_p), POINTER(Error)]
    library.pk_merge_free.argtypes = [c_void_p]
    library.pk_merge_free.restype = None
    return library


def merge(library: ctypes.CDLL, inputs: list[str], output: str) -> list[str]:
    """Returns the warnings."""
    warnings: list[str] = []
    warn = Warn(lambda user, what: warnings.append(os.fsdecode(what.contents.message)))
    options, handle, error = Options(ctypes.sizeof(Options), warn), c_void_p(), Error()
    paths = (c_char_p * len(inputs))(*map(os.fsencode, inputs))
    if library.pk_merge_run(paths, len(inputs), os.fsencode(output), byref(options), byref(handle),
                            byref(error)) < 0:
        raise OSError(-error.code, os.fsdecode(error.message))
    library.pk_merge_free(handle)
    return warnings


if __name__ == "__main__":
    for warning in merge(load(sys.argv[1]), sys.argv[3:], sys.argv[2]):
        print("warning:", warning, file=sys.stderr)
