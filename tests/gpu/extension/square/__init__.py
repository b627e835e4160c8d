import torch  # noqa: F401

from square._C import square  # noqa: F401
