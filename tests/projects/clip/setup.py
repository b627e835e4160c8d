import os

import pkg_resources
from setuptools import setup

with open(os.path.join(os.path.dirname(__file__), "requirements.txt")) as lines:
    needs = [str(each) for each in pkg_resources.parse_requirements(lines)]

setup(name="clip", version="1.0", py_modules=["clip"], install_requires=needs)
