#!/usr/bin/env python3
"""A wheel's `tyto` command. It finds the binary wherever pip has put the package."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

package = find_spec("tyto")
assert package and package.origin
os.execv(Path(package.origin).with_name("tyto"), sys.argv)
