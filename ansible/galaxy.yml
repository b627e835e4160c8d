---
namespace: gpusetup
name: lab
version: 0.1.0
license: [MIT]
readme: README.md
authors:
  - The gpusetup project
description: Applies a gpusetup recipe to a fleet, and gathers each machine's result.
tags: [infrastructure, linux, windows]
dependencies:
  ansible.windows: ">=1.12.0"
