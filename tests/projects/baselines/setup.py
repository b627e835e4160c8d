from setuptools import setup

setup(
    name="agents",
    version="0.1",
    py_modules=["agents"],
    python_requires=">=3.7",
    install_requires=["stable-baselines3==1.6.0", "gym==0.21.0", "tensorboard"],
)
