python: 3.12
packages: [six, numpy]
