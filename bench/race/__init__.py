"""The parts of peers.py and frameworks.py."""
