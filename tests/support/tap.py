"""Runs one unittest file and reports it as TAP: python3 -m tap FILE [NAME-PART].

For a slow build, ONE_TEST_IN=4 runs only every fourth test, and those that choose their threads.
"""
import importlib.util
import inspect
import os
import re
import sys
import unittest
from pathlib import Path


def sets_threads(test):
    return re.search('"-j|--threads', inspect.getsource(getattr(test, test.id().split(".")[-1])))


def main():
    path = Path(sys.argv[1])
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    tests = [test for suite in unittest.defaultTestLoader.loadTestsFromModule(module)
             for test in suite if "".join(sys.argv[2:]) in test.id()]
    stride = int(os.environ.get("ONE_TEST_IN", "1"))
    tests = [test for index, test in enumerate(tests) if index % stride == 0 or sets_threads(test)]
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for case, trace in result.errors + result.failures:
            print("".join(f"# {line}\n" for line in f"{case}\n{trace}".splitlines()), end="")
        verdict = "ok" if result.wasSuccessful() else "not ok"
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped and verdict == "ok" else ""
        print(f"{verdict} {number} - {test.id().split('.')[-1]}{skip}", flush=True)
    print(f"1..{len(tests)}")
    return 0 if tests else 1


if __name__ == "__main__":
    sys.exit(main())
