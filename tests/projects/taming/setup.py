from setuptools import setup

setup(name="taming", version="0.0.1", py_modules=["taming"], install_requires=["torch", "tqdm"])
